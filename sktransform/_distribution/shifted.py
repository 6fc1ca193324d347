"""Mixtures over a random effect, whose components are one row with different shifts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._inference.gradient import Gradient
from .._numerics.arrays import Array
from .batch import Batch, finite_z
from .mixture import Mixture, spread_out


@dataclass(frozen=True)
class Shifted(Mixture):
    """The gradient of a component's z is affine in its shift, so the outer two stand for all."""

    @cached_property
    def _outermost(self) -> tuple[Array, Array]:
        """Those members of each mixture, and their shifts."""
        shifts = self.components.each(self.members, lambda batch: batch.shift)
        places = np.c_[shifts.argmin(axis=1), shifts.argmax(axis=1)]
        return np.take_along_axis(self.members, places, 1), np.take_along_axis(shifts, places, 1)

    def cdf_gradient(self, index: Array, y: Array, side: int = 0) -> Gradient:
        ends, shifts = (own[index] for own in self._outermost)

        def shares(batch: Batch, y: Array, low: Array, high: Array) -> Array:
            """Each component's density, as it is shared between the two."""
            z = batch.z(batch.cut(y, side))
            density = batch.link.pdf(finite_z(z)) * np.isfinite(z)
            along = (batch.shift - low) / np.where(low < high, high - low, 1.0)
            return np.c_[density * (1 - along), density * along]

        def of_z(batch: Batch, y: Array) -> Gradient:
            return batch.z_gradient(batch.position(y, side), np.zeros(len(y)))

        weights = self.each(index, shares, y, *shifts.T)
        gradient = self.components.each_gradient(ends.ravel(), of_z, y.repeat(2))
        return gradient.sums(spread_out(weights, np.arange(ends.size), ends.size))
