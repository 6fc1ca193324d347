"""X as the matrix of a linear model. A term is a raw column, or a term of the formula."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .encoding import Encoding, Term
from .factors import Level, Schema, holds_labels, learn_factor
from .frames import Column, read_columns, read_new_columns
from .outline import Outline
from .parts import Part
from .roles import Columns, Roles
from .weights import counted_rows

#: Larger counts are scaled down to this total, which places knots as well as any more would.
MAX_COPIES = 2_000_000


class Encoded(NamedTuple):
    #: It may be sparse, or with unseen levels a ``SparseProduct``.
    matrix: Array
    #: Which rows have a level that training lacked, and so get no limits. None if no row can.
    unseen: Array | None
    #: The values of each strata column.
    strata: list[Array]


@dataclass(frozen=True)
class Terms:
    """What training taught about X."""

    names: list[str]
    roles: Roles
    #: Positions in X. Without a formula, each keeps a column of zeros in the matrix.
    strata: list[int]
    #: None if X is its own matrix.
    encoding: Encoding | None
    #: The position in X of the groups of ``random``, which keeps a column as strata do.
    group: int | None = None

    @classmethod
    def of_numbers(cls, names: list[Any], roles: Mapping[str, Columns]) -> Terms:
        """For an X that is its own matrix."""
        return cls([str(name) for name in names], Roles.of(names, roles), [], None)

    @classmethod
    def learn(
        cls,
        X: Any,
        formula: str | None,
        roles: Mapping[str, Columns],
        spared: Collection[str] | None,
        weights: Array,
        counted: bool,
    ) -> tuple[Terms, Encoded]:
        """The terms, and the training rows encoded.

        ``spared`` names the columns and terms that a penalty leaves out, and is None without one.
        A row without weight adds no level and moves no knot. If ``counted``, any other counts as
        that many copies of itself, and otherwise once.
        """
        columns = read_columns(X)
        names = [column.name for column in columns]
        if takes_columns_as_given(formula, roles) and not any(map(holds_labels, columns)):
            plain = cls.of_numbers(names, roles)
            return plain, plain._encode(columns)
        texts = list(map(str, names))
        outline, copies = Outline.of(names, formula, roles), counted_rows(weights).astype(np.intp)
        if spared is not None:
            outline = outline.under_penalty(texts, spared)
        if counted:
            copies *= np.ceil(weights * min(1, MAX_COPIES / weights.sum())).astype(np.intp)
        for own in filter(holds_labels, (columns[j] for j in outline.strata)):
            learn_factor(replace(own, data=own.data[copies > 0]))  # refuses two spellings of one
        encoding, matrix = Encoding.learn(outline, columns, weights, copies)
        terms = cls(texts, encoding.roles(outline), outline.strata, encoding, outline.group)
        return terms, Encoded(matrix, None, [columns[j].values for j in outline.strata])

    @property
    def plain(self) -> bool:
        return self.encoding is None

    @property
    def coef_names(self) -> list[str]:
        return self.names if self.encoding is None else self.encoding.coef_names

    @property
    def terms(self) -> list[Term]:
        if self.encoding is None:
            return [Term.of_column(name, j) for j, name in enumerate(self.names)]
        return self.encoding.terms

    @property
    def without_reference(self) -> list[list[int]]:
        """The columns of each factor that has one for every level."""
        parts = {part.expression.name: part for part in self._parts}
        alone = (term for term in self.terms if [*term.parts.values()] == [0])
        return [term.columns for term in alone if parts[term.name].factor]

    @property
    def used(self) -> list[str]:
        """The columns of X that the matrix and the strata are made of."""
        if self.encoding is None:
            return self.names
        return [self.names[j] for j in sorted({*self.encoding.used, *self.strata})]

    @property
    def levels(self) -> dict[str, list[Level]]:
        """Of each column that is a factor, with its reference first. Strata list none."""
        found: dict[str, list[Level]] = {self.names[j]: [] for j in self.strata}
        for part in self._parts:
            columns, code = part.expression.columns, part.expression.code
            for alias, j in columns.items():
                if part.factor and (code is None or re.match(rf"C\({alias}[,)]", code)):
                    found[self.names[j]] = part.factor.levels
        return found

    @property
    def learned(self) -> dict[str, Any]:
        """By expression, the knots, means or levels on which its coefficients' meaning rests."""
        return {
            part.expression.name: part.factor.levels if part.factor else [*part.state.values()]
            for part in self._parts
        }

    @property
    def _parts(self) -> list[Part]:
        return [] if self.encoding is None else list(self.encoding.parts.values())

    def encode(self, X: Any) -> Encoded:
        """New rows, whose columns are in the order of training."""
        return self._encode(read_new_columns(X))

    def _encode(self, columns: list[Column]) -> Encoded:
        if self.encoding is None:
            numbers = Schema(self.names, [None] * len(self.names))
            return Encoded(numbers.encode_columns(columns, allow_missing=False), None, [])
        return Encoded(*self.encoding.encode(columns), [columns[j].values for j in self.strata])


def takes_columns_as_given(formula: str | None, roles: Mapping[str, Columns]) -> bool:
    """Whether these arguments leave an X of numbers its own matrix."""
    strata = roles.get("strata")
    unstratified = strata is None or np.size(strata) == 0
    return formula is None and unstratified and roles.get("random") is None
