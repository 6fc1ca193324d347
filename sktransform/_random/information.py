"""The marginal information H − TᵀT: the complete information less the missing.

TᵀT ties every threshold to every other, so for many of them it is never formed. For a step,
conjugate gradients need only its products, and with H⁻¹ as their preconditioner few of those. For
the covariance a few dozen directions hold all of it that matters, since it acts on smooth changes
of h.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._likelihood.blocks import Block, LessenedBlock
from .._numerics.arrays import Array, chunks
from .._numerics.sparse import dense
from .._solvers.information import Information

#: An eigenvalue below this share of the largest is rounding.
ROUNDING = 1e-13
#: Up to this many parameters of h, their missing information is formed.
MAX_DENSE = 50
#: The relative error of a Newton step.
STEP_PRECISION = 1e-3
#: Each stratum that the groups are nested in can take one step, and the rest about ten together.
MAX_STEPS = 1000
#: The directions are doubled from this number until the last misses only this share of its
#: information. Standard errors are then right to about five digits. Each stratum needs its own
#: directions, at a cubic cost, so the share doubles with them, up to the last figure.
FIRST_RANK, NEGLIGIBLE_SHARE, LARGEST_SHARE = 20, 2e-3, 0.05
#: The entries of a product with T that are held at a time (64 MB).
ENTRIES_AT_ONCE = 1 << 23

type Product = Callable[[Array], Array]
type Matrix = Array | sparse.sparray


def conjugate_gradients(inverse: Product, missing: Product, rhs: Array) -> Array:
    """(H − M)⁻¹ rhs, from products with H⁻¹ and M.

    Raises ``LinAlgError`` on meeting a direction in which H − M is not positive.
    """
    solution, residual = np.zeros(len(rhs)), rhs.copy()
    direction, image = inverse(rhs), rhs  # the image is H @ direction
    size = residual @ direction
    enough = STEP_PRECISION**2 * size
    for _ in range(MAX_STEPS):
        if size <= enough:
            break
        change = image - missing(direction)
        if not (curvature := direction @ change) > 0:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        solution += size / curvature * direction
        residual -= size / curvature * change
        fresh = inverse(residual)
        size, before = residual @ fresh, size
        direction, image = fresh + size / before * direction, residual + size / before * image
    return solution


def leading_factor(block: Block, U: Matrix) -> Array:
    """B with B Bᵀ = UᵀU in the directions where that is a noticeable share of ``block``.

    This is Nyström's approximation, after one step of subspace iteration.
    """
    size, rank, rng = U.shape[1], FIRST_RANK, np.random.default_rng(0)
    while rank < size / 2:
        factor = rng.standard_normal((size, rank))
        for _ in range(2):
            directions = _whitened(solved := block.solve(factor), factor.T @ solved)
            parts = chunks(directions.shape[1], U.shape[0], ENTRIES_AT_ONCE)
            image = np.hstack([U.T @ (U @ directions[:, part]) for part in parts])
            factor = _whitened(image, directions.T @ image)
        shares = np.linalg.eigvalsh(factor.T @ block.solve(factor))
        if len(shares) < rank or shares[0] < min(
            NEGLIGIBLE_SHARE * rank / FIRST_RANK, LARGEST_SHARE
        ):
            return factor
        rank *= 2
    return _whole_factor(U)


def _whitened(vectors: Array, gram: Array) -> Array:
    """Combinations of the columns whose ``gram`` matrix is I, without those lost in rounding."""
    values, rotation = np.linalg.eigh(gram)
    kept = values > ROUNDING * values.max(initial=0.0)
    return vectors @ (rotation[:, kept] / np.sqrt(values[kept]))


def _whole_factor(U: Matrix) -> Array:
    values, vectors = np.linalg.eigh(dense(U.T @ U))
    return vectors * np.sqrt(np.maximum(values, 0.0))


@dataclass(frozen=True)
class MarginalInformation:
    complete: Information
    #: T's columns for θ and for the coefficients.
    by_theta: Matrix
    by_coef: Array
    n: float
    #: Whether θ has bounds, which only a block that is formed can keep.
    bounded: bool

    def with_share(self, share: float) -> MarginalInformation:
        """With only this share of the missing information taken off."""
        if share == 1:
            return self
        root = np.sqrt(share)
        return replace(self, by_theta=root * self.by_theta, by_coef=root * self.by_coef)

    @property
    def _is_small(self) -> bool:
        return self.bounded or self.by_theta.shape[1] <= MAX_DENSE

    def factor(self) -> Information:
        """Raises ``LinAlgError`` if it is not positive definite."""
        complete, U = self.complete, self.by_theta
        missing = _whole_factor(U) if self._is_small else leading_factor(complete.block, U)
        block = LessenedBlock.of(complete.block, missing)
        # In terms of θ + Wβ the complete information has no part across.
        rest, root = self.by_coef - U @ complete.coupling, complete.root * complete.values
        result = Information.factor(block, -(U.T @ rest), root @ root.T - rest.T @ rest, self.n)
        return replace(result, coupling=result.coupling + complete.coupling)

    def step(self, g_theta: Array, g_coef: Array, least: Array) -> tuple[Array, Array, float]:
        """The Newton step and its decrement, with θ's part at least ``least``."""
        if self._is_small:
            return self.factor().step(g_theta, g_coef, least)
        size, gradient = len(g_theta), np.r_[g_theta, g_coef]

        def inverse(g: Array) -> Array:
            return np.concatenate(self.complete.solve(g[:size], g[size:])[:2])

        def missing(x: Array) -> Array:
            spread = self.by_theta @ x[:size] + self.by_coef @ x[size:]
            return np.r_[spread @ self.by_theta, spread @ self.by_coef]

        whole = conjugate_gradients(inverse, missing, gradient)
        return whole[:size], whole[size:], float(whole @ gradient)
