"""One expression of a model, fitted: the columns that it gives for any rows."""

import warnings
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .factors import (
    MISSING,
    UNSEEN,
    Factor,
    UnseenLevelWarning,
    describe_unseen,
    holds_labels,
    learn_factor,
    level_text,
)
from .formulas import Categorical, Expression
from .frames import Column
from .vectors import as_floats, first_row


@dataclass(frozen=True)
class Inputs:
    """Columns of X by position: numbers, or the codes of a factor."""

    data: dict[int, Array]
    factors: dict[int, Factor | None]

    def __getitem__(self, rows: Any) -> Inputs:
        return Inputs({j: column[rows] for j, column in self.data.items()}, self.factors)

    def of(self, expression: Expression) -> Inputs:
        return Inputs({j: self.data[j] for j in expression.columns.values()}, self.factors)

    def values(self) -> dict[int, Array]:
        """As code sees them. The first level stands in for an unseen one."""
        values = dict(self.data)
        for j, codes in self.data.items():
            if (factor := self.factors[j]) is not None:
                values[j] = np.array(factor.levels, object)[np.maximum(codes, 0).astype(np.intp)]
        return values

    def unseen(self) -> Array:
        """The rows with a level that training lacked."""
        flags = [(x == UNSEEN) & (self.factors[j] is not None) for j, x in self.data.items()]
        return np.any(flags, axis=0)


@dataclass(frozen=True)
class Part:
    """An expression with what training taught it. A factor has one column for every level."""

    expression: Expression
    state: dict[str, Any]
    factor: Factor | None
    #: The training average of each column, which a row with an unseen level gets.
    average: Array

    @classmethod
    def learn(cls, expression: Expression, inputs: Inputs, weights: Array, copies: Array) -> Part:
        """Knots and the like come from ``copies`` of each row. All must give finite values."""
        inputs, kept = inputs.of(expression), copies > 0
        state: dict[str, Any] = {}
        if expression.code is None:
            [factor] = (inputs.factors[j] for j in inputs.data)
        else:
            rows = np.repeat(np.arange(len(copies)), copies)
            result = expression.evaluate(inputs[rows].values(), state)
            factor = _learn_result(expression, result, inputs)
        part = cls(expression, state, factor, np.zeros(0))
        values = part._values(inputs, warn=False)[kept]
        if expression.code is not None:
            part._check_by_row(inputs[kept], values)
        shares = weights[kept] / weights.sum()
        if factor is None:
            return replace(part, average=shares @ values)
        return replace(part, average=np.bincount(values, shares, len(factor.levels)))

    @property
    def names(self) -> list[str]:
        name, width = self.expression.name, len(self.average)
        if self.factor is not None:
            return [f"{name}[{level_text(level)}]" for level in self.factor.levels]
        return [name] if width == 1 else [f"{name}[{k + 1}]" for k in range(width)]

    def values(self, inputs: Inputs, warn: bool) -> tuple[Array, Array]:
        """A factor's codes or a matrix of numbers, and the rows of X that have an unseen level."""
        inputs = inputs.of(self.expression)
        values, unseen = self._values(inputs, warn), inputs.unseen()
        return values, unseen if self.factor is None else unseen | (values < 0)

    def columns(self, inputs: Inputs, warn: bool) -> tuple[Array, Array]:
        """The same, with its columns as the rows of an array."""
        values, unseen = self.values(inputs, warn)
        levels = np.arange(len(self.average))[:, None]
        block = values.T if self.factor is None else levels == values
        return np.where(unseen, self.average[:, None], block) if unseen.any() else block, unseen

    def _values(self, inputs: Inputs, warn: bool) -> Array:
        """A factor's codes, or else a matrix of numbers."""
        if self.expression.code is None:
            [column] = inputs.data.values()
            return column[:, None] if self.factor is None else column.astype(np.intp)
        name, n = self.expression.name, len(next(iter(inputs.data.values())))
        result = self.expression.evaluate(inputs.values(), deepcopy(self.state))
        result = np.asarray(result.values if isinstance(result, Categorical) else result)
        if result.shape[:1] != (n,):
            raise ValueError(f"{name} in formula must give a value a row; got {result.shape}.")
        bad: Array
        if self.factor is None:
            values = as_floats(result.ravel(), name).reshape(n, -1)
            bad = ~np.isfinite(values).all(axis=1)
        else:
            values, unseen = self.factor.encode(Column(name, result))
            bad = values == MISSING
            if unseen and warn:
                warnings.warn(
                    describe_unseen(name, self.factor, unseen), UnseenLevelWarning, stacklevel=2
                )
        if (bad := bad & ~inputs.unseen()).any():
            row = first_row(bad)
            given = ", ".join(str(column[0]) for column in inputs[[row]].values().values())
            raise ValueError(
                f"{name} in formula is NaN or infinite at row {row}, where it is given {given}. "
                "Change the term, or drop such rows."
            )
        return values

    def _check_by_row(self, inputs: Inputs, values: Array) -> None:
        """Refuse code such as x − x.mean(), which would predict a row by its neighbours."""
        first = values.reshape(len(values), -1)[:, 0]
        for row in int(first.argmin()), int(first.argmax()):
            try:
                alone = self._values(inputs[[row]], warn=False)[0]
            except ValueError:
                alone = np.nan
            if not np.allclose(alone, values[row], rtol=1e-8, atol=1e-8 * np.abs(values).max()):
                raise ValueError(
                    f"{self.expression.name} in formula depends on the other rows, so it would "
                    "mean something else in predict. Use center(x) or scale(x), which remember "
                    "their training values, or write the number itself."
                )


def _learn_result(expression: Expression, result: Any, inputs: Inputs) -> Factor | None:
    """The levels of code that gives text, or that is wrapped in C."""
    explicit = isinstance(result, Categorical)
    values, first = result if explicit else (result, [])
    column = Column(expression.name, np.atleast_1d(values))
    if not (explicit or (column.data.ndim == 1 and holds_labels(column))):
        return None
    factor = learn_factor(column)
    for level in first:
        if level_text(level) not in factor.codes:
            raise ValueError(
                f"{expression.name} in formula names {level!r}, but the levels are {factor.levels}."
            )
    # Then comes the order that a categorical column declares.
    declared = [own.levels for j in inputs.data if (own := inputs.factors[j]) is not None]
    order = [level_text(level) for levels in (first, *declared, factor.levels) for level in levels]
    codes = dict.fromkeys(factor.codes[text] for text in order if text in factor.codes)
    return Factor.of([factor.levels[code] for code in codes])
