"""Inference on the coefficients, for any model that is linear in X."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space, orth

from .._numerics.arrays import Array
from .._predictors.whitening import Whitening
from .chi_square import ChiSquareTest
from .covariance_type import CovarianceType
from .reference import Directions, Reference

#: A contrast of length 1 is estimable if less of it than this lies where the data cannot tell.
UNIDENTIFIED = 1e-5
#: A covariance is singular if some standard error is less than this share of the largest.
SINGULAR = 1e-7


@dataclass(frozen=True)
class Coefficients:
    """Estimates whose covariance is ``factor @ factor.T``."""

    values: Array
    factor: Array
    whitening: Whitening
    kind: CovarianceType

    def covariance(self) -> Array:
        """NaN where limits are refused."""
        return self.factor @ self.factor.T * (np.nan if self.kind.refusal else 1.0)

    def standard_errors(self, contrasts: Array | None = None) -> Array:
        """Of each row of ``contrasts``, or of each coefficient; NaN where the data cannot tell."""
        spread = self.factor if contrasts is None else contrasts @ self.factor
        contrasts = np.eye(len(self.values)) if contrasts is None else contrasts
        se = np.sqrt(np.einsum("ij,ij->i", spread, spread))
        return np.where(self.whitening.estimable(contrasts) & (not self.kind.refusal), se, np.nan)

    def reference(self, contrasts: Array | None = None) -> Reference:
        """Of each row of ``contrasts``, or of each coefficient."""
        basis = self.whitening.basis
        return self.kind.reference(Directions(basis if contrasts is None else contrasts @ basis))

    def test(self, contrasts: Array) -> ChiSquareTest:
        """Wald's test that every estimable combination of the rows of ``contrasts`` is 0."""
        self.kind.check()
        standard = contrasts / self.whitening.scale
        lengths = np.linalg.norm(standard, axis=1)
        span = orth((standard[lengths > 0] / lengths[lengths > 0, None]).T).T
        outside = span @ self.whitening.null
        # The added entry makes the tolerance absolute.
        outside = np.block([[outside, np.zeros((len(span), 1))], [np.zeros(outside.shape[1]), 1]])
        tested = null_space(outside.T, rcond=UNIDENTIFIED)[:-1].T @ span * self.whitening.scale
        if len(tested) == 0:
            raise ValueError(
                "Nothing to test: these columns are constant, or other columns repeat them."
            )
        if not self.kind.can_test(len(tested)):
            raise ValueError(
                f"A test on {len(tested)} df needs more clusters than that, and the fit has "
                f"{self.kind.n_clusters}. Test fewer coefficients."
            )
        effects, _, rank, _ = np.linalg.lstsq(tested @ self.factor, tested @ self.values, SINGULAR)
        if rank < len(tested):
            raise ValueError(
                f"The covariance of these {len(tested)} coefficients is singular. There may be too "
                "few clusters, or a coefficient that is fixed or has no finite estimate."
            )
        return self.kind.test(effects @ effects, len(tested), tested @ self.whitening.basis)
