"""The user's X, as a dense array of floats."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._numerics.arrays import Array

MAX_COLUMNS = 5_000
MAX_SPARSE_ENTRIES = 250_000_000


def read_features(estimator: BaseEstimator, X: Any, reset: bool) -> Array:
    """Validate X, and record or check its number of columns and their names."""
    X = validate_data(estimator, X, reset=reset, accept_sparse=("csr", "csc"), dtype=np.float64)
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
