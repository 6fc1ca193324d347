"""Weighted sums over the rows of a batch, as functions of the height of h.

They are smooth in that height, however many rows there are. So they are taken at a few heights,
and interpolated to all others. With varying columns, heights are those of the average row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.arrays import Array, log_weighted_sum
from .._numerics.boxes import over_points
from .._numerics.panels import condensed
from .batch import Batch, finite_z

#: Rows that differ only in their shifts are condensed to Chebyshev nodes, if they are this many.
MANY_ROWS = 1000
#: A sum over those nodes keeps nine digits down to this share of the weight. Smaller ones are
#: redone row by row, and in logs, which do not underflow.
SMALL_SHARE = 1e-4


@dataclass(frozen=True)
class Aggregate:
    batch: Batch
    weights: Array

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    def log_odds(self, heights: Array) -> Array:
        """Of h(Y) ≤ height, for a row drawn from the aggregate."""
        link = self.batch.link

        @np.errstate(divide="ignore", invalid="ignore")
        def f(heights: Array) -> Array:
            if self._condenses:
                nodes, weights = self._node_weights
                z = finite_z(heights[:, None] - nodes)
            else:
                z, weights = self._z(heights), self.weights
            below, above = link.cdf(z) @ weights, link.sf(z) @ weights
            result = np.log(below) - np.log(above)
            if (small := np.minimum(below, above) < SMALL_SHARE * self.total).any():
                z = self._z(heights[small])
                logs = (log_weighted_sum(f(z), self.weights) for f in (link.logcdf, link.logsf))
                result[small] = np.subtract(*logs)
            return result[:, None]

        return np.where(np.isfinite(heights), self._at(f, heights)[..., 0], heights)

    def log_density(self, heights: Array) -> Array:
        """The log of the weighted sum of the densities of h(Y)."""

        def f(heights: Array) -> Array:
            terms = self.batch.link.logpdf(self._z(heights))
            return log_weighted_sum(terms, self._per_scale)[:, None]

        return self._at(f, heights)[..., 0]

    def slopes(self, heights: Array) -> tuple[Array, Array, Array]:
        """Of the weighted sum of CDFs: by h, that times each varying column, and by β."""
        link = self.batch.link

        def of_rows(heights: Array) -> Array:
            density = link.pdf(z := self._z(heights))
            pairs = zip((density, density * z), self._factors, strict=False)
            return np.hstack([terms @ factors for terms, factors in pairs])

        def of_nodes(heights: Array) -> Array:
            nodes, factors = self._node_factors
            found = link.pdf(finite_z(heights[:, None] - nodes)) @ factors
            small = found[:, 0] < SMALL_SHARE * self.total
            found[small] = of_rows(heights[small])
            return found

        found = self._at(of_nodes if self._condenses else of_rows, heights)
        found *= np.isfinite(heights)[:, None]
        q = 0 if self.batch.varying is None else self.batch.varying.shape[1]
        return found[:, 0], found[:, 1 : 1 + q], found[:, 1 + q :] + self._unknown

    @cached_property
    def _per_scale(self) -> Array:
        return self.weights if self.batch.scale is None else self.weights / self.batch.scale

    @cached_property
    def _factors(self) -> list[Array]:
        """What ``slopes`` multiplies each row's density by, and with a scale that times z."""
        by_shift, *by_log_scale = (-np.nan_to_num(own) for own in self.batch.columns)
        varying = np.empty((len(by_shift), 0)) if self.batch.varying is None else self.batch.varying
        first = np.c_[np.ones(len(by_shift)), varying, by_shift] * self._per_scale[:, None]
        return [first, *(own * self.weights[:, None] for own in by_log_scale)]

    @cached_property
    def _unknown(self) -> float:
        return 0.0 if self.batch.estimable.all() else np.nan

    @cached_property
    def _condenses(self) -> bool:
        return len(self.weights) >= MANY_ROWS and self.batch.placement.only_shifts

    @cached_property
    def _node_weights(self) -> tuple[Array, Array]:
        return condensed(self.batch.shift, self.weights, self.batch.link.panel)

    @cached_property
    def _node_factors(self) -> tuple[Array, Array]:
        return condensed(self.batch.shift, self._factors[0], self.batch.link.panel)

    @cached_property
    def _theta(self) -> Array:
        assert self.batch.varying is not None
        return self.batch.baseline.theta(self.batch.varying)

    def _z(self, heights: Array) -> Array:
        """Of shape (heights, rows)."""
        own, h = heights[:, None], self.batch.baseline.h
        if self.batch.varying is not None:
            own = h.gradient_at(h.locate(heights)) @ self._theta
        return finite_z(self.batch.z(own))

    def _at(self, f: Callable[[Array], Array], heights: Array) -> Array:
        """A smooth f, with a last axis of results. They are arbitrary at an infinite height."""
        finite = np.isfinite(heights)
        distinct = np.unique(heights[finite]) if finite.any() else np.zeros(1)
        values = over_points(lambda points: f(points[:, 0]), distinct[:, None], len(self.weights))
        return values[np.searchsorted(distinct[:-1], heights)]
