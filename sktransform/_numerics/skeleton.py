"""A few of very many points along a rough path, from which smooth functions of all follow.

Chebyshev panels need points on a line. Here each run of points is interpolated from some of its
own, which a pivoted QR decomposition picks (Cheng, Gimbutas, Martinsson and Rokhlin, 2005).
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.linalg import qr, solve_triangular

from .arrays import Array
from .panels import ORDER, Panels

#: The error that is allowed in exp(direction · point), over a run in which that is near 1.
TOL = 1e-11
#: Runs of up to this many points are their own nodes. Longer ones pick among the second number.
FEW_POINTS, CANDIDATES = 2 * ORDER, 4 * ORDER


def skeleton(points: Array, directions: Array, runs: Array) -> Panels:
    """Panels whose nodes are the numbers of some ``points``, which are rows in the path's order.

    They serve functions that are as smooth as exp(points @ directions). ``runs`` labels stretches
    of the path over which those exponents change by about 2 or less.
    """
    borders = np.flatnonzero(np.diff(runs, prepend=np.nan, append=np.nan))
    nodes, count = [np.empty(0, np.intp)], 0
    first, weights = np.empty(len(points), np.intp), np.zeros((len(points), ORDER))
    for start, stop in pairwise(borders.tolist()):
        for run, chosen, own in _runs(points, directions, start, stop):
            first[run], weights[run, : len(chosen)] = count, own
            nodes.append(run.start + chosen)
            count += len(chosen)
    return Panels(np.concatenate(nodes), first, weights)


def _runs(
    points: Array, directions: Array, start: int, stop: int
) -> Iterator[tuple[slice, Array, Array]]:
    """Each with its nodes and its points' weights. A run is halved until those are precise."""
    size, middle = stop - start, (start + stop) // 2
    if size <= ORDER:
        yield slice(start, stop), np.arange(size), np.eye(size)
    elif size > FEW_POINTS and (found := _chosen(points[start:stop] - points[middle], directions)):
        yield slice(start, stop), *found
    else:
        yield from _runs(points, directions, start, middle)
        yield from _runs(points, directions, middle, stop)


@np.errstate(over="ignore")
def _chosen(points: Array, directions: Array) -> tuple[Array, Array] | None:
    """The nodes of one run and its weights, or None if ``ORDER`` nodes are too few."""
    places = (1 - np.cos(np.linspace(0, np.pi, CANDIDATES))) / 2  # denser at the ends
    candidates = np.unique(np.rint(places * (len(points) - 1)).astype(np.intp))
    if not np.isfinite(sample := np.exp(points[candidates] @ directions)).all():
        return None
    Q, R, order = qr(sample.T, mode="economic", pivoting=True)
    rank = np.count_nonzero(np.abs(R.diagonal()) > TOL / 10)
    if rank > ORDER:
        return None
    values, Q = np.exp(points @ directions), Q[:, :rank]
    if not np.abs(values - (inside := values @ Q) @ Q.T).max() <= TOL:
        return None
    return candidates[order[:rank]], solve_triangular(R[:rank, :rank], inside.T).T
