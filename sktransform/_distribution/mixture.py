"""Distributions that are each a weighted average of others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from .._data.groups import members
from .._inference.gradient import Gradient
from .._numerics.arrays import Array, chunks, log_weighted_sum
from .._numerics.panels import ORDER
from .batch import Batch, Ends
from .flank import Flank
from .law import Law, on_vectors
from .placement import Placement, sums_over_rows
from .quadrature import Quadrature
from .windows import neighbourhoods

#: The components that are evaluated at a time.
PIECE = 1 << 17
#: The mixtures whose tails at all nodes, some hundred numbers each, are held at a time.
MIXTURES_AT_ONCE = 1 << 12


@dataclass(frozen=True)
class Mixture(Law):
    """Mixture i is component ``members[i, k]`` with probability ``weights[i, k]``."""

    components: Law
    members: Array
    #: Each row sums to 1. Limits take them as known.
    weights: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", self.components.model)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        """The weights, with a column for each component."""
        return spread_out(self.weights, self.members, len(self.components))

    def _pieces(self, n: int) -> Iterator[slice]:
        return chunks(max(n, 1), self.members.shape[1], PIECE)

    def _combined(self, f: Callable[..., Array], index: Array, *arguments: Array) -> Array:
        """``f(members, weights, *columns)``, which has a row for each mixture and argument."""

        def of_vectors(index: Array, *vectors: Array) -> Array:
            def of_piece(rows: slice) -> Array:
                columns = (values[rows, None] for values in vectors)
                return f(self.members[index[rows]], self.weights[index[rows]], *columns)

            return np.concatenate([of_piece(rows) for rows in self._pieces(len(index))])

        return on_vectors(of_vectors, index, *arguments)

    def _averaged(self, f: Callable[..., Array], index: Array, *arguments: Array) -> Array:
        return self._combined(lambda own, w, *at: _average(f(own, *at), w), index, *arguments)

    def _averaged_gradient(
        self, f: Callable[..., Gradient], index: Array, *vectors: Array
    ) -> Gradient:
        def of_piece(rows: slice) -> Gradient:
            own, weights = self.members[index[rows]], self.weights[index[rows]]
            gradient = f(own.ravel(), *(np.repeat(v[rows], own.shape[1]) for v in vectors))
            return gradient.sums(spread_out(weights, np.arange(own.size), own.size))

        return Gradient.stack([of_piece(rows) for rows in self._pieces(len(index))])

    def batches(self, index: Array) -> Iterator[Batch]:
        return self.components.batches(self.members[np.unique(index)])

    def each(self, index: Array, f: Callable[..., Array], *arguments: Array) -> Array:
        if not arguments and np.size(index) > len(self):  # as when one average meets many outcomes
            return self.each(np.arange(len(self)), f)[index]
        return self._averaged(lambda own, *at: self.components.each(own, f, *at), index, *arguments)

    def each_gradient(
        self, index: Array, f: Callable[..., Gradient], *arguments: Array
    ) -> Gradient:
        return self._averaged_gradient(
            lambda own, *at: self.components.each_gradient(own, f, *at), index, *arguments
        )

    def shared_baseline(self, index: Array) -> Array:
        numbers = self.components.shared_baseline(self.members)
        return np.where((numbers == numbers[:, :1]).all(axis=1), numbers[:, 0], -1)[index]

    def average(self, index: Array, weights: Array) -> Law:
        shares = weights @ self._matrix[index]
        return self.components.average(np.flatnonzero(shares), shares[shares > 0])

    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        def mixed(own: Array, weights: Array, *at: Array) -> Array:
            return log_weighted_sum(self.components.log_mass(own, ends, *at), weights)

        return self._combined(mixed, index, *arguments)

    def log_density(self, index: Array, y: Array) -> Array:
        return self._combined(
            lambda own, w, y: log_weighted_sum(self.components.log_density(own, y), w), index, y
        )

    def support(self, index: Array) -> Array:
        def widest(own: Array, weights: Array) -> Array:
            low, high = np.moveaxis(self.components.support(own), -1, 0)
            used = weights > 0
            return np.c_[
                low.min(axis=1, initial=np.inf, where=used),
                high.max(axis=1, initial=-np.inf, where=used),
            ]

        distinct, which = np.unique(index, return_inverse=True)
        return self._combined(widest, distinct)[which]

    def draw(self, index: Array, uniform: Callable[[], Array]) -> Array:
        # Row i of the weights covers the stretch from i to i + 1 of their running total.
        running = (np.arange(len(self))[:, None] + self.weights.cumsum(axis=1)).ravel()
        size = self.members.shape[1]
        k = np.searchsorted(running, index + uniform(), side="right") - index * size
        return self.components.draw(self.members[index, k.clip(0, size - 1)], uniform)

    def mean(self, index: Array, upper: Array | None = None, side: int = 0) -> Array:
        caps = [] if upper is None else [upper]
        return self._averaged(partial(self.components.mean, side=side), index, *caps)

    def variance(self, index: Array) -> Array:
        def total(own: Array, weights: Array) -> Array:
            means = self.components.mean(own)
            means = np.where(np.isfinite(means), means, 0.0)  # where the variance is infinite too
            between = (means - _average(means, weights)[:, None]) ** 2
            return _average(self.components.variance(own) + between, weights)

        return self._combined(total, index)

    def crps(self, index: Array, y: Array) -> Array:
        """The components' mean score, less their spread ∫ Σ w (F_k − F)², which is free of y."""
        numbers = self.shared_baseline(index)
        if len(self) == 1 or np.size(numbers) == 0 or (numbers < 0).any():
            return super().crps(index, y)
        index, y, numbers = np.broadcast_arrays(index, y, numbers)
        spread = np.empty(index.shape)
        for rows in members(numbers.ravel()):
            spread.flat[rows] = self._spread(index.flat[rows])
        mean = self._averaged(self.components.crps, index, y)
        return np.where(np.isfinite(mean), mean - spread, mean)

    def _spread(self, index: Array) -> Array:
        """For a vector of mixtures of one baseline, whose panels then stand for all levels."""
        parts = list(self.batches(index))
        shifts = np.concatenate([batch.shift for batch in parts])
        least_scale = min(batch.least_scale for batch in parts)
        rule = Quadrature(parts[0].baseline, shifts, least_scale)
        spread, centers = np.zeros(len(index)), self.linear_predictor(index)
        for near in neighbourhoods(centers / least_scale, ORDER * self.members.shape[1]):
            for rows in (near[k] for k in chunks(len(near), 1, MIXTURES_AT_ONCE)):
                weights = sparse.csc_array(self._matrix[index[rows]])
                batches = list(self.components.batches(np.flatnonzero(np.diff(weights.indptr))))
                spread[rows] = sum(_spread_on(flank, batches, weights) for flank in rule.flanks)
        return spread

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        return self._averaged_gradient(
            lambda own, y: self.components.cdf_gradient(own, y, side), index, y
        )

    def mean_gradient(self, weights: sparse.csr_array, upper: float, side: int = 0) -> Gradient:
        return self.components.mean_gradient(weights @ self._matrix, upper, side)

    def area_gradient(
        self, weights: sparse.csr_array, start: Array, upper: float, side: int = 0
    ) -> Gradient:
        return self.components.area_gradient(weights @ self._matrix, start, upper, side)


