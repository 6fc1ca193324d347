"""The response on the continuous scale Y* that the polynomial describes."""

from dataclasses import dataclass

import numpy as np

from .._data.cells import Cells
from .._data.ranks import Ranks
from .._numerics.arrays import Array
from .atoms import SAME_POINT, Atoms
from .ties import find_atoms, no_atoms


@dataclass(frozen=True)
class ContinuousScale:
    atoms: Atoms
    #: Takes the place of ``Ranks.borders``.
    borders: Array
    #: The range of the finite ends of rows, and the number of gaps between distinct ends.
    span: tuple[float, float]
    n_gaps: int
    #: Whether no row is known to lie below 0, and whether none lies at 0 either.
    never_negative: bool
    positive: bool
    #: With delayed entry, each row's entry.
    entry: Array | None

    @classmethod
    def of(cls, cells: Cells, ties: str, any_sign: bool, adaptive: bool) -> ContinuousScale:
        """With ``any_sign``, a lower end of 0 is an end like any other.

        An ``adaptive`` h cannot tell how much mass lies before anyone was at risk. As in the CPM,
        rows that enter before the first event then count as followed from the start.
        """
        ranks, values = cells.ranks, cells.ranks.values
        atoms = find_atoms(ranks, cells.weights) if ties == "auto" else no_atoms(ranks)
        below_zero = values[0] == 0 and ((ranks.start == 0) & (ranks.stop <= 2)).any()
        never_negative = values[0] >= 0 and not below_zero
        if atoms.step and never_negative and atoms.bounds[0] == -np.inf:
            atoms = _with_lowest_count(atoms, values[(ranks.stop.min() - 1) >> 1])

        borders = ranks.borders
        if len(atoms.values):
            borders[1:-1:2], borders[2:-1:2] = atoms.below(values), atoms.up_to(values)
        above_zero = values[0] > 0 or (values[0] == 0 and ranks.stop.min() > 2)
        if not any_sign and values[0] == 0 and above_zero:
            borders[2] = -np.inf  # 0 is only a lower end, and says no more than that Y is positive

        used = np.zeros(len(borders), bool)
        used[ranks.start] = used[ranks.stop] = True
        ends = borders[used & np.isfinite(borders)]
        n_gaps = np.count_nonzero(np.diff(ends) > SAME_POINT * atoms.step)
        lowest, entry = ends[0], None
        if ranks.entry is not None:
            void = ranks.entry <= (0.0 if above_zero and not any_sign else -np.inf)
            void |= adaptive & (cells.entry == 0)
            entry = np.where(void, -np.inf, atoms.up_to(ranks.entry))
            entry = np.minimum(entry, borders[ranks.start])  # against rounding
            lowest = entry[entry > -np.inf].min(initial=lowest)
        span, positive = (lowest, ends[-1]), bool(lowest > 0 <= values[0])
        return cls(atoms, borders, span, int(n_gaps), never_negative, positive, entry)

    def ends(self, ranks: Ranks, rows: Array | slice = slice(None)) -> Array:
        """The lower and the upper end of these rows, and any entry."""
        ends = [self.borders[ranks.start[rows]], self.borders[ranks.stop[rows]]]
        return np.stack(ends if self.entry is None else [*ends, self.entry[rows]])


def _with_lowest_count(atoms: Atoms, lowest_end: float) -> Atoms:
    """A count that is never negative stops at the first of its points from 0 on."""
    k = np.ceil(-atoms.origin / atoms.step - SAME_POINT)
    value, upper = atoms.point(k + np.array([0.0, 0.5])).clip(0.0)
    if lowest_end < value or atoms.values[0] < value + atoms.step / 2:
        return atoms  # some row lies below that point
    return atoms.with_floor(value, upper)
