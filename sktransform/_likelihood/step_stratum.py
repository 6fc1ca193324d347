"""A stratum whose h is a step function."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial

import numpy as np

from .._bases.steps import StepFunction
from .._bases.ties import heavy_ties
from .._bases.varying_steps import VaryingStepFunction, scaled_gaps, separate_gaps
from .._data.cells import Cells
from .._numerics.arrays import Array
from .dense_design import DenseDesign, typical_cuts
from .entry_design import step_design
from .stratum import Stratum


def step_stratum(cells: Cells, will_vary: bool = False) -> Stratum:
    """The CPM. If it is to vary with x, each of its gaps does so on its own."""
    rows, size = np.argsort(cells.first), len(cells) - 1
    if not will_vary:
        steps = step_design(cells.covered_by(rows), size, cells.weights[rows])
        return Stratum(cells, rows, steps, partial(_steps, cells), cells.skipped_log_likelihood)
    if len(cells) == 2:
        raise ValueError("y has only two levels, so no effect can vary with it. Drop varying.")
    steps_of = StepFunction(*_ends(cells), np.empty(0), cells.events(), _support(cells))
    basis = separate_gaps(size)
    return _in_basis(cells, rows, basis, partial(_varying_steps, steps_of, basis))


def smoothly_varying_stratum(plain: Stratum, theta: Array) -> Stratum:
    """From a CPM and its fitted thresholds, one whose gaps are smooth multiples of those."""
    cells, opens = plain.cells, np.r_[True, theta[1:] > theta[:-1]]
    if opens.sum() < 2:
        raise ValueError("y has only two levels with mass, so no effect can vary. Drop varying.")
    steps = _steps(cells, theta[:, None])
    basis = scaled_gaps(steps.thresholds, steps.events[1:-1])
    finish = partial(_varying_steps, steps, basis)
    return _in_basis(cells, plain.rows, basis[np.cumsum(opens) - 1], finish)


def _in_basis(
    cells: Cells, rows: Array, basis: Array, finish: Callable[[Array], StepFunction]
) -> Stratum:
    bounds = np.r_[-np.inf, np.arange(len(basis)), np.inf][cells.covered_by(rows)]
    typical = typical_cuts(cells.cdf[1:-1])

    def at(k: Array) -> Array:
        return np.ascontiguousarray(basis[k.astype(np.intp)].T)[None]

    design = DenseDesign.at(at, np.empty(0), bounds[:2], typical, *bounds[2:])
    return Stratum(cells, rows, design, finish, cells.skipped_log_likelihood)


def _steps(cells: Cells, thetas: Array) -> StepFunction:
    """Cells between thresholds that coincide have no mass, and are left out."""
    theta = thetas[:, 0]
    filled = np.concatenate([[True], theta[1:] > theta[:-1], [True]])
    starts, stops, under = (values[filled] for values in _ends(cells))
    starts = stops if np.array_equal(starts, stops) else starts  # one array is saved once
    events = np.add.reduceat(cells.events(), np.flatnonzero(filled))
    return StepFunction(starts, stops, under, theta[filled[:-1]], events, _support(cells))


def _varying_steps(steps: StepFunction, basis: Array, thetas: Array) -> StepFunction:
    shared = {field.name: getattr(steps, field.name) for field in fields(steps)}
    return VaryingStepFunction(**shared, basis=basis).with_theta(thetas.mean(axis=1))


def _ends(cells: Cells) -> tuple[Array, Array, Array]:
    lower, upper = cells.bounds()
    return lower, upper, (cells.stop & 1 == 1) & (lower > -np.inf)


def _support(cells: Cells) -> tuple[float, float]:
    """A heavily tied outer value is a floor or a ceiling. Otherwise only the sign bounds Y."""
    values, heavy = cells.ranks.values, heavy_ties(cells.ranks, cells.weights)
    never_negative = values[0] > 0 or (values[0] == 0 and cells.start[0] > 0)
    bottom = 0.0 if never_negative else -np.inf
    return (
        values[0] if heavy[0] and cells.start[0] == 1 else bottom,
        values[-1] if heavy[-1] and cells.stop[-1] == 2 * len(values) else np.inf,
    )
