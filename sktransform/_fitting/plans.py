"""From the training response to a design, and from the fitted θ back to a transformation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._bases.auto_warp import fit_warp, marginal_scores
from .._bases.smooth import Axis, Bound, SmoothFunction
from .._bases.steps import StepFunction
from .._bases.ties import heavy_ties, widen
from .._bases.transformation import Transformation
from .._bases.warps import IdentityWarp, LogWarp, Warp
from .._data.cells import Cells
from .._data.ranks import Ranks
from .._numerics.arrays import Array
from .bernstein_design import BernsteinDesign
from .design import Design
from .step_design import StepDesign


@dataclass(frozen=True)
class Plan:
    #: The training rows in the order that the design has them.
    rows: Array
    design: Design
    finish: Callable[[Array], Transformation]
    #: The part of the log-likelihood that comes from the design's change of scale.
    log_jacobian: float = 0.0


def step_plan(cells: Cells, weights: Array) -> Plan:
    """The CPM. A cell's mass sits at its upper end, where the CDF is known."""
    rows = np.argsort(cells.first)
    lower, upper = cells.bounds()

    def finish(theta: Array) -> StepFunction:
        filled = np.concatenate([[True], theta[1:] > theta[:-1], [True]])
        last = upper[-1] if np.isfinite(upper[-1]) else lower[-1]
        return StepFunction(upper[filled], theta[filled[:-1]], last)

    index = np.stack([cells.first[rows], cells.end[rows]])
    return Plan(rows, StepDesign(index, len(cells) - 1), finish)


def bernstein_plan(
    cells: Cells,
    weights: Array,
    order: int,
    warp: str,
    support: tuple[float, float] | None,
    ties: str,
) -> Plan:
    """The MLT. The weights sum to the sample size."""
    ranks, values = cells.ranks, cells.ranks.values
    if len(values) == 1 or (len(values) == len(cells) == 2 and ties == "auto"):
        return step_plan(cells, weights)  # a binary outcome says nothing of the shape of h

    heavy = heavy_ties(ranks, weights) if ties == "auto" else np.zeros(len(values), bool)
    borders = widen(ranks, heavy)
    floor = Bound(values[0], borders[2]) if borders[1] == -np.inf else Bound(-np.inf, -np.inf)
    ceiling = Bound(values[-1], borders[-3]) if borders[-2] == np.inf else Bound(np.inf, np.inf)
    if warp != "identity" and values[0] == 0 and ranks.stop.min() > 2:
        borders[2] = -np.inf  # 0 is only a lower bound, and says no more than that Y is positive

    used = np.zeros(len(borders), bool)
    used[ranks.start] = used[ranks.stop] = True
    points = borders[used & np.isfinite(borders)]
    span, n_points = (points[0], points[-1]), 1 + int(np.count_nonzero(np.diff(points)))
    if n_points == 1:
        return step_plan(cells, weights)

    lower, upper = cells.bounds(borders)
    if warp == "auto":
        # An open-ended row says little of the shape of h, and earns no knots.
        n_closed = weights @ np.isfinite(borders[ranks.stop] - borders[ranks.start])
        scores, tie_edges = marginal_scores(lower, upper, cells.cdf), borders[1:-1][heavy.repeat(2)]
        u: Warp = fit_warp(*scores, tie_edges, span, n_closed, span[0] > 0 <= values[0])
    else:
        u = LogWarp() if warp == "log" else IdentityWarp()
    if floor.value == -np.inf and (u.positive or (warp == "auto" and values[0] == 0)):
        floor = Bound(0.0, 0.0)
    axis = _axis(u, span, support)

    rows, exact, bounds, log_slopes = _positions(axis, ranks, borders)
    cuts = axis(upper[:-1] / 2 + lower[1:] / 2)
    return Plan(
        rows,
        BernsteinDesign(min(order, n_points - 1), exact, bounds, cuts),
        lambda theta: SmoothFunction.fitted(axis, theta, floor, ceiling, span),
        float(weights[rows[: len(exact)]] @ log_slopes),
    )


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
