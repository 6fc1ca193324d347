"""The part that each column plays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .listing import listed

#: One column of X or several, by name or position.
type Columns = Sequence[str | int] | str | int | None

ROLES = ("strata", "varying", "scale", "offset")

BEHIND_AN_ENCODER = (
    "The model encodes text and splines itself (see formula), so it can take the raw columns. "
    'Behind a transformer, keep their names with .set_output(transform="pandas").'
)


@dataclass(frozen=True)
class Roles:
    """Positions in the matrix of a linear model."""

    n_columns: int
    #: The columns whose coefficient is estimated: not strata, offsets or a scale alone.
    free: Array
    varying: list[int]
    scale: list[int]
    offset: list[int]
    #: The column with a random slope, if there is one.
    slope: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, names: Array | list[Any], columns: Mapping[str, Columns]) -> Roles:
        """For an X that is its own matrix, and so has no strata."""
        found = {
            role: find_columns(columns.get(role), names, role, BEHIND_AN_ENCODER)
            for role in ROLES[1:]
        }
        check_overlap({role: [names[j] for j in own] for role, own in found.items()})
        return cls(len(names), np.delete(np.arange(len(names)), found["offset"]), **found)

    @property
    def without_shift(self) -> Array:
        """The columns whose coefficient is 0 by design: strata, groups, a scale or slope alone."""
        return np.delete(np.arange(self.n_columns), [*self.free, *self.offset])


def check_overlap(roles: Mapping[str, list[Any]]) -> None:
    """Only a column's spread can go with another role."""
    for a, b in combinations(roles, 2):
        if "scale" not in (a, b) or "strata" in (a, b):
            for name in set(roles[a]) & set(roles[b]):
                raise ValueError(f"Column {name!r} is in both {a} and {b}. Choose one.")


def find_columns(
    columns: Any, names: Array | list[Any], argument: str, advice: str = ""
) -> list[int]:
    """The positions of one column or several, given by position or by name."""
    if columns is None:
        return []
    known, positions = list(names), []
    for column in [columns] if np.isscalar(columns) else columns:
        if isinstance(column, str) and column in known:
            positions.append(known.index(column))
        elif isinstance(column, Integral) and not isinstance(column, bool):
            if column in known and known.index(column) != column:
                raise ValueError(
                    f"{argument}={column} could be a position or the column of that name. Give "
                    "the columns text names, as in X.rename(columns=str)."
                )
            if not -len(known) <= int(column) < len(known):
                raise ValueError(f"{argument} names column {column}, but X has {len(known)}.")
            positions.append(int(column) % len(known))
        else:
            raise ValueError(
                f"{argument} takes names or positions of columns; got {column!r}, and the model "
                f"sees the columns {listed(map(str, known))}. {advice}"
            )
    return list(dict.fromkeys(positions))
