"""An h at some points of the y axis, from which any row's z there follows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._bases.baseline import Baseline
from .._numerics.arrays import Array
from .._numerics.floats import REMOTE
from .._numerics.panels import Panels
from .._numerics.skeleton import skeleton
from .placement import Placement

#: The rows that stand for all values of the varying columns: well over a panel's nodes.
PROBES = 32
#: A function that a panel reproduces is about as smooth as one that rises by e² across it.
RISE_PER_PANEL = 2.0


class Cuts(NamedTuple):
    """The heights of a baseline's own h, and their gradient by θ."""

    heights: Array
    gradient: Array | sparse.csr_array

    def take(self, places: Array | slice) -> Cuts:
        return Cuts(self.heights[places], self.gradient[places])

    def z(self, at: Placement) -> Array:
        heights = self.heights
        if at.theta is not None:
            heights = np.where(np.isfinite(heights), at.theta @ self.gradient.T, heights)
        return np.clip(at.z(heights), -REMOTE, REMOTE)

    def skeleton(self, baseline: Baseline, width: float) -> Panels:
        """For a varying step function: the numbers of the cuts that stand for all, in any row.

        A row's h is not smooth in the average row's, since both have irregular gaps. ``width`` is
        what Chebyshev panels would have if it were.
        """
        v = np.random.default_rng(0).uniform(-0.5, 1.5, (PROBES, baseline.n_varying)).clip(0, 1)
        rates = np.linspace(-1, 1, PROBES) * RISE_PER_PANEL / width
        runs = np.floor(self.heights.clip(-REMOTE, REMOTE) / width)
        return skeleton(self.gradient, baseline.theta(v) * rates, runs)
