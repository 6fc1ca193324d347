"""The raw columns of X, from which rows are made that differ in a few and are typical otherwise."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .factors import holds_labels, learn_factor, level_text
from .frames import Column, read_columns, take_cells, with_numbers
from .listing import listed
from .roles import find_columns
from .vectors import as_floats, is_number

#: A column with fewer distinct numbers than this is compared between its ends, as in rms.
_FEW_VALUES = 4
#: The significant digits with which a value is shown.
_DIGITS = 4


@dataclass(frozen=True)
class Covariate:
    """One column, as numbers. Those of a column with ``levels`` are positions among them."""

    name: str
    #: NaN where a value is missing.
    x: Array
    levels: list[Any] | None
    #: Whether the levels are many and in order, as dates are.
    ordered: bool = False

    @classmethod
    def of(cls, column: Column, first: Sequence[Any] | None = None) -> Covariate:
        """A column for which a model has levels is a factor, and those come ``first``."""
        name, kind = str(column.name), column.data.dtype.kind
        if first is None and kind not in "mMb" and not holds_labels(column):
            x = as_floats(column.values, f"Column {name!r} of X")
            known = x[~np.isnan(x)]
            if len(known) == 0 or ((known.min() < known) & (known < known.max())).any():
                return cls(name, x, None)
        factor = learn_factor(column)
        wanted = [factor.codes.get(level_text(level)) for level in first or ()]
        order = [k for k in dict.fromkeys([*wanted, *factor.codes.values()]) if k is not None]
        x = np.append(np.argsort(order), np.nan)[factor.encode(column)[0]]  # missing is −1
        return cls(name, x, [factor.levels[k] for k in order], kind in "mM")

    @property
    def categorical(self) -> bool:
        return self.levels is not None and not self.ordered

    @property
    def ticks(self) -> list[str] | None:
        return None if self.levels is None else [level_text(level) for level in self.levels]

    @property
    def known(self) -> Array:
        return self.x[~np.isnan(self.x)]

    def quantiles(self, q: Any) -> Any:
        return np.quantile(self.known, q, method="lower" if self.ordered else "linear")

    def typical(self) -> float:
        """The median, or the most frequent level."""
        if len(self.known) == 0:
            return np.nan
        if self.categorical:
            return float(np.bincount(self.known.astype(np.intp)).argmax())
        return float(self.quantiles(0.5))

    def comparisons(self) -> list[tuple[float, float]]:
        """The first level and each other one, or the quartiles, or if those tie the ends."""
        values = np.unique(self.known)
        if self.categorical or len(values) < 2:
            return [(values[0], value) for value in values[1:]]
        low, high = self.quantiles([0.25, 0.75])
        return [
            (values[0], values[-1]) if low == high or len(values) < _FEW_VALUES else (low, high)
        ]

    def number(self, value: Any) -> float:
        """The x of a value that the user gave."""
        if (texts := self.ticks) is None:
            if not (is_number(value) and np.isfinite(float(value))):
                raise ValueError(f"at needs a number for {self.name!r}; got {value!r}.")
            return float(value)
        if level_text(value) not in texts:
            raise ValueError(
                f"at gives {value!r} for {self.name!r}, which in X has only {listed(texts)}."
            )
        return texts.index(level_text(value))

    def text(self, x: float) -> str:
        if self.levels is None or np.isnan(x):
            digits = max(_DIGITS, len(f"{abs(x):.0f}") + 1)  # a year keeps its half
            return np.format_float_positional(x, digits, fractional=False, trim="-")
        return level_text(self.levels[int(x)])


def read_at(at: Any) -> Mapping[Any, Any]:
    if not isinstance(at, Mapping | None):
        raise TypeError(f'at must be a dict by column, such as {{"age": 50}}; got {at!r}.')
    return at or {}


class Covariates:
    """A frame or an array. A *setting* gives some columns, by position, a value of their x."""

    def __init__(
        self, X: Any, names: list[str], used: Collection[str], factors: Mapping[str, Sequence[Any]]
    ) -> None:
        """Only the ``used`` columns are read. ``factors`` has the levels that a model knows."""
        self.X, self.names, self._columns = X, names, read_columns(X)
        self._read = {
            j: Covariate.of(self._columns[j], factors.get(name))
            for j, name in enumerate(names)
            if name in used
        }

    def __getitem__(self, position: int) -> Covariate:
        if position not in self._read:
            self._read[position] = Covariate.of(self._columns[position])
        return self._read[position]

    def position(self, column: Any, argument: str) -> int:
        return find_columns([column], [own.name for own in self._columns], argument)[0]

    def held(self, at: Mapping[Any, Any] | None = None) -> dict[int, float]:
        """All used columns at their typical values, or at those that ``at`` gives."""
        held = {j: covariate.typical() for j, covariate in self._read.items()}
        for column, value in read_at(at).items():
            j = self.position(column, "at")
            held[j] = self[j].number(value)
        return held

    def describe(self, setting: Mapping[int, float]) -> str:
        return ", ".join(f"{self.names[j]} = {self[j].text(x)}" for j, x in setting.items())

    def table(self, setting: Mapping[int, Any], rows: Array) -> Any:
        """These rows of X, with the setting's values: one for all rows, or one for each."""
        cells, numbers = [rows] * len(self.names), {}
        for j, value in setting.items():
            x = np.broadcast_to(np.asarray(value, float), len(rows))
            if self[j].levels is None:
                numbers[j] = x
            elif len(self[j].known):  # a cell that holds the level keeps the column's dtype
                cells[j] = np.unique(self[j].x, return_index=True)[1][x.astype(np.intp)]
        return with_numbers(take_cells(self.X, cells), numbers)
