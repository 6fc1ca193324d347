"""Reaching through pipelines and searches to the model inside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._data.terms import Terms
from .._inference.coefficients import Coefficients
from .._inference.covariance_type import CovarianceType
from .._inference.parameters import Parameters
from .._inference.summary import Legend
from .._numerics.arrays import Array
from .base import DistributionRegressor
from .fitted.report import Report
from .inputs.features import feature_names
from .linear import Features, LinearModel


@dataclass(frozen=True)
class Unwrapped:
    """A fitted model, and the steps that take raw rows to it.

    The public functions ask this for what a linear model keeps.
    """

    model: Any
    steps: tuple[Any, ...]
    #: Whether the model is inside a ``FrozenEstimator``, so that ``fit`` does not reach it.
    frozen: bool = False

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X

    @property
    def terms(self) -> Terms:
        return self.model._terms

    @property
    def coefficients(self) -> Coefficients:
        """Raises if the model is compact."""
        return self.model._coefficients

    @property
    def kind(self) -> CovarianceType:
        return self.coefficients.kind

    @property
    def report(self) -> Report:
        """Of a linear regressor. Raises if it is compact."""
        return self.model._report

    def read(self, X: Any) -> Features:
        """Raw rows, as a linear model sees them."""
        return self.model._read(self.transform(X))

    def rows_for_refit(self, X: Any, sample_weight: Any) -> Any:
        """Raw rows after the steps. Raises if the data are plainly not those of the fit."""
        self.model._check_refit(X := self.transform(X), sample_weight)
        return X

    def tested(self) -> tuple[Array, Array, Coefficients]:
        """The names of β and γ, the positions of those that are estimated, and both together."""
        return self.model._tested(self.names())

    def parameters(self) -> Parameters:
        return self.model._parameters()

    def legend(self) -> Legend:
        return self.model._legend()

    def names(self) -> Array:
        """The names of a linear model's coefficients."""
        plain = self.terms.coef_names == self.terms.names
        return self.column_names() if plain else self.model.coef_names_

    def column_names(self) -> Array:
        """The names of the model's columns, as far as the steps can tell them."""
        names = None
        for step in self.steps:
            try:
                names = step.get_feature_names_out(getattr(step, "feature_names_in_", names))
            except AttributeError, ValueError:
                names = None
        if names is None or hasattr(self.model, "feature_names_in_"):
            return feature_names(self.model)
        return np.asarray(names, dtype=object)


def unwrap(fitted: Any, base: type) -> Unwrapped:
    """Find the instance of ``base`` in pipelines and searches that are nested in any order."""
    steps: list[Any] = []
    frozen = False
    while not isinstance(fitted, base):
        if isinstance(fitted, FrozenEstimator):
            fitted, frozen = fitted.estimator, True
        elif isinstance(fitted, Pipeline):
            *before, fitted = (step for _, step in fitted.steps)
            steps += [step for step in before if step not in (None, "passthrough")]
        elif hasattr(fitted, "refit"):
            if not fitted.refit:
                raise ValueError("The search has refit=False, so it keeps no fitted model.")
            check_is_fitted(fitted)
            fitted = fitted.best_estimator_
        elif isinstance(fitted, TransformedTargetRegressor):
            raise TypeError(
                "TransformedTargetRegressor changes the scale of y, so the model inside does not "
                "describe your y. Drop it: these models learn the transformation."
            )
        else:
            raise TypeError(_refusal(base, type(fitted).__name__))
    check_is_fitted(fitted)
    return Unwrapped(fitted, tuple(steps), frozen)


def flat_steps(estimator: Any) -> list[Any]:
    """Those of a pipeline, which need not be fitted, or else the estimator alone."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    used = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    return [inner for step in used for inner in flat_steps(step)]


def _refusal(base: type, got: str) -> str:
    wanted, remedy = "CPMRegressor or MLTRegressor", "Only those have coefficients and limits."
    if issubclass(DistributionRegressor, base):
        wanted = "CPMRegressor, MLTRegressor, BoostedRegressor or CalibratedRegressorCV"
        remedy = "CalibratedRegressorCV(estimator) gives any regressor a distribution."
    elif issubclass(LinearModel, base):
        wanted = "CPMRegressor, MLTRegressor or ProbabilisticIndexModel"
    return (
        f"This needs a fitted {wanted}, alone or at the end of pipelines and searches; got {got}. "
        f"{remedy}"
    )
