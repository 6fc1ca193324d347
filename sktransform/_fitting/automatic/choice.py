"""The default MLT's warp: the candidate with the highest penalised likelihood.

The penalty λ ∫ h″(t)² dt / 2 is a prior under which h stays near a straight line in the warp. Each
candidate is fitted to few rows and columns, so the choice is cheap.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._bases.axis import Axis
from ..._bases.continuous import ContinuousScale
from ..._bases.tails import TailedWarp
from ..._bases.warps import Warp
from ..._data.cells import Cells
from ..._likelihood.likelihood import Likelihood
from ..._likelihood.placed_rows import PlacedRows
from ..._links import Link
from ..._numerics.arrays import Array
from ..._solvers.problem import Problem
from ..._solvers.start import warm_start
from ..._solvers.stopping import ROUGHLY
from .candidates import Points, heavy_tailed_warp, plain_warps, spline_warp
from .pilot import Pilot
from .thinning import thin

#: The prior's standard deviation, in errors, of how far the middle of h lies from the line through
#: its ends. Anything from 0.1 to 1 predicts alike, but the smaller make limits too narrow.
PLAIN_SAG = 0.8
#: The same under a warp that was fitted to the data, whose error the limits must show too.
FITTED_SAG = 4.0
#: The penalty that a straight h incurs by chance is typically below this.
USUAL_ROUGHNESS = 0.4
#: The log-likelihood that each inner knot must earn. It gains about 1 by chance.
KNOT_COST = 1.5
#: The same for the centre and the width of asinh together.
ASINH_COST = 2.5
#: Candidates are fitted to every column if there are at most this many, with this many rows for
#: each. Otherwise they get a multiple of the CPM's xβ, whose direction is less precise.
MAX_COLUMNS, ROWS_PER_COLUMN = 20, 5
#: The least curvature of a tail that may be heavy, over the range of the warp.
DOUBT = 15.0
#: Between candidates that differ by no more than rounding, the earlier one stays.
TIE = 1e-6


@dataclass(frozen=True)
class Choice:
    axis: Axis
    penalty: float
    #: The warp's name if it is the identity or the log, which owe nothing to the data.
    plain_warp: str | None
    #: The log-likelihood that the warp had to earn, which AIC takes as its number of parameters.
    cost: float
    #: Where to start from.
    theta: Array
    coef: Array
    #: Those of the pilot's h.
    points: Points


class _Trial(NamedTuple):
    warp: Warp
    value: float
    roughness: float
    theta: Array
    coef: Array
    cost: float = 0.0

    def charged(self, cost: float) -> _Trial:
        return self._replace(value=self.value - cost, cost=cost)


def choose_warp(
    cells: Cells,
    scale: ContinuousScale,
    pilot: Pilot,
    order: int,
    support: tuple[float, float] | None,
) -> Choice:
    ends, points = scale.ends(cells.ranks), Points.of(cells, scale, pilot)
    spline = spline_warp(points, scale, pilot, ends, cells.weights)
    rows, weights, matrices = pilot.some(*thin(ends, pilot.shift, cells.weights))
    basis = np.eye(len(pilot.coef))
    if len(basis) > min(MAX_COLUMNS, weights.sum() / ROWS_PER_COLUMN + TIE):
        matrices, basis = matrices.narrowed(pilot.coef)
    few = replace(pilot, matrices=matrices.as_arrays(), coef=pilot.coef @ basis)

    def axis(warp: Warp, doubt: float) -> Axis:
        return Axis.over(
            TailedWarp.of(warp, scale.span, scale.positive, doubt), scale.span, support
        )

    def trial(warp: Warp) -> _Trial:
        return _Trial(warp, *_fit(axis(warp, 0.0), ends[:, rows], weights, few, points, order))

    best, heavy = trial(spline), trial(heavy_tailed_warp(points, scale))
    best = best.charged(KNOT_COST * (len(spline.y) - 2))
    plain = [trial(warp) for warp in plain_warps(scale)]
    for rival in *plain, heavy.charged(ASINH_COST):
        # A warp that needs a flat stretch of h is the wrong one.
        if rival.value > best.value + TIE and rival.theta[1:].all():
            best = rival

    is_plain, sag, doubt = any(best is rival for rival in plain), FITTED_SAG, DOUBT
    if is_plain:  # its tails allow for being heavy as far as that remains plausible
        doubt = DOUBT * np.exp(min(heavy.value - best.value, 0.0) / 2)
        # An h that the penalty had to hold back is not straight in this warp, and gets more room.
        sag = min(PLAIN_SAG * max(best.roughness / USUAL_ROUGHNESS, 1.0), FITTED_SAG)
    penalty, name = _penalty(sag, pilot.link), type(best.warp).__name__ if is_plain else None
    start = best.theta, basis @ best.coef
    return Choice(axis(best.warp, doubt), penalty, name, best.cost, *start, points)


def _penalty(sag: float, link: Link) -> float:
    """If h″ is white noise of variance 1 / λ, the sag has the variance 1 / (48 λ)."""
    return 1 / (48 * (sag * link.spread) ** 2)


def _fit(
    axis: Axis, ends: Array, weights: Array, pilot: Pilot, points: Points, order: int
) -> tuple[float, float, Array, Array]:
    """The penalised log-likelihood, the penalty on h, θ and the coefficients."""
    placed, link = PlacedRows.on(axis, ends), pilot.link
    design = placed.design(order, np.empty(0)).penalised(_penalty(PLAIN_SAG, link))
    matrices = pilot.matrices.take(placed.order)
    problem = Problem(Likelihood(link, design, weights[placed.order]), matrices)

    # Start from a line along the pilot's h, with an error wide enough for its misfit.
    some, of_shift = points.evenly(order + 1), matrices.places[0]
    t, u = axis(points.y[some]), points.u[some]
    rise = np.ptp(u) / np.ptp(t) if len(some) > 1 else 1.0
    line = np.r_[np.mean(u - rise * t), np.full(order, rise / order)]
    shrink, start = 1 / np.hypot(1, np.std(u - rise * t) / link.spread), pilot.coef.copy()
    start[of_shift] *= shrink

    best = problem.solve(warm_start(problem, shrink * line, start), ROUGHLY)
    value = best.value + placed.log_jacobian(weights[placed.order])
    return value, design.penalty(best.theta)[0], best.theta, best.coef
