"""The arguments of the penalty."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..._data.listing import listed
from ..._data.terms import Terms
from ..._data.vectors import as_floats
from ..._numerics.arrays import Array
from .arguments import check_nonnegative


def read_alpha(value: Any) -> float:
    """For "auto" it is 1, which stands for any penalty until one has been chosen."""
    if isinstance(value, str) and value == "auto":
        return 1.0
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise ValueError(f"alpha must be a finite number of at least 0, or 'auto'; got {value!r}.")
    return float(value)


def read_l1_ratio(value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"l1_ratio must be from 0 (ridge) to 1 (lasso); got {value!r}.")
    return float(value)


def spared_names(value: Any, columns: Array, formula: str | None) -> set[str]:
    """The columns of X and the terms whose ``penalty_factor`` is 0, before X is encoded."""
    if _has_names(value):
        pairs = value.items()
    else:
        by_column = formula is None and np.shape(value) == columns.shape
        pairs = zip(columns, value, strict=True) if by_column else ()
    return {str(name) for name, factor in pairs if np.array_equal(factor, 0)}


def read_penalty_factor(value: Any, terms: Terms) -> Array | float:
    """One multiplier for all encoded columns, or one for each."""
    if value is None:
        return 1.0
    if _has_names(value):
        return _by_name(value, terms)
    factors, p = as_floats(np.atleast_1d(value), "penalty_factor"), terms.roles.n_columns
    if factors.shape != (p,):
        if factors.shape != (len(terms.names),) or [t.name for t in terms.terms] != terms.names:
            raise ValueError(
                f"penalty_factor needs a number for each of the {p:,} coefficients; got shape "
                f"{factors.shape}. Or give a dict by name, whose missing columns get 1."
            )
        factors = factors.repeat([len(term.columns) for term in terms.terms])
    for bad in factors[~((factors >= 0) & (factors < np.inf))][:1]:
        check_nonnegative("Each penalty_factor", float(bad))
    return factors


def _has_names(value: Any) -> bool:
    """A pandas Series goes by its labels if they are text."""
    keys: list[Any] = getattr(value, "keys", list)()
    return isinstance(value, Mapping) or any(isinstance(key, str) for key in keys)


def _by_name(given: Any, terms: Terms) -> Array:
    """A name is that of a column of X, of a term or of a coefficient, and the narrower one wins."""
    of_variable: dict[str, list[int]] = {}
    for term in (term for term in terms.terms if len(term.variables) == 1):
        of_variable.setdefault(term.variables[0], []).extend(term.columns)
    places = {name: [j] for j, name in enumerate(terms.coef_names)}
    places |= {term.name: term.columns for term in terms.terms} | of_variable
    for name, factor in given.items():
        check_nonnegative(f"penalty_factor[{name!r}]", factor)
        if str(name) not in places:
            raise ValueError(
                f"penalty_factor names {name!r}, which is no column, term or coefficient. The "
                f"terms are {listed(term.name for term in terms.terms)}."
            )
    factors = np.ones(terms.roles.n_columns)
    for name, factor in sorted(given.items(), key=lambda item: -len(places[str(item[0])])):
        factors[places[str(name)]] = factor
    return factors
