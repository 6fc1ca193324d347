"""The folds in which a model is fitted, and whose held-out predictions give it its h."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.arrays import Array


@dataclass(frozen=True)
class Folds:
    """The training and the test rows of each fold, as positions among ``n`` rows."""

    n: int
    train: tuple[Array, ...]
    test: tuple[Array, ...]
    #: The folds whose models predict new rows, by their mean.
    predicting: slice

    @classmethod
    def of(cls, n: int, splits: Iterable[tuple[Array, Array]]) -> Folds:
        train, test = zip(*splits, strict=True)
        return cls(n, tuple(map(np.sort, train)), tuple(map(np.sort, test)), slice(None))

    def __len__(self) -> int:
        return len(self.train)

    @cached_property
    def held(self) -> Array:
        """The test rows, fold after fold. Held-out predictions come in this order."""
        return np.concatenate(self.test)

    def held_weights(self, weights: Array) -> Array:
        """A row that several folds hold out shares its weight among them."""
        return weights[self.held] / np.bincount(self.held)[self.held]

    def using_every_row(self) -> Folds:
        """If no fold trains on some rows, such as the latest, a fit to all of them predicts."""
        if np.bincount(np.concatenate(self.train), minlength=self.n).all():
            return self
        rows = np.arange(self.n)
        return Folds(self.n, (*self.train, rows), (*self.test, rows[:0]), slice(-1, None))

    def among(self, kept: Array) -> Folds:
        """The same folds of the rows where ``kept`` is true."""
        place = np.cumsum(kept) - 1
        train, test = (
            tuple(place[rows[kept[rows]]] for rows in side) for side in (self.train, self.test)
        )
        return Folds(int(kept.sum()), train, test, self.predicting)

    def by_row(self, held: Array, trained: Iterable[Array]) -> Array:
        """Each row's mean held-out prediction, or if it has none, that of a fold it trained."""
        result = np.zeros(self.n)
        for rows, values in zip(self.train, trained, strict=True):
            result[rows] = values
        counts = np.bincount(self.held, minlength=self.n)
        return np.divide(np.bincount(self.held, held, self.n), counts, out=result, where=counts > 0)
