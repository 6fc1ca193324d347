"""The quantiles of any law and their limits, from a search along the y axis. All take vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import expit, logit

from .._bases.polygon import polygon_quantile
from .._bases.steps import PRECISION
from .._bases.transformation import Transformation
from .._data.ranks import resolution
from .._numerics.arrays import Array
from .derived import on_link_scale
from .grid import grid

if TYPE_CHECKING:
    from .law import Law

#: For some of the searches and a y for each: by how much a curve there exceeds its goal.
Excess = Callable[[Array, Array], Array]
#: Heights beyond those of any integral, which a Cauchy tail's quantiles reach.
FAR = np.outer([-1, 1], np.logspace(15, 140, 26)).ravel()


@dataclass(frozen=True)
class Ladder:
    """Values of y that hold every level, or for a smooth h lie close enough to bracket a root."""

    transformations: list[Transformation]
    y: Array

    @classmethod
    def of(cls, law: "Law", index: Array) -> "Ladder":
        batches = list(law.batches(index))
        hs = list({batch.number: batch.baseline.h for batch in batches}.values())
        if all(h.discrete for h in hs):
            rungs = [np.r_[np.asarray(h.levels), h.spread.start, h.span] for h in hs]
            return cls(hs, np.unique(np.concatenate(rungs)))
        rungs = [
            b.baseline.h.edges(b.least_scale * np.r_[grid(b.link, b.shift / b.least_scale), FAR])
            for b in batches
        ]
        return cls(hs, np.unique(np.concatenate([*rungs, [-np.inf, np.inf]])))

    @cached_property
    def discrete(self) -> bool:
        return all(h.discrete for h in self.transformations)

    def _reached(self, excess: Excess, rows: Array, k: Array) -> Array:
        # A CDF is 0 at −inf, but a level there holds a hidden tail.
        y = np.maximum(self.y[k], -1e300) if self.discrete else self.y[k]
        return excess(rows, y) >= -PRECISION * self.discrete

    def first(self, excess: Excess, low: Array, high: Array) -> Array:
        """The first rung from ``low`` to ``high`` at which the goal is reached, by bisection."""
        low, high = low.copy(), high.copy()
        while len(rows := np.flatnonzero(low < high)):
            middle = (low[rows] + high[rows]) // 2
            reached = self._reached(excess, rows, middle)
            high[rows[reached]], low[rows[~reached]] = middle[reached], middle[~reached] + 1
        return low

    def first_from(self, excess: Excess, start: Array, side: int) -> Array:
        """The same for a band, which need not be monotone: it is followed outward from start."""
        last, rows = len(self.y) - 1, np.arange(len(start))
        near, far, stride = start.copy(), start.copy(), 1
        while len(rows):
            far[rows] = np.clip(near[rows] + side * stride, 0, last)
            crossed = self._reached(excess, rows, far[rows]) == (side > 0)
            rows = rows[~crossed & (far[rows] > 0) & (far[rows] < last)]
            near[rows], stride = far[rows], 2 * stride
        return self.first(excess, np.minimum(near, far), np.maximum(near, far))

    def root(self, excess: Excess, k: Array) -> Array:
        """Where a smooth curve reaches its goal, on its way up to rung k."""
        low, result = self.y[np.maximum(k - 1, 0)], self.y[k]
        rows = np.flatnonzero(np.isfinite(result))
        high = result[rows] - self._slack(result[rows])
        sooner = excess(rows, high) >= 0  # or else the rung is an atom, and the answer
        rows, high = rows[sooner], high[sooner]
        result[rows] = low[rows]
        inside = np.isfinite(low[rows]) & (low[rows] < high)
        if len(rows := rows[inside]):
            found = find_root(
                lambda y, rows: np.clip(excess(rows.astype(np.intp), y), -1e3, 1e3),
                (low[rows], high[inside]),
                args=(rows,),
                tolerances={"fatol": 1e-12},
            )
            result[rows] = self._on_atoms(np.where(found.success, found.x, low[rows]))
        return result

    def _slack(self, y: Array) -> Array:
        """More than the distance within which an h takes y for an atom."""
        width = max(h.span[1] - h.span[0] for h in self.transformations)
        return 10 * (resolution(y, width) + np.spacing(np.abs(y)))

    def _on_atoms(self, y: Array) -> Array:
        """Roots that lie on a jump between two rungs, as the points of a wide count do."""
        for h in self.transformations:
            if not h.continuous:
                above = y + self._slack(y)
                jumps = h.at(above) > h.before(y - self._slack(y)) + PRECISION
                y = np.where(jumps, h.inverse(h.at(above)), y)
        return y

    def between_levels(self, k: Array, q: Array, cdf: Excess, band: Excess) -> Array:
        """The polygon of ``StepFunction.interpolated``, for a crossing at rung k."""
        levels = np.unique(np.concatenate([np.asarray(h.levels) for h in self.transformations]))
        spans = np.array([h.span for h in self.transformations])
        values = np.where(np.isfinite(levels), levels, levels.clip(spans.min(), spans.max()))
        rows, at, k = np.arange(len(q)), levels.clip(-1e300), np.searchsorted(levels, self.y[k])
        y = polygon_quantile(values, k, q, lambda k: cdf(rows, at[k]), lambda k: band(rows, at[k]))
        return np.where(np.isfinite(levels[k]), y, levels[k])


def quantile(law: "Law", interpolate: bool, upper: bool, index: Array, q: Array) -> Array:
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


def limit(law: "Law", interpolate: bool, critical: float, index: Array, q: Array) -> Array:
    """Where the band of the CDF reaches q, wherever censoring may hide mass."""
    result = law.quantile(index, q)
    if len(index) == 0:
        return result
    link, side = law.model.baselines[0].link, 1 if critical > 0 else -1
    ladder, goal = Ladder.of(law, index), np.clip(link.ppf(q), -1e100, 1e100)
    unknown = np.isnan(on_link_scale(law, index, result, critical).se)

    def band(rows: Array, y: Array) -> Array:
        z = on_link_scale(law, index[rows], y, critical, -side)
        return np.where(unknown[rows], z.estimate, z.low)

    def excess(rows: Array, y: Array) -> Array:
        return band(rows, y) - goal[rows]

    k = ladder.first_from(excess, np.searchsorted(ladder.y[:-1], result), side)
    if not ladder.discrete:
        found = np.clip(ladder.root(excess, k), *law.support(index).T)
        return np.where(unknown, np.nan, np.where((q == 0) | (q == 1), result, found))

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
        within = before.clip(-1e300) / 2 + ladder.y[k].clip(-1e300, 1e300) / 2
        y = np.where(excess(np.arange(len(k)), within) >= -PRECISION, before, y)
    # In an outer cell it may reach q anywhere beyond the data.
    outer, end = np.array([-(side > 0)]), law.support(index)[:, int(side > 0)]
    for h in ladder.transformations:
        beyond = (side * ladder.y[k] >= side * end) & (end == h.value_at(outer))
        y = np.where(beyond, h.widened(outer, y, side), y)
    return np.where(unknown, np.nan, y)
