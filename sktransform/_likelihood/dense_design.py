"""The design of a small basis, whose θ is a constant and increments ≥ 0."""

import copy
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.optimize import nnls

from .._bases.varying import Mixing
from .._numerics.arrays import Array, chunks, runs
from .._numerics.floats import ALLOWANCE
from .blocks import Block, DenseBlock
from .derivatives import OPEN, Derivatives
from .design import StratumDesign

#: 63 quantiles, with the median in the middle.
_TYPICAL = np.arange(1, 64) / 64 - ALLOWANCE
#: Each increment starts at no less than this share of the average one, well clear of its bound.
LEAST_START = 0.3
#: In the start's least squares, the weights of the increments' differences and of their sizes.
SMOOTHING, SHRINKING = 0.3, 1e-3
#: A parameter is held at its bound by this many times its own information.
STIFFNESS = 100


class DenseDesign(StratumDesign):
    """Exact rows, and then intervals, whose ``open_ends`` are added to J θ.

    ``pieces`` of J fit the cache. Each has its rows, and an array of shape (ends, size, rows).
    ``typical`` is the basis at the ``typical_cuts``. With delayed entry, ``from_start`` marks the
    rows that have none.
    """

    def __init__(
        self,
        pieces: list[tuple[slice, Array]],
        open_ends: Array,
        typical: Array,
        from_start: Array | None,
    ) -> None:
        self.from_start = from_start
        self.pieces, self.open_ends, self.typical = pieces, open_ends, typical
        self.size, self.n_exact = pieces[0][1].shape[1], pieces[-1][0].stop - open_ends.shape[1]
        self.lower_bounds = np.r_[-np.inf, np.zeros(self.size - 1)]
        self.segments = [(rows, rows.start < self.n_exact) for rows, _ in pieces]
        self.n_bounded = self.size - 1
        #: The penalty is ‖roughness @ θ‖² / 2.
        self.roughness = np.empty((0, self.size))

    def penalised(self, penalty: float) -> DenseDesign:
        """With ``penalty`` times about ∫ h″(t)² dt / 2, for the increments of a polynomial."""
        design, differences = copy.copy(self), np.diff(np.eye(self.size)[1:], axis=0)
        design.roughness = np.sqrt(penalty * (self.size - 1) ** 3) * differences
        return design

    def varied(self, v: Array) -> VaryingDesign:
        return VaryingDesign(self, v)

    def penalty(self, theta: Array) -> tuple[float, Array]:
        differences = self.roughness @ theta
        return float(differences @ differences) / 2, differences @ self.roughness

    @staticmethod
    def at(
        basis: Callable[[Array], Array],
        exact: Array,
        bounds: Array,
        typical: Array,
        entry: Array | None = None,
    ) -> DenseDesign:
        """From positions t, of which ``bounds`` has shape (2, rows). ``entry`` is of all rows.

        ``basis(t)`` has shape (2, size, len(t)), for the value and the slope.
        """

        def values(t: Array) -> Array:
            finite = np.isfinite(t)
            return basis(np.where(finite, t, 0.0))[0] * finite

        parts = [basis(exact[rows]) for rows in chunks(len(exact), 16)]
        for rows in chunks(bounds.shape[1], 16):
            parts.append(np.stack([values(side[rows]) for side in bounds]))
        pieces = list(zip(runs(J.shape[2] for J in parts), parts, strict=True))
        open_ends = np.where(np.isinf(bounds), np.sign(bounds) * OPEN, 0.0)
        if entry is None:
            return DenseDesign(pieces, open_ends, basis(typical)[0], None)
        pieces = [(rows, np.concatenate([J, values(entry[rows])[None]])) for rows, J in pieces]
        return DenseDesign(pieces, open_ends, basis(typical)[0], np.isinf(entry))

    def start(self, thresholds: Array, cdf: Array) -> Array:
        """Smoothed least squares at the typical cuts."""
        values, heights = self.typical[1:].T, thresholds[typical_cuts(cdf)]
        size = values.shape[1]
        least = np.full(size, LEAST_START * max(np.ptp(heights), 1.0) / (size + 1))
        heights, identity = heights - values @ least, np.eye(size)
        smooth = np.vstack([SMOOTHING * np.diff(identity, axis=0), SHRINKING * identity])
        matrix = np.vstack([values - values.mean(axis=0), smooth])
        extra = nnls(matrix, np.r_[heights, np.zeros(len(smooth))], maxiter=50 * self.size)[0]
        return np.r_[np.mean(heights - values @ extra), least + extra]

    def ends(self, theta: Array) -> Array:
        ends = np.concatenate([theta @ piece for _, piece in self.pieces], axis=1)
        ends[:2, self.n_exact :] += self.open_ends
        if self.from_start is not None:
            ends[2, self.from_start] = -OPEN
        return ends

    def gather(self, values: Array) -> Array:
        return np.sum([(J @ values[:, rows, None]).sum(0)[:, 0] for rows, J in self.pieces], 0)

    def cross(self, values: Array, X: Array) -> Array:
        return np.sum([_combine(J, values[:, rows]) @ X[rows] for rows, J in self.pieces], 0)

    def gather_by(self, values: Array, groups: sparse.csc_array) -> Array:
        return groups @ np.concatenate([_combine(J, values[:, rows]).T for rows, J in self.pieces])

    def information(self, derivatives: Derivatives, weights: Array, held: Array | bool) -> Block:
        total, curvature = self.roughness.T @ self.roughness, weights * derivatives.curvature
        for rows, J in self.pieces:
            exact = rows.start < self.n_exact
            for end in range(0 if exact else 2, len(J)):
                total += (J[end] * curvature[end, rows]) @ J[end].T
            if not exact:
                score = _combine(J, derivatives.score[:2, rows])
                total += (score * weights[rows]) @ score.T + _of_bounds(J, curvature[:, rows])
        return DenseBlock(total + np.diag(held * STIFFNESS * np.abs(total.diagonal())))

    def move(self, theta: Array, step: Array, block: Block) -> Array:
        return np.maximum(theta + step, self.lower_bounds)


