"""The bins of ``score``."""

import numpy as np

from .._numerics.arrays import Array
from .cells import Cells

MAX_BINS = 50
# The allowance keeps rounding from deciding where a quantile falls on a step.
_QUANTILES = np.arange(1, MAX_BINS) / MAX_BINS - 1e-9


def bin_edges(cells: Cells) -> Array:
    """At most 49 inner edges, at quantiles of the training y and midway between its cells."""
    if len(cells) > MAX_BINS:
        after = np.minimum(cells.cdf[1:].searchsorted(_QUANTILES), len(cells) - 2)
    else:
        after = np.arange(len(cells) - 1)
    borders = cells.ranks.borders
    edges = borders[cells.stop[after]] / 2 + borders[cells.start[after + 1]] / 2
    return edges[np.concatenate([[True], edges[1:] > edges[:-1]])]
