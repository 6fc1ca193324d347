"""Which terms a model has and what each does, from its arguments and the names of X alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, product
from typing import Any

import numpy as np

from .formulas import Expression, parse_formula
from .grouping import read_random
from .listing import listed
from .roles import BEHIND_AN_ENCODER, ROLES, Columns, check_overlap, find_columns

_NOT_A_FORMULA = "Write R's (1 | id) as random='id', and (time | id) as random={'id': 'time'}. "


@dataclass(frozen=True)
class Outline:
    #: Each term's expressions, by its name. Strata or groups that keep their place have none.
    terms: dict[str, list[Expression]]
    #: The names of the terms whose coefficients are estimated.
    free: set[str]
    #: Positions in X.
    strata: list[int]
    group: int | None
    #: The names of the terms of "varying", "scale", "offset" and the random "slope".
    roles: dict[str, list[str]]
    #: The names of the terms under a penalty, in which no level of a factor is a reference.
    penalised: frozenset[str] = frozenset()

    @classmethod
    def of(cls, columns: list[Any], formula: str | None, roles: Mapping[str, Columns]) -> Outline:
        """Without a formula, every column is a term. With one, a role may add a column."""
        names = [str(name) for name in columns]
        strata = find_columns(roles.get("strata"), columns, "strata", BEHIND_AN_ENCODER)
        by, slope = read_random(roles.get("random"))
        group = find_columns(by, columns, "random", _NOT_A_FORMULA + BEHIND_AN_ENCODER)
        if formula is None:
            products = [[Expression.of_column(names, j)] for j in range(len(names))]
        else:
            others = [j for j in range(len(names)) if j not in strata + group]
            products = parse_formula(formula, names, others)
        terms = {":".join(own.name for own in term): term for term in products}
        if len(terms) < len(products):
            raise ValueError(f"A column of X has the name of another term, among {list(terms)}.")
        for j in strata:  # h holds their main effects
            if formula is None:
                terms[names[j]] = []
            else:
                terms.pop(names[j], None)
        for j in group:
            if formula is None:
                terms[names[j]] = []
            _check_group(j, names, terms)

        advice = BEHIND_AN_ENCODER
        if formula is not None:
            advice = f"A term must be in formula, whose terms are {listed(map(repr, terms))}."
        found = {
            role: _find_terms(roles.get(role), role, columns, terms, advice) for role in ROLES[1:]
        }
        labels = {"strata": [names[j] for j in strata], "random": [names[j] for j in group]}
        check_overlap(labels | found)
        found["slope"] = _find_terms(slope, "random", columns, terms, advice)
        check_overlap(labels | {"the slope of random": found["slope"]})
        _check_varying(found["varying"], terms, names)
        free = {*(name for name in terms if terms[name]), *found["varying"]} - {*found["offset"]}
        for name in (name for own in found.values() for name in own if name not in terms):
            terms[name] = [Expression.of_column(names, names.index(name))]
        return cls(terms, free, strata, group[0] if group else None, found)

    def under_penalty(self, names: list[str], spared: Collection[str]) -> Outline:
        """All free terms but the ``spared``, where a column's name stands for its own terms."""

        def is_spared(term: str) -> bool:
            read = {names[j] for own in self.terms[term] for j in own.columns.values()}
            return term in spared or (len(read) == 1 and read.pop() in spared)

        return replace(self, penalised=frozenset(filterfalse(is_spared, self.free)))

    @cached_property
    def _products(self) -> set[frozenset[str]]:
        """The products that the model holds. With rcs(x, 4) it holds x too."""
        choices = ([(own.name, own.linear or own.name) for own in self.terms[n]] for n in self.free)
        return {frozenset(chosen) for term in choices for chosen in product(*term)}

    def has_margin(self, term: str, factor: Expression) -> bool:
        """Whether the model holds the term without this factor, and so its first level's effect."""
        rest = [own for own in self.terms[term] if own != factor]
        in_h = all(own.code is None and {*own.columns.values()} <= {*self.strata} for own in rest)
        return in_h or frozenset(own.name for own in rest) in self._products


def _find_terms(
    given: Any, role: str, columns: list[Any], terms: dict[str, list[Expression]], advice: str
) -> list[str]:
    """A role takes columns of X, or terms of the formula with any spacing. It evaluates nothing."""
    if given is None:
        return []
    unspaced, found = {name.replace(" ", ""): name for name in terms}, []
    for entry in [given] if np.isscalar(given) else given:
        key = str(entry).replace(" ", "").replace("`", "")
        if isinstance(entry, str) and entry not in columns and (name := unspaced.get(key)):
            found.append(name)
        else:
            found += [str(columns[j]) for j in find_columns([entry], columns, role, advice)]
    return list(dict.fromkeys(found))


def _check_group(group: int, names: list[str], terms: dict[str, list[Expression]]) -> None:
    for name, term in terms.items():
        if any(group in own.columns.values() for own in term):
            raise ValueError(
                f"Column {names[group]!r} is in both random and the term {name} of formula. "
                "Choose one."
            )


def _check_varying(
    varying: list[str], terms: dict[str, list[Expression]], names: list[str]
) -> None:
    """A varying column has a shift, which must not silently join a function of that column."""
    for name in (name for name in varying if name not in terms):
        for other, term in terms.items():
            if len(term) == 1 and [*term[0].columns.values()] == [names.index(name)]:
                raise ValueError(
                    f"varying names {name!r}, which formula holds only as {other}. Pass "
                    f"varying={other!r}, or add {name} to formula."
                )
