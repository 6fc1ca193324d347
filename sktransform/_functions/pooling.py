"""One table from fits to several imputations of the same data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._estimators.linear import LinearModel
from .._estimators.unwrap import Unwrapped, unwrap
from .._inference.rubin import rubin
from .._inference.summary import Legend, Summary, coefficient_columns


def pool(fits: Iterable[Any], confidence_level: float = 0.95) -> Summary:
    """Combine fits to multiple imputations by Rubin's rules.

    Parameters
    ----------
    fits : list of estimators
        One model, fitted to each completed data set. Its coefficients must mean the same in all,
        so give a spline of an imputed column its knots, as in ``rcs(bmi, [20, 25, 32])``, and do
        not let a pipeline scale such a column.
    confidence_level : float, default=0.95

    Returns
    -------
    Summary
        Limits and p-values come from t on the column ``df``, which with a sandwich or ``random``
        is Barnard and Rubin's. ``fmi`` is the fraction of the information that is missing.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.experimental import enable_iterative_imputer  # before scikit-learn 1.10
    >>> from sklearn.impute import IterativeImputer
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> data = np.c_[X[:, 2:4], y]  # the imputer must see y
    >>> data[::3, 0] = np.nan
    >>> imputers = [IterativeImputer(sample_posterior=True, random_state=k) for k in range(5)]
    >>> fits = [CPMRegressor().fit(own.fit_transform(data)[:, :2], y) for own in imputers]
    >>> pool(fits)["coef"].round(1)
    array([0.2, 0. ])
    """
    if hasattr(fits, "fit"):
        raise TypeError("pool takes a list of fits, one for each imputation; got one estimator.")
    inners = read_fits(list(fits))
    tested = [inner.tested() for inner in inners]
    names, shown, first = tested[0]
    values = np.array([own.values[shown] for _, _, own in tested])
    errors = np.array([own.standard_errors()[shown] for _, _, own in tested])
    references = [own.reference().pick(shown) for _, _, own in tested]
    se, t, missing = rubin(values, errors, references)
    roles, legend = inners[0].terms.roles, joint_legend(inners)
    has_ratio = (shown < roles.n_columns) & ~np.isin(shown, roles.varying)
    coef = values.mean(axis=0)
    columns, notes = coefficient_columns(coef, se, t, confidence_level, legend.ratio, has_ratio)
    notes.append("fmi is the fraction of missing information.")
    header = [f"Covariance: {first.kind.description}, pooled by Rubin's rules"]
    table = columns | {"fmi": missing}, notes
    return Summary(list(names[shown]), table, legend, header)


def read_fits(fitted: Any, same_knots: bool = True) -> list[Unwrapped]:
    """One fit, or a list of one model's fits to several imputations."""
    if not isinstance(fitted, list | tuple):
        return [unwrap(fitted, LinearModel)]
    inners = [unwrap(own, LinearModel) for own in fitted]
    if len({id(inner.model) for inner in inners}) < max(len(inners), 2):
        raise ValueError(
            "Pooling needs two fits or more, each an object of its own. fit returns the estimator "
            "itself, so fit a new one, or a clone, to each imputation."
        )
    for k, inner in enumerate(inners):
        inner.kind.check()
        _check_alike(inners[0], inner, k)
        if same_knots:
            _check_knots(inners[0], inner, k)
    return inners


def joint_legend(inners: list[Unwrapped]) -> Legend:
    """That of the first fit, with the cautions of all."""
    legends = [inner.legend() for inner in inners]
    cautions = dict.fromkeys(note for own in legends for note in own.cautions)
    counts = legends[0].counts | ({"imputations": len(inners)} if inners[1:] else {})
    return legends[0]._replace(counts=counts, cautions=list(cautions))


def _check_alike(first: Unwrapped, other: Unwrapped, k: int) -> None:
    titles = first.legend().title, other.legend().title
    if titles[0] != titles[1]:
        raise ValueError(f"Fit 0 is a {titles[0]}, but fit {k} is a {titles[1]}.")
    names = [list(inner.tested()[0]) for inner in (first, other)]
    if names[0] != names[1]:
        odd = sorted({*names[0]} ^ {*names[1]}) or "their order"
        raise ValueError(f"Fits 0 and {k} differ in their coefficients: {odd}.")


def _check_knots(first: Unwrapped, other: Unwrapped, k: int) -> None:
    learned = first.terms.learned, other.terms.learned
    for name, state in learned[0].items():
        if repr(state) != repr(learned[1].get(name)):
            raise ValueError(
                f"{name} has learned {state} in fit 0 but {learned[1].get(name)} in fit {k}, so "
                "its coefficients cannot be averaged. Write those numbers into the formula, as in "
                "rcs(x, [20, 25, 32]) or I(x - 25)."
            )
