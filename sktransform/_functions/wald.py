"""Wald's test of a fitted model's coefficients."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from .._data.listing import listed
from .._data.roles import find_columns
from .._estimators.linear import LinearModel
from .._estimators.unwrap import Unwrapped, unwrap
from .._inference.chi_square import ChiSquareTest
from .._inference.parameters import Parameters
from .._numerics.arrays import Array
from .lineage import Lineage


def wald_test(fitted: Any, columns: Any) -> ChiSquareTest:
    """Test that several coefficients are all 0, such as those of a spline or a factor.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one.
    columns : str, int, list or array of shape (k, p)
        A raw column's name tests all that it does: its terms, interactions included, and its
        ``varying`` and ``scale`` parameters, also through the steps of a pipeline. Other names are
        terms of the formula, rows of ``summary``, or patterns of those such as ``"s[1-6]"``.
        Numbers are positions in ``coef_``. A matrix C tests Cβ = 0. Redundant columns count as
        their full-rank coding would. A ``varying`` column is tested at every y, but by a matrix
        only in its β.

    Returns
    -------
    ChiSquareTest
        The Wald statistic. With a sandwich or ``random`` its p-value is by default from F, which
        allows for how few clusters, rows or groups inform the covariance.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> wald_test(CPMRegressor().fit(X, y), "s[1-6]").df
    6
    """
    inner = unwrap(fitted, LinearModel)
    if np.ndim(columns) == 2:
        return _test_contrasts(inner, np.asarray(columns, dtype=float))
    parameters, lineage = inner.parameters(), Lineage.of(inner)
    names = inner.tested()[0]
    chosen = np.zeros(len(parameters.role), bool)
    for column in [columns] if np.isscalar(columns) else columns:
        chosen |= _named(column, lineage, parameters, names)
    return parameters.test(chosen)


def _named(column: Any, lineage: Lineage, parameters: Parameters, names: Array) -> Array:
    """The parameters that one name or position stands for. ``names`` are those of β and γ."""
    estimated, known = np.flatnonzero(parameters.role[: len(names)] != ""), list(names)
    if isinstance(column, str):
        if column in lineage.blended:
            raise ValueError(
                f"A step of the pipeline blends {column!r} with other columns, or does not name "
                "its outputs, so no coefficient is that column's own. Name rows of summary."
            )
        if positions := lineage.coefficients_of(column):
            return parameters.of_columns(positions)
        if column in lineage.names and column not in known:
            raise ValueError(f"Column {column!r} has no estimate in this model to test.")
    pattern = isinstance(column, str) and column not in known
    rows = [int(j) for j in estimated if pattern and fnmatchcase(names[j], column)]
    if not rows:
        advice = f"The raw columns are {listed(lineage.variables)}."
        rows = find_columns([column], names, "columns", advice * (lineage.names != known))
    _check_estimated(np.array(rows), estimated, names)
    shifts = parameters.column[[j for j in rows if parameters.role[j] == "shift"]]
    slopes = np.isin(parameters.column, shifts) & (parameters.role == "varying")
    return slopes | np.isin(np.arange(len(slopes)), rows)


def _test_contrasts(inner: Unwrapped, contrasts: Array) -> ChiSquareTest:
    p = len(inner.model.coef_)
    names, estimated, coefficients = inner.tested()
    if contrasts.shape[1] != p or not np.isfinite(contrasts).all():
        raise ValueError(f"A matrix of contrasts needs {p} columns of finite numbers.")
    _check_estimated(np.flatnonzero(contrasts.any(axis=0)), estimated, names)
    return coefficients.test(np.pad(contrasts, ((0, 0), (0, len(names) - p))))


def _check_estimated(rows: Array, estimated: Array, names: Array) -> None:
    for j in np.setdiff1d(rows, estimated):
        raise ValueError(
            f"Column {names[j]!r} is a stratum or an offset, or has no shift: it has no estimate "
            "to test."
        )
