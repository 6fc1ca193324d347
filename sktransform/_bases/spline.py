"""A monotone spline as a warp, for the range of its knots."""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .warps import Warp

#: A slope of over exp(14), a million, times its secant would lose the other end's to rounding.
MAX_LOG_RATIO = 14
#: An outer segment ends at no less than its secant over this. One outlier would make it end flat.
MAX_END_FLATTENING = 3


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

    @classmethod
    def through(cls, y: Array, u: Array, straight: Array) -> SplineWarp:
        """The ``straight`` segments have corners at their ends.

        Such a segment is an atom. A narrow one is a jump in u, whose slope says nothing of the
        segments beside it.
        """
        rise, curved = _steps(u), ~straight
        lead, trail = np.ones((2, len(rise)))
        if curved.any():
            log_secant = np.log(rise / _steps(y))
            lead[curved], trail[curved] = _end_slopes(log_secant[curved], rise[curved])
        return cls(y, u, lead, lead + trail - 2)

    def __call__(self, y: Array) -> Array:
        k, t = _locate(self.y, y)
        middle = t * (1 - t)
        share = (t * t + self.lead[k] * middle) / (1 + self.excess[k] * middle)
        return self.u[k] + _steps(self.u)[k] * share

    def inverse(self, u: Array) -> Array:
        k, share = _locate(self.u, u)
        b = self.lead[k] - share * self.excess[k]  # t solves (1 − b) t² + b t = share
        t = 2 * share / (b + np.sqrt(np.maximum(b * b + 4 * (1 - b) * share, 0.0)))
        return self.y[k] + _steps(self.y)[k] * t

    def log_slope(self, y: Array) -> Array:
        k, t = _locate(self.y, y)
        lead, excess, rest = self.lead[k], self.excess[k], 1 - t
        top = (excess + 2 - lead) * t * t + 2 * t * rest + lead * rest * rest
        return np.log((_steps(self.u) / _steps(self.y))[k] * top / (1 + excess * t * rest) ** 2)

    def breaks(self) -> Array:
        # A segment bends most next to its ends, where the slope meets its neighbour's.
        t = np.array([1 / 64, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16, 63 / 64])
        bent = np.maximum(np.abs(self.lead - 1), np.abs(self.excess + 1 - self.lead)) > 0.2
        return np.append(self.y, self.y[:-1][bent, None] + _steps(self.y)[bent, None] * t)


def _end_slopes(log_secant: Array, rise: Array) -> Array:
    """Each segment's slope at its start and at its end, as multiples of its secant."""
    # The geometric mean of the neighbouring secants, each weighted by the other's rise.
    inner = (log_secant[:-1] * rise[1:] + log_secant[1:] * rise[:-1]) / (rise[:-1] + rise[1:])
    ends = 2 * log_secant[[0, -1]] - (inner if len(inner) else log_secant)[[0, -1]]
    ends = np.maximum(ends, log_secant[[0, -1]] - np.log(MAX_END_FLATTENING))
    log_slopes = np.concatenate([ends[:1], inner, ends[1:]])
    log_ratios = np.array([log_slopes[:-1], log_slopes[1:]]) - log_secant
    return np.exp(log_ratios.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO))


def _steps(knots: Array) -> Array:
    return knots[1:] - knots[:-1]


def _locate(knots: Array, x: Array) -> tuple[Array, Array]:
    """The segment of each x, and its position there from 0 to 1."""
    k = knots[1:-1].searchsorted(x, side="right")
    return k, (x.clip(knots[0], knots[-1]) - knots[k]) / _steps(knots)[k]
