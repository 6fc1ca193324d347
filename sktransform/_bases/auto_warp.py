"""The knots of ``warp="auto"``, which takes y roughly to its normal scores."""

import numpy as np
from scipy.special import kl_div, ndtr, ndtri

from .._numerics.arrays import Array
from .warps import SplineWarp


def marginal_scores(lower: Array, upper: Array, cdf: Array) -> tuple[Array, Array]:
    """Points (y, Φ⁻¹[F(y)]) of the marginal distribution over these cells, strictly increasing.

    An exact value stands at its mid-rank, and an interval at its ends.
    """
    exact = lower == upper
    y, p = upper, np.where(exact, (cdf[:-1] + cdf[1:]) / 2, cdf[1:])
    # A lower end adds nothing after another interval, whose upper end has the same F.
    opens = np.flatnonzero(~exact[1:] & exact[:-1]) + 1
    y, p = np.insert(y, opens, lower[opens]), np.insert(p, opens, cdf[opens])
    inside = (p < 1) & np.isfinite(y)
    y, p = y[inside], p[inside]
    rises = np.r_[True, y[1:] > y[:-1]]
    return y[rises], ndtri(p[rises])


def fit_warp(
    y: Array, u: Array, ties: Array, span: tuple[float, float], n: float, positive: bool
) -> SplineWarp:
    """A warp through the scores (y, u) that covers ``span``. ``ties`` are (2, k) intervals.

    The ends of a tie become knots if the warp otherwise misses its share of the rows by more
    than four standard deviations. Knots at ties that came about by chance would be wiggles.
    """
    warp = _through_knots(y, u, np.empty(0), span, n, positive)
    ties = ties[:, np.isfinite(ties).all(axis=0)]
    if ties.size == 0:
        return warp
    found, expected = (n * np.diff(ndtr(v), axis=0)[0] for v in (np.interp(ties, y, u), warp(ties)))
    missed = 2 * kl_div(found, expected) > 4**2  # the Poisson deviance
    return (
        _through_knots(y, u, ties[:, missed].ravel(), span, n, positive) if missed.any() else warp
    )


def _through_knots(
    y: Array, u: Array, fixed: Array, span: tuple[float, float], n: float, positive: bool
) -> SplineWarp:
    if len(y) == 1:
        return SplineWarp.through(np.array(span), np.array([-1.0, 1.0]), positive)
    # Survey weights can make n huge, so the distinct values limit the knots too.
    count = min(max(4, round(min(1.1 * n ** (1 / 3), len(y) ** 0.5))), len(y))
    grid, spacing = np.linspace(u[0], u[-1], count, retstep=True)
    kept = np.unique(np.r_[u[0], np.interp(fixed, y, u), u[-1]])
    apart = np.abs(grid[:, None] - kept).min(axis=1) > 0.31 * spacing
    knot_u = np.sort(np.r_[kept, grid[apart]])
    knot_y, distinct = np.unique(np.interp(knot_u, u, y), return_index=True)
    knot_u = knot_u[distinct]

    # Censored rows reach past the last cell. The data show no mass there, so u rises by little.
    secants = np.diff(knot_u) / np.diff(knot_y)
    below, above = knot_y[0] - span[0], span[1] - knot_y[-1]
    if below > 1e-9 * (knot_y[1] - knot_y[0]):
        knot_u = np.r_[knot_u[0] - min(secants[0] * below, spacing), knot_u]
        knot_y = np.r_[span[0], knot_y]
    if above > 1e-9 * (knot_y[-1] - knot_y[-2]):
        knot_u = np.r_[knot_u, knot_u[-1] + min(secants[-1] * above, spacing)]
        knot_y = np.r_[knot_y, span[1]]
    return SplineWarp.through(knot_y, knot_u, positive)
