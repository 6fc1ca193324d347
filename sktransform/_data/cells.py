"""The cells that can hold probability: distinct values, or Turnbull's innermost intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .ranks import Ranks

#: With entry, rows can outlast any cumulative hazard. Past this, a CDF is too near 1 for floats.
MAX_CUMULATIVE_HAZARD = 20.0
#: Steps toward Turnbull's estimate. Only starting values and bins rest on it.
CONSISTENCY_STEPS = 6


class Skipped(NamedTuple):
    """The first cells of a cohort, where they are left out."""

    #: All the cells, and the upper end of the last that is left out.
    whole: Cells
    until: float
    #: What they add under Kaplan and Meier's estimate, so that fits with them stay comparable.
    log_likelihood: float


@dataclass(frozen=True)
class Cells:
    """K cells in increasing order. Row i covers the cells from first[i] up to, not with, end[i]."""

    ranks: Ranks
    weights: Array
    #: The slots [start, stop) of each cell.
    start: Array
    stop: Array
    first: Array
    end: Array
    #: A quick estimate of P(Y ≤ cell), ignoring X, with a 0 in front. It increases strictly.
    cdf: Array
    #: With delayed entry, the first cell in which each row is at risk.
    entry: Array | None = None
    skipped: Skipped | None = None

    @classmethod
    def of(cls, ranks: Ranks, weights: Array) -> Cells:
        # An innermost interval is a row's start followed by a row's stop with nothing between.
        marks = np.zeros(4 * len(ranks.values) + 4, bool)
        marks[2 * ranks.stop] = marks[2 * ranks.start + 1] = True
        if ranks.entry_slot is not None:  # mass costs less just before an entry (Frydman)
            marks[2 * ranks.entry_slot] = True
        events = np.flatnonzero(marks)
        turns = np.flatnonzero((events[:-1] & 1) > (events[1:] & 1))
        start, stop = events[turns] >> 1, events[turns + 1] >> 1
        if ranks.entry_slot is not None:
            start, stop = _with_events(ranks, start, stop)

        ended = np.cumsum(np.bincount(stop, minlength=len(marks) // 2))
        first, end = ended[ranks.start], ended[ranks.stop]
        if ranks.entry_slot is not None:
            entry = ended[ranks.entry_slot]
            cdf = cdf_with_entry(first, end, entry, weights, len(stop))
            return cls(ranks, weights, start, stop, first, end, cdf, entry)
        cdf = _cumulate(_marginal_mass(first, end, weights, len(stop)))
        return cls(ranks, weights, start, stop, first, end, cdf / cdf[-1])

    def __len__(self) -> int:
        return len(self.start)

    @property
    def whole(self) -> Cells:
        """With any that were skipped."""
        return self.skipped.whole if self.skipped else self

    @property
    def skipped_log_likelihood(self) -> float:
        return self.skipped.log_likelihood if self.skipped else 0.0

    def events(self) -> Array:
        """The weight of the rows that begin in each cell, or of those that end in it if less.

        Under left or right censoring, that is the weight of the rows observed at the cell's value.
        """
        begin, end = (np.bincount(k, self.weights, len(self)) for k in (self.first, self.end - 1))
        return np.minimum(begin, end)

    def covered_by(self, rows: Array) -> Array:
        """``first``, ``end`` and any ``entry`` of these rows, of shape (2 or 3, rows)."""
        return np.stack([k[rows] for k in (self.first, self.end, self.entry) if k is not None])

    def bounds(self, borders: Array | None = None) -> tuple[Array, Array]:
        """The lower and upper end of each cell, on the slots' own ``borders`` or on others."""
        borders = self.ranks.borders if borders is None else borders
        return borders[self.start], borders[self.stop]


def _cumulate(mass: Array) -> Array:
    return np.concatenate([[0.0], np.cumsum(mass)])


def covering(first: Array, end: Array, weights: Array | None, size: int) -> Array:
    """The weight, or the number, of the stretches [first, end) that hold each of 0, …, size − 1."""
    change = np.bincount(first, weights, size + 1) - np.bincount(end, weights, size + 1)
    return np.cumsum(change[:-1])


def _with_events(ranks: Ranks, start: Array, stop: Array) -> tuple[Array, Array]:
    """The cells in which some row's event may lie, and the last. Others only follow a censoring."""
    n_slots = 2 * len(ranks.values) + 1
    closed = ranks.stop < n_slots
    kept = covering(ranks.start[closed], ranks.stop[closed], None, n_slots)[start] > 0
    kept[-1] = True
    return start[kept], stop[kept]


def _survivors(entry: Array, first: Array, weights: Array, n_cells: int) -> Array:
    """The weight that outlasts each cell but the last. Where none does, that of the next."""
    empty = covering(entry, first, None, n_cells - 1) == 0
    known = np.flatnonzero(~empty)
    totals = np.append(covering(entry, first, weights, n_cells - 1)[known], 1.0)
    survivors = totals[np.cumsum(~empty) - ~empty]
    return np.maximum(survivors, np.where(empty, 1.0, weights.min()))


def cdf_with_entry(first: Array, end: Array, entry: Array, weights: Array, n_cells: int) -> Array:
    """Kaplan and Meier's, if each event is spread evenly over its cells and no risk set empties."""
    shares = np.where(end < n_cells, weights / (end - first), 0.0)
    events = np.maximum(covering(first, end, shares, n_cells)[:-1], 1e-9 * weights.mean())
    leaves = np.where(end < n_cells, (first + end - 1) // 2, first)
    survivors = _survivors(entry, leaves, weights, n_cells)
    hazard = _cumulate(np.log1p(events / survivors))
    hazard *= MAX_CUMULATIVE_HAZARD / max(hazard[-1], MAX_CUMULATIVE_HAZARD)
    return np.append(-np.expm1(-hazard), 1.0)


def _marginal_mass(first: Array, end: Array, weights: Array, n_cells: int) -> Array:
    """Exact without censoring or with one side of it; otherwise a few self-consistency steps."""
    single = end - first == 1
    if single.all():
        return np.bincount(first, weights, n_cells)
    if (single | (end == n_cells)).all():
        return _kaplan_meier(first, single, weights, n_cells)
    if (single | (first == 0)).all():
        return _kaplan_meier(n_cells - end, single, weights, n_cells)[::-1]
    mass = np.ones(n_cells)
    for _ in range(CONSISTENCY_STEPS):
        cdf = _cumulate(mass)
        share = weights / (cdf[end] - cdf[first])
        mass = np.maximum(mass * covering(first, end, share, n_cells), 1e-12 * weights.sum())
    return mass


def _kaplan_meier(first: Array, observed: Array, weights: Array, n_cells: int) -> Array:
    events = np.bincount(first, weights * observed, n_cells)
    later = _cumulate(np.bincount(first, weights, n_cells)[:0:-1])[::-1]
    return events / (events + later) * np.cumprod(np.r_[1.0, (later / (events + later))[:-1]])