def _spread_on(flank: Flank, batches: list[Batch], weights: sparse.csc_array) -> Array:
    """∫ Σ w F_k² − F² on one flank of a rule, for each row of weights."""
    reached = [flank.near(batch.placement) for batch in batches]
    near = slice(min(own.start for own in reached), max(own.stop for own in reached))
    dy = flank.weights[near, 0]

    def of_rows(at: Placement) -> Array:
        return np.c_[(tails := flank.tails(at, near)) ** 2 @ dy, tails]

    parts = ((b.placement, b.link, len(dy), weights[:, b.index]) for b in batches)
    found = np.sum([sums_over_rows(of_rows, *part) for part in parts], axis=0)
    return found[:, 0] - found[:, 1:] ** 2 @ dy


@np.errstate(invalid="ignore")
def _average(values: Array, weights: Array) -> Array:
    """Along axis 1. A value without weight may be anything, and ∞ − ∞ is NaN."""
    weights = weights.reshape(weights.shape + (1,) * (values.ndim - 2))
    return np.sum(values * weights, axis=1, where=weights > 0)


def spread_out(weights: Array, columns: Array, width: int) -> sparse.csr_array:
    """A matrix that has each row's positive weights in that row's ``columns``."""
    used = weights > 0
    places = np.nonzero(used)[0], columns.reshape(weights.shape)[used]
    return sparse.csr_array((weights[used], places), shape=(len(weights), width))
