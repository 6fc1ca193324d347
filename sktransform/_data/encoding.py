"""The matrix of an X that has factors, strata or a formula."""

from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .factors import Schema, holds_labels
from .formulas import Expression
from .frames import Column
from .outline import Outline
from .parts import Inputs, Part
from .roles import Roles
from .sparse_encoding import side_by_side, sparse_part, sparse_term

#: The most columns of a fit with a covariance, which has a number for each pair of them, and the
#: most under a penalty.
MAX_COLUMNS, MAX_PENALISED_COLUMNS = 5_000, 5_000_000
#: The matrix is sparse if at least this many entries of each row, and half of them, are surely 0.
MANY_ZEROS = 100


@dataclass(frozen=True)
class Term:
    """The products of the columns of one part or several."""

    name: str
    #: Positions in the matrix.
    columns: list[int]
    #: The raw columns that it is made of.
    variables: list[str]
    #: For each variable, those of ``columns`` that drop out if its effect is linear.
    nonlinear: dict[str, list[int]]
    #: Its parts by name, each with the number of leading columns left out: 1 for a reference level.
    parts: dict[str, int]

    @classmethod
    def of_column(cls, name: str, position: int) -> Term:
        """A column that stands in the matrix as it is, or for strata and groups as zeros."""
        return cls(name, [position], [name], {name: []}, {})

    @property
    def interaction(self) -> bool:
        return len(self.variables) > 1


@dataclass(frozen=True)
class Encoding:
    #: The positions in X of the columns that ``schema`` describes. No others are checked.
    used: list[int]
    schema: Schema
    parts: dict[str, Part]
    terms: list[Term]
    coef_names: list[str]

    @classmethod
    def learn(
        cls, outline: Outline, columns: list[Column], weights: Array, copies: Array
    ) -> tuple[Encoding, Array]:
        """The encoding, and the matrix of the training rows."""
        expressions = {own.name: own for term in outline.terms.values() for own in term}
        used = sorted({j for own in expressions.values() for j in own.columns.values()})
        labels = {*outline.strata, *_declared_factors(list(expressions.values()), columns)}
        # A second copy shows that a value is no id, and more would show nothing else.
        rows = np.repeat(np.arange(len(copies)), np.minimum(copies, 2))
        as_labels = [k for k, j in enumerate(used) if j in labels]
        schema = Schema.of_columns([columns[j] for j in used], rows, as_labels)
        inputs = _inputs(schema, used, columns, warn=False)
        parts = {
            name: Part.learn(own, inputs, weights, copies) for name, own in expressions.items()
        }
        names = [str(column.name) for column in columns]
        learned = cls(used, schema, parts, *_lay_out(outline, parts, names))
        return learned, learned._multiply(inputs, len(weights), warn=False)[0]

    def roles(self, outline: Outline) -> Roles:
        found = {
            role: _role_columns(role, outline, self.terms, self.parts) for role in outline.roles
        }
        free = [j for term in self.terms if term.name in outline.free for j in term.columns]
        return Roles(len(self.coef_names), np.array(free, np.intp), **found)

    def encode(self, columns: list[Column]) -> tuple[Array, Array]:
        """The matrix of new rows, and which of them have a level that training lacked."""
        inputs = _inputs(self.schema, self.used, columns, warn=True)
        return self._multiply(inputs, len(columns[0].data), warn=True)

    def _multiply(self, inputs: Inputs, n: int, warn: bool) -> tuple[Array, Array]:
        if self._is_sparse():
            return self._multiply_sparse(inputs, n, warn)
        blocks, unseen = {}, np.zeros(n, bool)
        for name, part in self.parts.items():
            blocks[name], flags = part.columns(inputs, warn)
            unseen |= flags
        matrix = np.zeros((n, len(self.coef_names)), order="F")
        for term in (term for term in self.terms if term.parts):
            own = [blocks[name][skipped:] for name, skipped in term.parts.items()]
            for j, (first, *others) in zip(term.columns, _combinations(own), strict=True):
                matrix[:, j] = prod(others, start=first)
        return matrix, unseen

    def _is_sparse(self) -> bool:
        widths = {k: 1 if own.factor else len(own.average) for k, own in self.parts.items()}
        filled = sum(prod(widths[name] for name in term.parts) for term in self.terms)
        return len(self.coef_names) - filled >= max(MANY_ZEROS, filled)

    def _multiply_sparse(self, inputs: Inputs, n: int, warn: bool) -> tuple[Any, Array]:
        found = {name: sparse_part(part, inputs, warn) for name, part in self.parts.items()}
        unseen = np.logical_or.reduce([flags for _, flags in found.values()])
        terms = [
            sparse_term([found[name][0] for name in term.parts], list(term.parts.values()), n)
            for term in self.terms
        ]
        return side_by_side(terms, bool(unseen.any())), unseen


