"""The effect of a varying column, as a function of y."""

import numpy as np

from .._numerics.arrays import Array
from .model import Model


def varying_effect(model: Model, stratum: int, column: int, y: Array) -> tuple[Array, Array]:
    """β − b(y) for one unit of the column, and its standard error; NaN where h is infinite."""
    predictors, fitted = model.predictors, model.strata[stratum]
    assert fitted.mixing is not None
    k, gradient = predictors.roles.varying.index(column), fitted.h.gradient(y).T
    corner = np.zeros((len(y), len(predictors.roles.varying)))
    at_low = fitted.mixing.pull(gradient, corner)
    corner[:, k] = 1.0
    by_theta = (at_low - fitted.mixing.pull(gradient, corner)) / predictors.box[1][k]
    effect = model.beta[column] + fitted.parameters @ by_theta

    # As in the summary, users see the effect times exp(origin · γ) if 0 is near the data.
    at_zero = predictors.scale_near_zero
    by_beta = np.tile(predictors.shift.basis[column], (len(y), 1))
    by_gamma = np.outer(effect, at_zero * predictors.scale_origin @ predictors.scale.basis)
    covariance = model.covariance_of(stratum)
    se = covariance.standard_error(covariance.moments(by_theta), np.hstack([by_beta, by_gamma]))
    unit = np.where(np.isfinite(fitted.h.at(y)), model.unit if at_zero else 1.0, np.nan)
    identified = predictors.shift.estimable(np.eye(len(model.beta))[column])
    return unit * effect, unit * np.where(identified, se, np.nan)
