"""The argument ``random``, and the groups of rows that it names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .factors import MISSING, Factor, learn_factor
from .frames import Column
from .vectors import first_row

#: The column of groups by name or position, or a dict from it to the term with a random slope.
type Random = str | int | Mapping[str | int, str | int] | None


def read_random(random: Any) -> tuple[Any, Any]:
    """The column of groups and the slope's term, each of which may be None."""
    if random is None:
        return None, None
    if hasattr(random, "__array__") and not np.isscalar(random):
        raise ValueError(
            "random takes the name or position of a column of X, as in 'patient', and not its "
            "values. Put them in X."
        )
    pairs = list(random.items()) if isinstance(random, Mapping) else [(random, None)]
    if len(pairs) == 1:
        [(group, slope)] = pairs
        if np.isscalar(group) and (slope is None or np.isscalar(slope)):
            return group, slope
    raise ValueError(
        "random takes one column of groups, as in 'patient', or that and one slope, as in "
        f"{{'patient': 'time'}}; got {random!r}. There are no nested or crossed random effects: "
        "a second grouping with few levels can be a factor, or strata."
    )


@dataclass(frozen=True)
class Grouping:
    """The groups of the training rows."""

    name: str
    factor: Factor
    #: Each row's position among the factor's levels.
    codes: Array

    @classmethod
    def learn(cls, column: Column, kept: Array) -> Grouping:
        """From the rows that are ``kept``."""
        column = replace(column, data=column.data[kept])
        factor = learn_factor(column)
        codes = factor.encode(column)[0]
        if (codes == MISSING).any():
            raise ValueError(
                f"Column {column.name!r} of random has a missing or blank value at row "
                f"{np.flatnonzero(kept)[first_row(codes == MISSING)]}. Drop those rows, or give "
                "each a group of its own."
            )
        return cls(str(column.name), factor, codes)

    def constant_within(self, X: Array) -> Array:
        """Whether each column has one value in every group."""
        some_row = np.empty(self.codes.max() + 1, np.intp)
        some_row[self.codes] = np.arange(len(self.codes))
        return (X[some_row[self.codes]] == X).all(axis=0)

    def check(self, weights: Array, slope: Array) -> None:
        """Refuse effects that cannot be told from the error. ``slope`` has one column or none."""
        sizes = np.bincount(self.codes, weights)
        if len(sizes) == 1:
            raise ValueError(f"Column {self.name!r} of random has only one group. Drop random.")
        if sizes.max() == 1:
            raise ValueError(
                f"Column {self.name!r} of random differs in every row, so a group's effect cannot "
                "be told from the error. Drop random."
            )
        if slope.size == 0:
            return
        if self.constant_within(slope).all():
            raise ValueError(
                f"The slope's column is constant within each {self.name!r}, so no group has a "
                f"slope of its own. Use random={self.name!r}."
            )
        if sizes.max() == 2:
            raise ValueError(
                f"No {self.name!r} has more than two rows, through which any line passes, so a "
                f"random slope cannot be told from the error. Use random={self.name!r}."
            )
