"""The CPM's design: each end of a row is one threshold."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from .._numerics.arrays import Array
from .blocks import RIDGE, Block, DenseBlock, SparseBlock, TridiagonalBlock
from .design import Design
from .terms import OPEN, Terms


class StepDesign(Design):
    """``index[:, i]`` are the places of row i's ends in (−inf, θ₁, …, θ_size, +inf)."""

    def __init__(self, index: Array, size: int) -> None:
        self.index, self.size = index, size
        self.single = index[1] - index[0] == 1
        # A cell that is all that some row covers must have mass.
        self.has_empty_cells = not np.bincount(index[0], self.single, size + 1).all()
        self.distant = np.flatnonzero(~self.single & (index[0] > 0) & (index[1] <= size))

    def start(self, thresholds: Array) -> Array:
        return thresholds

    def ends(self, theta: Array) -> Array:
        return np.concatenate([[-OPEN], theta, [OPEN]])[self.index]

    def gather(self, values: Array) -> Array:
        return np.bincount(self.index.ravel(), values.ravel(), self.size + 2)[1:-1]

    @cached_property
    def _pattern(self) -> tuple[Array, Array]:
        return self.index.T.ravel(), np.arange(0, self.index.size + 1, 2)

    def cross(self, values: Array, X: Array) -> Array:
        shape = (self.size + 2, self.index.shape[1])
        return (sparse.csc_array((values.T.ravel(), *self._pattern), shape=shape) @ X)[1:-1]

    def _diagonal(self, terms: Terms, weights: Array) -> Array:
        return self.gather(weights * (terms.score**2 + terms.bend))

    def information(self, terms: Terms, weights: Array) -> Block:
        diagonal = self._diagonal(terms, weights)
        between = weights * terms.score[0] * terms.score[1]  # 0 for a row with an open end
        if len(self.distant) == 0:
            beside = np.bincount(self.index[0], between, self.size + 1)[1:-1]
            return TridiagonalBlock(diagonal, beside)
        closed = between != 0
        i, j = self.index[:, closed] - 1
        if self.size > 400:
            return SparseBlock(diagonal, i, j, between[closed])
        half = np.bincount(i * self.size + j, between[closed], self.size**2).reshape(self.size, -1)
        return DenseBlock(half + half.T + np.diag(diagonal))

    def move(self, theta: Array, step: Array) -> Array:
        if self.has_empty_cells:
            return isotonic_regression(theta + step).x
        # A cell's likelihood is near log(gap) − c·gap. Where Newton shrinks the gap by the share
        # r, the maximum of that is at gap / (1 + r), which also never crosses zero.
        gaps = theta[1:] - theta[:-1]
        shrink = np.maximum(step[:-1] - step[1:], 0.0)
        given_back = np.zeros(self.size)
        np.cumsum(shrink * shrink / (gaps + shrink), out=given_back[1:])
        return theta + step + (given_back - given_back[self.size // 2])

    def face(self, theta: Array) -> tuple[Design, Array | slice]:
        if not self.has_empty_cells:
            return self, slice(None)
        place = np.cumsum(np.concatenate([[0, 1], theta[1:] > theta[:-1], [1]]))
        return StepDesign(place[self.index], place[-2]), place[1:-1] - 1

    def reopen(self, theta: Array, terms: Terms, weights: Array) -> Array:
        # A step of the iterative convex minorant algorithm.
        diagonal = np.abs(self._diagonal(terms, weights)) + RIDGE
        target = theta + self.gather(weights * terms.score) / diagonal
        return isotonic_regression(target, weights=diagonal).x - theta
