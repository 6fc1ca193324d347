"""What stands in for a missing or infinite value, and for a level that training lacked."""

from dataclasses import dataclass

import numpy as np

from .._data.factors import MISSING, UNSEEN, Schema
from .._numerics.arrays import Array


@dataclass(frozen=True)
class Filling:
    """For each column of an encoded X. NaN stays where the model can learn what it means."""

    is_factor: Array
    #: A number that training never missed becomes its median, where LightGBM would take 0. A
    #: factor's missing value is one more level if training had it, and otherwise a new one.
    missing: Array
    #: The finite range of the training values.
    low: Array
    high: Array

    @classmethod
    def learn(cls, X: Array, schema: Schema) -> Filling:
        missing, low, high = np.full(X.shape[1], np.nan), *np.zeros((2, X.shape[1]))
        for j, (x, factor) in enumerate(zip(X.T, schema.factors, strict=True)):
            if factor is not None:
                missing[j] = len(factor.levels) if (x == MISSING).any() else np.nan
            elif len(finite := x[np.isfinite(x)]):
                missing[j] = np.nan if np.isnan(x).any() else np.median(finite)
                low[j], high[j] = finite.min(), finite.max()
        return cls(np.array([factor is not None for factor in schema.factors]), missing, low, high)

    def fill(self, X: Array) -> Array:
        """Change X in place. A new level becomes NaN."""
        np.copyto(X, self.missing, where=np.isnan(X) | (self.is_factor & (X == MISSING)))
        np.copyto(X, np.nan, where=self.is_factor & (X == UNSEEN))
        np.copyto(X, self.low, where=np.isneginf(X))
        np.copyto(X, self.high, where=np.isposinf(X))
        return X