def _inputs(schema: Schema, used: list[int], columns: list[Column], warn: bool) -> Inputs:
    if not used:
        return Inputs({}, {})
    matrix = schema.encode_columns([columns[j] for j in used], allow_missing=False, warn=warn)
    return Inputs(
        dict(zip(used, matrix.T, strict=True)), dict(zip(used, schema.factors, strict=True))
    )


def _declared_factors(expressions: list[Expression], columns: list[Column]) -> list[int]:
    """The text columns inside C(...), whose values are levels even if they look like numbers."""
    inside = [j for own in expressions if own.function == "C" for j in own.columns.values()]
    return [j for j in inside if holds_labels(columns[j])]


def _combinations(choices: list[Any]) -> list[tuple[Any, ...]]:
    """One from each, with the first changing fastest, as in R."""
    return [chosen[::-1] for chosen in product(*choices[::-1])]


def _lay_out(
    outline: Outline, parts: dict[str, Part], names: list[str]
) -> tuple[list[Term], list[str]]:
    """Give each term its columns, and each column its name."""
    terms: list[Term] = []
    coef_names: list[str] = []
    for name, expressions in outline.terms.items():
        start, own = len(coef_names), [parts[expression.name] for expression in expressions]
        if not own:  # strata or groups
            terms.append(Term.of_column(name, start))
            coef_names.append(name)
            continue
        skipped = {
            part.expression.name: int(
                part.factor is not None
                and name not in outline.penalised
                and outline.has_margin(name, part.expression)
            )
            for part in own
        }
        ranges = [range(skipped[part.expression.name], len(part.average)) for part in own]
        most = MAX_PENALISED_COLUMNS if outline.penalised else MAX_COLUMNS
        if (width := prod(map(len, ranges))) + start > most:
            other = "" if outline.penalised else ", set alpha"
            raise ValueError(
                f"With the {width:,} columns of {name!r}, X is past the limit of {most:,}. "
                f"Merge rare levels{other}, or use fewer terms."
            )
        labels, chosen = [part.names for part in own], _combinations(ranges)
        coef_names += [":".join(labels[i][k] for i, k in enumerate(ks)) for ks in chosen]
        nonlinear = _nonlinear(own, chosen, parts)
        by_name = {names[j]: [start + k for k in ks] for j, ks in nonlinear.items()}
        terms.append(Term(name, list(range(start, start + width)), list(by_name), by_name, skipped))
    return terms, coef_names


def _nonlinear(
    own: list[Part], chosen: list[tuple[int, ...]], parts: dict[str, Part]
) -> dict[int, list[int]]:
    """For each raw column of a term, the term's columns in which it is bent."""
    found: dict[int, set[int]] = {}
    for i, part in enumerate(own):
        straight = _straight_columns(part, parts)
        bent = {column for column, ks in enumerate(chosen) if ks[i] >= straight}
        for j in part.expression.columns.values():
            found[j] = found.get(j, set()) | bent
    return {j: sorted(columns) for j, columns in found.items()}


def _straight_columns(part: Part, parts: dict[str, Part]) -> int:
    """How many leading columns are linear. I(x**2) has none beside x, but np.log(x) alone is."""
    expression = part.expression
    if expression.linear is not None:
        return 1
    if expression.code is not None and part.factor is None:
        plain = (other for other in parts.values() if other.expression.code is None)
        positions = list(expression.columns.values())
        if any(list(other.expression.columns.values()) == positions for other in plain):
            return 0
    return len(part.average)


def _role_columns(
    role: str, outline: Outline, terms: list[Term], parts: dict[str, Part]
) -> list[int]:
    columns, by_name = [], {term.name: term for term in terms}
    for term in (by_name[name] for name in outline.roles[role]):
        factors = [parts[name].factor is not None for name in term.parts]
        if role == "offset" and (any(factors) or len(term.columns) != 1):
            raise ValueError(f"offset takes columns of numbers; got {term.name!r}.")
        # No penalty pins these parameters, so a factor keeps its reference level here.
        redundant = all(factors) and not any(term.parts.values())
        columns += term.columns[redundant:]
        if role == "slope" and len(columns) != 1:
            raise ValueError(
                f"random takes one slope: a number, or a factor of two levels. {term.name!r} has "
                f"{len(columns)} columns."
            )
    return columns
