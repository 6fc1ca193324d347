"""Which columns of X are factors, and any later X as numbers and integer codes."""

import warnings
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .decimals import as_printed
from .frames import Column, read_columns, read_new_columns
from .groups import is_missing_label
from .text import check_spelling, check_text, folded
from .vectors import as_floats, first_row, is_missing, is_number

#: The codes of a missing value, and of a level that training lacked.
MISSING, UNSEEN = -1, -2
#: The most unseen levels of one column that a warning lists.
_MOST_LISTED = 10

type Level = str | int | float | bool


class UnseenLevelWarning(UserWarning):
    """New rows have a level that training lacked."""


@dataclass(frozen=True)
class Factor:
    """The levels that occur in a text or categorical column. The first is the reference."""

    levels: list[Level]
    #: Each level's code, by its text. So 1, 1.0 and "1" are one level, whatever holds them.
    codes: dict[str, int]

    @classmethod
    def of(cls, levels: list[Level]) -> Factor:
        return cls(levels, {level_text(level): code for code, level in enumerate(levels)})

    def encode(self, column: Column) -> tuple[Array, list[Level]]:
        """Each row's code, and the unseen levels."""
        labels, rows = _labels(column)
        known = self.codes.get
        codes = [MISSING if own is None else known(level_text(own), UNSEEN) for own in labels]
        unseen = [own for own, code in zip(labels, codes, strict=True) if code == UNSEEN]
        return np.array(codes, np.intp)[rows], unseen


@dataclass(frozen=True)
class Schema:
    """The columns of the training X. A column's factor is None if it holds numbers."""

    names: list[str]
    factors: list[Factor | None]

    @classmethod
    def learn(cls, X: Any, rows: Array | None = None, labels: Collection[int] = ()) -> Schema:
        """Only ``rows`` count, if given: a row without weight must add no level."""
        return cls.of_columns(read_columns(X), rows, labels)

    @classmethod
    def of_columns(
        cls, columns: list[Column], rows: Array | None = None, labels: Collection[int] = ()
    ) -> Schema:
        """Those at the positions ``labels``, such as strata, are factors whatever they hold."""
        if rows is not None:
            columns = [replace(column, data=column.data[rows]) for column in columns]
        factors = [_learn(column, j in labels) for j, column in enumerate(columns)]
        return cls([str(column.name) for column in columns], factors)

    @property
    def categorical(self) -> list[int]:
        """The positions of the factors."""
        return [j for j, factor in enumerate(self.factors) if factor is not None]

    def encode(self, X: Any, allow_missing: bool) -> Array:
        """X as a matrix of floats, in which a factor has its codes. Columns match by position.

        A missing number is NaN, a missing level ``MISSING``, and an unseen one ``UNSEEN``, with a
        warning. Without ``allow_missing``, missing values and infinity are refused.
        """
        return self.encode_columns(read_new_columns(X), allow_missing)

    def encode_columns(
        self, columns: list[Column], allow_missing: bool, warn: bool = True
    ) -> Array:
        if len(columns) != len(self.names):
            raise ValueError(f"X has {len(columns)} columns, but training had {len(self.names)}.")
        matrix, notes = np.empty((len(columns[0].data), len(columns)), order="F"), []
        for j, (column, factor) in enumerate(zip(columns, self.factors, strict=True)):
            if factor is None:
                matrix[:, j] = _numbers(column)
            else:
                matrix[:, j], unseen = factor.encode(column)
                notes += [describe_unseen(self.names[j], factor, unseen)] if unseen else []
        if not allow_missing:
            self._refuse_missing(matrix)
        if notes and warn:
            warnings.warn(" ".join(notes), UnseenLevelWarning, stacklevel=2)
        return matrix

    def _refuse_missing(self, matrix: Array) -> None:
        bad = ~np.isfinite(matrix)
        bad[:, self.categorical] = matrix[:, self.categorical] == MISSING
        if bad.any():
            j = int(bad.any(axis=0).argmax())
            what = "NaN or infinity" if self.factors[j] is None else "a missing or blank value"
            raise ValueError(
                f"Column {self.names[j]!r} of X holds {what} at row {first_row(bad[:, j])}. Drop "
                "such rows, or use SimpleImputer in a pipeline."
            )


