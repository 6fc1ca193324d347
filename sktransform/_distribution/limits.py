"""Standard errors of the CDF and the mean, by the delta method."""

import numpy as np
from scipy import sparse

from .._bases.steps import StepFunction
from .._numerics.arrays import Array, chunks
from .batch import Batch
from .placement import Placement, over_rows


def threshold_error(batch: Batch, h: StepFunction, k: Array, z: Array) -> Array:
    """The standard error of each row's z at its threshold k."""
    if batch.varying is None:
        return batch.z_error(batch.covariance.threshold_moments.take(k, axis=0), z)
    return batch.z_error(batch.covariance.moments(batch.pull(h.threshold_gradient(k).T)), z)


def link_scale(batch: Batch, y: Array) -> Array:
    """G[F(y | x)] and its standard error, as two columns."""
    h, z = batch.h, batch.z(batch.h.at(y))
    finite = np.where(np.isfinite(z), z, 0.0)
    if isinstance(h, StepFunction):
        error = threshold_error(batch, h, np.clip(h.count(y) - 1, 0, len(h.thresholds) - 1), finite)
    else:
        error = batch.z_error(batch.covariance.moments(batch.pull(h.gradient(y).T)), finite)
    return np.c_[z, error * np.isfinite(z)]


def mean_error(batch: Batch, upper: float) -> Array:
    """The standard error of E min(Y, upper), whose gradient is −Σ dy · f(z) · ∇z."""
    rule = batch.quadrature(upper)
    bases = [side.basis for side in rule.sides]
    basis = sparse.hstack(bases) if sparse.issparse(bases[0]) else np.hstack(bases)
    dy = np.concatenate([side.weights[:, 0] for side in rule.sides])
    moments = batch.covariance.moments_in(basis, 1e-9)

    def gradient(at: Placement) -> Array:
        z = np.hstack([side.z(at) for side in rule.sides])
        density = batch.link.pdf(z)
        slope = density if at.scale is None else density / at.scale[:, None]
        by_theta = moments(-slope.T) if at.theta is None else -slope @ basis.T
        return np.c_[slope @ dy, density * z @ dy, by_theta]

    def error(batch: Batch, result: Array) -> Array:
        by_shift, by_log_scale, rest = result[:, 0], result[:, 1], result[:, 2:]
        if batch.varying is not None:
            rest = batch.covariance.moments(batch.pull(rest.T))
        return batch.covariance.standard_error(rest, batch.by_coef(by_shift, by_log_scale))

    result = over_rows(gradient, batch.placement, batch.link, rule.cost)
    parts = chunks(len(result), result.shape[1], 1 << 18)
    return np.concatenate([error(batch[rows], result[rows]) for rows in parts])
