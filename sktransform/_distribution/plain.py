"""Rows that each have one shift, for which every quantity has a formula of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from .._inference.gradient import Gradient
from .._numerics.arrays import Array
from .._numerics.floats import TINY
from .._numerics.threads import blas_threads_for
from .._predictors.rows import Rows
from . import limits, moments, quantiles
from .aggregate import Aggregate
from .area_gradient import area_gradient
from .areas import Curves
from .batch import Batch, Ends, batches
from .cuts import Cuts
from .law import Law, on_vectors
from .mean_gradient import MeanGradient
from .model import Model
from .population import Population
from .windows import Window, in_windows, windows

#: Rows are taken in pieces that fit the cache, or for integrals, that share their set-up.
SMALL_PIECE, LARGE_PIECE = 1 << 14, 1 << 17


@dataclass(frozen=True)
class Plain(Law):
    model: Model
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows.shift)

    def batches(self, index: Array) -> Iterator[Batch]:
        index = np.ravel(index)
        return (batch for batch, _ in batches(self.model, self.rows, index, len(index)))

    def each(
        self, index: Array, f: Callable[..., Array], *arguments: Array, piece: int = LARGE_PIECE
    ) -> Array:
        def of_vectors(index: Array, *vectors: Array) -> Array:
            result = None
            with blas_threads_for(index.size, self.model.n_coefficients + 1):
                for batch, places in batches(self.model, self.rows, index, piece):
                    part = f(batch, *(values[places] for values in vectors))
                    result = np.empty((index.size, *part.shape[1:])) if result is None else result
                    result[places] = part
            assert result is not None
            return result

        return on_vectors(of_vectors, index, *arguments)

    def _broadcast(self, index: Array, f: Callable[..., Array], *arguments: Array) -> Array:
        """``each`` for an f that broadcasts, so that a common h is evaluated once for each y."""
        if self.model.one_h:
            return f(Batch(self.model, self.rows, index), *arguments)
        return self.each(index, f, *arguments, piece=SMALL_PIECE)

    def each_gradient(
        self, index: Array, f: Callable[..., Gradient], *arguments: Array
    ) -> Gradient:
        parts, order = [], []
        for batch, places in batches(self.model, self.rows, index, LARGE_PIECE):
            own = f(batch, *(values[places] for values in arguments))
            parts.append(self.model.among_all(batch.number, own))
            order.append(np.arange(len(index))[places])
        if len(parts) == 1:
            return parts[0]
        return Gradient.stack(parts)[np.argsort(np.concatenate(order))]

    def shared_baseline(self, index: Array) -> Array:
        return np.zeros_like(index) if self.rows.baseline is None else self.rows.baseline[index]

    def average(self, index: Array, weights: Array) -> Law:
        parts = batches(self.model, self.rows, index, len(index))
        aggregates = [Aggregate(batch, weights[places]) for batch, places in parts]
        return Population(self, index[None], weights[None], aggregates)

    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        return self._broadcast(index, lambda b, *own: b.log_mass(*ends(b, *own)), *arguments)

    def log_survival(self, index: Array, cuts_of: Callable[[Batch], Cuts], count: int) -> Array:
        return self.each(index, lambda batch: batch.link.logsf(cuts_of(batch).z(batch.placement)))

    def tail(self, index: Array, y: Array, upper: bool, log: bool = False) -> Array:
        def tail(batch: Batch, y: Array) -> Array:
            link = batch.link
            cdf, sf = (link.logcdf, link.logsf) if log else (link.cdf, link.sf)
            return (sf if upper else cdf)(batch.z(batch.h.at(y)))

        return self._broadcast(index, tail, y)

    def log_density(self, index: Array, y: Array) -> Array:
        return self._broadcast(index, Batch.log_density, y)

    def quantile(
        self, index: Array, q: Array, interpolate: bool = False, upper: bool = False
    ) -> Array:
        f = partial(quantiles.quantile, interpolate=interpolate, upper=upper)
        return self.each(index, f, q, piece=SMALL_PIECE)

    def support(self, index: Array) -> Array:
        return self.each(index, lambda batch: np.tile(batch.support, (len(batch.index), 1)))

    def ranking(self, index: Array) -> Array:
        if self.model.one_h:
            return self.linear_predictor(index)
        return super().ranking(index)

    def mean(self, index: Array, upper: Array | None = None, side: int = 0) -> Array:
        if side:
            cap = np.array(np.inf) if upper is None else upper
            return self.each(index, partial(moments.extreme_mean, side=side), cap)
        if upper is None:
            return self.each(index, moments.mean)
        return self.each(index, in_windows(moments.restricted_mean), upper)

    def variance(self, index: Array) -> Array:
        return self.each(index, moments.variance)

    def crps(self, index: Array, y: Array) -> Array:
        return self.each(index, in_windows(moments.crps), y)

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        return self.each_gradient(index, partial(Batch.cdf_gradient, side=side), y)

    def mean_gradient(self, weights: sparse.csr_array, upper: float, side: int = 0) -> Gradient:
        columns, parts = sparse.csc_array(weights), []
        index = np.flatnonzero(np.diff(columns.indptr))
        for batch, _ in batches(self.model, self.rows, index, len(index)):
            # Each window adds to the basis, which only a single sum does not feel.
            own = windows(batch, False) if weights.shape[0] == 1 else [Window(batch, index)]
            for part, _, start in own:
                # Where an extreme mean is infinite, any gradient will do.
                rule = moments.rule_for(part, upper, side) or part.quadrature(upper)
                gradient = MeanGradient(part, rule).of_sums(columns[:, part.index])
                parts.append(self.model.among_all(batch.number, gradient, start))
        return Gradient.total(parts)

    def area_gradient(
        self, weights: sparse.csr_array, start: Array, upper: float, side: int = 0
    ) -> Gradient:
        pairs, columns, parts = weights.tocoo(), sparse.csc_array(weights), []
        survival = pairs.data * self.tail(pairs.col, start[pairs.row], upper=True)
        shares = np.bincount(pairs.row, survival, len(start)) / weights.sum(axis=1).clip(TINY)
        for batch in self.batches(np.flatnonzero(np.diff(columns.indptr))):
            own = columns[:, batch.index].tocsr().tocoo()
            log_norm = np.log(shares[own.row].clip(TINY))
            curves = Curves(self, batch.index[own.col], start[own.row], log_norm, side, upper)
            parts.append(self.model.among_all(batch.number, area_gradient(curves, batch, own)))
        return Gradient.total(parts)

    def tail_limits(self, index: Array, y: Array, critical: float, upper: bool) -> Array:
        f = partial(limits.tail, critical=critical, survival=upper)
        return self.each(index, f, y, piece=SMALL_PIECE)

    def mean_limits(self, index: Array, mean: Array, upper: float, critical: float) -> Array:
        # Each piece would pass over all the levels of a step function.
        piece = len(index) if self.model.discrete else LARGE_PIECE
        f = partial(limits.mean_limits, upper=upper, critical=critical)
        return self.each(index, in_windows(f, limits=True), mean, piece=piece)

    def quantile_limit(self, index: Array, q: Array, interpolate: bool, critical: float) -> Array:
        f = partial(quantiles.limit, interpolate=interpolate, critical=critical)
        return self.each(index, f, q, piece=SMALL_PIECE)
