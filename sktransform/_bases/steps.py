"""The CPM's transformation: a step function."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._data.ranks import resolution
from .._data.response import Response
from .._numerics.arrays import Array
from .transformation import Nodes, Transformation


@dataclass(frozen=True)
class StepFunction(Transformation):
    """h is ``thresholds[k]`` from ``levels[k]`` up to the next level, and θ is the thresholds.

    The last level is +inf if there is mass beyond the last recorded value, ``last``. Moments
    count that mass at ``last``.
    """

    levels: Array
    #: True for a level that holds the mass just below it, as at a detection limit.
    under: Array
    thresholds: Array
    last: float

    discrete = True

    @cached_property
    def heights(self) -> Array:
        """h below the first level, and then from each level on."""
        beyond = np.full((1, *self.thresholds.shape[1:]), np.inf)
        return np.concatenate([-beyond, self.thresholds, beyond])

    @cached_property
    def values(self) -> Array:
        """The levels as moments count them."""
        return np.minimum(self.levels, self.last)

    def count(self, y: Array, strict: bool = False) -> Array:
        """The number of levels up to y, or below y if ``strict``."""
        slack = resolution(y, self.last - self.levels[0])
        if strict:
            return np.searchsorted(self.levels, y - slack, side="left")
        return np.searchsorted(self.levels, y + slack, side="right")

    def height(self, count: Array) -> Array:
        """h after this many levels."""
        return self.heights[count]

    def at(self, y: Array) -> Array:
        return self.height(self.count(y))

    def before(self, y: Array) -> Array:
        return self.height(self.count(y, strict=True))

    def enclosing(self, response: Response) -> tuple[Array, Array]:
        up_to, below = self.count(response.upper), self.count(response.upper, strict=True)
        below = below + ((below < up_to) & self.under[np.minimum(below, len(self.under) - 1)])
        lower = np.where(response.exact, below, self.count(response.lower))
        return self.height(lower), self.height(np.where(response.below, below, up_to))

    def step_of(self, z: Array) -> Array:
        """The first level whose threshold reaches z, up to the solver's precision."""
        return np.searchsorted(self.thresholds, z - 1e-9)

    def inverse(self, z: Array) -> Array:
        return self.levels[self.step_of(z)]

    def threshold_gradient(self, k: Array) -> Array | sparse.csr_array:
        """The gradient of threshold k by θ, with one row for each k."""
        entries = (np.ones(len(k)), k, np.arange(len(k) + 1))
        return sparse.csr_array(entries, shape=(len(k), len(self.thresholds)))

    def gradient(self, y: Array) -> Array | sparse.csr_array:
        return self.threshold_gradient(np.clip(self.count(y) - 1, 0, len(self.thresholds) - 1))

    @property
    def span(self) -> tuple[float, float]:
        return self.levels[0], self.last

    def edges(self, z: Array) -> Array:
        return self.values[np.r_[True, self.values[1:] > self.values[:-1]]]

    def nodes(self, start: Array, stop: Array) -> Nodes:
        return Nodes(self.at(start)[:, None], (start + stop)[:, None] / 2, (stop - start)[:, None])


class VaryingStepFunction(StepFunction):
    """Few steps, whose θ is the first threshold and the increments, and may differ by row."""

    @staticmethod
    def basis(k: Array, size: int) -> Array:
        """Of shape (size, len(k)): the increments that threshold k includes."""
        return (np.arange(size)[:, None] <= k).astype(float)

    def with_theta(self, theta: Array) -> "VaryingStepFunction":
        return replace(self, thresholds=np.cumsum(theta, axis=0))

    def height(self, count: Array) -> Array:
        if self.thresholds.ndim == 1:
            return self.heights[count]
        return self.heights[count, np.arange(len(count))]

    def step_of(self, z: Array) -> Array:
        if self.thresholds.ndim == 1:
            return super().step_of(z)
        return (self.thresholds < z - 1e-9).sum(axis=0)

    def threshold_gradient(self, k: Array) -> Array:
        return self.basis(k, len(self.thresholds)).T
