"""The covariance of θ and the solver's coefficients ψ, in factors that are never K × K.

docs/covariance.md derives the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._likelihood.blocks import Block, DenseBlock, LessenedBlock, StackedBlock, TridiagonalBlock
from .._numerics.arrays import Array, chunks
from .._numerics.floats import REMOTE
from .._numerics.plain import PlainData
from .covariance_type import CovarianceType
from .gradient import Gradient
from .tridiagonal import (
    inverse_diagonal,
    log_decay,
    part_of_block,
    part_of_scores,
    sandwich_diagonal,
)

#: With interval censoring, the most thresholds whose variance is computed one by one.
EXACT_THRESHOLDS = 1024
#: A probability given survival depends on two thresholds, and its hazard on three.
FEW_THRESHOLDS = 3
#: A pass costs as much for each threshold as this many entries of a projection.
PASS_COST = 100
#: A pass over this many numbers for each column of a basis is too cheap to be worth sparing.
CHEAP_PASS = 4
#: A new direction is kept down to this share of the tolerance, since only a sample has shown it.
SAMPLING_MARGIN = 0.1
#: New directions are sought in this many gradients at a time. They mostly serve the others too.
SAMPLED_GRADIENTS = 32


@dataclass(frozen=True)
class Covariance(PlainData):
    """The errors are ψ and θ = A⁻¹ s − W ψ, where s is θ's score and W the ``coupling``.

    In the model's own covariance s has variance A and is uncorrelated with ψ. In the sandwich
    both come from each cluster's ``scores``.
    """

    block: Block
    coupling: Array
    #: R with Var(ψ) = R Rᵀ.
    root: Array
    kind: CovarianceType
    #: U with Var(s) = UᵀU, and Cov(A⁻¹ s, ψ).
    scores: Array | sparse.csr_array | None = None
    score_with_coef: Array | None = None

    def of_strata(self, strata: list[int]) -> Covariance:
        """The covariance of these strata's θ, one after another, and of ψ."""
        if not isinstance(whole := self._whole, StackedBlock):
            return self
        blocks = [whole.blocks[s] for s in strata]
        places: Array = np.r_[*(whole.places[s] for s in strata)]
        block = StackedBlock(blocks) if len(blocks) > 1 else blocks[0]
        if isinstance(self.block, LessenedBlock):
            block = LessenedBlock(block, self.block.V[places])
        if self.scores is None or self.score_with_coef is None:
            return replace(self, block=block, coupling=self.coupling[places])
        scores = self.scores[:, places]
        if all(isinstance(block, DenseBlock) for block in blocks):
            scores = square_factor(sparse.csr_array(scores).toarray())
        coupling, shared = self.coupling[places], self.score_with_coef[places]
        return Covariance(block, coupling, self.root, self.kind, scores, shared)

    def of_thresholds(self, kept: slice) -> Covariance:
        """The covariance of a run of θ and of ψ, for a tridiagonal block."""
        assert isinstance(self.block, TridiagonalBlock)
        part = replace(self, block=part_of_block(self.block, kept), coupling=self.coupling[kept])
        if self.scores is None or self.score_with_coef is None:
            return part
        scores = part_of_scores(self.block, sparse.csr_array(self.scores), kept)
        return replace(part, scores=scores, score_with_coef=self.score_with_coef[kept])

    @cached_property
    def _with_coef(self) -> Array:
        """Cov(θ, ψ)."""
        return (
            0.0 if self.score_with_coef is None else self.score_with_coef
        ) - self.coupling @ self.root @ self.root.T

    def _times(self, g: Array) -> Array:
        """Var(θ) g."""
        product = self.block.solve(g)
        if self.scores is not None and self.score_with_coef is not None:
            product = self.block.solve(self.scores.T @ (self.scores @ product))
            product -= self.score_with_coef @ (self.coupling.T @ g)
        return product - self.coupling @ (self._with_coef.T @ g)

    def covariances(self, g: Array) -> Array:
        """For each column of g a row: the variance of gᵀθ, and then its covariance with ψ."""
        return np.c_[np.einsum("ij,ij->j", g, self._times(g)), g.T @ self._with_coef]

    def factor(self, g: Array) -> Array:
        """F with Var(gᵀθ) = F Fᵀ. Its first columns go with those of ``root``."""
        shared = np.linalg.lstsq(self.root, self._with_coef.T @ g)[0].T
        values, vectors = np.linalg.eigh(g.T @ self._times(g) - shared @ shared.T)
        return np.c_[shared, vectors * np.sqrt(np.maximum(values, 0.0))]

    def _cheap_beside(self, size: int) -> bool:
        """Whether a pass over the thresholds costs little beside projecting this many numbers."""
        work = len(self.coupling) + (0 if self.scores is None else self.scores.size)
        return isinstance(self.block, TridiagonalBlock) and work <= CHEAP_PASS * size

    def covariances_in(
        self, basis: Array | sparse.sparray, tol: float, noise: float = 1 / REMOTE
    ) -> Callable[[Array], Array]:
        """``f -> covariances(basis @ f)`` for very many f, each to the relative precision ``tol``.

        They lie close to a small subspace. It grows as they come, and only a new direction
        costs a pass over the thresholds. A part of f below ``noise`` is no new direction.
        """
        if not sparse.issparse(basis) or self._cheap_beside(basis.shape[1]):
            return lambda f: self.covariances(basis @ f)
        sizes = np.abs(basis).sum(axis=0)[:, None] + 1 / REMOTE
        with_coef = basis.T @ self._with_coef
        span, variance = np.empty((len(sizes), 0)), np.empty((0, 0))

        def covariances(f: Array) -> Array:
            nonlocal span, variance
            if span.size > PASS_COST * basis.shape[0]:
                return self.covariances(basis @ f)
            scaled = f * sizes
            inside = span.T @ scaled
            rest = (scaled - span @ inside) / (np.linalg.norm(scaled, axis=0) + noise / tol)
            if (new := _directions(span, rest, tol)).size:
                parts = (new[:, part] / sizes for part in chunks(new.shape[1], basis.shape[0]))
                image = np.hstack([basis.T @ self._times(basis @ g) / sizes for g in parts])
                across = span.T @ image
                variance = np.block([[variance, across], [across.T, new.T @ image]])
                span, inside = np.hstack([span, new]), np.vstack([inside, new.T @ scaled])
            return np.c_[np.einsum("ij,ij->j", inside, variance @ inside), f.T @ with_coef]

        return covariances

    @cached_property
    def threshold_covariances(self) -> Array:
        """``covariances`` of each element of θ."""
        if isinstance(self.block, LessenedBlock):
            found = replace(self, block=self.block.whole).threshold_covariances
            found[:, 0] += np.einsum("ij,ij->i", self.block.V, self.block.V)
            return found
        if isinstance(self.block, TridiagonalBlock):
            if self.score_with_coef is None:
                own, shared = inverse_diagonal(self.block), self._with_coef
            else:
                own = sandwich_diagonal(self.block, self.scores)
                shared = self._with_coef + self.score_with_coef
            return np.c_[own - np.einsum("ij,ij->i", self.coupling, shared), self._with_coef]

        size = len(self.coupling)
        k = np.arange(size)
        if size > EXACT_THRESHOLDS:  # variances change fastest in the tails
            half = np.geomspace(1, size / 2, EXACT_THRESHOLDS // 4).round().astype(int)
            k = np.unique(np.r_[half - 1, size - half])
        units = (np.arange(size)[:, None] == k[part] for part in chunks(len(k), size))
        exact = np.concatenate([self.covariances(unit.astype(float))[:, 0] for unit in units])
        return np.c_[np.interp(np.arange(size), k, exact), self._with_coef]

    def standard_errors(self, gradient: Gradient) -> Array:
        """By the delta method."""
        g = gradient.by_theta
        if not isinstance(g, sparse.csr_array):
            return self.errors_from(self.covariances(g.T), gradient.by_coef)
        counts = np.diff(g.indptr)
        if counts.max(initial=0) > self.thresholds_on_record:
            return self.errors_from(self.covariances(g.toarray().T), gradient.by_coef)
        covariances, entries = g @ self.threshold_covariances, g.sorted_indices().tocoo()
        row, k, slope = entries.row, entries.col, entries.data
        terms = slope**2 * self.threshold_covariances[k, 0]
        for lag in range(1, counts.max(initial=0)):
            first = np.flatnonzero(row[lag:] == row[:-lag])
            between = self._between(k[first], k[first + lag])
            terms[first] += 2 * slope[first] * slope[first + lag] * between
        covariances[:, 0] = np.bincount(row, terms, len(counts))
        return self.errors_from(covariances, gradient.by_coef)

    @property
    def thresholds_on_record(self) -> int:
        """How many a quantity may depend on, and still need no pass over them all."""
        chain = self.scores is None and isinstance(self._whole, TridiagonalBlock)
        return FEW_THRESHOLDS if chain else 1

    @property
    def _whole(self) -> Block:
        return self.block.whole if isinstance(self.block, LessenedBlock) else self.block

    @cached_property
    def _chain(self) -> tuple[Array, Array]:
        assert isinstance(self._whole, TridiagonalBlock)
        return inverse_diagonal(self._whole), log_decay(self._whole)

    def _between(self, j: Array, k: Array) -> Array:
        """Cov(θ_j, θ_k) for j < k, in the model's own covariance of a tridiagonal block."""
        diagonal, decay = self._chain
        found = np.exp(decay[k] - decay[j]) * diagonal[k]
        if isinstance(self.block, LessenedBlock):
            found += np.vecdot(self.block.V[j], self.block.V[k])
        return found - np.vecdot(self.coupling[j], self._with_coef[k])

    def errors_from(self, covariances: Array, by_coef: Array) -> Array:
        """The same, given the ``covariances`` of the gradients by θ."""
        spread = by_coef @ self.root
        variance = covariances[:, 0] + 2 * np.einsum("ij,ij->i", covariances[:, 1:], by_coef)
        return np.sqrt(np.maximum(variance + np.einsum("ij,ij->i", spread, spread), 0.0))


def _directions(span: Array, rest: Array, tol: float) -> Array:
    """Orthonormal columns beside those of ``span``, which leave less than ``tol`` of ``rest``."""
    known = span.shape[1]
    while (rest := rest[:, np.linalg.norm(rest, axis=0) > tol]).size:
        sample = rest[:, :: -(-rest.shape[1] // SAMPLED_GRADIENTS)]
        vectors, values, _ = np.linalg.svd(sample, full_matrices=False)
        new = vectors[:, values > SAMPLING_MARGIN * tol]
        new = np.linalg.qr(new - span @ (span.T @ new))[0]  # small values magnify the rounding
        span, rest = np.hstack([span, new]), rest - new @ (new.T @ rest)
    return span[:, known:]


def square_factor(scores: Array) -> Array:
    """A square U with the same UᵀU."""
    return np.asarray(np.linalg.qr(scores, "r"))
