"""The MLT's design: each end of a row is a row of Bernstein basis functions."""

import numpy as np
from scipy.optimize import nnls

from .._bases import bernstein
from .._numerics.arrays import Array, chunks
from .blocks import Block, DenseBlock
from .design import Design
from .terms import OPEN, Terms


class BernsteinDesign(Design):
    """Exact rows, then (2, rows) ``bounds``, and the ``cuts`` between cells: all as positions t."""

    def __init__(self, order: int, exact: Array, bounds: Array, cuts: Array) -> None:
        self.cuts, self.size, self.n_exact = cuts, order + 1, len(exact)
        self.lower_bounds = np.r_[-np.inf, np.zeros(order)]
        self.open_ends = np.where(np.isinf(bounds), np.sign(bounds) * OPEN, 0.0)
        #: Pieces of J that fit the cache: their rows, and arrays of shape (2, size, rows).
        self.pieces = [
            (rows, bernstein.basis(exact[rows], order)) for rows in chunks(len(exact), self.size)
        ] + [
            (
                slice(self.n_exact + rows.start, self.n_exact + rows.stop),
                np.stack([self._values(side[rows]) for side in bounds]),
            )
            for rows in chunks(bounds.shape[1], self.size)
        ]

    def _values(self, t: Array) -> Array:
        finite = np.isfinite(t)
        return bernstein.basis(np.where(finite, t, 0.0), self.size - 1)[0] * finite

    def start(self, thresholds: Array, cdf: Array) -> Array:
        # Smoothed least squares at 64 quantiles, with every increment well clear of its bound.
        at = np.minimum(np.searchsorted(cdf, np.arange(0.5, 64) / 64), len(cdf) - 1)
        values, heights = self._values(self.cuts[at])[1:].T, thresholds[at]
        least = np.full(self.size - 1, 0.3 * max(np.ptp(heights), 1.0) / self.size)
        heights, unit = heights - values @ least, np.eye(self.size - 1)
        smooth = np.vstack([0.3 * np.diff(unit, axis=0), 1e-3 * unit])
        matrix = np.vstack([values - values.mean(axis=0), smooth])
        extra = nnls(matrix, np.r_[heights, np.zeros(len(smooth))], maxiter=50 * self.size)[0]
        return np.r_[np.mean(heights - values @ extra), least + extra]

    def ends(self, theta: Array) -> Array:
        ends = np.concatenate([theta @ piece for _, piece in self.pieces], axis=1)
        ends[:, self.n_exact :] += self.open_ends
        return ends

    def gather(self, values: Array) -> Array:
        return np.sum([(J @ values[:, rows, None]).sum(0)[:, 0] for rows, J in self.pieces], 0)

    def cross(self, values: Array, X: Array) -> Array:
        return np.sum([_combine(J, values[:, rows]) @ X[rows] for rows, J in self.pieces], 0)

    def information(self, terms: Terms, weights: Array, held: Array | bool) -> Block:
        total, bend = np.zeros((self.size, self.size)), weights * terms.bend
        for rows, J in self.pieces:
            for end in range(2):
                total += (J[end] * bend[end, rows]) @ J[end].T
            if rows.start >= self.n_exact:
                score = _combine(J, terms.score[:, rows])
                total += (score * weights[rows]) @ score.T
        return DenseBlock(total + np.diag(held * 100 * np.abs(total.diagonal())))

    def move(self, theta: Array, step: Array, block: Block) -> Array:
        return np.maximum(theta + step, self.lower_bounds)


def _combine(J: Array, values: Array) -> Array:
    """Σ values[end] · J[end], of shape (size, rows)."""
    return J[0] * values[0] + J[1] * values[1] if values[1].any() else J[0] * values[0]
