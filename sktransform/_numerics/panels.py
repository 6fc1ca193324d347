"""Piecewise Chebyshev interpolation, which turns sums over rows × levels into sums over nodes."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import sparse

from .arrays import Array, chunks

ORDER = 12
_NODES = chebpts1(ORDER)
_TO_LAGRANGE = np.linalg.inv(chebvander(_NODES, ORDER - 1))


@dataclass(frozen=True)
class Panels:
    """Nodes that stand for points: f(points[i]) ≈ Σ_j weights[i, j] · f(nodes[first[i] + j]).

    The line is cut into panels of equal width. A crowded panel gets ``ORDER`` Chebyshev nodes.
    In any other the points are their own nodes, so an outlier costs one node and is exact.
    """

    nodes: Array
    first: Array
    weights: Array

    @classmethod
    def over(cls, points: Array, width: float) -> Panels:
        position = points / width
        panel = np.floor(position)
        starts, member, counts = _group(panel)
        crowded = counts > ORDER
        sizes = np.where(crowded, ORDER, counts)
        offsets = np.cumsum(sizes) - sizes

        nodes = np.empty(sizes.sum())
        nodes[offsets[crowded, None] + np.arange(ORDER)] = width * (
            starts[crowded, None] + (_NODES + 1) / 2
        )
        weights = np.empty((len(points), ORDER))
        for rows in chunks(len(points), ORDER):
            within = 2 * (position[rows] - panel[rows]) - 1
            np.matmul(chebvander(within, ORDER - 1), _TO_LAGRANGE, out=weights[rows])

        first = offsets[member]
        alone = np.flatnonzero(~crowded[member])
        alone = alone[np.argsort(points[alone], kind="stable")]
        rank = np.arange(len(alone)) - np.searchsorted(member[alone], member[alone])
        nodes[first[alone] + rank] = points[alone]
        weights[alone] = np.eye(ORDER)[rank]
        return cls(nodes, first, weights)

    @classmethod
    def own(cls, points: Array) -> Panels:
        """Every point as its own node."""
        return cls(points, np.arange(len(points)), np.ones((len(points), 1)))

    @property
    def order(self) -> int:
        """The most nodes that a point has."""
        return self.weights.shape[1]

    def columns(self, rows: Array | slice = slice(None)) -> Array:
        """The node of each entry of ``weights[rows]``. Any past the last node has weight 0."""
        kind = sparse.get_index_dtype(maxval=ORDER * len(self.first))
        columns = self.first[rows, None].astype(kind) + np.arange(self.order, dtype=kind)
        return np.minimum(columns, len(self.nodes) - 1, out=columns)

    def matrix(self) -> sparse.csr_array:
        """The (points, nodes) matrix L with f(points) ≈ L f(nodes)."""
        n, columns = len(self.first), self.columns().ravel()
        entries = self.weights.ravel(), columns, self.order * np.arange(n + 1, dtype=columns.dtype)
        return sparse.csr_array(entries, shape=(n, len(self.nodes)))

    def cut_at(self, starts: Array) -> tuple[sparse.csr_array, Array, Array]:
        """``matrix``, in which the points from each start to the next have columns of their own.

        With it come the node and the start of each column. The first start is 0.
        """
        matrix, size = self.matrix().copy(), len(self.nodes)
        matrix.eliminate_zeros()
        lengths = np.diff(matrix.indptr[np.append(starts, len(self.first))])
        keys = matrix.indices + size * np.repeat(np.arange(len(starts)), lengths)
        used = np.bincount(keys) > 0
        entries = matrix.data, (used.cumsum() - 1)[keys], matrix.indptr
        start, node = np.divmod(np.flatnonzero(used), size)
        return sparse.csr_array(entries, shape=(len(self.first), len(node))), node, start


def condensed(points: Array, weights: Array, width: float) -> tuple[Array, Array]:
    """Nodes and their weights, which give the same sums of a smooth function as the points do."""

    def once(points: Array, weights: Array) -> tuple[Array, Array]:
        panels = Panels.over(points, width)
        return panels.nodes, panels.matrix().T @ weights

    # A piece at a time needs little memory, and condensing their nodes again loses nothing.
    pieces = [once(points[rows], weights[rows]) for rows in chunks(len(points), 1)]
    return once(*map(np.concatenate, zip(*pieces, strict=True)))


def _group(panel: Array) -> tuple[Array, Array, Array]:
    """``np.unique`` with inverse and counts, which needs no sort if the panels lie close."""
    if len(panel) == 0 or np.ptp(panel) > len(panel):
        return np.unique(panel, return_inverse=True, return_counts=True)
    member = (panel - panel.min()).astype(np.intp)
    counts = np.bincount(member)
    return panel.min() + np.arange(len(counts)), member, counts
