"""Fitted trees as plain data: the text of LightGBM's models."""

from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._numerics.arrays import Array

#: Below this many rows, starting LightGBM's threads costs more than they save.
MIN_THREADED_ROWS = 200

#: The parsed boosters stay outside the model, so that no way of saving it meets them.
_BOOSTERS: WeakKeyDictionary[Trees, list[Any]] = WeakKeyDictionary()


def import_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except ImportError as error:
        raise ImportError(
            'BoostedRegressor needs LightGBM: run `pip install "sktransform[boost]"`.'
        ) from error
    return lightgbm


@dataclass(frozen=True, eq=False)
class Trees:
    """``weight`` times the mean of several boosters, less its mean over their training rows."""

    models: tuple[str, ...]
    center: float
    weight: float = 1.0

    @classmethod
    def of(cls, boosters: list[Any], rounds: list[int]) -> Trees:
        """The first ``rounds`` of each booster."""
        pairs = zip(boosters, rounds, strict=True)
        models = tuple(booster.model_to_string(num_iteration=count) for booster, count in pairs)
        row = np.zeros((1, boosters[0].num_feature()))
        return cls(models, float(cls(models, 0.0)._mean(row, 1, pred_contrib=True)[0, -1]))

    def times(self, factor: float) -> Trees:
        return replace(self, weight=self.weight * factor)

    def predict(self, X: Array, threads: int) -> Array:
        return self.weight * (self._mean(X, threads, pred_contrib=False) - self.center)

    def contributions(self, X: Array, threads: int) -> Array:
        """Shapley values, which sum to ``predict``."""
        return self.weight * self._mean(X, threads, pred_contrib=True)[:, :-1]

    def _mean(self, X: Array, threads: int, pred_contrib: bool) -> Array:
        if self not in _BOOSTERS:
            _BOOSTERS[self] = [import_lightgbm().Booster(model_str=text) for text in self.models]
        threads = threads if len(X) >= MIN_THREADED_ROWS else 1
        each = (
            b.predict(X, pred_contrib=pred_contrib, num_threads=threads) for b in _BOOSTERS[self]
        )
        return sum(each) / len(self.models)  # type: ignore[return-value]
