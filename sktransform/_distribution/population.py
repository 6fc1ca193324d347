"""One mixture of very many rows, which has an ``Aggregate`` for each of their batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import log_expit

from .._inference.gradient import Gradient
from .._links import LINKS
from .._numerics.arrays import Array
from .aggregate import Aggregate
from .batch import Batch, Ends
from .law import on_vectors
from .mixture import Mixture


@dataclass(frozen=True)
class Population(Mixture):
    aggregates: list[Aggregate]

    def _log_total(self, f: Callable[..., Array], index: Array, *arguments: Array) -> Array:
        """The log of the sum over the aggregates of exp ``f(aggregate, *vectors)``."""

        def of_vectors(_: Array, *vectors: Array) -> Array:
            return reduce(np.logaddexp, (f(aggregate, *vectors) for aggregate in self.aggregates))

        return on_vectors(of_vectors, index, *arguments)

    def batches(self, index: Array) -> Iterator[Batch]:
        return (aggregate.batch for aggregate in self.aggregates)

    def support(self, index: Array) -> Array:
        low, high = np.transpose([aggregate.batch.support for aggregate in self.aggregates])
        return np.full((*np.shape(index), 2), [low.min(), high.max()])

    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        def of_aggregate(aggregate: Aggregate, *vectors: Array) -> Array:
            heights = np.array(np.broadcast_arrays(*ends(aggregate.batch.average_row, *vectors)))
            return LINKS["logit"].log_mass(*aggregate.log_odds(heights)) + np.log(aggregate.total)

        return self._log_total(of_aggregate, index, *arguments)

    def log_odds(self, index: Array, y: Array, side: int = 0) -> Array:
        def both_tails(aggregate: Aggregate, y: Array) -> Array:
            own = aggregate.log_odds(aggregate.batch.average_row.cut(y, side))
            return log_expit(np.outer(own, [1, -1])) + np.log(aggregate.total)

        return np.subtract(*np.moveaxis(self._log_total(both_tails, index, y), -1, 0))

    def log_density(self, index: Array, y: Array) -> Array:
        if self.aggregates[0].batch.varying is not None:  # each row has its own slope of h
            return super().log_density(index, y)

        def of_aggregate(aggregate: Aggregate, y: Array) -> Array:
            return aggregate.log_density(aggregate.batch.h.at(y)) + aggregate.batch.log_slope(y)

        return self._log_total(of_aggregate, index, y)

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        def of_aggregate(aggregate: Aggregate) -> Gradient:
            row, mixing = aggregate.batch.average_row, aggregate.batch.baseline.mixing
            by_h, moments, by_coef = aggregate.slopes(row.cut(y, side))
            of_h = row.h.gradient_at(row.position(y, side))
            if mixing is not None and moments.size:
                # That gradient is affine in the varying columns, so their mean stands for all.
                means = moments / np.where(by_h > 0, by_h, np.inf)[:, None]
                of_h = mixing.by_parameters(of_h.T, means).T
            by_theta = Gradient(of_h, by_coef).times(by_h).by_theta
            return self.model.among_all(row.number, Gradient(by_theta, by_coef))

        return Gradient.total([of_aggregate(aggregate) for aggregate in self.aggregates])
