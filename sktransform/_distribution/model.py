"""A fitted model, and what it keeps of the rows that it predicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._bases.transformation import Transformation
from .._links import Link
from .._numerics.arrays import Array
from .quadrature import Quadrature


@dataclass(frozen=True)
class Rows:
    """What a distribution needs of each row."""

    #: X less its training mean.
    X: Array
    #: That X times β.
    shift: Array


@dataclass(frozen=True)
class Model:
    """P(Y ≤ y | x) = F(h(y) − (x − mean) · coef)."""

    link: Link
    h: Transformation
    coef: Array
    mean: Array
    #: The sample size.
    n: float
    labels: Array | None

    @cached_property
    def center(self) -> float:
        """What to add to h and to the shifts to have them for the uncentred X."""
        return float(self.mean @ self.coef)

    def rows(self, X: Array) -> Rows:
        centered = X - self.mean
        return Rows(centered, centered @ self.coef)

    @cached_property
    def tail_indices(self) -> tuple[float, float]:
        """The a with which each tail falls like |y|^−a. Moments below order a are finite."""

        def index(rate: float, growth: float | None) -> float:
            if growth is None:
                return np.inf
            return rate * growth if rate else float(growth == np.inf)

        lower, upper = map(index, self.link.tail_rates, self.h.growth())
        return lower, upper

    @cached_property
    def _usual(self) -> tuple[float, float, Quadrature]:
        """A range of shifts around the training data, and the quadrature that serves it."""
        low, high = np.clip(self.h.at(np.array(self.h.span)) + np.array([-8, 8]), -500, 500)
        return low, high, Quadrature(self.link, self.h, np.arange(low, high + 4, 4))

    def quadrature(self, shift: Array) -> Quadrature:
        low, high, usual = self._usual
        if self.h.discrete or ((low <= shift) & (shift <= high)).all():
            return usual
        return Quadrature(self.link, self.h, np.r_[np.arange(low, high + 4, 4), shift])
