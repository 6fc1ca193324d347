"""The knots of ``warp="auto"``, which takes y roughly to the latent scale."""

from collections.abc import Callable

import numpy as np
from scipy.special import kl_div, ndtr, ndtri

from .._numerics.arrays import Array
from .warps import SplineWarp

#: Takes points y and their marginal normal scores to the heights that the warp is to have there.
Stretch = Callable[[Array, Array], Array]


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
    y: Array,
    scores: Array,
    stretch: Stretch | None,
    ties: Array,
    span: tuple[float, float],
    n: float,
    positive: bool,
) -> SplineWarp:
    """A warp through the points (y, scores) that covers ``span``. ``ties`` are (2, k) intervals.

    The ends of a tie become knots if the warp otherwise misses its share of the rows by more
    than four standard deviations. Knots at ties that came about by chance would be wiggles.
    """
    u = scores if stretch is None else stretch(y, scores)
    warp = _through_knots(y, u, ties[:, :0], span, n, positive)
    ties = ties[:, np.isfinite(ties).all(axis=0)]
    if ties.size == 0:
        return warp
    ends = np.interp(ties, y, scores), np.interp(warp(ties), u, scores)
    found, expected = n * np.diff(ndtr(ends), axis=1)[:, 0]
    missed = 2 * kl_div(found, expected) > 4**2  # the Poisson deviance
    if not missed.any():
        return warp
    return _through_knots(y, u, ties[:, missed], span, n, positive)


def _through_knots(
    y: Array, u: Array, ties: Array, span: tuple[float, float], n: float, positive: bool
) -> SplineWarp:
    if len(y) == 1:
        return SplineWarp.through(np.array(span), np.array([-1.0, 1.0]), positive, ties)
    # Counts can make n huge, so the distinct values limit the knots too.
    count = min(max(4, round(min(1.1 * n ** (1 / 3), len(y) ** 0.5))), len(y))
    grid, spacing = np.linspace(u[0], u[-1], count, retstep=True)
    kept = np.unique(np.r_[u[0], np.interp(ties.ravel(), y, u), u[-1]])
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
    if positive and np.ptp(logs := np.log(knot_y)) > 25:
        # No segment can follow y over many powers of ten, so the curve is drawn in log y.
        fine = np.linspace(logs[0], logs[-1], int(2 * np.ptp(logs)))[1:-1]
        fine = np.sort(np.r_[logs, fine[np.abs(fine[:, None] - logs).min(axis=1) > 0.1]])
        knot_u = SplineWarp.through(logs, knot_u, False, np.log(ties))(fine)
        knot_y = np.where(np.isin(fine, logs), np.interp(fine, logs, knot_y), np.exp(fine))
    return SplineWarp.through(knot_y, knot_u, positive, ties)
