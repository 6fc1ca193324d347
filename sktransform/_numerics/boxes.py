"""A costly smooth function at many points, by Chebyshev interpolation in boxes that adapt to it."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from .arrays import Array, chunks

ORDER, TOL = 14, 1e-9
#: The nodes take in both ends, so that a change at the edge of a wide box cannot hide.
_NODES = chebpts2(ORDER)
_TO_COEFFICIENTS = np.linalg.inv(chebvander(_NODES, ORDER - 1))


def over_points(
    f: Callable[[Array], Array], points: Array, cost: int, pick: Array | None = None
) -> Array:
    """``f(points)``, which has a row for each point, or of each row the entry that ``pick`` names.

    f takes ``cost`` terms a point. If the points spread along at most two axes, their box is split
    until it holds few points, or its last coefficients are below ``TOL`` times the largest value.
    Picked entries may differ widely in size, so each is held to its own.
    """

    def direct(points: Array, pick: Array | None) -> Array:
        parts = []
        for rows in chunks(len(points), cost):
            values = f(points[rows])
            parts.append(values if pick is None else values[np.arange(len(values)), pick[rows]])
        return np.concatenate(parts)

    low, width = points.min(axis=0), np.ptp(points, axis=0)
    axes = np.flatnonzero(width)
    if len(axes) > 2 or len(points) <= 3 * ORDER ** len(axes):
        return direct(points, pick)

    nodes = np.tile(low, (ORDER ** len(axes), 1))
    for axis, place in zip(axes, np.indices([ORDER] * len(axes)), strict=True):
        nodes[:, axis] += width[axis] * (_NODES[place.ravel()] + 1) / 2
    values, own_pick = direct(nodes, None), None
    if pick is not None:
        picked, own_pick = np.unique(pick, return_inverse=True)
        values = values[:, picked]
    coef = values.reshape(*[ORDER] * len(axes), -1)
    for k in range(len(axes)):
        coef = np.moveaxis(np.tensordot(_TO_COEFFICIENTS, coef, (1, k)), 0, k)
    size = np.abs(values).max(axis=None if pick is None else 0) + 1e-300
    errors = [np.abs(coef.take([-2, -1], axis=k) / size).max() for k in range(len(axes))]
    if max(errors, default=0.0) <= TOL:
        within = 2 * (points[:, axes] - low[axes]) / width[axes] - 1
        return _series(coef.reshape(len(nodes), -1), within, own_pick)

    along = points[:, axes[np.argmax(errors)]]
    lower = along < np.clip(along.mean(), np.nextafter(along.min(), np.inf), along.max())
    halves = np.flatnonzero(lower), np.flatnonzero(~lower)
    parts = [over_points(f, points[k], cost, pick if pick is None else pick[k]) for k in halves]
    result = np.empty((len(points), *parts[0].shape[1:]))
    result[halves[0]], result[halves[1]] = parts
    return result


def _series(coef: Array, within: Array, pick: Array | None) -> Array:
    """The Chebyshev series, with a row of ``coef`` for each product of terms, on [−1, 1]."""
    parts = []
    for rows in chunks(len(within), len(coef), 1 << 18):
        terms = np.ones((1, rows.stop - rows.start))
        for x in within[rows].T:
            terms = (terms[:, None] * chebvander(x, ORDER - 1).T).reshape(-1, len(x))
        parts.append(
            terms.T @ coef if pick is None else np.einsum("ij,ij->j", terms, coef[:, pick[rows]])
        )
    return np.concatenate(parts)
