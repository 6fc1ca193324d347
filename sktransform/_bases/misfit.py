"""How far a smooth h may be off where its warp was fitted to the data.

The polynomial's covariance takes the warp as known, and as able to follow h. The CPM assumes
neither, so the gap between the two shows both the warp's own error and what it smooths away.
"""

from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array

#: The gap is averaged over so many equal shares of the sample. From 16 to 64 all cover alike.
SHARES = 32
#: A point this near the border of two shares is in the upper, and so is not left to rounding.
AT_BORDER = 1e-6


class Misfit(NamedTuple):
    """The mean square of the gap, at increasing positions."""

    positions: Array
    squares: Array

    @classmethod
    def of(cls, positions: Array, smooth: Array, steps: Array, cdf: Array) -> Misfit:
        """From both h at points with this marginal ``cdf``.

        They may differ by a line, since a CPM stretches h and β alike under a strong signal.
        """
        line, precision = np.c_[np.ones(len(smooth)), smooth], np.sqrt(cdf * (1 - cdf))
        gaps = steps - line @ np.linalg.lstsq(line * precision[:, None], steps * precision)[0]
        share = np.unique(np.floor(cdf * SHARES + AT_BORDER), return_inverse=True)[1]
        sizes = np.bincount(share)
        centers, squares = (np.bincount(share, values) / sizes for values in (positions, gaps**2))
        # From the outermost points on, the CPM knows nothing more, and h's own error takes over.
        inner = (positions[0] < centers) & (centers < positions[-1])
        return cls(np.r_[positions[0], centers[inner], positions[-1]], np.pad(squares[inner], 1))

    def at(self, position: Array) -> Array:
        """Its root mean square."""
        return np.sqrt(np.interp(position, self.positions, self.squares))
