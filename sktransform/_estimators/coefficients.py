"""A fitted regressor's β and γ in the user's columns, with their covariance."""

import numpy as np
from scipy.linalg import block_diag

from .._data.whitening import Whitening
from .._distribution.model import Model
from .._inference.coefficients import Coefficients
from .._numerics.arrays import Array


def coefficients(model: Model, at_zero: bool) -> tuple[Coefficients, Coefficients]:
    """β where the scale columns are 0, or else at their origin, and γ, with their covariance.

    Far from the data β is lost in the error of γ. So all but ``coef_`` and its covariance take it
    at 0 only if that is near.
    """
    predictors, root = model.predictors, model.covariance.root
    rank, beta = predictors.shift.rank, model.beta
    of_beta, of_gamma = predictors.shift.basis @ root[:rank], predictors.scale.basis @ root[rank:]
    if at_zero and predictors.roles.scale:  # β times exp(origin · γ)
        of_beta = model.unit * (of_beta + np.outer(beta, predictors.scale_origin @ of_gamma))
        beta = model.unit * beta
    return (
        Coefficients(beta, of_beta, predictors.shift),
        Coefficients(model.gamma, of_gamma, predictors.scale),
    )


def tested_coefficients(model: Model, names: Array) -> tuple[Array, Array, Coefficients]:
    """The names of β and γ, the positions of those that are estimated, and both together."""
    roles = model.predictors.roles
    beta, gamma = coefficients(model, model.predictors.scale_near_zero)
    parts = beta.whitening, gamma.whitening
    whitening = Whitening(
        np.concatenate([part.scale for part in parts]),
        block_diag(*(part.basis for part in parts)),
        block_diag(*(part.null for part in parts)),
    )
    return (
        np.array([*names, *(f"scale: {name}" for name in names[roles.scale])], dtype=object),
        np.r_[roles.free, len(names) + np.arange(len(roles.scale))],
        Coefficients(np.r_[beta.values, gamma.values], np.r_[beta.factor, gamma.factor], whitening),
    )
