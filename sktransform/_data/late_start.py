"""The cells of a cohort from where enough rows are at risk (Lai and Ying's remedy).

An event among the first two or three rows to enter takes a third or more off survival. Unless
hazards are proportional, that moves every later row along the link, where β means something else.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from .._numerics.floats import ALLOWANCE
from .cells import Cells, Skipped, cdf_with_entry, covering

#: A risk set of r rows is thin if one event in it, 1 / r, is more than the noise 1 / √R of the
#: largest one. From this many rows on none is, so that a large cohort loses no real mass.
ENOUGH = 10


def without_thin_start(cells: Cells) -> Cells:
    """Given survival past the first cells, for as long as their risk sets are thin."""
    if cells.entry is None:
        return cells
    size, weights = len(cells) - 1, cells.weights
    leaves = np.where(cells.end <= size, cells.end, cells.first)
    at_risk = covering(cells.entry, leaves, weights, size)
    enough = min(ENOUGH, at_risk.max(), np.sqrt(at_risk.max())) * (1 - ALLOWANCE)
    if (count := int(np.argmax(at_risk >= enough))) == 0:
        return cells

    events, at_risk = np.bincount(cells.end - 1, weights, size)[:count], at_risk[:count]
    survivors = np.maximum(at_risk - events, 0.0)
    total = xlogy(events, events / at_risk) + xlogy(survivors, survivors / at_risk)
    skipped = Skipped(cells, float(cells.bounds()[1][count - 1]), float(total.sum()))

    # A row that ends in those cells then covers all the others, and so says nothing.
    first, entry = (np.maximum(k - count, 0) for k in (cells.first, cells.entry))
    end = np.where(cells.end <= count, len(cells), cells.end) - count
    cdf = cdf_with_entry(first, end, entry, weights, len(cells) - count)
    slots = cells.start[count:], cells.stop[count:]
    ranks, top = cells.ranks, len(cells.ranks.borders) - 1
    start, stop = (
        ranks.start * (cells.first >= count),
        np.where(cells.end <= count, top, ranks.stop),
    )
    return Cells(
        replace(ranks, start=start, stop=stop), weights, *slots, first, end, cdf, entry, skipped
    )
