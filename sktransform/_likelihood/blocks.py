"""The block A of the information matrix that belongs to h, in each of its shapes."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.sparse.linalg import LinearOperator, cg

from .._numerics.arrays import Array, chunks, runs

#: Information that every parameter has, so that one which no row touches stays where it is.
RIDGE = 1e-24
#: A dense block has this share of its diagonal instead, since Bernstein bases of high order are
#: nearly dependent, and at least this much, which is nothing even beside the steepest h.
RIDGE_SHARE, LEAST_RIDGE = 1e-13, 1e-100
#: There a parameter that no row touches has this much. Its standard error of a million is as good
#: as infinite, but does not magnify the rounding of a step, or that of a probability of 1.
UNTOUCHED = 1e-12
#: From this many entries on, a right-hand side no longer fits the cache.
LARGE_RHS = 1 << 16
#: The share of a right-hand side that conjugate gradients may leave.
RESIDUAL = 1e-5


class Block(ABC):
    """A factored positive definite matrix. Constructors raise ``LinAlgError`` on any other."""

    diagonal: Array

    @abstractmethod
    def solve(self, rhs: Array) -> Array:
        """A⁻¹ rhs, for a vector or a matrix."""

    def times(self, x: Array) -> Array:
        """A x, for a vector."""
        lower = self.cholesky()
        return lower @ (x @ lower)

    def cholesky(self) -> Array:
        """The dense L with A = L Lᵀ, for a small block."""
        return np.linalg.cholesky(np.linalg.inv(self.solve(np.eye(len(self.diagonal)))))


class DenseBlock(Block):
    def __init__(self, matrix: Array) -> None:
        self.diagonal = matrix.diagonal()
        ridge = np.where(self.diagonal == 0, UNTOUCHED, LEAST_RIDGE + RIDGE_SHARE * self.diagonal)
        self.lower = np.linalg.cholesky(matrix + np.diag(ridge))
        # An upper triangle is inverted without swapping rows, which may differ vastly in size.
        self.inverse_lower = np.linalg.inv(self.lower.T).T

    def solve(self, rhs: Array) -> Array:
        return self.inverse_lower.T @ (self.inverse_lower @ rhs)

    def cholesky(self) -> Array:
        return self.lower


class TridiagonalBlock(Block):
    """A = L D Lᵀ, with D = diag(pivots) and the ``multipliers`` below L's unit diagonal."""

    def __init__(self, diagonal: Array, off_diagonal: Array) -> None:
        self.diagonal = diagonal
        # LAPACK's wrapper wants an off-diagonal entry even for a 1 × 1 matrix.
        off_diagonal = off_diagonal if len(off_diagonal) else np.zeros(1)
        self.pivots, self.multipliers, failed = dpttrf(diagonal + RIDGE, off_diagonal)
        if failed:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")

    def solve(self, rhs: Array) -> Array:
        if rhs.ndim == 1 or rhs.size < LARGE_RHS:
            return dpttrs(self.pivots, self.multipliers, rhs)[0]
        columns = np.empty(rhs.shape, order="F")
        for rows in chunks(len(rhs), rhs.size // len(rhs)):  # far faster than one strided copy
            columns[rows] = rhs[rows]
        return dpttrs(self.pivots, self.multipliers, columns, overwrite_b=True)[0]

    def times(self, x: Array) -> Array:
        below = self.multipliers[: len(x) - 1]
        inner = self.pivots * (x + np.append(below * x[1:], 0.0))
        return inner + np.append(0.0, below * inner[:-1])


class BandedBlock(Block):
    """The diagonal plus ``entries`` at (i, j) and (j, i), with i < j never far apart."""

    def __init__(self, diagonal: Array, i: Array, j: Array, entries: Array) -> None:
        self.diagonal = diagonal
        size, depth = len(diagonal), (j - i).max(initial=0) + 1
        bands = np.bincount(i * depth + j - i, entries, size * depth).reshape(size, depth).T
        bands = bands.astype(float, copy=False)
        bands[0] = diagonal + RIDGE
        self.lower = cholesky_banded(bands, lower=True, check_finite=False)

    def solve(self, rhs: Array) -> Array:
        return cho_solve_banded((self.lower, True), rhs, check_finite=False)

    def times(self, x: Array) -> Array:
        lower = sparse.dia_array((self.lower, -np.arange(len(self.lower))), shape=(len(x),) * 2)
        return lower @ (lower.T @ x)


class StackedBlock(Block):
    """One block for each stratum, down the diagonal."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.diagonal = np.concatenate([block.diagonal for block in blocks])
        self.places = runs([len(block.diagonal) for block in blocks])

    def solve(self, rhs: Array) -> Array:
        pairs = zip(self.blocks, self.places, strict=True)
        return np.concatenate([block.solve(rhs[place]) for block, place in pairs])

    def times(self, x: Array) -> Array:
        pairs = zip(self.blocks, self.places, strict=True)
        return np.concatenate([block.times(x[place]) for block, place in pairs])

    def cholesky(self) -> Array:
        return block_diag(*(block.cholesky() for block in self.blocks))


class LessenedBlock(Block):
    """A ``whole`` block less a matrix of low rank, so that its inverse is larger by V Vᵀ."""

    def __init__(self, whole: Block, V: Array) -> None:
        self.whole, self.V, self.diagonal = whole, V, whole.diagonal

    @classmethod
    def of(cls, whole: Block, B: Array) -> LessenedBlock:
        """``whole`` less B Bᵀ, by Woodbury's identity."""
        solved = whole.solve(B)
        shares, vectors = np.linalg.eigh(B.T @ solved)
        if not (shares < 1).all():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        return cls(whole, solved @ (vectors / np.sqrt(1 - shares)))

    def solve(self, rhs: Array) -> Array:
        return self.whole.solve(rhs) + self.V @ (self.V.T @ rhs)

    def cholesky(self) -> Array:
        lower = self.whole.cholesky()
        white = lower.T @ self.V
        return lower @ np.linalg.cholesky(np.linalg.inv(np.eye(len(white)) + white @ white.T))


class SparseBlock(Block):
    """A tridiagonal matrix plus entries ≤ 0 that tie distant thresholds: conjugate gradients.

    The preconditioner is T₁⁻¹ + T₂⁻¹. T₁, the tridiagonal part, suits rough vectors. T₂ suits
    smooth ones: it keeps A's row sums and replaces each tie by a chain along the diagonal.
    """

    def __init__(self, diagonal: Array, i: Array, j: Array, entries: Array) -> None:
        self.diagonal, size = diagonal, len(diagonal)
        half = sparse.coo_array((entries, (i, j)), shape=(size, size)).tocsr()
        self.matrix = half + half.T + sparse.diags_array(diagonal + RIDGE)
        self.rough = TridiagonalBlock(diagonal, half.diagonal(1))
        tension = -entries * (j - i)
        chain = np.cumsum(np.bincount(i, tension, size) - np.bincount(j, tension, size))
        chain[-1] = 0.0
        row_sums = np.abs(self.matrix @ np.ones(size))
        self.smooth = TridiagonalBlock(row_sums + chain + np.roll(chain, 1), -chain[:-1])

    def solve(self, rhs: Array) -> Array:
        preconditioner = LinearOperator(
            self.matrix.shape, lambda r: self.rough.solve(r) + self.smooth.solve(r), dtype=float
        )
        columns = rhs.reshape(len(rhs), -1).T
        solved = [cg(self.matrix, b, rtol=RESIDUAL, M=preconditioner)[0] for b in columns]
        return np.reshape(solved, columns.shape).T.reshape(rhs.shape)

    def times(self, x: Array) -> Array:
        return self.matrix @ x
