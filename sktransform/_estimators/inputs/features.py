"""The user's X, checked as scikit-learn expects, on its way to the terms."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ..._data.encoding import MAX_COLUMNS, MAX_PENALISED_COLUMNS
from ..._data.frames import as_matrix, column_names, is_frame, with_names
from ..._data.roles import ROLES, check_overlap, find_columns
from ..._data.terms import Encoded, Terms, takes_columns_as_given
from ..._data.weights import are_counts, read_weights
from ..._numerics.arrays import Array
from ..._numerics.sparse import MAX_DENSE_ENTRIES, dense
from .penalty import spared_names

#: An array of numbers with more columns than this is too wide to be read as a table.
MANY_COLUMNS = 500


def learn_features(estimator: Any, X: Any, sample_weight: Any) -> tuple[Terms, Encoded, Array]:
    """The terms that the estimator's arguments give, the training rows, and their weights."""
    arguments, formula = vars(estimator), estimator.formula
    if (given := estimator._given_terms) is not None and not given.plain:
        encoded = given.encode(_read_table(estimator, X, reset=True))
        return given, encoded, read_weights(sample_weight, encoded.matrix.shape[0])
    if takes_columns_as_given(formula, _unless_wide(arguments, X)) and not is_frame(X):
        matrix = _read_numbers(estimator, X, reset=True)
        _check_width(matrix.shape[1], bool(estimator.alpha))
        terms = _terms_of_numbers(list(feature_names(estimator)), arguments)
        return terms, _as_it_is(matrix, terms), read_weights(sample_weight, matrix.shape[0])
    X = _read_table(estimator, X, reset=True)
    if formula is None:
        _check_width(estimator.n_features_in_, bool(estimator.alpha))
    weights = read_weights(sample_weight, len(X))
    counted = estimator.weight_type != "sampling" and are_counts(weights)
    spared = None
    if estimator.alpha:
        spared = spared_names(arguments.get("penalty_factor"), feature_names(estimator), formula)
    return *Terms.learn(X, formula, arguments, spared, weights, counted), weights


def read_features(estimator: BaseEstimator, terms: Terms, X: Any) -> Encoded:
    """New rows."""
    if terms.plain and not is_frame(X):
        return _as_it_is(_read_numbers(estimator, X, reset=False), terms)
    encoded = terms.encode(_read_table(estimator, as_in_training(estimator, X), reset=False))
    return _as_it_is(encoded.matrix, terms) if terms.plain else encoded


def as_in_training(estimator: Any, X: Any) -> Any:
    """Under a formula, a new frame needs only the columns that the model reads, in any order."""
    if estimator.formula is None or not (hasattr(estimator, "feature_names_in_") and is_frame(X)):
        return X
    terms, given = estimator._terms, column_names(X)
    if given == terms.names:
        return X
    needed = [*terms.used, *([] if terms.group is None else [terms.names[terms.group]])]
    if missing := [name for name in needed if name not in given]:
        advice = ""
        if terms.group is not None and needed[-1] in missing:
            advice = f" To predict for new groups, give {needed[-1]!r} as None."
        raise ValueError(f"X lacks the columns {missing}. The model reads {needed}.{advice}")
    return with_names(X, terms.names)


def _unless_wide(arguments: dict[str, Any], X: Any) -> dict[str, Any]:
    """The arguments, less the strata if X is to stay its own matrix in spite of them."""
    numbers = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind == "f"
    wide = sparse.issparse(X) or (numbers and X.shape[1] > MANY_COLUMNS)
    return arguments | {"strata": None} if wide else arguments


def _terms_of_numbers(names: list[str], arguments: dict[str, Any]) -> Terms:
    terms = Terms.of_numbers(names, arguments)
    if not (strata := find_columns(arguments.get("strata"), names, "strata")):
        return terms
    found = {"strata": strata} | {role: getattr(terms.roles, role) for role in ROLES[1:]}
    check_overlap({role: [names[j] for j in own] for role, own in found.items()})
    roles = replace(terms.roles, free=np.setdiff1d(terms.roles.free, strata))
    return replace(terms, roles=roles, strata=strata)


def _as_it_is(matrix: Array, terms: Terms) -> Encoded:
    return Encoded(matrix, None, [dense(matrix[:, [j]])[:, 0] for j in terms.strata])


def check_columns(estimator: BaseEstimator, X: Any, reset: bool) -> None:
    """Record or check the number of columns and their names, and leave the values unread."""
    is_frame(X)  # refuses a lazy one
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    if 0 in np.shape(X):
        raise ValueError(f"X needs at least one row and one column; got shape {np.shape(X)}.")
    if reset and getattr(estimator, "formula", None) is None:
        for name in getattr(estimator, "feature_names_in_", []):
            if name.startswith("__index_level_"):
                raise ValueError(
                    f"Column {name!r} of X is a pandas index that Arrow or Parquet kept. Drop it, "
                    "or rename it if it is a covariate."
                )


def _read_numbers(estimator: BaseEstimator, X: Any, reset: bool) -> Array:
    """An array that is its own matrix."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":  # scikit-learn would count any unit
        raise ValueError("X holds dates or durations, which need a unit of your choice.")
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def _read_table(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    """A frame or a dense array, whose values the terms will read."""
    if not is_frame(X):
        X = as_matrix(made_dense(X) if sparse.issparse(X) else X)
    check_columns(estimator, X, reset)
    return X


def _check_width(n_columns: int, penalised: bool) -> None:
    if n_columns > (most := MAX_PENALISED_COLUMNS if penalised else MAX_COLUMNS):
        other = "" if penalised else ", or use a regressor with a penalty: alpha='auto'"
        raise ValueError(
            f"X has {n_columns:,} columns, past the limit of {most:,}. Select or combine "
            f"columns first{other}."
        )


def made_dense(X: Any) -> Array:
    """A sparse X as an array, unless that would be too large."""
    if X.shape[0] * X.shape[1] > MAX_DENSE_ENTRIES:
        raise ValueError(
            f"The sparse X has shape {X.shape}, and this model needs it in dense form, for "
            f"which the limit is {MAX_DENSE_ENTRIES:,} entries (2 GB). Use fewer columns or rows."
        )
    return X.toarray()


def feature_names(estimator: Any) -> Array:
    """The names of the columns that the estimator was fitted to, or x0, x1, …"""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_
    return np.array([f"x{j}" for j in range(estimator.n_features_in_)], dtype=object)
