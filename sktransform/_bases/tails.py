"""How an automatic warp goes on beyond the data.

A tail keeps the slope with which y(u) arrives, and its curvature as far as it can. So a straight
warp stays straight, and under no warp does y grow faster than the square of u.
"""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .._numerics.floats import HUGE, REMOTE
from .warps import Growth, LogWarp, Warp

#: The share of the warp's range at each end over which its curvature is taken.
END_SHARE = 0.2


@dataclass(frozen=True)
class Tail(Warp):
    """From the end (y, u), y moves by (d + curvature · d² / 2) / slope when u moves out by d."""

    side: int
    y: float
    u: float
    slope: float
    curvature: float

    def _straight(self, y: Array) -> Array:
        """How far out u would be without curvature."""
        return self.side * self.slope * (y - self.y)

    def _speed(self, y: Array) -> Array:
        """1 + curvature · d."""
        return np.sqrt(1 + 2 * self.curvature * np.minimum(self._straight(y), HUGE))

    def __call__(self, y: Array) -> Array:
        return self.u + self.side * 2 * self._straight(y) / (1 + self._speed(y))

    def inverse(self, u: Array) -> Array:
        d = self.side * (u - self.u)
        return (
            self.y + self.side * d * (1 + self.curvature * np.minimum(d, REMOTE) / 2) / self.slope
        )

    def log_slope(self, y: Array) -> Array:
        return np.log(self.slope / self._speed(y))

    def growth(self) -> tuple[Growth, Growth]:
        return (Growth(2 if self.curvature else 1),) * 2


@dataclass(frozen=True)
class PositiveTail(Warp):
    """From the end (y, u), y falls toward 0 along a logistic curve, ``height`` of the way up it.

    At a height of 1/2 the curve starts straight, and at 0 it is exponential.
    """

    y: float
    u: float
    slope: float
    height: float

    @property
    def positive(self) -> bool:
        return True

    @property
    def _length(self) -> float:
        return self.slope * self.y * (1 - self.height)

    def __call__(self, y: Array) -> Array:
        share = np.maximum(y / self.y, 0.0)
        odds = share * (1 - self.height) / (1 - self.height * share)
        return self.u + self._length * LogWarp()(odds)

    def inverse(self, u: Array) -> Array:
        odds = LogWarp().inverse((u - self.u) / self._length)
        return self.y * odds / (1 - self.height + self.height * odds)

    def log_slope(self, y: Array) -> Array:
        return np.log(self._length / (1 - self.height * y / self.y)) + LogWarp().log_slope(y)

    def breaks(self) -> Array:
        return self.y * 0.5 ** np.arange(20)


@dataclass(frozen=True)
class TailedWarp(Warp):
    """A ``body`` between the ends (y, u), and a tail beyond each."""

    body: Warp
    y: Array
    u: Array
    tails: tuple[Warp, Warp]

    @classmethod
    def of(cls, body: Warp, span: tuple[float, float], positive: bool, doubt: float) -> TailedWarp:
        """Each tail has a curvature of at least ``doubt`` over the range of u."""
        y = np.array(span)
        u = body(y)
        stretch = END_SHARE * (u[1] - u[0])
        inner, log_slopes = body.inverse(u + np.array([stretch, -stretch])), body.log_slope(y)
        curvatures = (body.log_slope(inner) - log_slopes) / stretch
        # Two rows that lie close by chance make an end steep, and a steep tail is a thin one.
        distances = np.abs(inner - y)
        if positive:
            distances[0] = y[0] * np.log(inner[0] / y[0])
        slopes = np.minimum(np.exp(log_slopes), stretch / distances)
        outward = np.maximum(curvatures, doubt / (u[1] - u[0]))
        lower: Warp = Tail(-1, y[0], u[0], slopes[0], outward[0])
        if positive:
            toward_log = np.clip(-curvatures[0] * slopes[0] * y[0], 0.0, 1.0)
            lower = PositiveTail(y[0], u[0], slopes[0], (1 - toward_log) / (2 - toward_log))
        return cls(body, y, u, (lower, Tail(1, y[1], u[1], slopes[1], outward[1])))

    @property
    def positive(self) -> bool:
        return self.tails[0].positive

    def __call__(self, y: Array) -> Array:
        return self._piecewise("__call__", y, self.y)

    def inverse(self, u: Array) -> Array:
        return self._piecewise("inverse", u, self.u)

    def log_slope(self, y: Array) -> Array:
        return self._piecewise("log_slope", y, self.y)

    def _piecewise(self, method: str, x: Array, ends: Array) -> Array:
        x = np.asarray(x)
        result = np.asarray(getattr(self.body, method)(x.clip(ends[0], ends[1])))
        for tail, beyond in zip(self.tails, (x < ends[0], x > ends[1]), strict=True):
            if beyond.any():
                result[beyond] = getattr(tail, method)(x[beyond])
        return result

    def growth(self) -> tuple[Growth, Growth]:
        return self.tails[0].growth()[0], self.tails[1].growth()[1]

    def breaks(self) -> Array:
        return np.concatenate([self.y, self.body.breaks(), self.tails[0].breaks()])