def level_text(level: Level) -> str:
    """A level as it is shown and matched. A whole number has no decimals."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _learn(column: Column, is_label: bool) -> Factor | None:
    if is_label or holds_labels(column):
        return learn_factor(column, suspect=not (is_label or column.declared))
    _numbers(column)  # refuses dates
    return None


def learn_factor(column: Column, suspect: bool = False) -> Factor:
    """The column's levels. If ``suspect``, nobody has said that its text is labels."""
    labels, rows = _labels(column)
    levels = list({level_text(own): own for own in labels if own is not None}.values())
    if not column.declared:
        levels.sort(key=lambda level: (isinstance(level, str), level))
    texts = [level_text(level) for level in levels]
    if suspect:
        n_values = np.array([own is not None for own in labels])[rows].sum()
        check_text(column.name, texts, int(n_values))
    check_spelling(column.name, texts)
    return Factor.of(levels)


def holds_labels(column: Column) -> bool:
    """Text or categories. Objects that are all missing may be text later, so they count too."""
    if column.categories is not None:
        return True
    values = column.data
    if values.dtype != object:
        return values.dtype.kind in "UT"
    return any(isinstance(value, str) for value in values) or all(map(is_missing, values))


def _labels(column: Column) -> tuple[list[Any], Array]:
    """The distinct values as levels, with None for a missing one, and each row's position."""
    if column.categories is not None:
        slots = np.where(column.data < 0, len(column.categories), column.data).astype(np.intp)
        used = np.bincount(slots, minlength=len(column.categories) + 1) > 0
        distinct = [*column.categories[used[:-1]], *[None] * int(used[-1])]
        rows = (np.cumsum(used) - 1)[slots]
    elif column.data.dtype.kind in "OUT":  # hashing text is far faster than sorting it
        seen: dict[Any, int] = defaultdict(count().__next__)
        try:
            rows = np.fromiter(map(seen.__getitem__, column.data.tolist()), np.intp)
        except TypeError as error:
            raise ValueError(
                f"Column {column.name!r} of X must hold one label a row. ({error})"
            ) from None
        distinct = list(seen)
    else:
        unique, rows = np.unique(column.data, return_inverse=True)
        if unique.dtype.kind in "iuf":  # ids can be too many to convert one by one
            return [own if own == own else None for own in as_printed(unique).tolist()], rows
        distinct = list(unique)
    return [_level(value) for value in distinct], rows


def _level(value: Any) -> Level | None:
    """A value as plain data, or None if it is missing."""
    if is_missing_label(value):
        return None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.datetime64 | np.timedelta64):  # as Python's own, whatever the unit
        return str(value.astype(f"{value.dtype.kind}8[us]").item())
    if not is_number(value):
        return str(value)
    number = as_printed(np.asarray(value)).item()
    return number if isinstance(number, int) else float(number)


def _numbers(column: Column) -> Array:
    return as_floats(column.values, f"Column {column.name!r} of X")


def describe_unseen(name: str, factor: Factor, unseen: list[Level]) -> str:
    spellings = {folded(text): text for text in factor.codes}
    listed = []
    for level in sorted(unseen, key=level_text)[:_MOST_LISTED]:
        similar = spellings.get(folded(level_text(level)))
        listed.append(repr(level) + (f" (training had {similar!r})" if similar else ""))
    if len(unseen) > _MOST_LISTED:
        listed.append(f"and {len(unseen) - _MOST_LISTED:,} more")
    return f"Column {name!r} of X has levels that training lacked: {', '.join(listed)}."
