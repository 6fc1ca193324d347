"""The log-likelihood of each row, and its derivatives.

Each row depends on θ through two numbers, its *ends*. For an interval they are h(lower) and
h(upper), and the row adds log[F(z_upper) − F(z_lower)]. For an exact value they are h(y) and
h′(y), and it adds log f(z) + log h′(y). Here z = (h − η) / σ, and the slope is divided by σ
too. The shift η and log σ are the row's *predictors*.

With delayed entry every row has a third end, h(entry), and also adds −log[1 − F(z_entry)].
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._links import Link
from .._numerics.arrays import Array

#: Stands for an infinite end, so that a zero density times its slope is 0 and not NaN.
OPEN = 1e100


#: Runs of rows, and whether each holds exact values.
type Segments = list[tuple[slice, bool]]


class Derivatives(NamedTuple):
    """Unweighted derivatives by row, with the row last. Information is minus the Hessian."""

    #: By the two or three ends.
    score: Array
    #: The ends' information is diag(curvature), plus an interval's outer(score[:2], score[:2]).
    curvature: Array
    #: By each predictor, of shape (predictors, rows).
    predictor_score: Array
    #: Of shape (predictors, predictors, rows).
    predictor_information: Array
    #: The information between each predictor and each end: (predictors, ends, rows).
    cross: Array


def row_log_likelihood(
    link: Link, z: Array, segments: Iterable[tuple[slice | Array, bool]]
) -> Array:
    """``z`` holds the ends, shifted and scaled. A segment's rows may be a mask."""
    result = np.empty(z.shape[1])
    for rows, exact in segments:
        if exact:
            with np.errstate(divide="ignore"):
                result[rows] = link.logpdf(z[0, rows]) + np.log(np.maximum(z[1, rows], 0.0))
        else:
            result[rows] = link.log_mass(z[0, rows], z[1, rows])
    return result


def row_derivatives(
    link: Link, z: Array, log_likelihood: Array, segments: Segments, damping: float
) -> Derivatives:
    """The derivatives by z and by the shift. ``log_likelihood`` is without the entry's part.

    ``damping`` adds damping / (1 + z²) to the information of each z. At 2 that outweighs the
    most by which any link fails to be concave.
    """
    n = z.shape[1]
    score, curvature, cross = np.empty(z.shape), np.empty(z.shape), np.empty(z.shape)
    shift_score, shift_information = np.empty(n), np.empty(n)
    for rows, exact in segments:
        ends, s, b = z[:2, rows], score[:2, rows], curvature[:2, rows]
        if exact:
            s[0], s[1] = link.slope(ends[0]), 1 / ends[1]
            b[0], b[1] = link.curvature(ends[0]), s[1] ** 2
            if damping:
                b[0] += damping / (1 + ends[0] ** 2)
            shift_score[rows], shift_information[rows] = -s[0], b[0]
            cross[0, rows], cross[1, rows] = -b[0], 0.0
        else:
            np.exp(link.logpdf(ends) - log_likelihood[rows], out=s)
            s[0] *= -1
            np.multiply(s, -link.slope(ends), out=b)
            if damping:
                b += damping / (1 + ends**2) * (s != 0)
            # A narrow interval has scores near ±1 / width. Summing them first keeps their
            # squares, which would cancel, out of the shift's information.
            shift_score[rows] = moved = -s[0] - s[1]
            shift_information[rows] = moved**2 + b[0] + b[1]
            cross[:2, rows] = s * moved - b
        if len(z) > 2:
            score[2, rows], cross[2, rows] = link.hazard_and_slope(z[2, rows])
            if damping:
                cross[2, rows] -= damping / (1 + z[2, rows] ** 2) * (score[2, rows] != 0)
            curvature[2, rows] = -cross[2, rows]
            shift_score[rows] -= score[2, rows]
            shift_information[rows] += curvature[2, rows]
    return Derivatives(
        score, curvature, shift_score[None], shift_information[None, None], cross[None]
    )


def along(
    derivatives: Derivatives, direction: Array, segments: Segments
) -> tuple[Array, Array, Array]:
    """For a move of each row's ends: its score, and its information with the ends and itself."""
    score = (derivatives.score * direction).sum(axis=0)
    cross = derivatives.curvature * direction
    own = (cross * direction).sum(axis=0)
    for rows, exact in segments:
        if not exact:
            bounds = derivatives.score[:2, rows]
            moved = score[rows] if len(cross) == 2 else (bounds * direction[:2, rows]).sum(axis=0)
            cross[:2, rows] += bounds * moved
            own[rows] += moved**2
    return score, cross, own


def with_scale(
    derivatives: Derivatives, z: Array, scale: Array, segments: Segments, convex: bool
) -> Derivatives:
    """Carry the derivatives by z over to the ends, the shift and the log scale.

    ``convex`` leaves out the second derivatives of z, which can make the information indefinite.
    """
    score, cross, own = along(derivatives, -z, segments)
    mixed = -(derivatives.cross[0] * z).sum(axis=0)
    if not convex:
        own += score
        cross += derivatives.score
        mixed += derivatives.predictor_score[0]
    rate = 1 / scale
    square, mixed = rate**2, rate * mixed
    return Derivatives(
        rate * derivatives.score,
        square * derivatives.curvature,
        np.stack([rate * derivatives.predictor_score[0], score]),
        np.array([[square * derivatives.predictor_information[0, 0], mixed], [mixed, own]]),
        np.stack([square * derivatives.cross[0], rate * cross]),
    )
