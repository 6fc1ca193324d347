"""What the regressors share whose h is fitted to held-out predictions."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from .._data.bins import bin_edges
from .._data.cells import Cells
from .._data.frames import series_name
from .._data.groups import factorize
from .._data.labels import declared_labels
from .._data.response import read_response
from .._data.roles import Roles
from .._data.sample import Sample
from .._data.vectors import as_vector
from .._data.weights import counted_rows, read_weights
from .._distribution.distribution import Distribution
from .._distribution.model import Model
from .._fitting.bases import Polynomial, Steps
from .._fitting.last_stage import NOT_CONVERGED, LastStage
from .._fitting.settings import Settings
from .._links import LINKS
from .._numerics.arrays import Array
from .base import DistributionRegressor
from .inputs.arguments import check_choice, check_integer, check_point
from .mlt import MAX_ORDER


@dataclass(frozen=True)
class Targets:
    """All that ``fit`` is given beside X."""

    #: Which of the given rows have weight.
    kept: Array
    #: Of those rows, with no columns, and with the groups as its clusters.
    sample: Sample
    cells: Cells
    labels: Array | None
    #: What plots call the outcome.
    name: str

    @classmethod
    def read(cls, n: int, y: Any, sample_weight: Any, groups: Any) -> Targets:
        if n == 0:
            raise ValueError("X has 0 rows. A fit needs at least two.")
        labels, weights = declared_labels(y), read_weights(sample_weight, n)
        kept = counted_rows(weights)
        response, weights = read_response(y, labels, n)[kept], weights[kept]
        if groups is not None:
            groups = factorize(as_vector(groups, "groups", n), "groups")[1][kept]
        X, stratum = np.empty((len(weights), 0)), np.zeros(len(weights), np.uint8)
        sample = Sample(X, Roles.of([], {}), response, weights, [None], stratum, groups)
        return cls(kept, sample, sample.cells()[0], labels, series_name(y) or "y")


class HeldOutRegressor(DistributionRegressor):
    """A source of shifts and scales, which is fitted in folds, and a last stage after it."""

    link: str
    order: int
    basis: str

    @abstractmethod
    def _predictors(self, X: Any) -> tuple[Array, Array | None]:
        """The last stage's shifts and log scale for new rows."""

    def _settings(self, y: Any) -> Settings:
        check_choice("link", self.link, LINKS)
        check_integer("order", self.order, 1, MAX_ORDER)
        check_choice("basis", self.basis, ("smooth", "steps"))
        check_point(self.point)
        smooth = self.basis == "smooth" and declared_labels(y) is None
        return Settings(LINKS[self.link], Polynomial(int(self.order)) if smooth else Steps())

    def _store(self, last_stage: LastStage, targets: Targets) -> None:
        self._last_stage, self._model = last_stage, Model(last_stage.baselines, targets.labels)
        self._outcome_name = targets.name
        self.bin_edges_ = bin_edges(targets.cells)
        if not last_stage.converged:
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=3)

    def _distribution(self, X: Any, sample_weight: Any = None) -> Distribution:
        check_is_fitted(self)
        return Distribution(self._model, self._last_stage.rows(*self._predictors(X)))

    @property
    def coef_(self) -> NoReturn:
        raise AttributeError(
            f"{type(self).__name__} has no coefficients, limits or tests. For those, fit "
            "CPMRegressor or MLTRegressor."
        )
