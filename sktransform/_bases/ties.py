"""``ties="auto"``: a heavily tied value stands for the interval around it (equation 8)."""

import numpy as np

from .._data.ranks import Ranks
from .._numerics.arrays import Array

MIN_ROWS, MIN_SHARE = 5, 0.01


def heavy_ties(ranks: Ranks, weights: Array) -> Array:
    """Which values are heavily tied. The weights sum to the sample size."""
    exact = (ranks.stop - ranks.start == 1) & (ranks.start & 1 == 1)
    tied = np.bincount(ranks.start[exact] >> 1, weights[exact], len(ranks.values))
    return tied >= max(MIN_ROWS, MIN_SHARE * weights.sum()) * (1 - 1e-9)


def widen(ranks: Ranks, heavy: Array) -> Array:
    """The slots' borders, with the ``heavy`` values reaching midway to their neighbours.

    The smallest value is a floor, and open-ended, unless a row is known to lie below it. The
    same holds for the largest.
    """
    values, borders = ranks.values, ranks.borders
    bottom = -np.inf if ranks.stop.min() > 1 else values[0]
    top = np.inf if ranks.start.max() < 2 * len(values) else values[-1]
    midpoints = np.concatenate([[bottom], values[:-1] / 2 + values[1:] / 2, [top]])
    tied = np.flatnonzero(heavy)
    borders[2 * tied + 1], borders[2 * tied + 2] = midpoints[tied], midpoints[tied + 1]
    return borders
