"""Checks of a fitted model: its residuals, its link and its assumption of a shift."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc
from sklearn.base import clone

from ._data.roles import find_columns
from ._data.weights import counted_rows, read_weights
from ._distribution import scores
from ._distribution.distribution import Distribution, read_values
from ._estimators.fitted.varying_effect import effect_along_y
from ._estimators.regressor import TransformationRegressor
from ._estimators.unwrap import unwrap
from ._inference.estimate import Estimate, wald_effect
from ._inference.shift_test import shift_tests
from ._inference.table import Table
from ._links import LINKS
from ._numerics.arrays import Array

__all__ = [
    "compare_links",
    "probability_integral_transform",
    "probability_scale_residuals",
    "score_residuals",
    "shift_test",
    "varying_effect",
]

#: The links that belong to the log-gamma family of Genter and Farewell.
_LOG_GAMMA = ("probit", "cloglog", "loglog")


def probability_scale_residuals(y: Any, dist: Distribution) -> Array:
    """P(Y < y) − P(Y > y) for each row, between −1 and 1.

    Under the model they have mean 0 at every x, and for a continuous y they are uniform. For a
    censored row, "below" and "above" refer to its whole interval.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes, in any form that ``fit`` takes.
    dist : Distribution
        One distribution for each row.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X, y).predict_distribution(X[:3])
    >>> probability_scale_residuals(y[:3], dist).round(2)
    array([-0.64,  0.24, -0.41])
    """
    return _probability_range(y, dist).sum(axis=1) - 1


def probability_integral_transform(y: Any, dist: Distribution, random_state: Any = None) -> Array:
    """F(y | x) for each row, which is uniform under the model.

    For an atom, a tie or a censored row it is drawn uniformly from the row's stretch of F.

    Parameters
    ----------
    y : array-like of shape (n,)
        The outcomes, in any form that ``fit`` takes.
    dist : Distribution
        One distribution for each row.
    random_state : int or Generator, optional
        For those draws.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X, y).predict_distribution(X[:3])
    >>> probability_integral_transform(y[:3], dist, random_state=0).round(1)
    array([0.2, 0.6, 0.3])
    """
    low, high = _probability_range(y, dist).T
    return low + np.random.default_rng(random_state).random(len(low)) * (high - low)


def _probability_range(y: Any, dist: Distribution) -> Array:
    return scores.probability_range(dist, scores.read_outcomes(y, dist))


def score_residuals(fitted: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Array:
    """Each training row's gradient of the log-likelihood in β, as R's ``estfun``.

    Parameters
    ----------
    fitted : estimator
        A fitted regressor, pipeline or search. It is not changed.
    X, y, sample_weight : array-like
        Its training data.

    Returns
    -------
    ndarray of shape (n, len(coef_))
        Times the row's weight. Without a penalty each column sums to 0. A large entry marks a row
        that pulls on that coefficient. A column whose coefficient is not estimated is 0.
        With ``random``, a group's rows sum to the gradient of its marginal log-likelihood.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> score_residuals(CPMRegressor().fit(X, y), X, y).shape
    (442, 10)
    """
    inner = unwrap(fitted, TransformationRegressor)
    X = inner.rows_for_refit(X, sample_weight)
    fit = clone(inner.model)._fit(X, y, sample_weight, None)
    if not fit.training.has_covariance:
        inner.kind.check()
    sample, rows, free = fit.training.sample, fit.training.outcome.rows, fit.predictor.roles.free
    if not np.isclose(fit.log_likelihood, inner.model.log_likelihood_):
        raise ValueError("Score residuals need the X, y and sample_weight that the fit had.")
    by_shift = np.empty(len(rows))
    by_shift[rows] = fit.step.derivatives.predictor_score[0] / fit.predictor.multiplier
    kept = counted_rows(read_weights(sample_weight, len(y)))
    residuals = np.zeros((len(kept), sample.X.shape[1]))
    residuals[np.ix_(kept, free)] = (sample.weights * by_shift)[:, None] * sample.X[:, free]
    return residuals


def compare_links(
    fitted: Any,
    X: Any,
    y: Any,
    links: Sequence[str] = tuple(LINKS),
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Table:
    """Refit with each link, and list them by log-likelihood, the best first.

    Parameters
    ----------
    fitted : estimator
        A fitted regressor, pipeline or search. It is not changed.
    X, y, sample_weight : array-like
        Its training data.
    links : list of str
        By default all five.
    clusters : array-like, optional
        Those of the fit. With ``alpha="auto"`` they are needed, since they make its folds.

    Returns
    -------
    Table
        ``log_likelihood``, ``deviance`` (twice the gap to the best link) and ``p``. Probit,
        cloglog and loglog are members of a family with one parameter, so twice the gap to the
        best of these three gives a conservative χ² test with one degree of freedom (Genter and
        Farewell). The other links have no p-value, nor has a fit that is penalised, uses the
        sandwich or has ambiguous weights. For an MLT with the automatic warp, p comes from CPMs.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> compare_links(CPMRegressor().fit(X, y), X, y).names[0]
    'cloglog'
    """
    inner = unwrap(fitted, TransformationRegressor)
    X = inner.rows_for_refit(X, sample_weight)
    links = [links] if isinstance(links, str) else links
    if inner.model.alpha == "auto" and inner.kind.n_clusters and clusters is None:
        raise ValueError(
            "The fit had clusters, which alpha='auto' keeps whole. Pass them here too."
        )

    data = X, y, sample_weight, clusters
    refits = [clone(inner.model).set_params(link=link).fit(*data) for link in links]
    reports = sorted((refit._report for refit in refits), key=lambda own: -own.log_likelihood)
    names, values = [own.link for own in reports], np.array([own.log_likelihood for own in reports])
    columns = {"log_likelihood": values, "deviance": 2 * (values[0] - values)}
    objection = inner.report.objection or reports[0].objection
    if reports[0].adapted and reports[0].varying_spans:
        objection = objection or "the automatic warp differs by link"
    if objection:
        columns["p"] = np.full(len(names), np.nan)
        return Table(names, columns, notes=[f"No p-values, since {objection}."])

    # Each link's warp misses the lumps of y in its own way, which would pass for evidence.
    tested = np.array([own.comparable_log_likelihood for own in reports])
    tested[~np.isin(names, _LOG_GAMMA)] = np.nan
    columns["p"] = chdtrc(1, 2 * (np.fmax.reduce(tested) - tested))
    note = "p tests a link against the best of probit, cloglog and loglog, and is conservative."
    if reports[0].adapted:
        note += " It is from CPMs, since the automatic warp differs by link."
    return Table(names, columns, notes=[note])


def shift_test(
    fitted: Any,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Table:
    """Test, for each term, that its effect is the same at every y.

    That is proportional odds for the logit link, and proportional hazards for cloglog. It is a
    score test of a steady trend in the effect along h(y). A small p suggests
    ``varying``, ``scale`` or ``strata`` for the column, or another link.

    Parameters
    ----------
    fitted : estimator
        A fitted regressor, pipeline or search. It is not changed.
    X, y, sample_weight, clusters : array-like
        Its training data.

    Returns
    -------
    Table
        ``statistic``, ``df`` and ``p`` for each term, and last for all together. A column that
        is constant or already varying has NaN, and so has a test with as many df as clusters.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> X = X[["bmi", "bp"]]
    >>> shift_test(CPMRegressor().fit(X, y), X, y).names
    ['bmi', 'bp', '(all)']
    """
    inner = unwrap(fitted, TransformationRegressor)
    X = inner.rows_for_refit(X, sample_weight)
    if inner.model._grouped is not None:
        raise ValueError(
            "shift_test does not allow for random. Fit the column as varying too, and compare "
            "the two fits with likelihood_ratio_test."
        )
    if inner.kind.n_clusters and clusters is None:
        raise ValueError("The fit had clusters. Pass them here too.")
    refit = clone(inner.model)
    fit = refit._fit(X, y, sample_weight, clusters)
    if refit._report.problem:
        raise ValueError(f"The test needs a converged fit. {refit._report.problem}")
    if len(fit.training.cells) == 2:
        raise ValueError("y has only two levels, so an effect cannot change with it.")
    refit._report.kind.check()
    free, shown = set(fit.predictor.roles.free), inner.names()
    terms = [term for term in refit._terms.terms if term.columns[0] in free]
    names = [term.name if term.parts else shown[term.columns[0]] for term in terms]
    statistic, df, p = np.array(shift_tests(fit, refit._report.kind, [t.columns for t in terms])).T
    return Table(
        [*names, "(all)"],
        {"statistic": statistic, "df": df, "p": p},
        notes=["A small p means that the column's effect changes with y."],
    )


def varying_effect(
    fitted: Any,
    column: str | int,
    y: ArrayLike,
    stratum: Any = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """The coefficient of a ``varying`` column at each y, with pointwise confidence limits.

    It has the sign and units of ``summary``: one unit of the column lowers G[F(y | x)] by this
    much. It is NaN where F(y | x) is 0 or 1.

    Parameters
    ----------
    fitted : estimator
        A fitted ``CPMRegressor`` or ``MLTRegressor``, or a pipeline or search that ends in one.
    column : str or int
        For a factor of three levels or more, one of ``coef_names_``, such as "arm[high]".
    y : array-like
        Values or labels.
    stratum : optional
        One of ``strata_``, which a stratified model needs.
    confidence_level : float, default=0.95

    Returns
    -------
    Estimate
        Of the shape of y.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = CPMRegressor(varying=["bmi"]).fit(X[["bmi"]], y // 100)
    >>> varying_effect(model, "bmi", [0, 1, 2]).estimate.round()
    array([24., 27., 32.])
    """
    inner = unwrap(fitted, TransformationRegressor)
    model, predictor, names = inner.model._model, inner.model._predictor, inner.names()
    strata = getattr(inner.model, "strata_", [None])
    alone = {own.name: own.columns[0] for own in inner.terms.terms if len(own.columns) == 1}
    [position] = find_columns([alone.get(str(column), column)], names, "column")
    if position not in predictor.roles.varying:
        raise ValueError(f"Column {names[position]!r} is not among the model's varying columns.")
    if stratum not in strata:
        raise ValueError(f"stratum must be one of {strata}; got {stratum!r}.")
    points = read_values(y, model.labels)
    effect, se = effect_along_y(model, predictor, strata.index(stratum), position, points.ravel())
    effect, se = effect.reshape(points.shape)[()], se.reshape(points.shape)[()]
    reference = inner.coefficients.reference().pick(position)
    return wald_effect(effect, se, confidence_level, reference)
