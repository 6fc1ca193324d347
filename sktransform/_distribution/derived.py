"""The limits and the CRPS of any law, from its primitives. All take vectors."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from .._data.groups import members
from .._inference.estimate import Estimate, wald
from .._numerics.arrays import Array, chunks
from .._numerics.floats import TINY
from .batch import Batch, finite_z
from .grid import piece_rule
from .limits import mean_bounds, mean_columns, mean_limit, tail, tail_columns, z_misfit

if TYPE_CHECKING:
    from .law import Law

#: The means whose gradients, of some hundred numbers each, are held at a time.
MEANS_AT_ONCE = 1 << 13
#: A bound on the passes over a baseline's θ, so that time stays linear in the rows.
MOST_PIECES = 32


def on_link_scale(law: Law, index: Array, y: Array, critical: float, side: int = 0) -> Estimate:
    """G[F(y)] with symmetric limits. The standard error is 0 where F is 0 or 1."""
    link, log_odds = law.model.baselines[0].link, law.log_odds(index, y, side)
    z = np.where(log_odds < 0, link.ppf(expit(log_odds)), link.isf(expit(-log_odds)))
    density = link.pdf(finite_z(z))
    gradient = law.cdf_gradient(index, y, side)
    slope = np.isfinite(z) / np.maximum(density, TINY)
    error = law.model.standard_errors(gradient.times(slope))
    if any(baseline.h.misfit for baseline in law.model.baselines):
        error = np.hypot(error, slope * law.each(index, _cdf_misfit, y))
    return wald(z, error, critical)


def _cdf_misfit(batch: Batch, y: Array) -> Array:
    return batch.link.pdf(finite_z(batch.z(batch.cut(y)))) * z_misfit(batch, batch.position(y))


def tail_limits(law: Law, critical: float, upper: bool, index: Array, y: Array) -> Array:
    z = least = most = on_link_scale(law, index, y, critical)
    if law.model.hides_mass:
        least, most = (on_link_scale(law, index, y, critical, side) for side in (-1, 1))
    columns = tail_columns(law.model.baselines[0].link, z, least, most, upper)
    # Where a tail underflows so does its gradient, but the plain rows beneath still have limits.
    if len(rows := np.flatnonzero(np.isinf(z.estimate))):
        rows = rows[np.isfinite(law.log_odds(index[rows], y[rows]))]
        f = partial(tail, critical=critical, survival=upper)
        columns[rows, 2:] = law.each(index[rows], f, y[rows])[:, 2:]
    return columns


def means_at_once(count: int) -> int:
    """Of so many, the means whose gradients are held at a time."""
    return max(MEANS_AT_ONCE, count // MOST_PIECES)


def mean_errors(law: Law, index: Array, upper: float, side: int = 0) -> Array:
    parts = (law.picks(index[rows]) for rows in chunks(len(index), 1, means_at_once(len(law))))
    return np.concatenate(
        [law.model.standard_errors(law.mean_gradient(part, upper, side)) for part in parts]
    )


def mean_limits(law: Law, index: Array, mean: Array, upper: float, critical: float) -> Array:
    se = mean_errors(law, index, upper)
    hs = [baseline.h for baseline in law.baselines(index)]

    def limit(side: int) -> Array:
        center, error = mean, se
        if law.model.hides_mass:
            center = law.mean(index, None if upper == np.inf else np.array(upper), side)
            error = mean_errors(law, index, upper, side)
        return mean_limit(center, error, side * critical, mean_bounds(hs, upper, side))

    return mean_columns(mean, se, limit(-1), limit(1), upper)


def crps(law: Law, index: Array, y: Array) -> Array:
    """One distribution at a time, in one pass over the y axis for all of its outcomes."""
    result = np.empty(len(index))
    for rows in members(index) if len(index) else []:
        result[rows] = _crps_of_one(law, index[rows[0]], y[rows])
    return result


def _crps_of_one(law: Law, index: Array, y: Array) -> Array:
    batches = list(law.batches(index))
    if any(np.logical_or(*batch.heavy_tails(0.5)).any() for batch in batches):
        return np.full(len(y), np.inf)
    own = [flank.edges for batch in batches for flank in batch.quadrature().flanks]
    edges = np.unique(np.concatenate([*own, law.support(index), y]))
    edges = edges[np.isfinite(edges)]
    points, shares = piece_rule(law.model.discrete)
    half = np.diff(edges)[:, None] / 2
    nodes = edges[:-1, None] + half * (1 + points)

    def height(batch: Batch, y: Array) -> Array:
        return (batch.h.placed(0) or batch.h).at(y)

    below = law.log_mass(index, lambda b, y: (np.array(-np.inf), height(b, y)), nodes)
    above = law.log_mass(index, lambda b, y: (height(b, y), np.array(np.inf)), nodes)
    below, above = ((half * np.exp(2 * log_tail)) @ shares for log_tail in (below, above))
    at_edges = np.r_[0.0, below.cumsum()] + np.r_[above[::-1].cumsum()[::-1], 0.0]
    return at_edges[np.searchsorted(edges, y)]
