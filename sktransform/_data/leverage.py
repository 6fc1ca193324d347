"""Effects that rest on a few training rows, which are not extrapolated far.

A spline's last piece may touch the data only where it is 1e-6. Its coefficient is then a million
times one row's residual, and so is xβ for a new row at which the piece is 1.
"""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .weights import are_counts

#: The leverage from which a row stands nearly alone in its direction from the average row.
LONE = 0.25
#: How many times as far as any training row a new row may lie in such a direction.
REACH = 3.0


@dataclass(frozen=True)
class Reach:
    """A row of the centred X is within reach if every |x · direction| is at most 1."""

    #: The columns that set the lone rows apart. The directions, one a lone row, are in these.
    columns: Array
    directions: Array

    @classmethod
    def of(cls, centered: Array, white: Array, basis: Array, weights: Array) -> "Reach | None":
        """``white`` is ``centered @ basis``. Without a lone row, all rows are within reach."""
        squares = np.einsum("ij,ij->i", white, white)
        least = LONE * weights.sum()
        if (lone := squares * weights > least).any() and are_counts(weights):
            lone = squares > least  # counts stand for copies, which share their leverage
        if not lone.any():
            return None
        directions = basis @ (white[lone].T / squares[lone])  # 1 at the lone row itself
        # A column counts if its own range takes a row a tenth of the way to some lone row.
        ranges = np.maximum(centered.max(axis=0), -centered.min(axis=0))
        columns = np.flatnonzero(np.abs(directions).max(axis=1) * ranges > 0.1)
        farthest = np.abs(centered[:, columns] @ directions[columns]).max(axis=0, initial=1.0)
        return cls(columns, directions[columns] / (REACH * farthest))

    def excess(self, centered: Array) -> Array:
        """What to take off each row, to draw those columns toward their means until in reach."""
        own, excess = centered[:, self.columns], np.zeros(centered.shape)
        distance = np.abs(own @ self.directions).max(axis=1, initial=1.0, keepdims=True)
        excess[:, self.columns] = own * (1 - 1 / distance)
        return excess
