"""The information matrix of (θ, β), factored through its Schur complement for β."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from .._likelihood.blocks import Block
from .._numerics.arrays import Array

#: A negative eigenvalue is only rounding within this much for each row, plus this share of the
#: largest entry. A smaller one than the last is raised to that much for each row.
ROUNDING_BY_ROW, ROUNDING_SHARE, LEAST_BY_ROW = 1e-7, 1e-13, 1e-15


@dataclass(frozen=True)
class Information:
    """[[A, C], [Cᵀ, D]] as A, the ``coupling`` W = A⁻¹C and S = D − CᵀW.

    S is kept as its eigenvalues in increasing order, and the ``root`` R with S⁻¹ = R Rᵀ.
    """

    block: Block
    coupling: Array
    values: Array
    root: Array

    @classmethod
    def factor(cls, block: Block, cross: Array, corner: Array, n: float) -> Information:
        coupling, largest = block.solve(cross), np.abs(corner).max(initial=0.0)
        return cls.of_schur(block, coupling, corner - cross.T @ coupling, largest, n)

    @classmethod
    def of_schur(
        cls, block: Block, coupling: Array, schur: Array, largest: float, n: float
    ) -> Information:
        """``largest`` is about the largest entry of D."""
        values, vectors = np.linalg.eigh(schur)
        rounding = ROUNDING_BY_ROW * n + ROUNDING_SHARE * largest
        if values.min(initial=0.0) < -rounding:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        values = np.maximum(np.abs(values), LEAST_BY_ROW * n)
        return cls(block, coupling, values, vectors / np.sqrt(values))

    def solve(self, g_theta: Array, g_coef: Array) -> tuple[Array, Array, float]:
        """The Newton step in θ and in β for a gradient, and its decrement."""
        coef = self.root @ (self.root.T @ (g_coef - g_theta @ self.coupling))
        theta = self.block.solve(g_theta) - self.coupling @ coef
        return theta, coef, g_theta @ theta + g_coef @ coef

    def step(self, g_theta: Array, g_coef: Array, least: Array) -> tuple[Array, Array, float]:
        """The same, for the best step with θ's part at least ``least``, which may hold −inf."""
        step = self.solve(g_theta, g_coef)
        return self._solve_above(g_theta, g_coef, least) if (step[0] < least).any() else step

    def _solve_above(
        self, g_theta: Array, g_coef: Array, least: Array
    ) -> tuple[Array, Array, float]:
        """With the information as UᵀU, this is the least-squares problem U·step ≈ U⁻ᵀ·gradient.

        A QR decomposition takes out the free parameters, and leaves it non-negative.
        """
        upper, size = self.block.cholesky().T, len(least)
        factor = np.zeros((size + len(g_coef),) * 2)
        factor[:size, :size], factor[:size, size:] = upper, upper @ self.coupling
        factor[size:, size:] = (self.root * self.values).T
        of_theta = solve_triangular(upper, g_theta, trans="T", check_finite=False)
        goal = [of_theta, (g_coef - g_theta @ self.coupling) @ self.root]

        bounded = np.concatenate([np.isfinite(least), np.zeros(len(g_coef), bool)])
        least, k = least[bounded[:size]], np.count_nonzero(~bounded)
        columns = np.c_[factor[:, ~bounded], factor[:, bounded], np.concatenate(goal)]
        r = np.asarray(np.linalg.qr(columns, "r"))
        matrix, step = r[k:, k:-1], np.empty(len(bounded))
        lengths = np.linalg.norm(matrix, axis=0)
        above = nnls(matrix / lengths, r[k:, -1] - matrix @ least, maxiter=50 * size)[0]
        step[bounded] = least + above / lengths
        step[~bounded] = np.linalg.solve(r[:k, :k], r[:k, -1] - r[:k, k:-1] @ step[bounded])
        return step[:size], step[size:], np.sum((factor @ step) ** 2)
