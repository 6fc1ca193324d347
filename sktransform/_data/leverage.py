"""Effects that rest on a few training rows, which are not extrapolated far.

A spline's last piece may touch the data only where it is 1e-6. Its coefficient is then a million
times one row's residual, and so is xβ for a new row at which the piece is 1.
"""

import numpy as np

from .._numerics.arrays import Array
from .weights import are_counts

#: The leverage from which a row stands nearly alone in its direction from the average row.
LONE = 0.25
#: How many times as far as a lone row a new row may lie. No training row lies over twice as far.
REACH = 3.0


def lone_directions(white: Array, weights: Array) -> Array:
    """A column d for each lone row of the whitened X, so that x · d is 1 at ``REACH`` times it."""
    squares = np.einsum("ij,ij->i", white, white)
    # Counts stand for copies, which share their leverage.
    lone = squares * (1.0 if are_counts(weights) else weights) > LONE * weights.sum()
    return white[lone].T / (REACH * squares[lone])


def excess(centered: Array, directions: Array) -> Array:
    """For each row, the share of its distance from the average row that lies out of reach."""
    return 1 - 1 / np.abs(centered @ directions).max(axis=1, initial=1.0)
