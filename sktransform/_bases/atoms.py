"""Values of Y that have a probability of their own.

The polynomial describes a continuous Y*. An atom stands for an interval of Y* and has all of its
mass. Elsewhere Y is Y*.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.ranks import resolution
from .._numerics.arrays import Array
from .._numerics.plain import PlainData

#: The share of an interval by which rounding may carry a point past its upper end.
ROUNDING = 1e-9
#: Two values within this share of a count's step are the same point.
SAME_POINT = 1e-6
#: A count whose step is a fraction has its points rounded to this many more places than the step.
PLACES = 12
#: The most points of a count that are listed as its levels.
MAX_LISTED = 1_000_000


@dataclass(frozen=True)
class Atoms(PlainData):
    """Each of the increasing ``values`` stands for (lower, upper]. An open one is a bound of Y.

    A count has a ``step``. Every other point origin + k · step then takes the step around it.
    """

    values: Array
    lower: Array
    upper: Array
    #: The range of the data, which says what differences are mere rounding.
    width: float
    origin: float = 0.0
    step: float = 0.0

    @cached_property
    def bounds(self) -> Array:
        """The smallest and the largest value of Y."""
        return self._at_open_ends(self.values, self.values)

    @cached_property
    def inner(self) -> Array:
        """The stretch of Y* that belongs to neither bound."""
        return self._at_open_ends(self.upper, self.lower)

    def _at_open_ends(self, first: Array, last: Array) -> Array:
        low, high = first[self.lower == -np.inf], last[self.upper == np.inf]
        return np.array([low.max(initial=-np.inf), high.min(initial=np.inf)])

    def with_floor(self, value: float, upper: float) -> Atoms:
        """Give ``value`` all the mass up to ``upper``."""
        return replace(
            self,
            values=np.append(value, self.values),
            lower=np.append(-np.inf, self.lower),
            upper=np.append(upper, self.upper),
        )

    def never_below_zero(self) -> Atoms:
        return self if self.bounds[0] > -np.inf else self.with_floor(0.0, 0.0)

    def around(self, y: Array) -> tuple[Array, Array, Array]:
        """The atom whose interval holds y, and that interval's ends. Without one, all are y."""
        found = y, y, y
        if self.step:
            k = np.ceil((y - self.origin) / self.step - 0.5 - ROUNDING)
            found = self.point(k), self.point(k - 0.5), self.point(k + 0.5)
        if len(self.values) == 0:
            return found
        low, high = self._catchments
        k = high[:-1].searchsorted(y)
        inside = (low[k] <= y) & (y <= high[k])
        if not inside.any():
            return found
        value, lower, upper = (
            np.where(inside, own[k], other)
            for own, other in zip((self.values, self.lower, self.upper), found, strict=True)
        )
        return value, lower, upper

    def point(self, k: Array) -> Array:
        """The point k steps from a count's origin."""
        points = self.origin + self.step * k
        if self.step % 1 == 0:
            return points
        # Three steps of 0.1 are then 0.3, and a point at 0 is not 5e-17.
        places = PLACES - int(np.floor(np.log10(self.step)))
        near = np.abs(points) < self.step * 10**PLACES
        return np.where(near, np.round(np.where(near, points, 0.0), places), points)

    @cached_property
    def _catchments(self) -> tuple[Array, Array]:
        slack = resolution(self.values, self.width)
        high = np.maximum(self.upper + ROUNDING * (self.upper - self.values), self.values + slack)
        return np.minimum(self.lower, self.values - slack), high

    def _slack(self, y: Array) -> Array:
        rounded = np.minimum(np.abs(y), self.step) if self.step % 1 else 0.0
        return resolution(y, self.width) + 10.0 ** (1 - PLACES) * rounded

    def up_to(self, y: Array) -> Array:
        """The y* for which Y ≤ y means Y* ≤ y*."""
        value, lower, upper = self.around(y)
        return np.where(y + self._slack(y) >= value, upper, lower)

    def below(self, y: Array) -> Array:
        """The y* for which Y < y means Y* ≤ y*."""
        value, lower, upper = self.around(y)
        return np.where(y - self._slack(y) > value, upper, lower)

    def among(self, y: Array, most: int) -> Array:
        """The listed atoms, and a count's points between any two y at most so many steps apart."""
        if not self.step:
            return self.values
        k = np.unique(np.rint((y - self.origin) / self.step))
        filled = k[:-1][np.diff(k) <= most, None] + np.arange(most)
        points = self.point(np.append(k, filled[filled < k.max(initial=-np.inf)]))
        return np.union1d(self.values, self.around(points)[0])

    def every(self) -> Array | None:
        """All values that Y can take, if they can be listed."""
        if np.isinf(self.bounds).any():
            return None
        if (self.upper[:-1] == self.lower[1:]).all():
            return self.values
        count = round(np.ptp(self.bounds) / self.step) if self.step else np.inf
        return self.among(self.bounds, int(count)) if count <= MAX_LISTED else None
