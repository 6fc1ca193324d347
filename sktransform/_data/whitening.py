"""X in uncorrelated coordinates of unit variance, without its redundant directions."""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array, weighted_product


@dataclass(frozen=True)
class Whitening:
    """The solver sees (X − mean) @ basis, and β = basis @ its coefficients.

    Where columns are collinear, that is the β of least norm on standardised columns.
    """

    mean: Array
    scale: Array
    basis: Array
    #: Orthonormal directions, in standardised columns, along which no row's xβ changes.
    null: Array

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    def estimable(self, contrasts: Array) -> Array:
        """For each row c, whether the data determine cβ."""
        standard = contrasts / self.scale
        outside = np.linalg.norm(standard @ self.null, axis=-1)
        return outside <= 1e-5 * np.linalg.norm(standard, axis=-1)


def whiten(X: Array, weights: Array, alpha: float = 0.0) -> tuple[Whitening, Array]:
    """Whiten X. The penalty counts as variance, which keeps a ridge fit well conditioned."""
    share = weights / weights.sum()
    centered = X - X[0]  # makes a constant column exactly zero
    mean = share @ centered
    centered -= mean
    mean += X[0]
    with np.errstate(over="ignore", invalid="ignore"):
        covariance = weighted_product(centered, share, centered)
    if not np.isfinite(covariance).all():
        raise ValueError("X holds values beyond 1e150, whose squares overflow. Rescale them.")

    varies = np.sqrt(covariance.diagonal()) > 1e-15 * np.abs(mean)
    covariance = covariance * varies * varies[:, None] + alpha * np.eye(len(mean))
    scale = np.where(covariance.diagonal() > 0, np.sqrt(covariance.diagonal()), 1.0)
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    kept = values > 5e-14 * values.max(initial=0.0)
    basis = vectors[:, kept] / np.sqrt(values[kept]) * (varies / scale)[:, None]
    return Whitening(mean, scale, basis, vectors[:, ~kept]), centered @ basis
