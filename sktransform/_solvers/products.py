"""The information matrix of (θ, β) as products with X, solved by conjugate gradients."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from .._likelihood.blocks import Block, DenseBlock
from .._likelihood.derivatives import Derivatives
from .._likelihood.design import Design
from .._numerics.arrays import Array
from .._predictors.wide import WideMatrices
from .preconditioners import Preconditioner, Solve, preconditioner

#: Conjugate gradients end here at the latest. What they have by then is still a step uphill.
MAX_ITERATIONS = 500


@dataclass(frozen=True)
class Products:
    """[[A, C], [Cᵀ, D]], where only A is formed. A vector holds θ, and then the coefficients."""

    design: Design
    derivatives: Derivatives
    weights: Array
    block: Block
    matrices: WideMatrices
    #: The diagonal that the penalty adds to D.
    ridge: Array
    #: The share of a right-hand side that ``solve`` may leave.
    precision: float
    #: ``Memory.recall``, for these columns.
    recall: Callable[[Array, Callable[[], Preconditioner]], Preconditioner]

    @cached_property
    def _cross(self) -> Array:
        return self.weights * self.derivatives.cross

    @cached_property
    def _own(self) -> Array:
        return self.weights * self.derivatives.predictor_information

    @cached_property
    def _open_ends(self) -> Array:
        return self.design.ends(np.zeros(self.design.size))

    @cached_property
    def _preconditioner(self) -> Preconditioner:
        parts = self.design, self.block, self.matrices, self._cross, self._own, self.ridge
        return self.recall(self._own, partial(preconditioner, *parts))

    def _ends(self, theta: Array) -> Array:
        return self.design.ends(theta) - self._open_ends

    def _by_theta(self, moves: Array) -> Array:
        """C coef, from what coef adds to the predictors."""
        return self.design.gather(np.einsum("aei,ai->ei", self._cross, moves))

    def _by_coef(self, theta: Array, coef: Array, moves: Array) -> Array:
        """Cᵀ θ + D coef."""
        by_row = np.einsum("aei,ei->ai", self._cross, self._ends(theta))
        by_row += np.einsum("abi,bi->ai", self._own, moves)
        pairs = zip(by_row, self.matrices.columns, strict=True)
        return np.concatenate([own @ X for own, X in pairs]) + self.ridge * coef

    def times(self, x: Array) -> Array:
        theta, coef = np.split(x, [self.design.size])
        moves = np.array(self.matrices.moves(coef))
        by_theta = self.block.times(theta) + self._by_theta(moves)
        return np.concatenate([by_theta, self._by_coef(theta, coef, moves)])

    def solve(self, rhs: Array, free: Array) -> Array:
        """θ is eliminated through A, which leaves S = D − CᵀA⁻¹C for the coefficients.

        Raises ``LinAlgError`` on meeting a direction in which S is not positive.
        """
        size = self.design.size
        solve_block, free = _within(self.block, free[:size]), free[size:]

        theta, coef = solve_block(rhs[:size]), np.zeros(len(free))
        residual = free * (rhs[size:] - self._by_coef(theta, coef, np.zeros(self._own.shape[1:])))
        if not residual.any():
            return np.concatenate([theta, coef])

        inverse, enough = self._preconditioner(free), self.precision**2 * (residual @ residual)
        direction, previous = coef, np.inf
        for _ in range(MAX_ITERATIONS):
            steepest = inverse(residual)
            current = residual @ steepest
            direction, previous = steepest + current / previous * direction, current
            moves = np.array(self.matrices.moves(direction))
            of_theta = -solve_block(self._by_theta(moves))
            product = free * self._by_coef(of_theta, direction, moves)
            if not (curvature := direction @ product) > 0:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            length = current / curvature
            theta, coef = theta + length * of_theta, coef + length * direction
            residual = residual - length * product
            if residual @ residual <= enough:
                break
        return np.concatenate([theta, coef])


def _within(block: Block, free: Array) -> Solve:
    """A⁻¹ among the free parameters. Only a small block has bounds that hold any."""
    if free.all():
        return block.solve
    lower = block.cholesky() * free[:, None]
    rest = DenseBlock(lower @ lower.T + np.diag(~free))
    return lambda rhs: rest.solve(free * rhs)
