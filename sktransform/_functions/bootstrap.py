"""The bootstrap of any statistic of a fitted model."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, NotFittedError
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from .._data.factors import UnseenLevelWarning
from .._data.frames import is_frame, read_columns, take_rows
from .._data.groups import members, read_clusters
from .._data.terms import Terms
from .._data.weights import read_weights
from .._estimators.inputs.arguments import check_integer
from .._estimators.inputs.routing import count_rows, params_of_rows
from .._estimators.linear import LinearModel
from .._estimators.unwrap import flat_steps, unwrap
from .._inference.estimate import Estimate, critical_value
from .._numerics.arrays import Array
from .percentiles import coefficient_df, percentile_limits, stretch


@dataclass(frozen=True)
class Bootstrap:
    """The result of ``bootstrap``.

    Attributes
    ----------
    estimate : ndarray
        The statistic of the fit to all rows.
    se, low, high : ndarray
        The standard deviation and the percentile limits of the ``values`` that are not NaN.
    values : ndarray of shape (n_resamples, *estimate.shape)
        The statistic of each resample; NaN where it has none.
    problems : dict
        By position in ``values``, the reason for each resample that failed, has a NaN, or did
        not converge.
    """

    estimate: Array
    se: Array
    low: Array
    high: Array
    values: Array = field(repr=False)
    problems: dict[int, str] = field(repr=False)


def bootstrap(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    statistic: Callable[[Any], ArrayLike] | None = None,
    clusters: ArrayLike | None = None,
    params: Mapping[str, Any] | None = None,
    n_resamples: int = 1000,
    confidence_level: float = 0.95,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
) -> Bootstrap:
    """Refit a model to rows or clusters drawn with replacement, for percentile limits.

    A resample that cannot be fitted is NaN. One that does not converge keeps its value, since
    leaving out the extremes would narrow the limits. Either gives a ``FitFailedWarning``.

    Parameters
    ----------
    estimator : estimator
        A ``CPMRegressor``, ``MLTRegressor`` or ``ProbabilisticIndexModel``, or a pipeline or
        search that ends in one. It is cloned, and every step is refitted. If it was fitted with
        clusters or weights, give them here too. The folds of ``alpha="auto"`` are drawn anew, so
        that the copies of a row or cluster share one.
    X, y : array-like
        As ``estimator.fit`` takes them.
    statistic : callable, optional
        Takes the fitted ``estimator`` and returns a number, an array or an ``Estimate``. By
        default it is the model's ``coef_``, with NaN for one that a resample cannot identify.
        A model outside a pipeline then keeps the knots and levels of the fit to all rows.
    clusters : array-like of shape (n,), optional
        Labels of groups of correlated rows, which are drawn whole. By default, any in ``params``,
        or the groups of ``random``. The fewer they are, the further out the limits' percentiles.
        The limits of a coefficient that only some of them inform are stretched to its own df.
    params : dict, optional
        Arguments of ``fit``, such as ``{"sample_weight": w}``. Those with a value for each row
        are drawn with the rows, as sampling weights should be. With ``weight_type="counts"``
        and no clusters, the rows that the counts stand for are drawn instead.
    n_resamples : int, default=1000
    confidence_level : float, default=0.95
    n_jobs : int, optional
        The number of joblib's workers. The resamples do not depend on it.
    random_state : int, Generator or RandomState, optional
    verbose : int, default=0
        If positive, joblib prints its progress, and more often for larger values.

    Returns
    -------
    Bootstrap

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> result = bootstrap(CPMRegressor(), X[:, [2]], y, n_resamples=100, random_state=0)
    >>> np.round([result.estimate, result.se, result.low, result.high], 2).ravel()
    array([0.27, 0.02, 0.24, 0.31])
    """
    check_integer("n_resamples", n_resamples, 2)
    critical_value(confidence_level)
    if not (statistic is None or callable(statistic)):
        raise TypeError(f"statistic must be a function of the fitted estimator; got {statistic!r}.")
    is_frame(X)  # refuses a lazy one
    X, y = indexable(X, y)
    params = params or {}
    fitted = clone(estimator).fit(X, y, **params)
    inner = unwrap(fitted, LinearModel)
    if inner.frozen:
        raise ValueError(
            "The model is inside a FrozenEstimator, so every resample would give the same result. "
            "Pass the estimator itself, as in frozen.estimator."
        )
    _check_weights_are_given(estimator, inner.model)
    if clusters is None and (keywords := _keywords("clusters", params, inner.model)):
        clusters = params[keywords[0]]
    groups = _groups(estimator, fitted, X, clusters)

    counted = groups is None and inner.model.weight_type == "counts" and inner.model._weighted
    weight_keywords = _keywords("sample_weight", params, inner.model)
    counts = weight_keywords if counted else []

    # Under other knots or another reference level, a coefficient would mean something else.
    hold = statistic is None and inner.model is fitted
    terms, names = inner.terms if hold else None, list(inner.names())
    job = _Job(clone(estimator), X, y, params, groups, counts, statistic, names, terms)
    original = job.measure(fitted)
    if original.size == 0:
        raise ValueError("The statistic is empty. For a model without coefficients, give one.")
    seeds = np.random.default_rng(random_state).integers(2**63, size=n_resamples)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # one warning below stands for all
        run = Parallel(n_jobs=n_jobs, verbose=verbose)
        results = run(delayed(job.resample)(seed, original) for seed in seeds)

    values = np.array([value for value, _ in results])
    problems = {k: problem for k, (_, problem) in enumerate(results) if problem}
    if problems:
        first = min(problems)
        warnings.warn(
            f"{len(problems)} of {n_resamples} resamples had a problem, so the limits may mislead. "
            f"The result's problems lists them all. Resample {first}: {problems[first]}",
            FitFailedWarning,
            stacklevel=2,
        )
    estimate = inner.model.coef_ if statistic is None else original[()]
    se, low, high = percentile_limits(values, len(groups) if groups else None, confidence_level)
    if groups and statistic is None:
        weights = params[weight_keywords[0]] if weight_keywords else None
        df = coefficient_df(inner, X, y, weights, clusters)
        margin = (stretch(df, len(groups), confidence_level) - 1) * (high - low) / 2
        low, high = low - margin, high + margin
    return Bootstrap(estimate, se, low, high, values, problems)


def _groups(estimator: Any, fitted: Any, X: Any, clusters: Any) -> list[Array] | None:
    """The rows of each cluster or group, or None if rows are drawn singly."""
    inner = unwrap(fitted, LinearModel)
    if (column := inner.terms.group) is not None:
        if inner.model is not fitted or clusters is not None:
            raise ValueError(
                "With random, bootstrap draws the model's own groups. So it takes no clusters, "
                "and needs the model itself, outside any pipeline or search."
            )
        clusters = read_columns(X)[column].values
    if clusters is None:
        if _has_clusters(estimator) or _has_clusters(fitted):
            raise ValueError(
                "The model was fitted with clusters, and drawing its rows singly would make the "
                "limits too narrow. Pass them here too, as clusters=..."
            )
        return None
    groups = members(read_clusters(clusters, count_rows(X)))
    if len(groups) == 1:
        raise ValueError("clusters has only one value. The bootstrap needs many: 30 or more.")
    return groups


def _keywords(argument: str, params: Mapping[str, Any], model: Any) -> list[str]:
    """Those of ``params`` that stand for this argument of ``fit``: by name, step or alias."""
    alias = model.get_metadata_routing().fit.requests.get(argument)
    if alias in params:
        return [alias]
    return [name for name in params if name.split("__")[-1] == argument]


def _has_clusters(estimator: Any) -> bool:
    with suppress(NotFittedError):
        return bool(unwrap(estimator, LinearModel).kind.n_clusters)
    return False


def _check_weights_are_given(estimator: Any, refitted: LinearModel) -> None:
    with suppress(NotFittedError):
        if unwrap(estimator, LinearModel).model._weighted and not refitted._weighted:
            raise ValueError(
                "The model was fitted with sample_weight, and without it every resample would "
                'estimate something else. Pass it here too, as params={"sample_weight": ...}'
            )


@dataclass(frozen=True)
class _Job:
    """What a worker needs."""

    estimator: Any
    X: Any
    y: Any
    params: Mapping[str, Any]
    groups: list[Array] | None
    #: The keywords of weights that are counts, if each copy of a row is to be drawn by itself.
    counts: list[str]
    statistic: Callable[[Any], ArrayLike] | None
    names: list[str]
    terms: Terms | None

    def measure(self, fitted: Any) -> Array:
        if self.statistic is not None:
            value = self.statistic(fitted)
            return np.asarray(value.estimate if isinstance(value, Estimate) else value, dtype=float)
        inner = unwrap(fitted, LinearModel)
        if list(inner.names()) != self.names:
            raise ValueError(
                "The pipeline made other columns than from all rows. Give an encoder its "
                "categories, or use a statistic such as a contrast."
            )
        # Not from coef_se_, which is also NaN where the weights leave the covariance open.
        identified = inner.coefficients.whitening.identified
        identified[inner.terms.roles.without_shift] = False
        return np.where(identified, inner.model.coef_, np.nan)

    def refit(self, seed: int) -> Any:
        """The estimator, fitted to one resample."""
        rng, refit = np.random.default_rng(seed), clone(self.estimator)
        model = flat_steps(refit)[-1]
        if self.terms is not None:
            model._given_terms = self.terms
        if self.counts:
            counts = read_weights(self.params[self.counts[0]], len(self.y))
            drawn = rng.multinomial(int(counts.sum()), counts / counts.sum())
            return refit.fit(self.X, self.y, **{**self.params, **dict.fromkeys(self.counts, drawn)})

        n, groups = len(self.y), self.groups
        size = n if groups is None else len(groups)
        drawn = rng.integers(size, size=size)
        rows = drawn if groups is None else np.concatenate([groups[k] for k in drawn])
        sizes = 1 if groups is None else [len(groups[k]) for k in drawn]
        if getattr(refit, "random", None) is not None:
            # A group that is drawn twice is two groups, and neither is the user's own.
            labels = np.array([f"draw {k}" for k in range(size)], dtype=object)
            model._given_groups = labels.repeat(sizes)
        if getattr(model, "alpha", None) == "auto":
            model.cv = _folds_of_copies(model.cv, drawn.repeat(sizes))
        X, y = take_rows(self.X, rows), take_rows(self.y, rows)
        return refit.fit(X, y, **params_of_rows(self.params, n, rows))

    def resample(self, seed: int, original: Array) -> tuple[Array, str | None]:
        """The statistic of one resample, and what went wrong."""
        try:
            fitted = self.refit(seed)
            with warnings.catch_warnings(action="error", category=UnseenLevelWarning):
                value = self.measure(fitted)
            if value.shape != original.shape:
                raise ValueError(f"The statistic has shape {value.shape}, not {original.shape}.")
        except (ValueError, UnseenLevelWarning) as error:
            return np.full(original.shape, np.nan), f"Failed, and left out. {error}"
        if (np.isnan(value) & ~np.isnan(original)).any():
            return value, "Part of the statistic is NaN or not identified, and is left out."
        if not unwrap(fitted, LinearModel).model.converged_:
            return value, "The fit did not converge, and its value is kept. Try alpha > 0."
        return value, None


def _folds_of_copies(cv: Any, origins: Array) -> list[tuple[Array, Array]]:
    """As many folds as ``cv`` has. A row whose copy was in training would favour no penalty."""
    count = np.clip(check_cv(cv).get_n_splits(origins, groups=origins), 2, len(np.unique(origins)))
    splitter = GroupKFold(count, shuffle=True, random_state=0)
    return list(splitter.split(origins, groups=origins))
