"""The information matrix of (θ, β), factored through its Schur complement for β."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from .._numerics.arrays import Array
from .blocks import Block, DenseBlock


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
    def factor(cls, block: Block, cross: Array, corner: Array, n: float) -> "Information":
        coupling = block.solve(cross)
        values, vectors = np.linalg.eigh(corner - cross.T @ coupling)
        if values.min(initial=0.0) < -1e-7 * n:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        values = np.maximum(np.abs(values), 1e-15 * n)
        return cls(block, coupling, values, vectors / np.sqrt(values))

    def solve(self, g_theta: Array, g_coef: Array) -> tuple[Array, Array]:
        """The Newton step for a gradient."""
        coef = self.root @ (self.root.T @ (g_coef - g_theta @ self.coupling))
        return self.block.solve(g_theta) - self.coupling @ coef, coef

    def reaction(self, constraints: Array, target: Array) -> Array:
        """The gradient that keeps C θ ≥ 0 after a step that would otherwise end at ``target``.

        It is Cᵀμ, where the multipliers μ ≥ 0 solve the dual of the quadratic programme, a
        non-negative least-squares problem.
        """
        assert isinstance(self.block, DenseBlock)
        normals = np.vstack([self.block.inverse_lower, (self.coupling @ self.root).T])
        normals = normals @ constraints.T
        lengths = np.linalg.norm(normals, axis=0)
        goal = np.concatenate([-self.block.lower.T @ target, np.zeros(len(self.values))])
        multipliers = nnls(normals / lengths, goal, maxiter=50 * len(lengths))[0]
        return constraints.T @ (multipliers / lengths)
