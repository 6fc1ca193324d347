"""Where integrals and searches cut the y axis: at a grid of heights and Gauss's points."""

import numpy as np
from numpy.polynomial.legendre import leggauss

from .._links import Link
from .._numerics.arrays import Array

#: How far from a row's shift the grid in h stays fine.
FINE_WIDTH = 24
#: Shifts are rounded to multiples of this, so that near rows share their fine stretch.
CENTER_STEP = 8
#: The most heights with which the gaps between those stretches are filled.
MOST_BETWEEN = 4096
#: In the tails, distances grow by this ratio for each unit of the step, or for a quarter at least.
RATIO, LEAST_POWER = 1.3, 0.25
#: An exponential tail underflows before this power of the ratio. A Cauchy tail goes on to the
#: second, in strides of the third.
LAST_POWER, LAST_HEAVY_POWER, HEAVY_STRIDE = 20, 100, 4
#: A row's own h may be steeper than the average h that places the edges, which then take this step.
VARYING_STEP = 0.5
#: Enough for a smooth curve over one unit of the latent scale.
POINTS_PER_PIECE = 8


def grid(link: Link, shifts: Array, step: float = 1.0, width: int = FINE_WIDTH) -> Array:
    """Values of h that lie ``step`` apart near every shift, and ever wider apart in the tails."""
    centers = CENTER_STEP * np.unique(np.round(shifts / CENTER_STEP))
    fine = np.unique(centers[:, None] + np.arange(-width, width + step, step))
    between = np.linspace(fine[0], fine[-1], int(min(fine[-1] - fine[0], MOST_BETWEEN)) + 1)
    powers = np.arange(0, LAST_POWER, max(step, LEAST_POWER))
    if not min(link.tail_rates):
        powers = np.r_[powers, np.arange(LAST_POWER, LAST_HEAVY_POWER, HEAVY_STRIDE)]
    outward = width * (RATIO**powers - 1)
    return np.unique(np.r_[fine[0] - outward, fine, between, fine[-1] + outward])


def piece_rule(discrete: bool) -> tuple[Array, Array]:
    """Gauss's points and weights for a piece of the y axis, on which a discrete CDF is level."""
    return leggauss(1 if discrete else POINTS_PER_PIECE)
