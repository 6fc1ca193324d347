"""Reaching through pipelines and searches to the model inside."""

from dataclasses import dataclass
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._distribution.distribution import Distribution
from .base import TransformationRegressor


@dataclass(frozen=True)
class Unwrapped:
    """A fitted model, and the steps that take raw rows to it."""

    model: Any
    steps: tuple[Any, ...]

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X


def unwrap(fitted: Any, kind: type = TransformationRegressor) -> Unwrapped:
    """Find the model of this ``kind`` in pipelines and searches that are nested in any order."""
    steps: list[Any] = []
    while not isinstance(fitted, kind):
        if isinstance(fitted, FrozenEstimator):
            fitted = fitted.estimator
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
            raise TypeError(
                "Expected a fitted CPMRegressor or MLTRegressor, alone or at the end of pipelines "
                f"and searches; got {type(fitted).__name__}."
            )
    check_is_fitted(fitted)
    return Unwrapped(fitted, tuple(steps))


def predict_distribution(fitted: Any, X: Any) -> Distribution:
    """The conditional distributions of raw rows, from a model inside pipelines and searches.

    Parameters
    ----------
    fitted : estimator
        A fitted ``CPMRegressor`` or ``MLTRegressor``, or a pipeline or search that ends in one.
    X : array-like of shape (n, p)
        Rows as ``fitted.predict`` takes them.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> pipeline = make_pipeline(StandardScaler(), CPMRegressor()).fit(X, y)
    >>> predict_distribution(pipeline, X[:3]).median()
    array([217.,  67., 178.])
    """
    inner = unwrap(fitted)
    return inner.model.predict_distribution(inner.transform(X))