class VaryingDesign(DenseDesign):
    """A dense design whose θ changes with each row's ``v``."""

    mixing: Mixing

    def __init__(self, base: DenseDesign, v: Array) -> None:
        self.mixing, self.v = Mixing(base.typical[1:, len(_TYPICAL) // 2].copy()), v
        pieces = [
            (rows, np.stack([self.mixing.by_parameters(end, v[rows]) for end in J]))
            for rows, J in base.pieces
        ]
        super().__init__(pieces, base.open_ends, base.typical, base.from_start)
        self.n_shape, self.n_varying = base.n_shape, v.shape[1] * base.n_bounded
        # The mean of the penalties on all faces of the box.
        faces = [base.roughness[:, 1:] / np.sqrt(2 * v.shape[1])] * (2 * v.shape[1])
        self.roughness = np.pad(block_diag(*faces), ((0, 0), (1, 0)))

    def start(self, thresholds: Array, cdf: Array) -> Array:
        return self.common(super().start(thresholds, cdf))

    def thetas(self, theta: Array) -> Array:
        return self.mixing.theta(theta, self.v)

    def common(self, theta: Array) -> Array:
        return self.mixing.parameters(theta, self.v.shape[1])


def typical_cuts(cdf: Array) -> Array:
    """The cuts at 63 quantiles, given the CDF at every cut."""
    return np.minimum(np.searchsorted(cdf, _TYPICAL), len(cdf) - 1)


def _combine(J: Array, values: Array) -> Array:
    """Σ values[end] · J[end], of shape (size, rows)."""
    total = J[0] * values[0]
    for end in range(1, len(values)):
        if values[end].any():
            total += J[end] * values[end]
    return total


def _of_bounds(J: Array, curvature: Array) -> Array:
    """Σ curvature · J Jᵀ over both bounds of each interval.

    A narrow one has curvatures near ±1 / width, which must cancel within the row and not in the
    sum over rows. There rounding would leave the total indefinite.
    """
    (lower, upper), (below, above) = J[:2], curvature[:2]
    opposed = np.clip(-below, np.minimum(above, 0.0), np.maximum(above, 0.0))
    change = ((upper - lower) * opposed) @ (upper + lower).T
    rest = (lower * (below + opposed)) @ lower.T + (upper * (above - opposed)) @ upper.T
    return rest + (change + change.T) / 2
