"""The gradient of each row's mean, which is −Σ dy · f(z) · ∇z over the nodes of a rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._inference.gradient import Gradient
from .._numerics.arrays import Array, chunks
from .batch import Batch
from .model import PRECISION
from .placement import Placement, over_rows, sums_over_rows
from .quadrature import Quadrature

#: The entries of gradients that become standard errors at a time.
SLOPES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class MeanGradient:
    """Written out it would be rows × levels. It is kept as ``basis`` times slopes at the nodes."""

    batch: Batch
    rule: Quadrature

    @cached_property
    def basis(self) -> Array | sparse.sparray:
        """Of shape (size of θ, nodes)."""
        bases = [flank.basis for flank in self.rule.flanks]
        return sparse.hstack(bases) if sparse.issparse(bases[0]) else np.hstack(bases)

    def slopes(self, at: Placement) -> tuple[Array, Array]:
        """For each row, two columns by its shift and log scale, and one by h at each node."""
        z = np.hstack([flank.z(at) for flank in self.rule.flanks])
        dy = np.concatenate([flank.weights[:, 0] for flank in self.rule.flanks])
        density = self.batch.link.pdf(z)
        slope = density if at.scale is None else density / at.scale[:, None]
        return np.c_[slope @ dy, density * z @ dy], -slope

    def of_sums(self, weights: sparse.csc_array) -> Gradient:
        """The gradient of ``weights @ means``."""
        batch, cost = self.batch, self.rule.cost

        def of_rows(at: Placement) -> Array:
            by_predictors, by_h = self.slopes(at)
            return by_predictors if factored else np.c_[by_predictors, by_h @ self.basis.T]

        factored = sparse.issparse(self.basis)
        rows = over_rows(of_rows, batch.placement, batch.link, cost)
        by_coef = weights @ batch.by_coef(*rows.T[:2])
        if not factored:
            return Gradient(weights @ batch.by_parameters(rows[:, 2:]), by_coef)
        by_h = sums_over_rows(
            lambda at: self.slopes(at)[1], batch.placement, batch.link, cost, weights
        )
        return Gradient(by_h, by_coef, sparse.csr_array(self.basis))

    def standard_errors(self) -> Array:
        """Of each row. Its covariances are smooth in its placement, so they are interpolated."""
        batch, covariance = self.batch, self.batch.covariance
        covariances = covariance.covariances_in(self.basis, PRECISION)

        def of_rows(at: Placement) -> Array:
            by_predictors, by_h = self.slopes(at)
            return np.c_[
                by_predictors, covariances(by_h.T) if at.theta is None else by_h @ self.basis.T
            ]

        def finish(batch: Batch, rows: Array) -> Array:
            by_coef = batch.by_coef(*rows.T[:2])
            if batch.varying is None:
                return covariance.errors_from(rows[:, 2:], by_coef)
            return covariance.standard_errors(Gradient(batch.by_parameters(rows[:, 2:]), by_coef))

        result = over_rows(of_rows, batch.placement, batch.link, self.rule.cost)
        parts = chunks(len(result), result.shape[1], SLOPES_AT_ONCE)
        return np.concatenate([finish(batch[rows], result[rows]) for rows in parts])
