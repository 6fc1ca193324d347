"""A costly smooth function at many points, by Chebyshev interpolation in boxes that adapt to it."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander
from scipy import sparse

from .arrays import Array, chunks
from .floats import TINY

#: The nodes along each axis of a box, and the relative error that it may leave.
ORDER, TOL = 14, 1e-9
#: A box may yet be split, so it pays only with this many points for each node.
POINTS_PER_NODE = 3
#: The terms that are held at a time, enough to pay for slicing a sparse matrix of weights.
SUMMED_AT_ONCE = 1 << 18
#: The nodes take in both ends, so that a change at the edge of a wide box cannot hide.
_NODES = chebpts2(ORDER)
_TO_COEFFICIENTS = np.linalg.inv(chebvander(_NODES, ORDER - 1))


def over_points(
    f: Callable[[Array], Array],
    points: Array,
    cost: int,
    pick: Array | None = None,
    interpolate: bool = True,
) -> Array:
    """``f(points)``, which has a row for each point, or of each row the entry that ``pick`` names.

    f takes ``cost`` terms a point. If the points spread along at most two axes, their box is split
    until it holds few points, or its last coefficients are below ``TOL`` times the largest value.
    Picked entries may differ widely in size, so each is held to its own.
    """
    result = None
    every = np.arange(len(points))
    pieces = (
        _pieces(f, points, every, cost, pick) if interpolate else _direct(f, points, every, cost)
    )
    for rows, terms, table in pieces:
        if pick is None:
            part = table if terms is None else terms.T @ table
        elif terms is None:
            part = table[np.arange(len(rows)), pick[rows]]
        else:
            part = np.einsum("ij,ij->j", terms, table[:, pick[rows]])
        result = np.empty((len(points), *part.shape[1:])) if result is None else result
        result[rows] = part
    assert result is not None
    return result


def sums_over_points(
    f: Callable[[Array], Array],
    points: Array,
    cost: int,
    weights: sparse.csc_array,
    interpolate: bool = True,
) -> Array:
    """``weights @ over_points(...)``, which sums the terms of a series before it evaluates it."""
    total, every = None, np.arange(len(points))
    pieces = (
        _pieces(f, points, every, cost, None)
        if interpolate
        else _direct(f, points, every, cost, SUMMED_AT_ONCE)
    )
    for rows, terms, table in pieces:
        own = weights[:, rows].tocsr()
        used = np.flatnonzero(np.diff(own.indptr))
        total = np.zeros((weights.shape[0], table.shape[1])) if total is None else total
        total[used] += (own[used].toarray() if terms is None else own[used] @ terms.T) @ table
    assert total is not None
    return total


def _direct(
    f: Callable[[Array], Array], points: Array, rows: Array, *sizes: int
) -> Iterator[tuple[Array, Array | None, Array]]:
    """``_pieces`` without interpolation, in ``chunks`` of these sizes."""
    return ((rows[part], None, f(points[rows[part]])) for part in chunks(len(rows), *sizes))


def _pieces(
    f: Callable[[Array], Array], points: Array, rows: Array, cost: int, pick: Array | None
) -> Iterator[tuple[Array, Array | None, Array]]:
    """Some ``rows`` at a time, with ``terms`` and a ``table`` such that f is ``terms.T @ table``.

    Where there are no terms, the table is f itself.
    """
    own = points[rows]
    low, width = own.min(axis=0), np.ptp(own, axis=0)
    axes = np.flatnonzero(width)
    if len(axes) > 2 or len(rows) <= POINTS_PER_NODE * ORDER ** len(axes):
        yield from _direct(f, points, rows, cost)
        return

    nodes = np.tile(low, (ORDER ** len(axes), 1))
    for axis, place in zip(axes, np.indices([ORDER] * len(axes)), strict=True):
        nodes[:, axis] += width[axis] * (_NODES[place.ravel()] + 1) / 2
    values = np.concatenate([f(nodes[part]) for part in chunks(len(nodes), cost)])
    coef = values.reshape(*[ORDER] * len(axes), -1)
    for k in range(len(axes)):
        coef = np.moveaxis(np.tensordot(_TO_COEFFICIENTS, coef, (1, k)), 0, k)
    wanted = slice(None) if pick is None else np.unique(pick[rows])
    size = np.abs(values[:, wanted]).max(axis=None if pick is None else 0) + TINY
    errors = [np.abs(coef.take([-2, -1], k)[..., wanted] / size).max() for k in range(len(axes))]
    if max(errors, default=0.0) <= TOL:
        within, table = (
            2 * (own[:, axes] - low[axes]) / width[axes] - 1,
            coef.reshape(len(nodes), -1),
        )
        for part in chunks(len(rows), len(nodes), SUMMED_AT_ONCE):
            yield rows[part], _terms(within[part]), table
        return

    along = own[:, axes[np.argmax(errors)]]
    lower = along < np.clip(along.mean(), np.nextafter(along.min(), np.inf), along.max())
    for half in lower, ~lower:
        yield from _pieces(f, points, rows[half], cost, pick)


def _terms(within: Array) -> Array:
    """Each product of Chebyshev polynomials, as a row, at points in [−1, 1]."""
    terms = np.ones((1, len(within)))
    for x in within.T:
        terms = (terms[:, None] * chebvander(x, ORDER - 1).T).reshape(-1, len(x))
    return terms
