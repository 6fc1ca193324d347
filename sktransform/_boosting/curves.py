"""The additive part of η, as plain data: a broken line for each column."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.arrays import Array


@dataclass(frozen=True)
class Curve:
    """Straight between its knots and level beyond them. A factor has a knot at each code."""

    knots: Array
    values: Array
    #: The value at NaN.
    missing: float

    def __call__(self, x: Array) -> Array:
        return np.where(np.isnan(x), self.missing, np.interp(x, self.knots, self.values))


@dataclass(frozen=True)
class Curves:
    """A sum of one curve for each column. Each has a mean of 0 over the training rows."""

    curves: tuple[Curve, ...]
    weight: float = 1.0

    def times(self, factor: float) -> Curves:
        return replace(self, weight=self.weight * factor)

    def predict(self, X: Array, threads: int = 1) -> Array:
        total = np.zeros(len(X))
        for curve, x in zip(self.curves, X.T, strict=True):
            total += curve(np.ascontiguousarray(x))
        return self.weight * total

    def contributions(self, X: Array, threads: int = 1) -> Array:
        return self.weight * np.column_stack([f(x) for f, x in zip(self.curves, X.T, strict=True)])
