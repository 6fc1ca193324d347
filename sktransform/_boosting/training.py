"""What every part of a boosted model is fitted to, and what its fit gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.folds import Folds
from .._numerics.arrays import Array
from .levels import Levels


@dataclass(frozen=True)
class Training:
    """Rows with positive weights, whose mean is 1."""

    #: A factor's levels are coded 0, 1, 2, … NaN is a missing number.
    X: Array
    is_factor: Array
    #: For each column, 1 if η must rise with it, −1 if it must fall, and otherwise 0.
    monotonic: Array
    levels: Levels
    folds: Folds

    @cached_property
    def held(self) -> Levels:
        """The y of the held-out predictions."""
        return self.levels.take(self.folds.held, self.folds.held_weights(self.levels.weights))

    @cached_property
    def trained(self) -> list[Levels]:
        """The y of each fold's training rows."""
        return [self.levels.take(rows) for rows in self.folds.train]


@dataclass(frozen=True)
class Predictions:
    """What the folds' models predict for their test rows, and each for its training rows."""

    held: Array
    trained: list[Array]

    @classmethod
    def by_fold(cls, values: list[Array] | Array, folds: Folds) -> Predictions:
        """From each fold's predictions for all rows."""
        held = [own[rows] for own, rows in zip(values, folds.test, strict=True)]
        trained = [own[rows] for own, rows in zip(values, folds.train, strict=True)]
        return cls(np.concatenate(held), trained)

    @classmethod
    def weighted_sum(cls, terms: list[Predictions], weights: Array) -> Predictions:
        trained = zip(*(term.trained for term in terms), strict=True)
        return cls(weights @ [term.held for term in terms], [weights @ own for own in trained])

    @classmethod
    def zero(cls, folds: Folds) -> Predictions:
        return cls.by_fold([np.zeros(folds.n)] * len(folds), folds)


@dataclass(frozen=True)
class Part[Model]:
    model: Model
    predictions: Predictions
