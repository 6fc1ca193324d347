"""Diagonals of A⁻¹ and of the sandwich A⁻¹ UᵀU A⁻¹ for a tridiagonal A, in linear time.

With r = −multipliers and D = diag(A⁻¹), the inverse is A⁻¹[j, k] = r_j ⋯ r_{k−1} · D_k for j ≤ k.
"""

import copy

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dtbtrs

from .._likelihood.blocks import TridiagonalBlock
from .._numerics.arrays import Array
from .._numerics.floats import TINY


def _forward(ratios: Array, x: Array) -> Array:
    """y with y[k] = x[k] + ratios[k − 1] · y[k − 1]."""
    return dtbtrs(np.c_[np.ones(len(x)), np.r_[-ratios, 0.0]].T, x, uplo="L", diag="U")[0]


def _backward(ratios: Array, x: Array) -> Array:
    """y with y[k] = x[k] + ratios[k] · y[k + 1]."""
    return _forward(ratios[::-1], x[::-1])[::-1]


def inverse_diagonal(block: TridiagonalBlock) -> Array:
    return _backward(block.multipliers[: len(block.pivots) - 1] ** 2, 1 / block.pivots)


def log_decay(block: TridiagonalBlock) -> Array:
    """For each k, log r_0 ⋯ r_{k−1}."""
    r = np.abs(block.multipliers[: len(block.pivots) - 1])
    return np.r_[0.0, np.cumsum(np.log(np.maximum(r, TINY)))]


def part_of_block(block: TridiagonalBlock, kept: slice) -> TridiagonalBlock:
    """The matrix whose inverse is A⁻¹[kept, kept]. It differs from A's part in its last pivot."""
    part = copy.copy(block)
    part.diagonal, part.pivots = block.diagonal[kept], block.pivots[kept].copy()
    part.pivots[-1] = 1 / inverse_diagonal(block)[kept.stop - 1]
    part.multipliers = block.multipliers[kept.start : kept.stop - 1]
    if len(part.multipliers) == 0:  # LAPACK's wrapper wants one all the same
        part.multipliers = np.zeros(1)
    return part


def part_of_scores(
    block: TridiagonalBlock, scores: sparse.csr_array, kept: slice
) -> sparse.csr_array:
    """V with ‖V (A⁻¹g)[kept]‖ = ‖U A⁻¹g‖, for every g that is 0 outside ``kept``.

    Beyond each end, A⁻¹g is its value at that end times a fixed vector. So the scores there join
    the end's, and all the rows of U that have nothing else reduce to two.
    """
    k, ends = np.arange(len(block.pivots)), [kept.start, kept.stop - 1]
    at_ends = block.solve(1.0 * (k[:, None] == ends))
    outside = scores @ (at_ends / at_ends[ends, [0, 1]] * np.c_[k < kept.start, k >= kept.stop])
    inside = sparse.csr_array(scores[:, kept])
    used, size = np.diff(inside.indptr) > 0, inside.shape[1]
    outside = np.vstack([outside[used], np.linalg.qr(outside[~used], "r")])
    inside = inside[used]
    inside.resize((len(outside), size))
    to_ends = sparse.csr_array((np.ones(2), ([0, 1], [0, size - 1])), shape=(2, size))
    return inside + sparse.csr_array(outside) @ to_ends


def sandwich_diagonal(block: TridiagonalBlock, scores: sparse.csr_array) -> Array:
    """Σ_c (A⁻¹ u_c)² over the rows u_c of ``scores``.

    (A⁻¹ u_c)[k] = D_k a_c(k) + b_c(k), where a_c gathers the entries up to k and b_c those after
    it. Between its entries a row's a and b only change by the common factor r. So Σ a², Σ ab and
    Σ b² are running sums of what each entry changes.
    """
    D, size = inverse_diagonal(block), len(block.pivots)
    if scores.nnz == 0:  # every row is fitted with certainty
        return np.zeros(size)
    r = np.abs(block.multipliers[: size - 1])
    entries = scores.sorted_indices().tocoo()
    k, u = entries.col, entries.data
    decay = log_decay(block)[k]
    ratios = np.exp(np.where(np.diff(entries.row) == 0, np.diff(decay), -np.inf))
    a, b_before = _forward(ratios, u), _backward(ratios, u * D[k])
    a_before, b = a - u, b_before - u * D[k]

    aa = _forward(r**2, np.bincount(k, a**2 - a_before**2, size))
    ab = np.cumsum(np.bincount(k, a * b - a_before * b_before, size))
    bb = np.r_[r**2 * _backward(r**2, np.bincount(k, b_before**2 - b**2, size))[1:], 0.0]
    return D**2 * aa + 2 * D * ab + bb
