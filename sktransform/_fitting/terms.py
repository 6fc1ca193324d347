"""The log-likelihood of each row, and its derivatives.

Each row depends on θ through two numbers, its *ends*. For an interval they are h(lower) and
h(upper), and the row adds log[F(z_upper) − F(z_lower)]. For an exact value they are h(y) and
h′(y), and it adds log f(z) + log h′(y). Exact rows come first.
"""

from typing import NamedTuple

import numpy as np

from .._links import Link
from .._numerics.arrays import Array

#: Stands for an infinite end, so that a zero density times its slope is 0 and not NaN.
OPEN = 1e100


class Terms(NamedTuple):
    """Unweighted derivatives by row, with the row last. Information is minus the Hessian."""

    #: By the two ends.
    score: Array
    #: The ends' information is diag(bend), plus outer(score, score) for an interval.
    bend: Array
    #: By the shift xβ.
    shift_score: Array
    shift_information: Array
    #: The information between each end and the shift.
    cross: Array


def row_log_likelihood(link: Link, z: Array, n_exact: int) -> Array:
    """``z`` holds the ends, with the shift taken off all but the slopes h′."""
    if n_exact == 0:
        return link.log_mass(z[0], z[1])
    result = np.empty(z.shape[1])
    with np.errstate(divide="ignore"):
        result[:n_exact] = link.logpdf(z[0, :n_exact]) + np.log(np.maximum(z[1, :n_exact], 0.0))
    result[n_exact:] = link.log_mass(z[0, n_exact:], z[1, n_exact:])
    return result


def row_terms(link: Link, z: Array, log_likelihood: Array, n_exact: int, damping: float) -> Terms:
    """The derivatives at ``z``.

    ``damping`` adds damping / (1 + z²) to the information of each z. At 2 that outweighs the
    most by which any link fails to be concave.
    """
    n = z.shape[1]
    score, bend, cross = np.empty((2, n)), np.empty((2, n)), np.empty((2, n))
    shift_score, shift_information = np.empty(n), np.empty(n)

    if n_exact:
        rows = slice(n_exact)
        value = z[0, rows]
        score[0, rows], score[1, rows] = link.slope(value), 1 / z[1, rows]
        bend[0, rows], bend[1, rows] = link.curvature(value), score[1, rows] ** 2
        if damping:
            bend[0, rows] += damping / (1 + value**2)
        shift_score[rows], shift_information[rows] = -score[0, rows], bend[0, rows]
        cross[0, rows], cross[1, rows] = -bend[0, rows], 0.0

    if n_exact < n:
        rows = slice(n_exact, n)
        ends, s, b = z[:, rows], score[:, rows], bend[:, rows]
        np.exp(link.logpdf(ends) - log_likelihood[rows], out=s)
        s[0] *= -1
        np.multiply(s, -link.slope(ends), out=b)
        if damping:
            b += damping / (1 + ends**2)
        # A narrow interval has scores near ±1 / width. Summing them first keeps their squares,
        # which would cancel, out of the shift's information.
        shift_score[rows] = moved = -s[0] - s[1]
        shift_information[rows] = moved**2 + b[0] + b[1]
        cross[:, rows] = s * moved - b
    return Terms(score, bend, shift_score, shift_information, cross)
