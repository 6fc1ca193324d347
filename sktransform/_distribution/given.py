"""Distributions given that Y exceeds some value, as for those who have survived so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np
from scipy import sparse

from .._data.groups import members
from .._inference.gradient import Gradient
from .._numerics.arrays import Array, chunks
from .areas import Curves
from .batch import Batch, Ends
from .derived import mean_limits, means_at_once
from .law import Law, on_vectors
from .moments import variance_within

#: With a smaller log P(Y > start), the probabilities beyond the start underflow.
LEAST_LOG_SURVIVAL = -600.0
#: From this P(Y > start) on, a difference of two restricted means keeps eight digits.
SAFE_SURVIVAL = 1e-3
#: The first value above the start is where survival has fallen by this share.
FIRST_DROP = 1e-7
#: The different starts whose means have their gradients taken on one set of nodes.
STARTS_AT_ONCE = 64
#: The slopes of rows at those nodes that are held at a time.
SLOPES_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Given(Law):
    """Distribution i is ``base``'s at ``members[i]``, given Y > ``start[i]``."""

    base: Law
    members: Array
    start: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", self.base.model)

    @classmethod
    def of(cls, law: Law, index: Array, start: Array) -> Given:
        if isinstance(law, Given):
            return cls(law.base, law.members[index], np.maximum(law.start[index], start))
        return cls(law, index, start)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def log_norm(self) -> Array:
        """log P(Y > start)."""
        return self.base.tail(self.members, self.start, upper=True, log=True)

    def curves(self, index: Array, side: int = 0, cap: float = np.inf) -> Curves:
        own = self.members[index], self.start[index], self.log_norm[index]
        return Curves(self.base, *own, side, cap)

    def batches(self, index: Array) -> Iterator[Batch]:
        return self.base.batches(self.members[index])

    def each(self, index: Array, f: Callable[..., Array], *arguments: Array) -> Array:
        return self.base.each(self.members[index], f, *arguments)

    def each_gradient(
        self, index: Array, f: Callable[..., Gradient], *arguments: Array
    ) -> Gradient:
        return self.base.each_gradient(self.members[index], f, *arguments)

    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        def beyond(batch: Batch, start: Array, *own: Array) -> tuple[Array, Array]:
            floor, (lower, upper) = batch.h.at(start), ends(batch, *own)
            return np.maximum(lower, floor), np.maximum(upper, floor)

        mass = self.base.log_mass(self.members[index], beyond, self.start[index], *arguments)
        return np.minimum(mass - self.log_norm[index], 0.0)

    def log_odds(self, index: Array, y: Array, side: int = 0) -> Array:
        return np.where(y > self.start[index], super().log_odds(index, y, side), -np.inf)

    def log_density(self, index: Array, y: Array) -> Array:
        density = self.base.log_density(self.members[index], y) - self.log_norm[index]
        return np.where(y >= self.start[index], density, -np.inf)

    def support(self, index: Array) -> Array:
        own, ends = self.members[index], self.base.support(self.members[index])
        first = self.base.quantile(own, np.exp(self.log_norm[index] - FIRST_DROP), upper=True)
        is_atom = self.base.log_mass(own, lambda batch, y: batch.h.around(y), first) > -np.inf
        low = np.where(is_atom | np.isinf(first), first, self.start[index])
        return np.stack(
            [np.where(ends[..., 0] > self.start[index], ends[..., 0], low), ends[..., 1]], -1
        )

    def quantile(
        self, index: Array, q: Array, interpolate: bool = False, upper: bool = False
    ) -> Array:
        def of_vectors(index: Array, q: Array) -> Array:
            left = np.exp(self.log_norm[index]) * (q if upper else 1 - q)
            y = self.base.quantile(self.members[index], left, upper=True)
            if (early := (y <= self.start[index]) | (q == upper)).any():
                y[early] = self.support(index[early])[:, 0]
            return y

        if interpolate:
            return super().quantile(index, q, interpolate, upper)
        return on_vectors(of_vectors, index, q)

    def quantile_limit(self, index: Array, q: Array, interpolate: bool, critical: float) -> Array:
        limit = super().quantile_limit(index, q, interpolate, critical)
        return np.maximum(limit, self.start[index])  # a band that leaves the data ends at the start

    def _unless_certain(
        self, index: Array, plain: Callable[[Array], Array], f: Callable[[Array], Array]
    ) -> Array:
        """``f`` of some positions in ``index``, or ``plain`` where Y surely exceeds its start."""
        result, certain = np.empty(len(index)), self._certain[index]
        for rows, own in (np.flatnonzero(certain), plain), (np.flatnonzero(~certain), f):
            if len(rows):
                result[rows] = own(rows)
        return result

    @cached_property
    def _certain(self) -> Array:
        return self.log_norm > -np.finfo(float).eps

    def mean(self, index: Array, upper: Array | None = None, side: int = 0) -> Array:
        def of_vectors(index: Array, cap: Array) -> Array:
            def plain(rows: Array) -> Array:
                own = self.members[index[rows]]
                return self.base.mean(own, None if upper is None else cap[rows], side)

            return self._unless_certain(
                index, plain, lambda rows: self._mean(index[rows], cap[rows], side)
            )

        return on_vectors(of_vectors, index, np.array(np.inf) if upper is None else upper)

    def _mean(self, index: Array, cap: Array, side: int) -> Array:
        """The start, plus the area under the survival curve from there."""
        curves, start = self.curves(index, side), np.minimum(self.start[index], cap)
        area = np.full(len(index), np.nan) if side else self._area_from_means(curves, cap)
        unknown = ~np.isfinite(area)
        if len(rows := np.flatnonzero(unknown & (cap == np.inf))):
            endless = rows[curves[rows].heavy(1)]
            area[endless], unknown[endless] = np.inf, False
        for restricted in True, False:
            if len(rows := np.flatnonzero(unknown & (restricted == (cap < np.inf)))):
                own = replace(curves[rows], cap=cap[rows].max())
                area[rows] = own.area(np.exp, start[rows], cap[rows])
        return start + np.maximum(area, 0.0)

    @np.errstate(invalid="ignore")
    def _area_from_means(self, curves: Curves, cap: Array) -> Array:
        """The quick way, which leaves NaN or inf wherever it does not serve."""
        area, survival = np.full(len(cap), np.nan), np.exp(curves.log_norm)
        hs = [baseline.h for baseline in self.model.baselines]
        # A mean has the mass of an interval, or of a hidden lower tail, elsewhere than the CDF.
        if any(len(h.spread.start) or h.restriction[0] > -np.inf for h in hs):
            return area
        for restricted in True, False:
            if (rows := (survival > SAFE_SURVIVAL) & (restricted == (cap < np.inf))).any():
                own, start = curves.index[rows], np.minimum(curves.start, cap)[rows]
                whole = self.base.mean(own, cap[rows] if restricted else None)
                area[rows] = (whole - self.base.mean(own, start)) / survival[rows]
        return area

    def variance(self, index: Array) -> Array:
        def of_vectors(index: Array) -> Array:
            return self._unless_certain(
                index,
                lambda rows: self.base.variance(self.members[index[rows]]),
                lambda rows: self._variance(index[rows]),
            )

        return on_vectors(of_vectors, index)

    def _variance(self, index: Array) -> Array:
        curves, top = self.curves(index), np.full(len(index), np.inf)
        origin = np.median(curves.start)
        first = curves.area(np.exp, curves.start, top)
        second = 2 * curves.area(np.exp, curves.start, top, lambda y: y - origin)
        total = second - 2 * (curves.start - origin) * first - first**2
        total += self.each(index, variance_within, curves.start) * np.exp(-curves.log_norm)
        return np.where(curves.heavy(2), np.inf, np.maximum(total, 0.0))

    def crps(self, index: Array, y: Array) -> Array:
        def of_vectors(index: Array, y: Array) -> Array:
            return self._unless_certain(
                index,
                lambda rows: self.base.crps(self.members[index[rows]], y[rows]),
                lambda rows: np.add(*self.curves(index[rows]).crps(y[rows])),
            )

        return on_vectors(of_vectors, index, y)

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        own, start = self.members[index], self.start[index]
        left = np.exp(-np.logaddexp(0.0, self.log_odds(index, y, side)))
        gradient = self.base.cdf_gradient(own, y, side)
        gradient -= self.base.cdf_gradient(own, start).times(left)
        return gradient.times((y > start) * np.exp(-self.log_norm[index]))

    def mean_limits(self, index: Array, mean: Array, upper: float, critical: float) -> Array:
        result, certain = np.empty((len(index), 3)), self._certain[index]
        if certain.any():
            own = self.members[index[certain]]
            result[certain] = self.base.mean_limits(own, mean[certain], upper, critical)
        for rows in self._pieces(index, means_at_once(len(self))):
            result[rows] = mean_limits(self, index[rows], mean[rows], upper, critical)
        return result

    def _pieces(self, index: Array, most: int) -> Iterator[Array]:
        """The positions of the rows that may fall short of their starts, some starts at a time."""
        if len(rows := np.flatnonzero(~self._certain[index])):
            batch = next(self.batches(index[:1]))
            nodes = batch.quadrature().cost_at(batch.placement)
            size = min(SLOPES_AT_ONCE // max(nodes, 1), most)
            # The gradients of rows with near shifts span few directions.
            rows = rows[np.argsort(self.linear_predictor(index[rows]))]
            ranks = np.unique(self.start[index[rows]], return_inverse=True)[1]
            for own in members(ranks // STARTS_AT_ONCE):
                yield from (rows[own[k]] for k in chunks(len(own), 1, size))

    def mean_gradient(self, weights: sparse.csr_array, upper: float, side: int = 0) -> Gradient:
        return self.area_gradient(weights, np.full(weights.shape[0], -np.inf), upper, side)

    def area_gradient(
        self, weights: sparse.csr_array, start: Array, upper: float, side: int = 0
    ) -> Gradient:
        pairs = weights.tocoo()
        later, every = Given.of(self, pairs.col, start[pairs.row]), np.arange(pairs.nnz)
        sums = sparse.csc_array((pairs.data, (pairs.row, every)), shape=(len(start), pairs.nnz))

        def of_piece(rows: Array) -> Gradient:
            """Of ∫ S(y) dy / S(start), from the later of the two starts."""
            own, lower, index = later.members[rows], later.start[rows], pairs.col[rows]
            cap = None if upper == np.inf else np.array(upper)
            area = later.mean(rows, cap, side) - np.minimum(lower, upper)
            area *= np.exp(later.log_norm[rows] - self.log_norm[index])
            gradient = self.base.cdf_gradient(own, self.start[index])
            gradient = gradient.times(np.where(np.isfinite(area), area, 0.0))
            gradient += self.base.area_gradient(self.base.picks(own), lower, upper, side)
            return gradient.times(np.exp(-self.log_norm[index])).sums(sums[:, rows].tocsr())

        parts = (of_piece(rows).smallest() for rows in later._pieces(every, len(every)))
        if not (certain := later._certain).any():
            return reduce(add, parts)
        plain = sparse.csr_array(sums[:, certain] @ self.base.picks(later.members[certain]))
        return reduce(add, parts, self.base.mean_gradient(plain, upper, side))


def curves_of(law: Law, index: Array, cap: float) -> Curves:
    """The survival curves of any law, up to ``cap``."""
    if isinstance(law, Given):
        return law.curves(index, cap=cap)
    return Curves(law, index, np.full(len(index), -np.inf), np.zeros(len(index)), cap=cap)
