"""The effect of each raw column, between two of its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data.covariates import Covariates, read_at
from .._data.frames import column_names, is_frame, take_rows
from .._estimators.unwrap import Unwrapped
from .._inference.estimate import Estimate
from .._inference.rubin import rubin
from .._inference.summary import coefficient_columns
from .._inference.table import Table
from .._numerics.arrays import Array
from .lineage import Lineage
from .pooling import joint_legend, read_fits


def effects(
    fitted: Any, X: Any, *, at: Mapping[Any, Any] | None = None, confidence_level: float = 0.95
) -> Table:
    """The effect of each column: its upper against its lower quartile, or each level's.

    Levels are compared with the first. A column with at most three values, or whose quartiles are
    equal, is compared between its ends. This is the table of rms's ``summary``.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one. A list
        of fits to multiple imputations gives pooled effects, also if their knots differ.
    X : array-like of shape (n, p)
        Raw rows, usually those of training. The other columns are held at their median or most
        frequent level in these rows, which matters only under interactions.
    at : dict, optional
        By column, a value at which to hold it, or a pair of values to compare, the reference
        first: ``{"sex": "female", "age": (50, 70)}``.
    confidence_level : float, default=0.95

    Returns
    -------
    Table
        With the columns of ``summary``. Each ``coef`` is a ``contrast`` of two rows.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> table = effects(CPMRegressor(formula="rcs(bmi, 3) + bp").fit(X, y), X, at={"bp": (80, 90)})
    >>> table.names, table["odds_ratio"].round(2)
    (['bmi: 29.27 vs 23.2', 'bp: 90 vs 80'], array([3.82, 1.45]))
    """
    inners = read_fits(fitted, same_knots=False)
    inner, lineage, legend = inners[0], Lineage.of(inners[0]), joint_legend(inners)
    kind, roles = inner.kind, inner.terms.roles
    kind.check()
    covariates = read_covariates(inner, lineage, X)
    held, pairs = _read_at(covariates, at)
    shifting = [term for term in lineage.terms if np.isin(term.columns, roles.free).any()]
    wanted = lineage.blended.union(*(term.variables for term in shifting)) - lineage.strata
    rows = [
        (j, low, high)
        for j, name in enumerate(covariates.names)
        if name in wanted
        for low, high in pairs.pop(j, None) or covariates[j].comparisons()
    ]
    for j in pairs:
        raise ValueError(f"at compares two values of {covariates.names[j]!r}, which has no shift.")
    if not rows:
        raise ValueError("No column both shifts y in this model and has two values in X.")

    position, *ends = map(np.array, zip(*rows, strict=True))
    settings = [{j: np.where(position == j, end, x) for j, x in held.items()} for end in ends]
    tables = [covariates.table(setting, np.zeros(len(rows), np.intp)) for setting in settings]
    shifts, varies = zip(*(_compare(own, *tables) for own in inners), strict=True)
    coefs, errors = np.array([own[:2] for own in shifts]).transpose(1, 0, 2)
    references = [own._reference for own in shifts]
    se, t = rubin(coefs, errors, references)[:2] if inners[1:] else (errors[0], references[0])
    coef, constant = coefs.mean(axis=0), ~np.any(varies, axis=0)
    columns, notes = coefficient_columns(coef, se, t, confidence_level, legend.ratio, constant)

    if np.isnan(se).any():
        notes.append("The training data cannot tell an effect that has no limits.")
    names = [
        f"{covariates.names[j]}: {covariates[j].text(high)} vs {covariates[j].text(low)}"
        for j, low, high in rows
    ]
    table = Table(names, columns, notes=[*notes, *legend.readings, *legend.cautions])
    interacting = lineage.blended.union(*(t.variables for t in shifting if t.interaction))
    if stated := {j: x for j, x in held.items() if covariates.names[j] in interacting}:
        table.caption = f"Held at {covariates.describe(stated)}"
        table.header = [table.caption]
    return table


def _compare(inner: Unwrapped, *tables: Any) -> tuple[Estimate, Array]:
    """The shift between two tables' rows, and whether it varies with y."""
    first, second = map(inner.read, tables)
    shift = inner.model._shift_contrast(first, second, 0.95)
    varying = inner.terms.roles.varying
    return shift, (first.matrix != second.matrix)[:, varying].any(axis=1)


def read_covariates(inner: Unwrapped, lineage: Lineage, X: Any) -> Covariates:
    """Raw rows, with the columns that the model uses and the levels that it knows."""
    if 0 in np.shape(X)[:1]:
        raise ValueError("X has no rows, so its columns have no typical values.")
    inner.read(take_rows(X, np.arange(1)))  # refuses other columns
    # A formula and a ColumnTransformer find columns by name, so X may have others than training.
    given = [str(name) for name in column_names(X)] if is_frame(X) else []
    names = given if given and lineage.used <= set(given) else lineage.names
    return Covariates(X, names, lineage.used, lineage.factors)


def _read_at(
    covariates: Covariates, at: Mapping[Any, Any] | None
) -> tuple[dict[int, float], dict[int, list[tuple[float, ...]]]]:
    """The values at which columns are held, and the pairs that are to be compared."""
    single, pairs = {}, {}
    for column, value in read_at(at).items():
        if np.ndim(value) == 0:
            single[column] = value
        elif np.shape(value) == (2,):
            j = covariates.position(column, "at")
            pairs[j] = [tuple(map(covariates[j].number, value))]
        else:
            raise ValueError(f"at takes one value or a pair for {column!r}; got {value!r}.")
    return covariates.held(single), pairs
