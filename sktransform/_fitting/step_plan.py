"""The plan of a step function."""

from functools import partial

import numpy as np

from .._bases.auto_warp import Stretch
from .._bases.steps import StepFunction, VaryingStepFunction
from .._data.cells import Cells
from .._numerics.arrays import Array
from .dense_design import DenseDesign, typical_cuts
from .plans import Plan
from .step_design import StepDesign

MAX_VARYING_LEVELS = 30


def step_plan(cells: Cells, weights: Array, varying: bool, stretch: Stretch | None = None) -> Plan:
    """The CPM. A cell's mass sits at its upper end, where the CDF is known."""
    rows, size = np.argsort(cells.first), len(cells) - 1
    index = cells.covered_by(rows)
    lower, upper = cells.bounds()
    under, last = cells.stop & 1 == 1, upper[-1] if np.isfinite(upper[-1]) else lower[-1]

    def finish(thetas: Array, widest: float) -> StepFunction:
        if varying:
            return VaryingStepFunction(upper, under, np.cumsum(thetas.mean(axis=1)), last)
        theta = thetas[:, 0]
        filled = np.concatenate([[True], theta[1:] > theta[:-1], [True]])
        return StepFunction(upper[filled], under[filled], theta[filled[:-1]], last)

    if not varying:
        return Plan(cells, rows, index, StepDesign(index, size), finish)
    if len(cells) == 2:
        raise ValueError("y has only two levels, so no effect can vary with it. Drop varying.")
    if len(cells) > MAX_VARYING_LEVELS:
        raise ValueError(
            f"A step function can vary over at most {MAX_VARYING_LEVELS} levels; got {len(cells)}. "
            "For an effect that changes smoothly with a numeric y, use MLTRegressor."
        )
    bounds = np.r_[-np.inf, np.arange(size), np.inf][index]
    basis = partial(VaryingStepFunction.basis, size=size)
    typical = typical_cuts(cells.cdf[1:-1])
    design = DenseDesign.at(lambda k: basis(k)[None], np.empty(0), bounds, typical)
    return Plan(cells, rows, index, design, finish)
