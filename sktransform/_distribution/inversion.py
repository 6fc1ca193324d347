"""The quantiles of any law and their limits, from a search along the y axis. All take vectors."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit

from .._bases.steps import PRECISION
from .._numerics.arrays import Array
from .._numerics.floats import HUGE, REMOTE
from .derived import on_link_scale
from .ladder import Ladder

if TYPE_CHECKING:
    from .law import Law


def quantile(law: Law, interpolate: bool, upper: bool, index: Array, q: Array) -> Array:
    goal, (least, most) = -logit(q) if upper else logit(q), law.support(index).T
    result, inner = np.where(goal > 0, most, least), np.isfinite(goal)
    if not inner.any():
        return result
    ladder, own, goal = Ladder.of(law, index), index[inner], goal[inner]

    def excess(rows: Array, y: Array) -> Array:
        return law.log_odds(own[rows], y) - goal[rows]

    def cdf(rows: Array, y: Array) -> Array:
        return law.tail(own[rows], y, upper=False)

    k = ladder.first(excess, np.zeros(len(own), np.intp), np.full(len(own), len(ladder.y) - 1))
    if not ladder.discrete:
        result[inner] = ladder.root(excess, k)
    else:
        result[inner] = (
            ladder.between_levels(k, expit(goal), cdf, cdf) if interpolate else ladder.y[k]
        )
    return np.clip(result, least, most)


def limit(law: Law, interpolate: bool, critical: float, index: Array, q: Array) -> Array:
    """Where the band of the CDF reaches q, wherever censoring may hide mass."""
    result = law.quantile(index, q)
    found = np.full(len(index), np.nan)
    if len(index) and (known := ~np.isnan(on_link_scale(law, index, result, critical).se)).any():
        found[known] = _limit(law, interpolate, critical, index[known], q[known], result[known])
    return found


def _limit(
    law: Law, interpolate: bool, critical: float, index: Array, q: Array, result: Array
) -> Array:
    """For rows that have limits, and whose quantiles are the ``result``."""
    link, side = law.model.baselines[0].link, 1 if critical > 0 else -1
    ladder, goal = Ladder.of(law, index), np.clip(link.ppf(q), -REMOTE, REMOTE)

    def band(rows: Array, y: Array) -> Array:
        return on_link_scale(law, index[rows], y, critical, -side).low

    def excess(rows: Array, y: Array) -> Array:
        return band(rows, y) - goal[rows]

    k = ladder.first_from(excess, np.searchsorted(ladder.y[:-1], result), side)
    if not ladder.discrete:
        found = np.clip(ladder.root(excess, k), *law.support(index).T)
        return np.where((q == 0) | (q == 1), result, found)

    y = ladder.y[k]
    if interpolate:
        y = ladder.between_levels(
            k,
            q,
            lambda rows, y: law.tail(index[rows], y, upper=False),
            lambda rows, y: link.cdf(band(rows, y)),
        )
    # The band may reach q anywhere in an interval.
    if side > 0:
        stops = np.concatenate([h.spread.stop for h in ladder.transformations])
        y = np.where(np.isin(ladder.y[k], stops), ladder.y[k], y)
    elif law.model.hides_mass:
        before = ladder.y[np.maximum(k - 1, 0)]
        within = before.clip(-HUGE) / 2 + ladder.y[k].clip(-HUGE, HUGE) / 2
        y = np.where(excess(np.arange(len(k)), within) >= -PRECISION, before, y)
    # In an outer cell it may reach q anywhere beyond the data.
    outer, end = np.array([-(side > 0)]), law.support(index)[:, int(side > 0)]
    for h in ladder.transformations:
        beyond = (side * ladder.y[k] >= side * end) & (end == h.value_at(outer))
        y = np.where(beyond, h.widened(outer, y, side), y)
    return y
