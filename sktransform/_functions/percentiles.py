"""The bootstrap's limits: percentiles of its values, which lie further out for few clusters."""

import warnings
from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.base import clone

from .._estimators.linear import LinearModel
from .._estimators.unwrap import Unwrapped, unwrap
from .._inference.covariance_type import AMBIGUOUS
from .._inference.reference import Reference
from .._numerics.arrays import Array


def percentile_limits(values: Array, n_clusters: int | None, confidence_level: float) -> Array:
    """The standard deviation and the two limits of each statistic.

    With clusters these are Hesterberg's expanded percentiles, which give a normal mean the limits
    of t. Plain ones cover 90% for 95% with ten clusters.
    """
    tail = (1 - confidence_level) / 2
    if n_clusters is not None:
        tail = float(ndtr(-_reach(n_clusters - 1, confidence_level)))
    return np.apply_along_axis(_spread, 0, values, tail)


def coefficient_df(inner: Unwrapped, X: Any, y: Any, weights: Any, clusters: Any) -> Array | float:
    """As ``summary`` has them with these clusters, or inf for a fit that has no limits."""
    if inner.kind.refusal not in (None, AMBIGUOUS):
        return np.inf
    model = clone(inner.model).set_params(covariance="auto")
    with warnings.catch_warnings(action="ignore"):  # the fit to all rows has given its own
        model.fit(inner.transform(X), y, sample_weight=weights, clusters=clusters)
    return unwrap(model, LinearModel).coefficients.reference().df


def stretch(df: Array | float, n_clusters: int, confidence_level: float) -> Array:
    """How many times as far apart the limits lie, where only some of the clusters inform a value.

    No percentile would do: a mean of three clusters is never drawn outside their range.
    """
    most = n_clusters - 1
    return _reach(np.fmin(df, most), confidence_level) / _reach(most, confidence_level)


def _reach(df: Array | float, confidence_level: float) -> Array:
    """The distance to t's limit, in standard deviations of a resampled mean of df + 1 values."""
    return Reference(df, np.sqrt((df + 1) / df)).critical(confidence_level)


def _spread(values: Array, tail: float) -> Array:
    """The standard deviation and the limits, which are order statistics and may be infinite."""
    known = np.sort(values[~np.isnan(values)])
    if len(known) < 2:
        return np.full(3, np.nan)
    outside = max(round((len(known) + 1) * tail), 1)
    se = known.std(ddof=1) if np.isfinite(known).all() else np.inf
    return np.array([se, known[outside - 1], known[-outside]])
