"""The bins of ``score``."""

import numpy as np

from .._numerics.arrays import Array
from .._numerics.floats import ALLOWANCE
from .cells import Cells

MAX_BINS = 50
#: Under censoring, the fewest events in an inner bin. A CPM's hazard in a smaller one is noise.
MIN_EVENTS = 5
#: An edge that must leave a value above it stops short by this share of the gap below the value.
_JUST_SHORT = 1e-6


def bin_edges(cells: Cells) -> Array:
    """At most 49 inner edges, which lie between the cells of the training y."""
    complete = cells.ranks.exact.all() and cells.entry is None
    edges = _at_quantiles(cells) if complete else _between_events(cells)
    return edges[np.concatenate([[True], edges[1:] > edges[:-1]])]


def _at_quantiles(cells: Cells) -> Array:
    if len(cells) > MAX_BINS:
        quantiles = np.arange(1, MAX_BINS) / MAX_BINS - ALLOWANCE
        after = np.minimum(cells.cdf[1:].searchsorted(quantiles), len(cells) - 2)
    else:
        after = np.arange(len(cells) - 1)
    borders = cells.ranks.borders
    return borders[cells.stop[after]] / 2 + borders[cells.start[after + 1]] / 2


def _between_events(cells: Cells) -> Array:
    """Bins of equally many events. The outer cells, which take all hidden mass, stand alone."""
    events, n_inner = cells.events()[1:-1], MAX_BINS - 2
    size = max(MIN_EVENTS, events.sum() / n_inner * (len(events) > n_inner))
    after = np.r_[0, _run_ends(events, size), len(cells) - 2]

    borders, stop, start = cells.ranks.borders, cells.stop[after], cells.start[after + 1]
    low, high = borders[stop], borders[start]
    edges = _typical_limit(cells, stop, start)
    # A bin that reached on toward an open cell would thin its events out over an empty stretch.
    edges[0] = high[0] if cells.start[0] == 0 else edges[0]
    edges[-1] = low[-1] if borders[cells.stop[-1]] == np.inf else edges[-1]
    return np.minimum(edges, high - (start & 1) * _JUST_SHORT * (high - low))


def _run_ends(counts: Array, size: float) -> Array:
    """Cut ``counts`` into runs that total at least ``size``: the end of each run but the last."""
    totals, ends = np.r_[0.0, np.cumsum(counts)], [0]
    size *= 1 - ALLOWANCE
    while totals[-1] - totals[ends[-1]] >= size:
        ends.append(int(totals.searchsorted(totals[ends[-1]] + size)))
    return np.array(ends[1:-1], np.intp)


def _typical_limit(cells: Cells, first: Array, last: Array) -> Array:
    """The median end of the censored rows from border ``first`` to ``last``, or else the middle.

    Where y takes few values, rows are censored at those values, and so fall on the edges.
    """
    ranks, borders, weights = cells.ranks, cells.ranks.borders, cells.weights * ~cells.ranks.exact
    ends = sum(np.bincount(end, weights, len(borders)) for end in (ranks.start, ranks.stop))
    totals = np.r_[0.0, np.cumsum(ends)]
    inside = totals[last + 1] - totals[first]
    median = totals.searchsorted(totals[first] + inside * (0.5 - ALLOWANCE)) - 1
    middle = borders[first] / 2 + borders[last] / 2
    return np.where(inside > 0, borders[np.clip(median, first, last)], middle)
