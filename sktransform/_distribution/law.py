"""What ``Distribution`` asks of its rows, be they plain, mixed or conditioned.

A *law* is a numbered set of distributions. It supplies a few primitives, and all else follows
from those. ``index`` picks distributions, and broadcasts with the other arguments unless they are
said to be vectors. Where censoring hides the place of some mass, ``side`` asks for the lowest (−1)
or the highest (1) value that a quantity can have, in place of its estimate (0).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from .._bases.baseline import Baseline
from .._data.groups import members
from .._inference.gradient import Gradient
from .._numerics.arrays import Array
from .._numerics.panels import ORDER
from .._numerics.sparse import one_hot
from . import derived, inversion
from .batch import Batch, Ends
from .cuts import Cuts
from .model import Model
from .windows import neighbourhoods


class Law(ABC):
    model: Model

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def log_mass(self, index: Array, ends: Ends, *arguments: Array) -> Array:
        """log P(lower < h(Y) ≤ upper), between the heights ``ends(batch, *arguments)``."""

    @abstractmethod
    def log_density(self, index: Array, y: Array) -> Array: ...

    @abstractmethod
    def mean(self, index: Array, upper: Array | None = None, side: int = 0) -> Array:
        """E min(Y, upper)."""

    @abstractmethod
    def variance(self, index: Array) -> Array: ...

    @abstractmethod
    def support(self, index: Array) -> Array:
        """The least and the most that Y can be, along a last axis."""

    @abstractmethod
    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        """Of P(Y ≤ y), for vectors. Like all of a law's gradients it is by every baseline's θ."""

    @abstractmethod
    def mean_gradient(self, weights: sparse.csr_array, upper: float, side: int = 0) -> Gradient:
        """Of ``weights @ mean``, with a column of weights for each distribution."""

    @abstractmethod
    def area_gradient(
        self, weights: sparse.csr_array, start: Array, upper: float, side: int = 0
    ) -> Gradient:
        """The same for ∫ P(Y > y) dy up to ``upper``, from a ``start`` for each row of weights."""

    @abstractmethod
    def batches(self, index: Array) -> Iterator[Batch]:
        """The plain rows that these distributions are made of."""

    @abstractmethod
    def each(self, index: Array, f: Callable[..., Array], *arguments: Array) -> Array:
        """``f(batch, *vectors)`` for those plain rows, averaged within each distribution."""

    @abstractmethod
    def each_gradient(
        self, index: Array, f: Callable[..., Gradient], *arguments: Array
    ) -> Gradient:
        """The same for vectors, and an f that gives a gradient by its batch's own θ."""

    def picks(self, index: Array) -> sparse.csr_array:
        """The weights that pick a vector of distributions, one in each row."""
        return one_hot(index, len(self))

    def baselines(self, index: Array) -> list[Baseline]:
        """Those that these distributions have."""
        numbers = {batch.number for batch in self.batches(index)}
        return [self.model.baselines[number] for number in sorted(numbers)]

    def shared_baseline(self, index: Array) -> Array:
        """The one baseline in whose h each CDF is smooth, or −1 if there is none."""
        return np.full(np.shape(index), -1)

    def neighbours(self, index: Array) -> Iterator[Array]:
        """The positions in a vector of those that share a baseline, and have near shifts."""
        if len(index):
            shifts = self.each(index, lambda batch: batch.shift)
            for own in members(self.shared_baseline(index) + 1):
                yield from (own[near] for near in neighbourhoods(shifts[own], ORDER))

    def average(self, index: Array, weights: Array) -> Law:
        """The one mixture of a vector of distributions, with positive weights that sum to 1."""
        from .mixture import Mixture  # which is itself a law

        return Mixture(self, index[None], weights[None])

    def linear_predictor(self, index: Array) -> Array:
        return self.each(index, lambda batch: batch.baseline.uncentered(batch.shift))

    def log_odds(self, index: Array, y: Array, side: int = 0) -> Array:
        """Of Y ≤ y, from which both tails follow with full precision."""
        below = self.log_mass(index, lambda b, y: (np.array(-np.inf), b.cut(y, side)), y)
        return below - self.log_mass(index, lambda b, y: (b.cut(y, side), np.array(np.inf)), y)

    def log_survival(self, index: Array, cuts_of: Callable[[Batch], Cuts], count: int) -> Array:
        """A table of log P(Y > y) for a vector of distributions, at each baseline's cuts."""

        def ends(batch: Batch, k: Array) -> tuple[Array, Array]:
            heights, gradient = cuts_of(batch)
            if (theta := batch.placement.theta) is None:
                return heights[k], np.array(np.inf)
            own = np.where(np.isfinite(heights[k]), np.vecdot(gradient[k], theta), heights[k])
            return own, np.array(np.inf)

        return self.log_mass(index[:, None], ends, np.arange(count))

    def tail(self, index: Array, y: Array, upper: bool, log: bool = False) -> Array:
        """P(Y > y) if ``upper``, or else P(Y ≤ y)."""
        log_odds = self.log_odds(index, y)
        return (log_expit if log else expit)(-log_odds if upper else log_odds)

    def quantile(
        self, index: Array, q: Array, interpolate: bool = False, upper: bool = False
    ) -> Array:
        """The smallest y with P(Y ≤ y) ≥ q, or if ``upper`` with P(Y > y) ≤ q."""
        return on_vectors(partial(inversion.quantile, self, interpolate, upper), index, q)

    def draw(self, index: Array, uniform: Callable[[], Array]) -> Array:
        """Random values of Y. Each call of ``uniform`` gives new draws of the wanted shape."""
        return self.quantile(index, uniform())

    def crps(self, index: Array, y: Array) -> Array:
        """∫ [F(t) − 1(t ≥ y)]² dt."""
        return on_vectors(partial(derived.crps, self), index, y)

    def ranking(self, index: Array) -> Array:
        """Numbers that order a vector of distributions by median, and then by shift."""
        keys = self.quantile(index, np.array(0.5)), self.linear_predictor(index)
        coarse, fine = (np.unique(key, return_inverse=True)[1] for key in keys)
        return coarse * len(fine) + fine

    def tail_limits(self, index: Array, y: Array, critical: float, upper: bool) -> Array:
        """``tail``, its standard error and its limits, along a last axis."""
        return on_vectors(partial(derived.tail_limits, self, critical, upper), index, y)

    def mean_limits(self, index: Array, mean: Array, upper: float, critical: float) -> Array:
        """For a vector of finite means: the standard error and the limits, as three columns."""
        return derived.mean_limits(self, index, mean, upper, critical)

    def quantile_limit(self, index: Array, q: Array, interpolate: bool, critical: float) -> Array:
        """Where the band of the CDF reaches q: the upper limit if ``critical`` is positive."""
        return on_vectors(partial(inversion.limit, self, interpolate, critical), index, q)


def on_vectors(f: Callable[..., Array], *arguments: Array) -> Array:
    """An f of vectors, for arguments that broadcast. Any axes of its own come last."""
    arrays = np.broadcast_arrays(*arguments)
    result = f(*map(np.ravel, arrays))
    return result.reshape(arrays[0].shape + result.shape[1:])[()]
