"""Monotone maps u(y), in which the MLT's polynomial is taken."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from .._numerics.arrays import Array

#: Tails stop at exp(±LOG_LIMIT), about 1e±150, so that squares of y stay finite.
LOG_LIMIT = 345.0


class Warp(ABC):
    #: Whether u is only defined for y > 0.
    positive: bool = False

    @abstractmethod
    def __call__(self, y: Array) -> Array: ...

    @abstractmethod
    def inverse(self, u: Array) -> Array: ...

    @abstractmethod
    def log_slope(self, y: Array) -> Array:
        """log u′(y)."""

    @abstractmethod
    def growth(self) -> tuple[float, float]:
        """The c with which |u| grows like c log |y| in each tail."""

    def breaks(self) -> Array:
        """Values of y between which the warp is smooth and gently curved."""
        return np.empty(0)


class IdentityWarp(Warp):
    def __call__(self, y: Array) -> Array:
        return y

    def inverse(self, u: Array) -> Array:
        return u

    def log_slope(self, y: Array) -> Array:
        return np.zeros_like(y)

    def growth(self) -> tuple[float, float]:
        return np.inf, np.inf


class LogWarp(Warp):
    positive = True

    @np.errstate(divide="ignore")
    def __call__(self, y: Array) -> Array:
        return np.log(np.maximum(y, 0.0))

    def inverse(self, u: Array) -> Array:
        return _exp(u)

    def log_slope(self, y: Array) -> Array:
        return -self(y)

    def growth(self) -> tuple[float, float]:
        return 1.0, 1.0


def _exp(x: Array, exp: np.ufunc = np.exp) -> Array:
    """exp, which gives 0 or inf only at an infinite x."""
    return exp(np.where(np.isinf(x), x, np.clip(x, -LOG_LIMIT, LOG_LIMIT)))


@dataclass(frozen=True)
class Tail:
    """Beyond the end (y, u) of the knots, u ± bend · log1p(slope · distance / bend).

    The distance is taken in log y if ``logarithmic``, which keeps a lower tail above 0.
    """

    side: int
    y: float
    u: float
    slope: float
    logarithmic: bool = False
    bend: float = 2.0

    def _distance(self, y: Array) -> Array:
        return -self.y * LogWarp()(y / self.y) if self.logarithmic else self.side * (y - self.y)

    def __call__(self, y: Array) -> Array:
        return self.u + self.side * self.bend * np.log1p(self.slope * self._distance(y) / self.bend)

    def inverse(self, u: Array) -> Array:
        distance = self.bend / self.slope * _exp(self.side * (u - self.u) / self.bend, np.expm1)
        if self.logarithmic:
            return self.y * _exp(-distance / self.y)
        return self.y + self.side * distance

    def log_slope(self, y: Array) -> Array:
        inner = np.log(self.y / y) if self.logarithmic else 0.0
        return np.log(self.slope) + inner - np.log1p(self.slope * self._distance(y) / self.bend)


@dataclass(frozen=True)
class SplineWarp(Warp):
    """The monotone rational quadratic of Gregory and Delbourgo through the knots (y, u).

    With secant s, end slopes d₀ and d₁, and position t in a segment,
    u = u₀ + Δu · [s t² + d₀ t(1 − t)] / [s + (d₀ + d₁ − 2s) t(1 − t)].
    """

    y: Array
    u: Array
    #: For each segment, d₀ / s and (d₀ + d₁) / s − 2.
    lead: Array
    excess: Array
    tails: tuple[Tail, Tail]
    positive: bool

    @classmethod
    def through(cls, y: Array, u: Array, positive: bool, ties: Array) -> "SplineWarp":
        """It is straight within the (2, k) intervals ``ties``, and has corners at their ends.

        A narrow tie is a jump in u, whose slope says nothing of the segments beside it.
        """
        rise, middle = np.diff(u), (y[:-1, None] + y[1:, None]) / 2
        log_secant, lead, trail = np.log(rise / np.diff(y)), *np.ones((2, len(rise)))
        if (curved := ~((ties[0] < middle) & (middle < ties[1])).any(axis=1)).any():
            lead[curved], trail[curved] = _end_slopes(log_secant[curved], rise[curved])
        first, last = np.exp(log_secant[[0, -1]]) * [lead[0], trail[-1]]
        tails = Tail(-1, y[0], u[0], first, positive), Tail(1, y[-1], u[-1], last)
        return cls(y, u, lead, lead + trail - 2, tails, positive)

    def with_bends(self, lower: float, upper: float) -> "SplineWarp":
        tails = replace(self.tails[0], bend=lower), replace(self.tails[1], bend=upper)
        return replace(self, tails=tails)

    def __call__(self, y: Array) -> Array:
        k, t = _locate(self.y, y)
        middle = t * (1 - t)
        share = (t * t + self.lead[k] * middle) / (1 + self.excess[k] * middle)
        return self._with_tails("__call__", self.u[k] + _steps(self.u)[k] * share, y, self.y)

    def inverse(self, u: Array) -> Array:
        k, share = _locate(self.u, u)
        b = self.lead[k] - share * self.excess[k]  # t solves (1 − b) t² + b t = share
        t = 2 * share / (b + np.sqrt(np.maximum(b * b + 4 * (1 - b) * share, 0.0)))
        return self._with_tails("inverse", self.y[k] + _steps(self.y)[k] * t, u, self.u)

    def log_slope(self, y: Array) -> Array:
        k, t = _locate(self.y, y)
        lead, excess, rest = self.lead[k], self.excess[k], 1 - t
        top = (excess + 2 - lead) * t * t + 2 * t * rest + lead * rest * rest
        slope = (np.diff(self.u) / np.diff(self.y))[k] * top / (1 + excess * t * rest) ** 2
        return self._with_tails("log_slope", np.log(slope), y, self.y)

    def _with_tails(self, method: str, result: Array, x: Array, knots: Array) -> Array:
        result = np.asarray(result)
        for tail, beyond in zip(self.tails, (x < knots[0], x > knots[-1]), strict=True):
            if beyond.any():
                result[beyond] = getattr(tail, method)(x[beyond])
        return result

    def growth(self) -> tuple[float, float]:
        return self.tails[0].bend, self.tails[1].bend

    def breaks(self) -> Array:
        # A segment bends most next to its ends, where the slope meets its neighbour's.
        t = np.array([1 / 64, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16, 63 / 64])
        bent = np.maximum(np.abs(self.lead - 1), np.abs(self.excess + 1 - self.lead)) > 0.2
        within = self.y[:-1][bent, None] + np.diff(self.y)[bent, None] * t
        return np.r_[self.y, within.flat, self.y[0] * 0.5 ** np.arange(20 * self.positive)]


def _end_slopes(log_secant: Array, rise: Array) -> Array:
    """Each segment's slope at its start and at its end, as multiples of its secant."""
    # The geometric mean of the neighbouring secants, each weighted by the other's rise.
    inner = (log_secant[:-1] * rise[1:] + log_secant[1:] * rise[:-1]) / (rise[:-1] + rise[1:])
    ends = 2 * log_secant[[0, -1]] - (inner if len(inner) else log_secant)[[0, -1]]
    log_slopes = np.r_[ends[0], inner, ends[1]]
    # A slope a million times its secant would lose the other end's slope to rounding.
    return np.exp(np.clip([log_slopes[:-1], log_slopes[1:]] - log_secant, -14, 14))


def _steps(knots: Array) -> Array:
    return knots[1:] - knots[:-1]  # np.diff takes five times as long on so few


def _locate(knots: Array, x: Array) -> tuple[Array, Array]:
    """The segment of each x, and its position there from 0 to 1."""
    k = knots[1:-1].searchsorted(x, side="right")
    return k, (x.clip(knots[0], knots[-1]) - knots[k]) / _steps(knots)[k]
