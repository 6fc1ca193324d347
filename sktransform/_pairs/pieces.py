"""All pairs of rows, cut into pieces over which a smooth function of η_j − η_i sums fast.

The rows are in the order of y, and are cut into blocks between its levels. A pair from two blocks
has a known order, so each block acts as a whole through the Chebyshev nodes of its η, in running
sums. The pairs within a block are listed if it is small. Otherwise it is cut again.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array, chunks
from .._numerics.panels import ORDER, Panels

#: The width in η over which a panel reproduces every link's terms to about 1e-12.
PANEL = 1.0
#: The rows of a block whose pairs are listed.
SMALL_BLOCK = 24
#: The most rows and nodes that are cut into such blocks at once, which keeps them in the cache.
MAX_ROWS, MAX_NODES = 4096, 400


@dataclass(frozen=True)
class Piece(ABC):
    """Pairs (i, j) among ``rows``, all with y_i < y_j or all ``tied``.

    A kernel is a function's values at ``gaps``, which stand for the pairs' η_j − η_i. V has one
    row for each of ``rows``.
    """

    rows: Array
    gaps: Array
    tied: bool

    @property
    def has_diagonal(self) -> bool:
        """Whether each row is also paired with itself."""
        return False

    @abstractmethod
    def above(self, kernel: Array, V: Array) -> Array:
        """Σ_j kernel(i, j) V[j], for each i."""

    @abstractmethod
    def below(self, kernel: Array, V: Array) -> Array:
        """Σ_i kernel(i, j) V[i], for each j."""


@dataclass(frozen=True)
class Listed(Piece):
    """Row i is paired with ``partners[starts[i] : starts[i + 1]]``."""

    partners: Array
    starts: Array

    def above(self, kernel: Array, V: Array) -> Array:
        return sparse.csr_array((kernel, self.partners, self.starts), shape=(len(V),) * 2) @ V

    def below(self, kernel: Array, V: Array) -> Array:
        return sparse.csc_array((kernel, self.partners, self.starts), shape=(len(V),) * 2) @ V


@dataclass(frozen=True)
class Interpolated(Piece):
    """Each block is paired with all later ones, or if ``tied`` with itself."""

    #: The (rows, blocks × nodes) matrix that interpolates each row from its own block's nodes.
    basis: sparse.csr_array
    #: The nodes that stand for η_i here. All of them stand for η_j.
    lower: slice

    @property
    def has_diagonal(self) -> bool:
        return self.tied

    def above(self, kernel: Array, V: Array) -> Array:
        return self._sum(kernel, V, slice(None), self.lower, -1)

    def below(self, kernel: Array, V: Array) -> Array:
        return self._sum(kernel.T, V, self.lower, slice(None), 1)

    def _sum(self, kernel: Array, V: Array, source: slice, target: slice, sweep: int) -> Array:
        n_nodes, result = self.gaps.shape[1], np.empty(V.shape)
        for columns in chunks(V.shape[1], self.basis.shape[1], 1 << 20):
            own = (self.basis.T @ V[:, columns]).reshape(-1, n_nodes, columns.stop - columns.start)
            field, own = np.zeros(own.shape), own[:, source]
            if self.tied:
                partners = own / 2  # a block with itself has each pair twice
            else:
                partners = np.zeros(own.shape)
                np.cumsum(own[::sweep][:-1], axis=0, out=partners[::sweep][1:])
            # Block by block, the products are too small for BLAS to spend time on threads.
            np.matmul(kernel, partners, out=field[:, target])
            result[:, columns] = self.basis @ field.reshape(self.basis.shape[1], -1)
        return result


def pieces(eta: Array, level: Array, cutoff: float, first: int = 0) -> Iterator[Piece]:
    """Cover each pair once. ``level`` is the rank of y, in increasing order, from row ``first``.

    Ordered pairs with a gap beyond ``cutoff`` may be left out. A row may be tied with itself.
    """
    n = len(eta)
    rows = np.arange(first, first + n)
    n_nodes = np.minimum(np.unique_counts(np.floor(eta / PANEL)).counts, ORDER).sum()
    listed = n <= MAX_ROWS and n_nodes <= MAX_NODES
    size = SMALL_BLOCK if listed else min(n // 2, MAX_ROWS // 2)

    starts = np.flatnonzero(np.diff(level, prepend=-1))
    counts = np.diff(starts, append=n)
    large = counts >= size  # such a level is a block of its own
    opens = large | (np.diff(starts // size, prepend=-1) > 0)
    edges, block = np.append(starts[opens], n), np.repeat(np.cumsum(opens) - 1, counts)

    # Strong effects spread η over many nodes, but then few rows are near other blocks.
    highest_before = np.maximum.accumulate(np.append(-np.inf, eta))[edges[block]]
    lowest_after = np.minimum.accumulate(np.append(eta, np.inf)[::-1])[::-1][edges[block + 1]]
    near = (eta - highest_before < cutoff) | (lowest_after - eta < cutoff)
    alone = np.repeat(large, counts)
    for chosen, tied in (near, False), (alone, True):
        if chosen.any():
            yield from _interpolated(rows[chosen], eta[chosen], block[chosen], tied)

    if listed:
        own, level_end = np.arange(n), np.repeat(starts + counts, counts)
        yield from _listed(rows, eta, level_end, edges[block + 1], False)
        yield from _listed(rows, eta, own + 1, np.where(alone, own + 1, level_end), True)
    else:
        for k in np.flatnonzero(~large[opens]):
            inside = slice(edges[k], edges[k + 1])
            yield from pieces(eta[inside], level[inside], cutoff, first + edges[k])


def _listed(rows: Array, eta: Array, begin: Array, end: Array, tied: bool) -> Iterator[Piece]:
    """Pair each row with those from its ``begin`` to its ``end``."""
    counts = end - begin
    if counts.any():
        starts = np.append(0, np.cumsum(counts))
        partners = np.arange(starts[-1]) + np.repeat(begin - starts[:-1], counts)
        yield Listed(rows, eta[partners] - np.repeat(eta, counts), tied, partners, starts)


def _interpolated(rows: Array, eta: Array, block: Array, tied: bool) -> Iterator[Piece]:
    panels, block = Panels.over(eta, PANEL), block - block[0]
    nodes, n_blocks, plain = panels.nodes, block[-1] + 1, panels.matrix()
    columns = plain.indices + np.repeat(block * len(nodes), ORDER)
    basis = sparse.csr_array((plain.data, columns, plain.indptr), (len(eta), len(nodes) * n_blocks))
    for lower in chunks(len(nodes), len(nodes), 1 << 20):
        yield Interpolated(rows, nodes - nodes[lower, None], tied, basis, lower)
