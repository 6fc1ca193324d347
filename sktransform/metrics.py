"""Scores of predicted distributions. Each is a weighted mean over the rows.

Examples
--------
>>> from sklearn.datasets import load_diabetes
>>> from sktransform import MLTRegressor, metrics
>>> X, y = load_diabetes(return_X_y=True)
>>> dist = MLTRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
>>> round(metrics.crps(y[300:], dist)), round(metrics.concordance(y[300:], dist), 2)
(29, 0.76)
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from ._data.concordance import harrell_c
from ._data.decimals import as_printed
from ._data.frames import as_array
from ._data.weights import read_weights
from ._distribution import scores
from ._distribution.distribution import Distribution, read_values
from ._estimators.base import DistributionRegressor
from ._estimators.unwrap import unwrap
from ._numerics.arrays import Array

__all__ = [
    "brier_score",
    "concordance",
    "concordance_scorer",
    "crps",
    "interval_log_likelihood",
    "log_density",
    "neg_brier_scorer",
    "neg_crps_scorer",
    "neg_restricted_crps_scorer",
]


def interval_log_likelihood(
    y: Any, dist: Distribution, edges: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """The mean log probability of the bin that each y falls in. Higher is better.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes. A censored row counts the share of each inner bin that it covers, and
        the whole of an outer bin that it reaches into.
    dist : Distribution
        One distribution for each row.
    edges : array-like
        Increasing cuts. Bins include their upper edge, and the outer two are open. With
        ``model.bin_edges_`` this is ``model.score``. For labels, the cuts are on their positions
        0, 1, 2, … A bin without fitted mass counts as 1 / (2n), for n training rows. With strata,
        a CPM's h is first smoothed over bins that hold few of the stratum's rows.
    sample_weight : array-like of shape (n,), optional

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
    >>> round(interval_log_likelihood(y[300:], dist, edges=[100, 200]), 2)
    -0.77
    """
    edges = np.asarray(as_printed(as_array(edges)), dtype=float)
    if edges.ndim != 1 or np.isnan(edges).any() or (edges[1:] <= edges[:-1]).any():
        raise ValueError("edges must be a strictly increasing list of numbers; try np.unique.")
    by_row = scores.binned_log_likelihood(
        dist, scores.read_outcomes(y, dist), edges[np.isfinite(edges)]
    )
    return _average(by_row, sample_weight)


def log_density(y: Any, dist: Distribution, sample_weight: ArrayLike | None = None) -> float:
    """The mean log density of an MLT. Higher is better.

    A censored row, or one at a heavy tie or a value of a count, counts with its log probability.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes, in any form that ``fit`` takes.
    dist : Distribution
        One distribution for each row.
    sample_weight : array-like of shape (n,), optional

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import MLTRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = MLTRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
    >>> round(log_density(y[300:], dist), 1)
    -5.3
    """
    return _average(scores.log_density(dist, scores.read_outcomes(y, dist)), sample_weight)


def crps(
    y: Any,
    dist: Distribution,
    sample_weight: ArrayLike | None = None,
    *,
    average: bool = True,
    upper: Any = None,
) -> Any:
    """The mean continuous ranked probability score, in the units of y. Lower is better.

    For ordered labels the unit is one level, which gives the ranked probability score.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes. With ``upper`` they may be right-censored.
    dist : Distribution
        One distribution for each row.
    sample_weight : array-like of shape (n,), optional
    average : bool, default=True
        False gives each row's score, without its sample weight.
    upper : scalar, optional
        Scores min(Y, upper). That is the integral of :func:`brier_score` up to ``upper``, with the
        same weights for censoring. Divided by that time, it is the integrated Brier score.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor, censored
    >>> X, y = load_diabetes(return_X_y=True)
    >>> y = censored(y.clip(max=250), event=y <= 250)
    >>> dist = CPMRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
    >>> round(crps(y[300:], dist, upper=250))
    26
    """
    response = scores.read_outcomes(y, dist)
    if upper is not None and np.ndim(upper):
        raise ValueError(f"upper must be a single value; got shape {np.shape(upper)}.")
    if upper is None or (cap := float(read_values(upper, dist._model.labels, "upper"))) == np.inf:
        by_row = scores.crps(dist, response)
    else:
        weights = read_weights(sample_weight, len(response))
        by_row = scores.restricted_crps(dist, response, weights, cap)
    return _average(by_row, sample_weight) if average else by_row


def brier_score(y: Any, dist: Distribution, at: Any, sample_weight: ArrayLike | None = None) -> Any:
    """The mean squared error of the predicted P(Y > at). Lower is better.

    Under right censoring, each row whose outcome at that time is known is weighted by the inverse
    probability of being followed so far (Graf et al.). That is Kaplan and Meier's estimate from
    this y, so censoring must not depend on X. A row that is censored at t has outlived t.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes, exact or right-censored.
    dist : Distribution
        One distribution for each row.
    at : scalar or array-like of shape (k,)
        Values of y within the follow-up.
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    float or ndarray of shape (k,)

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
    >>> brier_score(y[300:], dist, at=[100, 200]).round(2)
    array([0.12, 0.14])
    """
    response, times = scores.read_outcomes(y, dist), read_values(at, dist._model.labels, "at")
    weights = read_weights(sample_weight, len(response))
    by_row = scores.brier_scores(dist, response, weights, times.ravel())
    result = np.average(by_row, axis=0, weights=weights).reshape(times.shape)
    return result if times.ndim else float(result)


def concordance(y: Any, dist: Distribution, sample_weight: ArrayLike | None = None) -> float:
    """Harrell's C: the share of pairs with a known order that the model ranks correctly.

    Rows are ranked by their medians. A tie counts a half, and a pair has the product of its
    rows' weights. With delayed entry, a pair counts if both were at risk when the first ended.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes, in any form that ``fit`` takes.
    dist : Distribution
        One distribution for each row.
    sample_weight : array-like of shape (n,), optional

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X[:300], y[:300]).predict_distribution(X[300:])
    >>> round(concordance(y[300:], dist), 2)
    0.76
    """
    response = scores.read_outcomes(y, dist)
    weights = read_weights(sample_weight, len(response))
    return harrell_c(scores.ranking(dist, response), response, weights)


def _average(by_row: Array, sample_weight: ArrayLike | None) -> float:
    weights = read_weights(sample_weight, len(by_row))
    return float(np.average(by_row[weights > 0], weights=weights[weights > 0]))


class _Scorer:
    """A metric times a sign, for ``scoring=``. ``make_scorer`` cannot ask for a distribution."""

    def __init__(self, name: str, metric: Callable[..., float], sign: int, **options: Any) -> None:
        for option, value in options.items():
            if value is None or np.ndim(value):
                raise ValueError(f"A scorer needs a single value of {option}; got {value!r}.")
        self._name, self._metric, self._sign, self._options = name, metric, sign, options
        self._weights_request: bool | str | None = True

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> float:
        inner = unwrap(estimator, DistributionRegressor)
        dist = inner.model._distribution(inner.transform(X), sample_weight)
        return self._sign * self._metric(y, dist, sample_weight=sample_weight, **self._options)

    def __repr__(self) -> str:
        return self._name + "".join(f"({name}={own!r})" for name, own in self._options.items())

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether routing passes weights to the scorer, or under which name. It starts True."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)."
            )
        self._request(sample_weight)  # refuses a bad value
        self._weights_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        return self._request(self._weights_request)

    def _request(self, alias: bool | str | None) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=alias)
        return request

    def _accept_sample_weight(self) -> bool:
        """How a search without metadata routing asks whether to pass on its weights."""
        return True


#: Minus :func:`crps`, for ``scoring=``.
neg_crps_scorer = _Scorer("neg_crps_scorer", crps, -1)
#: :func:`concordance`, for ``scoring=``.
concordance_scorer = _Scorer("concordance_scorer", concordance, 1)


def neg_brier_scorer(at: Any) -> _Scorer:
    """Minus :func:`brier_score` at one value of y, for ``scoring=``.

    Parameters
    ----------
    at : scalar
        A value of y within the follow-up of every fold.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.model_selection import cross_val_score
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> cross_val_score(CPMRegressor(), X, y, cv=2, scoring=neg_brier_scorer(200)).round(2)
    array([-0.11, -0.13])
    """
    return _Scorer("neg_brier_scorer", brier_score, -1, at=at)


def neg_restricted_crps_scorer(upper: Any) -> _Scorer:
    """Minus :func:`crps` up to ``upper``, for ``scoring=`` with a right-censored y.

    Parameters
    ----------
    upper : scalar
        A value of y within the follow-up of every fold.

    Examples
    --------
    >>> neg_restricted_crps_scorer(5)
    neg_restricted_crps_scorer(upper=5)
    """
    return _Scorer("neg_restricted_crps_scorer", crps, -1, upper=upper)
