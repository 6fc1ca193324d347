"""The public functions that take a fitted model, alone or inside pipelines and searches."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from .._data.roles import find_columns
from .._distribution.distribution import Distribution
from .._inference.estimate import ChiSquareTest, Estimate, critical_value
from .._inference.summary import Summary
from .base import TransformationRegressor
from .linear import LinearModel
from .unwrap import unwrap


def predict_distribution(fitted: Any, X: Any) -> Distribution:
    """The conditional distributions of raw rows.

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
    inner = unwrap(fitted, TransformationRegressor)
    return inner.model.predict_distribution(inner.transform(X))


def summary(fitted: Any, confidence_level: float = 0.95) -> Summary:
    """The coefficient table, with the names that the pipeline gives the columns.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> table = summary(CPMRegressor().fit(X[["bmi", "bp"]], y))
    >>> table.names, table["odds_ratio"].round(2)
    (['bmi', 'bp'], array([1.26, 1.04]))
    """
    inner = unwrap(fitted, LinearModel)
    return inner.model._summary(inner.names(), confidence_level)


def contrast(fitted: Any, X1: Any, X2: Any, confidence_level: float = 0.95) -> Estimate:
    """(x2 − x1)β with confidence limits, row by row. A single row stands against all others.

    The rows pass through the pipeline, so age 70 against 50 works through splines. With the
    logit link, its exp is an odds ratio.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> model = CPMRegressor().fit(X[:, [2]], y)
    >>> np.round(contrast(model, [[25]], [[30]]), 2).ravel()
    array([1.36, 0.11, 1.14, 1.58])
    """
    inner = unwrap(fitted, LinearModel)
    differences = inner.model._differences(inner.transform(X1), inner.transform(X2))
    return inner.model._coefficients.contrast(differences, critical_value(confidence_level))


def probabilistic_index(
    fitted: Any, X1: Any, X2: Any, latent: bool = False, confidence_level: float = 0.95
) -> Estimate:
    """P(Y1 < Y2) + P(Y1 = Y2) / 2 with confidence limits, for rows paired as in ``contrast``.

    ``latent=True`` compares the latent variables, which have no ties: Φ(Δ / √2) for the probit
    link. That is also the index to use when censoring hides much of y, since a CPM counts all
    that lies beyond the last recorded value as tied.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> model = CPMRegressor().fit(X[:, [2]], y)
    >>> probabilistic_index(model, [[25]], [[30]]).estimate.round(2)
    array([0.71])
    """
    inner, critical = unwrap(fitted, LinearModel), critical_value(confidence_level)
    return inner.model._index(inner.transform(X1), inner.transform(X2), latent, critical)


def wald_test(fitted: Any, columns: Any) -> ChiSquareTest:
    """Test that several coefficients are all 0, such as those of a spline or a factor.

    Parameters
    ----------
    fitted : estimator
    columns : str, int, list or array of shape (k, p)
        Rows of ``summary`` by name or by a pattern such as ``"age_sp_*"``, or positions in
        ``coef_``. A matrix C tests Cβ = 0. Redundant columns count as their full-rank coding would.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> wald_test(CPMRegressor().fit(X, y), "s[1-6]").df
    6
    """
    inner = unwrap(fitted, LinearModel)
    p = inner.model.n_features_in_
    names, estimated, coefficients = inner.model._tested(inner.names())
    if np.ndim(columns) == 2:
        contrasts = np.asarray(columns, dtype=float)
        if contrasts.shape[1] != p or not np.isfinite(contrasts).all():
            raise ValueError(f"A matrix of contrasts needs {p} columns of finite numbers.")
        contrasts = np.pad(contrasts, ((0, 0), (0, len(names) - p)))
    else:
        chosen = []
        for column in [columns] if np.isscalar(columns) else columns:
            pattern = isinstance(column, str) and column not in names
            matches = [
                name for name in names[estimated] if pattern and fnmatchcase(name, str(column))
            ]
            chosen += matches or [column]
        contrasts = np.eye(len(names))[find_columns(chosen, names, "columns")]
    for j in np.setdiff1d(np.flatnonzero(contrasts.any(axis=0)), estimated):
        raise ValueError(
            f"Column {names[j]!r} is a stratum or an offset, with no estimate to test."
        )
    return coefficients.test(contrasts)


def likelihood_ratio_test(reduced: Any, full: Any) -> ChiSquareTest:
    """Test a fit against a larger one that contains it, on the same rows and with the same link.

    That the smaller model is a special case of the larger is for you to ensure. Penalised fits
    and fits with the sandwich covariance are refused: use ``wald_test`` for them.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> likelihood_ratio_test(CPMRegressor().fit(X[:, :4], y), CPMRegressor().fit(X, y)).df
    6
    """
    models = [unwrap(fitted, TransformationRegressor).model for fitted in (reduced, full)]
    small, large = (model._report for model in models)
    if objection := small.objection or large.objection:
        raise ValueError(f"A likelihood ratio is not valid, since {objection}. Use wald_test.")
    if not small.null_sample.same_outcome(large.null_sample):
        raise ValueError("The two fits have different rows, outcomes, weights or strata.")
    if small.family != large.family:
        raise ValueError(
            f"The fits are not nested: {small.family} against {large.family}. Compare such fits "
            "by their cross-validated score, or links by diagnostics.compare_links."
        )
    gain, df = large.log_likelihood - small.log_likelihood, large.n_parameters - small.n_parameters
    # Each fit has its own automatic warp, which moves the likelihood a little either way.
    allowance = 2.0 if large.settings.basis.needs_pilot else 1e-6 * abs(small.log_likelihood)
    if df <= 0 or gain < -allowance:
        raise ValueError(
            f"The fits are not nested: the second has {df} more parameters, and a log-likelihood "
            f"{gain:.3g} higher. Pass the reduced fit first."
        )
    return ChiSquareTest.of(max(2 * gain, 0.0), df)
