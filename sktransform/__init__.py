"""Transformation models for regression, as scikit-learn estimators."""

from . import metrics
from ._data.censoring import censored, interval_censored
from ._distribution.distribution import Distribution
from ._estimators.cpm import CPMRegressor
from ._estimators.mlt import MLTRegressor
from ._estimators.unwrap import predict_distribution

__all__ = [
    "CPMRegressor",
    "Distribution",
    "MLTRegressor",
    "censored",
    "interval_censored",
    "metrics",
    "predict_distribution",
]
