"""A step function whose thresholds differ by row."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.arrays import Array
from .._numerics.floats import ALLOWANCE
from .steps import PRECISION, StepFunction

#: The fewest and the most knots of a smooth effect. In between it has (events)^¼.
MIN_KNOTS, MAX_KNOTS = 3, 10


def separate_gaps(size: int) -> Array:
    """The basis in which θ is the first of so many thresholds, and then each gap."""
    return np.tri(size)


def scaled_gaps(thresholds: Array, events: Array) -> Array:
    """The basis in which θ is the first threshold, and then a multiplier of the gaps at each knot.

    ``events`` lie in the gaps. The knots are at their quantiles, and the multiplier is linear in
    between. So h keeps its steps, and what differs between two rows is smooth.
    """
    gaps, middles = np.diff(thresholds), np.cumsum(events) - events / 2
    count = int(np.clip(events.sum() ** 0.25 + 0.5, MIN_KNOTS, MAX_KNOTS))
    knots = np.unique(
        middles.searchsorted(np.linspace(middles[0], middles[-1], count) * (1 - ALLOWANCE))
    )
    hats = np.array([np.interp(middles, middles[knots], unit) for unit in np.eye(len(knots))])
    basis = np.zeros((len(thresholds), 1 + len(knots)))  # by rows, or `take` would copy it whole
    basis[:, 0], basis[1:, 1:] = 1.0, np.cumsum(hats * gaps, axis=1).T
    return basis


@dataclass(frozen=True)
class VaryingStepFunction(StepFunction):
    """The thresholds are ``basis @ θ``. Those that it stores are the average row's."""

    #: Of shape (thresholds, size of θ). No column but the constant first one ever falls.
    basis: Array
    #: Each row's own θ, of shape (rows, size).
    thetas: Array | None = None

    def with_theta(self, theta: Array) -> VaryingStepFunction:
        if theta.ndim == 1:
            return replace(self, thresholds=self.basis @ theta, thetas=None)
        return replace(self, thetas=np.ascontiguousarray(theta.T))

    def height(self, count: Array) -> Array:
        average = self.heights[count]
        if self.thetas is None:
            return average
        own = np.einsum("...j,...j->...", self.gradient_at(count - 1), self.thetas)
        return np.where(np.isinf(average), average, own)

    def locate(self, z: Array) -> Array:
        if self.thetas is None:
            return super().locate(z)
        below, size = np.zeros(len(self.thetas), np.intp), len(self.thresholds)
        for bit in reversed(range(size.bit_length())):  # bisection, for all rows at once
            further = np.minimum(below + (1 << bit), size)
            below = np.where(self.height(further) < z - PRECISION, further, below)
        return below

    def joined(self, edges: Array) -> None:
        return None

    def gradient_at(self, position: Array) -> Array:
        return self.basis.take(position, axis=0, mode="clip")
