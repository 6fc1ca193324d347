"""The order of the response: its distinct values, and the stretch of them that each row covers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._numerics.arrays import Array
from .response import Response

#: Values are one level if they differ by less than this share of their size, which arithmetic on
#: them may lose, and by less than this share of the data's range.
ROUNDING_SHARE, RANGE_SHARE = 1e-13, 1e-10


def resolution(y: Array, span: float) -> Array:
    """How close to y a value must be to be the same level, in data whose range is ``span``."""
    return np.minimum(ROUNDING_SHARE * np.abs(y), RANGE_SHARE * span)


@dataclass(frozen=True)
class Ranks:
    """Rows as stretches [start, stop) of slots.

    Slot 2r + 1 is ``values[r]``, and the even slots are the gaps around the values. So "below
    3", "3" and "above 3" are three stretches that do not overlap.
    """

    values: Array
    start: Array
    stop: Array
    #: With delayed entry, each row's entry, and the first slot that lies wholly above it.
    entry: Array | None = None
    entry_slot: Array | None = None

    @classmethod
    def of(cls, response: Response) -> Ranks:
        ranks, entry = cls._of_bounds(response), response.entry
        if entry is None:
            return ranks
        values = ranks.values
        slack = resolution(values, values[-1] - values[0] if len(values) else 0.0)
        order, slot = np.argsort(entry), np.empty(len(entry), np.intp)
        borders = np.c_[values - slack, np.nextafter(values + slack, np.inf)].ravel()
        slot[order] = 1 + borders.searchsorted(entry[order], side="right")  # faster when in order
        slot[entry == -np.inf] = 0
        return replace(ranks, entry=entry, entry_slot=np.minimum(slot, ranks.start))

    @classmethod
    def _of_bounds(cls, response: Response) -> Ranks:
        exact = response.exact
        if exact.all():
            values, rank = _distinct(response.upper)
            return cls(values, 2 * rank + 1, 2 * rank + 2)
        has_upper, has_lower = np.isfinite(response.upper), np.isfinite(response.lower) & ~exact
        values, rank = _distinct(np.r_[response.upper[has_upper], response.lower[has_lower]])
        upper_rank, lower_rank = np.split(rank, [has_upper.sum()])
        start, stop = np.zeros(len(exact), np.intp), np.full(len(exact), 2 * len(values) + 1)
        stop[has_upper] = 2 * upper_rank + 2 - response.below[has_upper]
        start[has_lower] = 2 * lower_rank + 2
        # Ends within the resolution of each other are an exact value too.
        return cls(values, np.where(exact | (start >= stop), stop - 1, start), stop)

    def __getitem__(self, rows: Array) -> Ranks:
        late = (own[rows] for own in (self.entry, self.entry_slot) if own is not None)
        return Ranks(self.values, self.start[rows], self.stop[rows], *late)

    @cached_property
    def exact(self) -> Array:
        """Which rows are not censored."""
        return (self.stop - self.start == 1) & (self.start & 1 == 1)

    @property
    def borders(self) -> Array:
        """The y at which each slot begins, and last the y at which the final one ends."""
        return np.concatenate([[-np.inf], self.values.repeat(2), [np.inf]])


def _distinct(numbers: Array) -> tuple[Array, Array]:
    """``np.unique`` with its inverse, where values that differ only by rounding are equal."""
    if len(numbers) == 0:
        return numbers, np.zeros(0, np.intp)
    order = np.argsort(numbers)
    ordered = numbers[order]
    new = np.empty(len(ordered), bool)
    new[0] = True
    new[1:] = ordered[1:] - ordered[:-1] > resolution(ordered[1:], ordered[-1] - ordered[0])
    rank = np.empty(len(ordered), np.intp)
    rank[order] = np.cumsum(new) - 1
    return ordered[new], rank
