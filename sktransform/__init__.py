"""Transformation models for regression, as scikit-learn estimators."""

from . import diagnostics, metrics, plots, ustats
from ._data.censoring import censored, interval_censored
from ._distribution.distribution import Distribution
from ._estimators.boosted import BoostedRegressor
from ._estimators.calibrated import CalibratedRegressorCV
from ._estimators.compact import compact
from ._estimators.cpm import CPMRegressor
from ._estimators.mlt import MLTRegressor
from ._estimators.pim import ProbabilisticIndexModel
from ._functions.anova import anova
from ._functions.bootstrap import Bootstrap, bootstrap
from ._functions.contrasts import contrast
from ._functions.cross_validation import cross_val_distribution
from ._functions.effects import effects
from ._functions.index import probabilistic_index
from ._functions.likelihood_ratio import likelihood_ratio_test
from ._functions.path import RegularizationPath, regularization_path
from ._functions.pooling import pool
from ._functions.predictions import (
    predict_distribution,
    predict_interval,
    predict_quantiles,
)
from ._functions.summary import summary
from ._functions.wald import wald_test
from ._inference.chi_square import ChiSquareTest
from ._inference.estimate import Estimate
from ._inference.summary import Summary
from ._inference.table import Table

__all__ = [
    "BoostedRegressor",
    "Bootstrap",
    "CPMRegressor",
    "CalibratedRegressorCV",
    "ChiSquareTest",
    "Distribution",
    "Estimate",
    "MLTRegressor",
    "ProbabilisticIndexModel",
    "RegularizationPath",
    "Summary",
    "Table",
    "anova",
    "bootstrap",
    "censored",
    "compact",
    "contrast",
    "cross_val_distribution",
    "diagnostics",
    "effects",
    "interval_censored",
    "likelihood_ratio_test",
    "metrics",
    "plots",
    "pool",
    "predict_distribution",
    "predict_interval",
    "predict_quantiles",
    "probabilistic_index",
    "regularization_path",
    "summary",
    "ustats",
    "wald_test",
]
