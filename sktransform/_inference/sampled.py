"""Rows that are averaged, as a sample from the population that the average stands for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._data.weights import counted_rows
from .._numerics.arrays import Array
from .sums import group_sums


@dataclass(frozen=True)
class Sampled:
    #: The positions of the rows that have weight, and their shares, which sum to 1.
    rows: Array
    shares: Array
    #: Of shape (independent units, rows).
    sums: sparse.csc_array

    @classmethod
    def of(cls, weights: Array, clusters: Array | None, counted: bool) -> Sampled:
        """A unit is a cluster or a row. If weights are ``counted``, each copy of a row is one."""
        weights = weights if counted else weights / weights.max()
        rows = np.flatnonzero(counted_rows(weights))
        weights = weights[rows]
        shares = weights / weights.sum()
        if clusters is not None:
            units = np.unique(clusters[rows], return_inverse=True)[1]
            sums, n = group_sums(shares, units), float(units.max() + 1)
        else:
            copies = weights if counted else np.ones(len(rows))
            sums, n = group_sums(shares / np.sqrt(copies), np.arange(len(rows))), copies.sum()
        return cls(rows, shares, sums * np.sqrt(n / max(n - 1, 1)))

    def influence(self, values: Array) -> Array:
        """Each unit's part in the error of the average. Its squares sum to the variance."""
        return self.sums @ (values - self.shares @ values)


def independent(first: Sampled, second: Sampled) -> tuple[Sampled, Sampled]:
    """Two samples as parts of one, in which they share no unit."""
    sums, split = sparse.block_diag([first.sums, second.sums], format="csc"), len(first.rows)
    return replace(first, sums=sums[:, :split]), replace(second, sums=sums[:, split:])
