"""The table of Wald tests by raw column and by term."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .._data.encoding import Term
from .._data.listing import listed
from .._estimators.unwrap import Unwrapped
from .._inference.parameters import Parameters
from .._inference.rubin import pooled_test
from .._inference.table import Table
from .._numerics.arrays import Array
from .lineage import Lineage
from .pooling import joint_legend, read_fits


def anova(fitted: Any) -> Table:
    """Wald tests of each raw column over all its terms, of each term, and of the whole model.

    The tests are those of rms's ``anova``. They use the fit's covariance, and so hold with
    clusters and weights.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one. A list
        of fits to multiple imputations, as for ``pool``, gives pooled tests.

    Returns
    -------
    Table
        ``statistic``, ``df`` and ``p``. The row ``"age"`` tests that age has no effect at all,
        and those after it test its parts, where it has several: ``"age, main effect"``,
        ``"age, interactions"``, ``"age, nonlinear"``, ``"age, varying"`` and ``"age, scale"``.
        Each interaction follows under its own name, and last come totals such as ``"(all)"``.
        A test that the data do not allow is NaN, with its reason in the notes.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> table = anova(CPMRegressor(formula="rcs(bmi, 4) + bp").fit(X, y))
    >>> table.names, table["df"]
    (['bmi', 'bmi, nonlinear', 'bp', '(all)'], array([3., 2., 1., 4.]))
    """
    inners = read_fits(fitted)
    every, lineage = [inner.parameters() for inner in inners], Lineage.of(inners[0])
    parameters = every[0]
    kind = parameters.coefficients.kind
    kind.check()
    if not lineage.terms:
        raise ValueError("The model has no covariates, so there is nothing to test.")
    if every[1:] and "varying" in parameters.role:
        raise ValueError("Tests of varying columns cannot be pooled, since each fit has its own h.")
    test = partial(pooled_test, every) if every[1:] else parameters.test
    names, tests, untested = [], [], defaultdict(list)
    for name, chosen in _hypotheses(lineage, parameters):
        names.append(name)
        try:
            tests.append(tuple(test(chosen)))
        except ValueError as error:
            tests.append((np.nan,) * 3)
            untested[str(error)].append(name)

    notes = _notes(inners, lineage, names)
    notes += [f"No test of {'; '.join(rows)}. {reason}" for reason, rows in untested.items()]
    columns = dict(zip(("statistic", "df", "p"), np.array(tests, float).T, strict=True))
    header = ["Wald tests", f"Covariance: {kind.description}"]
    return Table(names, columns, header, [*notes, *joint_legend(inners).cautions])


def _notes(inners: list[Unwrapped], lineage: Lineage, names: list[str]) -> list[str]:
    """How to read the rows."""
    kind = inners[0].kind
    notes = ["A column's first row tests all its terms together."]
    if any(name.endswith(", main effect") for name in names):
        notes.append("A main effect holds where what it interacts with is 0 or at its first level.")
    if inners[1:]:
        notes.append(f"Pooled over {len(inners)} imputations: p is that of statistic / df in F.")
    elif kind.own_df:
        notes.append("p is from F, which allows for the error in the covariance itself.")
    if lineage.blends:
        notes.append(
            f"No raw column's row includes {listed(lineage.blends)}, which the pipeline "
            "makes of several columns, or without saying of which."
        )
    return notes


def _hypotheses(lineage: Lineage, parameters: Parameters) -> Iterator[tuple[str, Array]]:
    """Each row's name and parameters."""

    def of(terms: list[Term]) -> Array:
        return parameters.of_columns([j for term in terms for j in term.columns])

    def nonlinear_of(terms: list[Term], variables: list[str]) -> Array:
        own = (term.nonlinear.get(name, []) for term in terms for name in variables)
        return parameters.of_columns([j for columns in own for j in columns])

    def family(name: str, total: Array, parts: dict[str, Array]) -> Iterator[tuple[str, Array]]:
        yield name, total
        parts |= {role: total & (parameters.role == role) for role in ("varying", "scale")}
        for part, chosen in parts.items():
            if 0 < chosen.sum() < total.sum():
                yield f"{name}, {part}", chosen

    by_variable = defaultdict(list)
    for term in lineage.terms:
        for name in term.variables:
            by_variable[name].append(term)
    variables = [name for name in lineage.variables if name not in lineage.blended | lineage.strata]
    for name in variables:
        terms = by_variable[name]
        alone = [term for term in terms if not term.interaction]
        parts = {"main effect": of(alone)}
        if len(alone) > 1:
            parts |= {f"term {term.name}": of([term]) for term in alone}
        parts["interactions"] = of(terms) & ~of(alone)
        yield from family(name, of(terms), parts | {"nonlinear": nonlinear_of(terms, [name])})

    interactions = [term for term in lineage.terms if term.interaction]
    for term in interactions:
        yield from family(
            term.name, of([term]), {"nonlinear": nonlinear_of([term], term.variables)}
        )

    curved = [term for term in lineage.terms if any(term.nonlinear.values())]
    nonlinear = nonlinear_of(curved, list({name for term in curved for name in term.variables}))
    n_curved = len({name for term in curved for name, own in term.nonlinear.items() if own})
    totals = {
        "(all nonlinear)": (nonlinear, n_curved > 1),
        "(all interactions)": (of(interactions), len(interactions) > 1),
        "(all nonlinear or interactions)": (nonlinear | of(interactions), curved and interactions),
        "(all)": (of(lineage.terms), True),
    }
    yield from ((name, chosen) for name, (chosen, is_new) in totals.items() if is_new)
