"""The user's X, as a dense array of floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from .._data.groups import factorize_jointly
from .._data.roles import Roles
from .._data.vectors import as_floats, first_row
from .._numerics.arrays import Array

MAX_COLUMNS = 5_000
MAX_SPARSE_ENTRIES = 250_000_000
_NUMBERS: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": np.float64}


def read_features(estimator: BaseEstimator, X: Any, reset: bool) -> Array:
    """Validate X, and record or check its number of columns and their names."""
    with _naming_the_column(X):
        return _dense(validate_data(estimator, X, reset=reset, **_NUMBERS))


@contextmanager
def _naming_the_column(X: Any) -> Iterator[None]:
    """If a data frame is refused, say which column is at fault.

    Dates are refused here, since scikit-learn would count them in whatever unit they are stored.
    """
    try:
        for dtype in X.dtypes if hasattr(X, "columns") else [getattr(X, "dtype", None)]:
            if getattr(dtype, "kind", "") in ("m", "M") or getattr(dtype, "is_temporal", bool)():
                raise ValueError("X holds dates or durations, which need a unit of your choice.")
        yield
    except (TypeError, ValueError) as error:
        for name in getattr(X, "columns", []):
            if fault := _fault(np.asarray(X[name])):
                cause = str(error).splitlines()[0]
                raise ValueError(f"Column {name!r} of X holds {fault}. ({cause})") from error
        raise


def _fault(column: Array) -> str | None:
    try:
        numbers = as_floats(column.ravel(), "X")
    except ValueError:
        return (
            "text, dates or other values that are not numbers. Turn it into numbers first, for "
            "example with OneHotEncoder in a pipeline"
        )
    if np.isfinite(numbers).all():
        return None
    row = first_row(~np.isfinite(numbers))
    return f"NaN or infinity at row {row}. Drop such rows, or use SimpleImputer in a pipeline"


def read_features_with_strata(
    estimator: Any, X: Any, roles: Roles | None
) -> tuple[Array, Roles, list[Any], Array]:
    """The same where the strata's columns may hold text. Without ``roles``, this is a fit.

    Returns X with 0 in those columns, the roles, the strata's labels and each row's stratum.
    """
    if not hasattr(X, "shape"):
        X = np.asarray(X, dtype=object)
    if len(X.shape) != 2:
        raise ValueError(f"X must have rows and columns; got shape {X.shape}. Reshape your data.")
    validate_data(estimator, X, reset=roles is None, skip_check_array=True)
    roles = roles or read_roles(estimator, X)
    table = _dense(X) if sparse.issparse(X) else getattr(X, "iloc", X)
    others = [j for j in range(X.shape[1]) if j not in roles.strata]
    numbers = np.zeros(X.shape)
    if others:
        with _naming_the_column(rest := table[:, others]):
            numbers[:, others] = _dense(check_array(rest, input_name="X", **_NUMBERS))
    columns = [np.asarray(table[:, j]) for j in roles.strata]
    return numbers, roles, *factorize_jointly(columns, "The strata column")


def read_roles(estimator: Any, X: Any) -> Roles:
    """The roles that the estimator's arguments give, of which it need have none."""
    names = X.columns if hasattr(X, "columns") else feature_names(estimator)
    return Roles.of(names, vars(estimator))


def _dense(X: Any) -> Array:
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {X.shape[1]:,} columns, past the limit of {MAX_COLUMNS:,}. Select or combine "
            "columns first, for example with OneHotEncoder(max_categories=...)."
        )
    if not sparse.issparse(X):
        return X
    if X.shape[0] * X.shape[1] > MAX_SPARSE_ENTRIES:
        raise ValueError(
            f"The sparse X has shape {X.shape}, and is used in dense form, for which the limit is "
            f"{MAX_SPARSE_ENTRIES:,} entries (2 GB). Use fewer columns or rows."
        )
    return X.toarray()


def feature_names(estimator: Any) -> Array:
    """The names of the columns that the estimator was fitted to, or x0, x1, …"""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_
    return np.array([f"x{j}" for j in range(estimator.n_features_in_)], dtype=object)
