"""What the two regressors share, which is all but the basis for h."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._bases.steps import StepFunction
from .._data.bins import bin_edges
from .._data.labels import declared_labels
from .._data.response import read_response
from .._data.weights import counted_rows, read_weights
from .._distribution.distribution import Distribution, read_probabilities, read_values
from .._distribution.model import Model
from .._distribution.scores import binned_log_likelihood
from .._fitting.fit import Planner, Settings, fit
from .._links import LINKS
from .._numerics.arrays import Array
from .arguments import check_choice, check_integer, check_nonnegative, check_point
from .features import feature_names, read_features


class TransformationRegressor(RegressorMixin, BaseEstimator, ABC):
    """G[F(y | x)] = h(y) − xβ."""

    link: str
    alpha: float
    point: str | float
    max_iter: int
    tol: float

    @abstractmethod
    def _planner(self, labelled: bool) -> Planner:
        """Check the arguments of the basis for h, and return what builds it."""

    @abstractmethod
    def _describe(self, model: Model) -> None:
        """Set the fitted attributes of h."""

    def _settings(self, labelled: bool) -> Settings:
        check_choice("link", self.link, LINKS)
        check_nonnegative("alpha", self.alpha)
        check_point(self.point)
        check_integer("max_iter", self.max_iter, 1)
        check_nonnegative("tol", self.tol)
        planner = self._planner(labelled)
        return Settings(LINKS[self.link], planner, float(self.alpha), self.max_iter, self.tol)

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate h and β by maximum likelihood.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n, p)
            The covariates. Columns may be constant or collinear, and need no scaling.
        y : array-like of shape (n,)
            Numbers, ordered labels, or the result of ``censored`` or ``interval_censored``.
        sample_weight : array-like of shape (n,), optional
            Weight 3 equals three copies of a row, and weight 0 no row.

        Returns
        -------
        self
        """
        labels = declared_labels(y)
        settings = self._settings(labelled=labels is not None)
        self.__dict__.pop("_model", None)  # a fit that fails must not leave half of the last one
        X = read_features(self, X, reset=True)
        response, weights = read_response(y, labels, len(X)), read_weights(sample_weight, len(X))
        if not (counted := counted_rows(weights)).all():
            X, response, weights = X[counted], response[counted], weights[counted]

        result = fit(settings, X, response, weights)

        self.coef_ = result.coef
        self.log_likelihood_ = result.log_likelihood
        self.n_iter_ = result.solution.n_iter
        self.converged_ = result.failure is None
        self.bin_edges_ = bin_edges(result.cells)
        self._model = Model(
            settings.link,
            result.transformation,
            result.coef,
            result.whitening.mean,
            result.likelihood.n,
            labels,
        )
        self._describe(self._model)
        if result.failure:
            warnings.warn(result.failure.describe(feature_names(self)), ConvergenceWarning, 2)
        return self

    def predict_distribution(self, X: Any) -> Distribution:
        """The conditional distribution of y for each row of X."""
        check_is_fitted(self)
        return Distribution(self._model, self._model.rows(read_features(self, X, reset=False)))

    def predict(self, X: Any) -> Array:
        """The summary of each row's distribution that ``point`` names, on the scale of y."""
        dist = self.predict_distribution(X)
        check_point(self.point)
        if self.point == "median" or (self.point == "auto" and self._model.labels is not None):
            return dist.median()
        if not isinstance(self.point, str):
            return dist.ppf(self.point)
        if min(self._model.tail_indices) <= 1:
            raise ValueError(
                f"With link={self.link!r} the fitted distribution has tails too heavy for a mean. "
                'Set point="median".'
            )
        return dist.mean()

    def predict_quantiles(self, X: Any, quantiles: ArrayLike) -> Array:
        """Conditional quantiles, of shape (n, len(quantiles)), or (n,) for a scalar."""
        q = read_probabilities(quantiles, "quantiles")
        if q.ndim > 1:
            raise ValueError(f"quantiles must be a number or a list of them; got shape {q.shape}.")
        dist = self.predict_distribution(X)
        return dist[:, None].ppf(q) if q.ndim else dist.ppf(q)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Central prediction intervals, of shape (n, 2)."""
        outside = (1 - float(read_probabilities(coverage, "coverage"))) / 2
        return self.predict_quantiles(X, [outside, 1 - outside])

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The mean log probability of the bin of ``bin_edges_`` that each y falls in.

        Higher is better. It is not R². The bins depend only on the training y and weights, so
        the scores of both estimators and of all their settings can be compared.
        """
        dist = self.predict_distribution(X)
        response = read_response(y, self._model.labels, len(dist))
        by_row = binned_log_likelihood(dist, response, self.bin_edges_)
        return float(np.average(by_row, weights=read_weights(sample_weight, len(dist))))

    def transformation(self, y: ArrayLike) -> Array:
        """The fitted h(y). It is −inf below and +inf from the top of the values that Y can take."""
        check_is_fitted(self)
        return self._model.h.at(read_values(y, self._model.labels)) + self._model.center

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.regressor_tags.poor_score = True  # score is not R²
        return tags


def levels_and_thresholds(model: Model) -> tuple[Array, Array]:
    """A step function as users see it: with their labels, and for the uncentred X."""
    assert isinstance(model.h, StepFunction)
    levels = model.h.levels.copy()
    thresholds = model.h.thresholds + model.center
    return levels if model.labels is None else model.labels[levels.astype(np.intp)], thresholds
