"""What ``summary``, ``contrast`` and their kin ask of an estimator."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._data.frames import as_array, series_name
from .._data.sample import Sample
from .._data.terms import Terms
from .._inference.coefficients import Coefficients
from .._inference.estimate import Estimate, wald_effect
from .._inference.parameters import Parameters
from .._inference.reference import Directions
from .._inference.summary import Legend, Summary
from .._numerics.arrays import Array
from .._numerics.sparse import dense
from .base import Estimator
from .fitted.averaging import TrainingUnits
from .fitted.comparisons import differences
from .fitted.no_covariance import COMPACT, Unavailable
from .inputs.arguments import check_choice, check_integer, check_nonnegative
from .inputs.features import read_features
from .inputs.training import read_sample


def read_method(method: str) -> bool:
    """Whether a summary is to profile the likelihood."""
    check_choice("method", method, ("wald", "profile"))
    return method == "profile"


class Features(NamedTuple):
    """New rows, as a linear model sees them."""

    matrix: Array
    #: Each row's position among the strata, if there are any.
    stratum: Array | None
    #: Which rows have a level that training lacked. None if no row can.
    unseen: Array | None


class LinearModel(Estimator):
    """A mixin for an estimator with a coefficient for each encoded column, and their covariance."""

    formula: str | None
    weight_type: str
    covariance: str
    #: The values that ``covariance`` can take.
    _covariances: tuple[str, ...] = "auto", "sandwich"
    max_iter: int
    tol: float
    _terms: Terms
    #: Terms for a refit to use in place of learning its own.
    _given_terms: Terms | None = None
    _estimates: Coefficients | None
    coef_se_: Any = Unavailable()
    coef_cov_: Any = Unavailable()
    #: None without weights and clusters.
    _units: TrainingUnits | None = None

    def _check_shared_arguments(self) -> None:
        check_integer("max_iter", self.max_iter, 1)
        check_nonnegative("tol", self.tol)
        check_choice("weight_type", self.weight_type, ("auto", "counts", "sampling"))
        check_choice("covariance", self.covariance, self._covariances)

    def _read_sample(
        self, X: Any, y: Any, labels: Array | None, sample_weight: Any, clusters: Any
    ) -> Sample:
        """``fit``'s arguments. It keeps the terms, and what plots, refits and averages need."""
        self._terms, sample = read_sample(self, X, y, labels, sample_weight, clusters)
        self._outcome_name = series_name(y) or "y"
        self._weighted = sample_weight is not None and bool((as_array(sample_weight) != 1).any())
        self._units = TrainingUnits.of(sample, sample_weight)
        return sample

    def _set_coefficients(self, coefficients: Coefficients) -> None:
        self._estimates = coefficients
        self.coef_ = coefficients.values.copy()
        self.coef_se_ = coefficients.standard_errors()
        self.coef_cov_ = coefficients.covariance()

    @property
    def coef_names_(self) -> Array:
        """The name of each entry of ``coef_``."""
        check_is_fitted(self)
        return self._coef_names

    @property
    def _coef_names(self) -> Array:
        return np.array(self._terms.coef_names, dtype=object)

    def _read(self, X: Any) -> Features:
        features = self._read_sparse(X)
        return features._replace(matrix=dense(features.matrix))

    def _read_sparse(self, X: Any) -> Features:
        """A matrix that is sparse stays so."""
        check_is_fitted(self)
        matrix, unseen, _ = read_features(self, self._terms, X)
        return Features(matrix, None, unseen)

    @property
    def _coefficients(self) -> Coefficients:
        """Those that contrasts and tests use."""
        self._check_not_compact()
        assert self._estimates is not None
        return self._estimates

    def _check_not_compact(self) -> None:
        check_is_fitted(self)
        if self._estimates is None:
            raise ValueError(COMPACT)

    def _compact(self) -> Self:
        self._estimates = self._units = None
        for name in "coef_se_", "coef_cov_", "scale_coef_se_":
            self.__dict__.pop(name, None)
        return self

    def summary(self, confidence_level: float = 0.95, *, method: str = "wald") -> Summary:
        """The coefficient table. It prints well, shows in notebooks, and has ``to_frame``.

        Parameters
        ----------
        confidence_level : float, default=0.95
        method : {"wald", "profile"}, default="wald"
            "profile" gives profile-likelihood limits and likelihood-ratio p-values.

        Returns
        -------
        Summary
        """
        return self._summary(self.coef_names_, confidence_level, read_method(method))

    def _tested(self, names: Array) -> tuple[Array, Array, Coefficients]:
        """For tests: the coefficients' names, the positions of the estimated ones, and them."""
        return names, np.arange(len(names)), self._coefficients

    def _parameters(self) -> Parameters:
        count = len(self.coef_)
        ridged = self._coefficients.whitening.ridged
        return Parameters(self._coefficients, np.arange(count), np.full(count, "shift"), ridged)

    def _shift_contrast(self, first: Features, second: Features, level: float) -> Estimate:
        """(x2 − x1)β for each pair of rows. A level that training lacked leaves it no limits."""
        gaps = differences(first.matrix, first.stratum, second.matrix, second.stratum)
        own = self._coefficients
        se = own.standard_errors(gaps)
        if first.unseen is not None and second.unseen is not None:
            se = np.where(first.unseen | second.unseen, np.nan, se)
        return wald_effect(gaps @ own.values, se, level, own.reference(gaps))

    def _directions(self, features: Features) -> Directions:
        """Of each row's shift."""
        return Directions(features.matrix @ self._coefficients.whitening.basis)

    @abstractmethod
    def _summary(self, names: Array, confidence_level: float, profile: bool) -> Summary: ...

    @abstractmethod
    def _legend(self) -> Legend: ...
