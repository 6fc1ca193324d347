"""The axis on which the MLT's polynomial is taken."""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .warps import Warp


@dataclass(frozen=True)
class Axis:
    """The scale t(y) of the polynomial, which runs from 0 to 1 over the support."""

    warp: Warp
    origin: float
    width: float
    support: tuple[float, float]

    @classmethod
    def over(
        cls, warp: Warp, span: tuple[float, float], support: tuple[float, float] | None
    ) -> Axis:
        """The support is by default the ``span`` of the data."""
        low, high = support or span
        if low >= span[1] or high <= span[0]:
            raise ValueError(
                f"support={support} lies outside y, which spans {span[0]} to {span[1]}."
            )
        if warp.positive and low <= 0:
            low = span[0]
        origin, end = warp(np.array([low, high], float))
        return cls(warp, origin, end - origin, (float(low), float(high)))

    def __call__(self, y: Array) -> Array:
        return (self.warp(y) - self.origin) / self.width

    def inverse(self, t: Array) -> Array:
        return self.warp.inverse(self.origin + self.width * t)

    def log_slope(self, y: Array) -> Array:
        return self.warp.log_slope(y) - np.log(self.width)
