"""The training rows' shift and log scale, as linear functions of the solver's coefficients."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import matmul

import numpy as np
from scipy.linalg import block_diag, orth

from .._numerics.arrays import Array, runs, weighted_product
from .._numerics.sparse import dense


@dataclass(frozen=True)
class ModelMatrices:
    """Predictor a is ``columns[a] @ coef[places[a]] + offsets[a]``: the shift, then any log scale.

    The solver's thresholds take the columns to be of about unit size.
    """

    columns: list[Array]
    offsets: list[Array | None]
    #: The objective loses ½ coefᵀ penalty coef.
    penalty: Array
    #: Whether a penalty, if there is one, reaches every coefficient of the shift.
    evenly_penalised: bool = field(default=True, kw_only=True)

    @classmethod
    def known(cls, *predictors: Array) -> ModelMatrices:
        """A given shift, and perhaps log scale, with no coefficient to estimate."""
        return cls([np.empty((len(p), 0)) for p in predictors], list(predictors), np.zeros((0, 0)))

    @cached_property
    def places(self) -> list[slice]:
        """Where each predictor's coefficients stand."""
        return runs(X.shape[1] for X in self.columns)

    def take(self, rows: Array) -> ModelMatrices:
        offsets = [None if offset is None else offset[rows] for offset in self.offsets]
        return replace(self, columns=[X.take(rows, axis=0) for X in self.columns], offsets=offsets)

    def as_arrays(self) -> ModelMatrices:
        """With columns that are dense."""
        return replace(self, columns=list(map(dense, self.columns)))

    def narrowed(self, coef: Array) -> tuple[ModelMatrices, Array]:
        """With each predictor a multiple of what ``coef`` makes it, and the basis of those."""
        parts = [orth(coef[place, None]) for place in self.places]
        basis, columns = block_diag(*parts), list(map(matmul, self.columns, parts, strict=True))
        return ModelMatrices(columns, self.offsets, basis.T @ self.penalty @ basis), basis

    def moves(self, coef: Array) -> list[Array]:
        """What these coefficients add to each predictor."""
        return [X @ coef[place] for X, place in zip(self.columns, self.places, strict=True)]

    def at(self, coef: Array) -> list[Array]:
        pairs = zip(self.moves(coef), self.offsets, strict=True)
        return [move if offset is None else move + offset for move, offset in pairs]

    def ridge(self, coef: Array) -> Array:
        """The gradient of the quadratic penalty."""
        return self.penalty @ coef

    def cost(self, coef: Array) -> float:
        """What the objective loses."""
        return coef @ self.ridge(coef) / 2

    def gradient(self, scores: Array, coef: Array) -> Array:
        """From the rows' weighted scores by each predictor."""
        pairs = zip(scores, self.columns, strict=True)
        return np.concatenate([score @ X for score, X in pairs]) - self.ridge(coef)

    def information(self, by_row: Array) -> Array:
        """From the rows' weighted information between each two predictors."""
        total = self.penalty.copy()
        for a, (X, rows) in enumerate(zip(self.columns, self.places, strict=True)):
            for b, columns in enumerate(self.places[: a + 1]):
                total[rows, columns] += weighted_product(X, by_row[a, b], self.columns[b])
                total[columns, rows] = total[rows, columns].T
        return total
