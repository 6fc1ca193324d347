"""The bins of ``score``."""

import numpy as np

from .._numerics.arrays import Array
from .cells import Cells

MAX_BINS = 50


def bin_edges(cells: Cells) -> Array:
    """At most 49 inner edges, at quantiles of the training y and midway between its cells."""
    after = np.arange(len(cells) - 1)
    if len(cells) > MAX_BINS:
        # The allowance keeps rounding from deciding where a quantile falls on a step.
        quantiles = np.arange(1, MAX_BINS) / MAX_BINS - 1e-9
        after = np.unique(np.minimum(np.searchsorted(cells.cdf[1:], quantiles), after[-1]))
    borders = cells.ranks.borders
    return np.unique(borders[cells.stop[after]] / 2 + borders[cells.start[after + 1]] / 2)
