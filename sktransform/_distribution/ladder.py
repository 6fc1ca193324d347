"""A search along the y axis for where each of some increasing curves reaches its goal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize.elementwise import find_root

from .._bases.polygon import polygon_quantile
from .._bases.steps import PRECISION
from .._bases.transformation import Transformation
from .._data.ranks import resolution
from .._numerics.arrays import Array
from .._numerics.floats import HUGE
from .._numerics.roots import NEGLIGIBLE
from .grid import grid

if TYPE_CHECKING:
    from .law import Law

#: For some of the searches and a y for each: by how much a curve there exceeds its goal.
type Excess = Callable[[Array, Array], Array]
#: Heights beyond those of any integral, which a Cauchy tail's quantiles reach.
FAR = np.outer([-1, 1], np.logspace(15, 140, 26)).ravel()
#: On the latent scale, this stands for an infinite excess.
LARGEST_EXCESS = 1e3
#: So many times the distance within which two values of y are one surely clears an atom.
ROUNDINGS = 10


@dataclass(frozen=True)
class Ladder:
    """Values of y that hold every level, or for a smooth h lie close enough to bracket a root."""

    transformations: list[Transformation]
    y: Array

    @classmethod
    def of(cls, law: Law, index: Array) -> Ladder:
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
        y = np.maximum(self.y[k], -HUGE) if self.discrete else self.y[k]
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

        def bounded(y: Array, rows: Array) -> Array:
            return np.clip(excess(rows.astype(np.intp), y), -LARGEST_EXCESS, LARGEST_EXCESS)

        if len(rows := rows[inside]):
            bracket = low[rows], high[inside]
            found = find_root(bounded, bracket, args=(rows,), tolerances={"fatol": NEGLIGIBLE})
            result[rows] = self._on_atoms(np.where(found.success, found.x, low[rows]))
        return result

    def _slack(self, y: Array) -> Array:
        """More than the distance within which an h takes y for an atom."""
        width = max(h.span[1] - h.span[0] for h in self.transformations)
        return ROUNDINGS * (resolution(y, width) + np.spacing(np.abs(y)))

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
        rows, at, k = np.arange(len(q)), levels.clip(-HUGE), np.searchsorted(levels, self.y[k])
        y = polygon_quantile(values, k, q, lambda k: cdf(rows, at[k]), lambda k: band(rows, at[k]))
        return np.where(np.isfinite(levels[k]), y, levels[k])
