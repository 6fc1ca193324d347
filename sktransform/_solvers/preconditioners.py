"""Approximate inverses of the coefficients' information: by columns, by rows, or diagonal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from .._likelihood.blocks import Block
from .._likelihood.design import Design
from .._numerics.arrays import Array, chunks, weighted_product
from .._numerics.sparse import dense
from .._predictors.wide import WideMatrices

type Solve = Callable[[Array], Array]
#: Takes the mask of the free coefficients.
type Preconditioner = Callable[[Array], Solve]

#: A factorisation may take this many multiplications for each stored entry of X, which run in the
#: time of some 50 products with X, and this many in any case, which take milliseconds.
WORK_BY_ENTRY, FREE_WORK = 1_000, 2e8
#: Rows × rows is factored only with this many columns for each row, since each bound needs it anew.
COLUMNS_BY_ROW = 1.5
#: The least ridge in Woodbury's formula, as a share of the information. It divides by the ridge.
LEAST_RIDGE = 1e-9
#: h absorbs a shift that all rows share, so their information is given this share more.
SINGULAR = 1e-6
#: A factorisation serves until some row's information has changed by this share.
STALE = 0.1


@dataclass
class Memory:
    """The last preconditioner, and the columns and the rows' information that it is for."""

    last: tuple[Array, Array, Preconditioner] | None = None

    def recall(self, mask: Array, own: Array, make: Callable[[], Preconditioner]) -> Preconditioner:
        """One that is a little out of date costs a few more products, and changes no result."""
        if self.last is not None:
            columns, then, found = self.last
            if np.array_equal(mask, columns) and np.allclose(own, then, rtol=STALE, atol=0):
                return found
        self.last = mask, own, _repeating(make())
        return self.last[2]


def _repeating(factor: Preconditioner) -> Preconditioner:
    """It keeps the factorisation among all its coefficients, which each step asks for first."""
    kept: list[Solve] = []

    def recall(free: Array) -> Solve:
        if not free.all():
            return factor(free)
        kept[:] = kept or [factor(free)]
        return kept[0]

    return recall


def factorable(X: Any) -> bool:
    """Whether it pays to form the smaller of rows × rows and columns × columns."""
    return min(X.shape) ** 2 * max(X.shape) <= FREE_WORK + WORK_BY_ENTRY * X.size


def preconditioner(
    design: Design, block: Block, matrices: WideMatrices, cross: Array, own: Array, ridge: Array
) -> Preconditioner:
    """``cross`` and ``own`` are the rows' weighted information, as in ``Derivatives``."""
    columns = matrices.columns
    X, weights = columns[0], np.abs(own[0, 0])
    # Every column has a variance of 1.
    diagonal = ridge + np.abs(own.sum(axis=2).diagonal()).repeat([Z.shape[1] for Z in columns])
    if matrices.white or not factorable(X):
        return lambda free: lambda rhs: rhs / diagonal
    if X.shape[1] > COLUMNS_BY_ROW * X.shape[0]:
        diagonal[: X.shape[1]] = np.maximum(ridge[: X.shape[1]], LEAST_RIDGE * weights.sum())
        return partial(_by_rows, X, _root_by_rows(design, block, cross[0], own[0, 0]), diagonal)
    return partial(_by_columns, _schur(design, block, list(map(dense, columns)), cross, own, ridge))


def _schur(
    design: Design, block: Block, columns: list[Array], cross: Array, own: Array, ridge: Array
) -> Array:
    coupled = np.hstack([design.cross(part, Z) for part, Z in zip(cross, columns, strict=True)])
    pairs = list(enumerate(columns))
    schur = np.block([[weighted_product(A, own[a, b], B) for b, B in pairs] for a, A in pairs])
    schur -= coupled.T @ block.solve(coupled)
    schur[np.diag_indices_from(schur)] += ridge
    return schur


def _inverse(matrix: Array) -> Solve:
    factor, failed = dpotrf(matrix.T, lower=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return lambda rhs: dpotrs(factor, rhs, lower=True)[0]


def _by_columns(schur: Array, free: Array) -> Solve:
    if free.all():
        return _inverse(schur)
    held = np.flatnonzero(~free)
    schur = schur.copy()
    schur[held], schur[:, held], schur[held, held] = 0.0, 0.0, 1.0
    return _inverse(schur)


def _root_by_rows(design: Design, block: Block, cross: Array, own: Array) -> Array:
    """R, where R Rᵀ is the information between the rows' shifts once θ is eliminated."""
    coupled, size = design.cross(cross, np.eye(len(own))), np.abs(own)
    information = np.diag(own + SINGULAR * size.mean()) - coupled.T @ block.solve(coupled)
    root, failed = dpotrf(information, lower=True)
    return np.diag(np.sqrt(size)) if failed else root


def _by_rows(X: Any, root: Array, ridge: Array, free: Array) -> Solve:
    """Woodbury's (ridge + Xᵀ root rootᵀ X)⁻¹. A scale keeps its diagonal."""
    (n, p), inverse = X.shape, free / ridge
    kernel = np.zeros((n, n))
    for part in chunks(p, n, elements=1 << 20):
        scaled = dense(X[:, part]) * np.sqrt(inverse[part])
        kernel += scaled @ scaled.T
    among_rows = _inverse(np.eye(n) + root.T @ kernel @ root)

    def solve(rhs: Array) -> Array:
        result = inverse * rhs
        result[:p] -= inverse[:p] * ((root @ among_rows((X @ result[:p]) @ root)) @ X)
        return result

    return solve
