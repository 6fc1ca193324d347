"""One mixture of very many rows, which has a ``Pool`` for each of their batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy.special import log_expit

from .._inference.gradient import Gradient
from .._links import LINKS
from .._numerics.arrays import Array
from .batch import Batch, Ends
from .law import on_vectors
from .mixture import Mixture
from .pool import Pool


@dataclass(frozen=True)
class Population(Mixture):
    pools: list[Pool]

    def _log_total(self, f: Callable[..., Array], index: Array, *arguments: Array) -> Array:
        """The log of the sum over the pools of exp ``f(pool, *vectors)``."""

        def of_vectors(_: Array, *vectors: Array) -> Array:
            return reduce(np.logaddexp, (f(pool, *vectors) for pool in self.pools))

        return on_vectors(of_vectors, index, *arguments)

    def batches(self, index: Array) -> Iterator[Batch]:
        return (pool.batch for pool in self.pools)

    def support(self, index: Array) -> Array:
        low, high = np.transpose([pool.batch.support for pool in self.pools])
        return np.full((*np.shape(index), 2), [low.min(), high.max()])

    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        def of_pool(pool: Pool, *vectors: Array) -> Array:
            heights = np.array(np.broadcast_arrays(*ends(pool.batch.average_row, *vectors)))
            return LINKS["logit"].log_mass(*pool.log_odds(heights)) + np.log(pool.total)

        return self._log_total(of_pool, index, *arguments)

    def log_odds(self, index: Array, y: Array, side: int = 0) -> Array:
        def both_tails(pool: Pool, y: Array) -> Array:
            own = pool.log_odds(pool.batch.average_row.cut(y, side))
            return log_expit(np.outer(own, [1, -1])) + np.log(pool.total)

        return np.subtract(*np.moveaxis(self._log_total(both_tails, index, y), -1, 0))

    def log_density(self, index: Array, y: Array) -> Array:
        if self.pools[0].batch.varying is not None:  # each row has its own slope of h
            return super().log_density(index, y)

        def of_pool(pool: Pool, y: Array) -> Array:
            return pool.log_density(pool.batch.h.at(y)) + pool.batch.log_slope(y)

        return self._log_total(of_pool, index, y)

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        def of_pool(pool: Pool) -> Gradient:
            row, mixing = pool.batch.average_row, pool.batch.baseline.mixing
            by_h, moments, by_coef = pool.slopes(row.cut(y, side))
            of_h = row.h.gradient_at(row.position(y, side))
            if mixing is not None and moments.size:
                # That gradient is affine in the varying columns, so their mean stands for all.
                means = moments / np.where(by_h > 0, by_h, np.inf)[:, None]
                of_h = mixing.by_parameters(of_h.T, means).T
            by_theta = Gradient(of_h, by_coef).times(by_h).by_theta
            return self.model.among_all(row.number, Gradient(by_theta, by_coef))

        return reduce(add, map(of_pool, self.pools))
