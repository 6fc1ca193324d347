"""The plan of a Bernstein polynomial in a warp of y."""

from functools import partial

import numpy as np

from .._bases import bernstein
from .._bases.auto_warp import Stretch, fit_warp, marginal_scores
from .._bases.smooth import Axis, Bound, SmoothFunction
from .._bases.ties import heavy_ties, widen
from .._bases.warps import IdentityWarp, LogWarp, Warp
from .._data.cells import Cells
from .._data.ranks import Ranks
from .._numerics.arrays import Array
from .dense_design import DenseDesign, typical_cuts
from .plans import Plan
from .step_plan import step_plan


def bernstein_plan(
    cells: Cells,
    weights: Array,
    varying: bool,
    stretch: Stretch | None = None,
    *,
    order: int,
    warp: str,
    support: tuple[float, float] | None,
    ties: str,
) -> Plan:
    """The MLT. The weights are scaled to count rows."""
    ranks, values = cells.ranks, cells.ranks.values
    heavy = heavy_ties(ranks, weights) if ties == "auto" else np.zeros(len(values), bool)
    borders = widen(ranks, heavy)
    floor = Bound(values[0], borders[2]) if borders[1] == -np.inf else Bound(-np.inf, -np.inf)
    ceiling = Bound(values[-1], borders[-3]) if borders[-2] == np.inf else Bound(np.inf, np.inf)
    if warp != "identity" and values[0] == 0 and ranks.stop.min() > 2:
        borders[2] = -np.inf  # 0 is only a lower bound, and says no more than that Y is positive

    used = np.zeros(len(borders), bool)
    used[ranks.start] = used[ranks.stop] = True
    points = borders[used & np.isfinite(borders)]
    span, order = (points[0], points[-1]), min(order, int(np.count_nonzero(np.diff(points))))
    if order == 0 or (len(values) == len(cells) == 2 and ties == "auto"):
        return step_plan(cells, weights, varying)  # a binary outcome says nothing of h's shape

    lower, upper = cells.bounds(borders)
    tied = np.vstack([values[heavy], borders[1:-1].reshape(-1, 2)[heavy].T])
    if warp == "auto":
        # An open-ended row says little of the shape of h, and earns no knots.
        n_closed = weights @ np.isfinite(borders[ranks.stop] - borders[ranks.start])
        scores = marginal_scores(lower, upper, cells.cdf)
        u: Warp = fit_warp(*scores, stretch, tied[1:], span, n_closed, span[0] > 0 <= values[0])
    else:
        u = LogWarp() if warp == "log" else IdentityWarp()
    never_negative = values[0] == 0 and not ((ranks.start == 0) & (ranks.stop <= 2)).any()
    if floor.value == -np.inf and (u.positive or (warp == "auto" and never_negative)):
        floor = Bound(0.0, 0.0)
    axis = _axis(u, span, support)

    rows, exact, bounds, log_slopes = _positions(axis, ranks, borders)
    cuts = typical_cuts(cells.cdf[1:-1])
    typical = axis(upper[cuts] / 2 + lower[cuts + 1] / 2)
    design = DenseDesign.at(partial(bernstein.basis, order=order), exact, bounds, typical)
    unfitted = SmoothFunction(axis, np.empty(0), np.empty(0), floor, ceiling, span, tied)
    log_jacobian = float(weights[rows[: len(exact)]] @ log_slopes)
    index = cells.covered_by(rows)
    return Plan(cells, rows, index, design, unfitted.with_tails, log_jacobian, discrete=False)


def _positions(axis: Axis, ranks: Ranks, borders: Array) -> tuple[Array, Array, Array, Array]:
    """The order of the rows, t of the exact ones, the others' bounds in t, and log dt/dy.

    An interval too narrow for a difference of F counts as its density times its width.
    """
    rows = np.argsort(ranks.start)
    lower, upper = borders[ranks.start[rows]], borders[ranks.stop[rows]]
    censored = lower != upper
    t = axis(upper)
    width = np.zeros(len(t))
    t_lower = axis(lower[censored])
    width[censored] = t[censored] - t_lower
    exact = width < 1e-8
    log_slopes = axis.log_slope(upper[exact])
    log_slopes[censored[exact]] += np.log((upper - lower)[censored & exact])
    bounds = np.stack([t_lower[~exact[censored]], t[~exact]])
    return np.r_[rows[exact], rows[~exact]], t[exact] - width[exact] / 2, bounds, log_slopes


def _axis(warp: Warp, span: tuple[float, float], support: tuple[float, float] | None) -> Axis:
    low, high = support or span
    if isinstance(warp, LogWarp) and min(low, span[0]) <= 0:
        raise ValueError(
            f"warp='log' needs a positive y and support; got {min(low, span[0]):g}. "
            "Use warp='auto', which takes any y."
        )
    if low >= span[1] or high <= span[0]:
        raise ValueError(f"support={support} lies outside y, which spans {span[0]} to {span[1]}.")
    if warp.positive and low <= 0:
        low = span[0]
    origin, end = warp(np.array([low, high], float))
    return Axis(warp, origin, end - origin, (float(low), float(high)))
