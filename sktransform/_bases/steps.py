"""The CPM's transformation: a step function."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.ranks import resolution
from .._numerics.arrays import Array
from .transformation import Nodes, Transformation


@dataclass(frozen=True)
class StepFunction(Transformation):
    """h is ``thresholds[k]`` from ``levels[k]`` up to the next level.

    The last level is +inf if there is mass beyond the last recorded value, ``last``. Moments
    count that mass at ``last``.
    """

    levels: Array
    thresholds: Array
    last: float

    discrete = True

    @cached_property
    def heights(self) -> Array:
        """h below the first level, and then from each level on."""
        return np.concatenate([[-np.inf], self.thresholds, [np.inf]])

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

    def at(self, y: Array) -> Array:
        return self.heights[self.count(y)]

    def before(self, y: Array) -> Array:
        return self.heights[self.count(y, strict=True)]

    def step_of(self, z: Array) -> Array:
        """The first level whose threshold reaches z, up to the solver's precision."""
        return np.searchsorted(self.thresholds, z - 1e-9)

    def inverse(self, z: Array) -> Array:
        return self.levels[self.step_of(z)]

    @property
    def span(self) -> tuple[float, float]:
        return self.levels[0], self.last

    def edges(self, z: Array) -> Array:
        return self.values[np.r_[True, self.values[1:] > self.values[:-1]]]

    def nodes(self, start: Array, stop: Array) -> Nodes:
        return Nodes(self.at(start)[:, None], (start + stop)[:, None] / 2, (stop - start)[:, None])
