"""A fitted regressor's β and γ in the user's columns, with their covariance."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ..._distribution.model import Model
from ..._inference.coefficients import Coefficients
from ..._inference.covariance import Covariance
from ..._inference.parameters import Parameters
from ..._inference.varying import slopes
from ..._numerics.arrays import Array
from ..._predictors.linear import LinearPredictor
from ..._predictors.whitening import Whitening


def coefficients(
    predictor: LinearPredictor, covariance: Covariance, factors: list[list[int]], at_zero: bool
) -> tuple[Coefficients, Coefficients]:
    """β where the scale columns are 0, or else at their origin, and γ, with their covariance.

    Far from the data β is lost in the error of γ. So all but ``coef_`` and its covariance take it
    at 0 only if that is near. ``factors`` has the columns of those without a reference level.
    """
    root, rank, beta = covariance.root, predictor.shift.rank, predictor.beta
    shift = predictor.shift
    of_beta = _about_their_means(shift.basis @ root[:rank], factors, shift.alpha)
    of_gamma = predictor.scale.basis @ root[rank : rank + predictor.scale.rank]
    if at_zero and predictor.roles.scale:  # β times exp(origin · γ)
        of_beta = of_beta + np.outer(beta, predictor.scale_origin @ of_gamma)
        beta, of_beta = predictor.multiplier * beta, predictor.multiplier * of_beta
    return (
        Coefficients(beta, of_beta, shift, covariance.kind),
        Coefficients(predictor.gamma, of_gamma, predictor.scale, covariance.kind),
    )


def _about_their_means(of_beta: Array, factors: list[list[int]], alpha: Array | float) -> Array:
    """The levels of these factors get the errors of their distances from the factor's mean.

    A ridge holds that mean at 0, and h takes up any change in it. So its variance is only the
    prior's, and would drown what the data say of each level.
    """
    of_beta, penalty = of_beta.copy(), np.full(len(of_beta), alpha)
    for levels in (own for own in factors if penalty[own].any()):
        of_beta[levels] -= np.average(of_beta[levels], axis=0, weights=penalty[levels])
    return of_beta


def tested_coefficients(
    predictor: LinearPredictor, covariance: Covariance, factors: list[list[int]], names: Array
) -> tuple[Array, Array, Coefficients]:
    """The names of β and γ, the positions of those that are estimated, and both together."""
    roles = predictor.roles
    return (
        np.array([*names, *(f"scale: {name}" for name in names[roles.scale])], dtype=object),
        np.r_[roles.free, len(names) + np.arange(len(roles.scale))],
        _joined(*coefficients(predictor, covariance, factors, predictor.scale_near_zero)),
    )


def parameters(
    model: Model,
    predictor: LinearPredictor,
    tested: Coefficients,
    spans: list[Whitening],
    free_share: float,
) -> Parameters:
    """The ``tested`` β and γ and any varying slopes, each with its column and its role."""
    roles = predictor.roles
    shift = np.where(np.isin(np.arange(roles.n_columns), roles.free), "shift", "")
    column = [*range(roles.n_columns), *roles.scale]
    role = [*shift, *["scale"] * len(roles.scale)]
    if roles.varying:
        tested = _with_slopes(model, spans, tested, roles.varying)
        n_slopes = len(tested.values) - len(column)
        column += [*np.resize(roles.varying, n_slopes)]
        role += ["varying"] * n_slopes
    return Parameters(tested, np.array(column), np.array(role), predictor.shift.ridged, free_share)


def _with_slopes(
    model: Model, spans: list[Whitening], first: Coefficients, varying: list[int]
) -> Coefficients:
    """These coefficients, and after them the slopes of the varying columns."""
    values, factor, null = slopes(model.baselines, spans, model.checked_covariance())
    # The clusters inform each slope of a column as they do its shift.
    basis = np.kron(np.eye(len(values) // len(varying)), first.whitening.basis[varying])
    whitening = Whitening(np.ones(len(values)), basis, null)
    first = replace(first, factor=np.pad(first.factor, ((0, 0), (0, len(values)))))
    return _joined(first, Coefficients(values, factor, whitening, first.kind))


def _joined(*parts: Coefficients) -> Coefficients:
    whitening = Whitening(
        np.concatenate([part.whitening.scale for part in parts]),
        block_diag(*(part.whitening.basis for part in parts)),
        block_diag(*(part.whitening.null for part in parts)),
    )
    values = np.concatenate([part.values for part in parts])
    return Coefficients(
        values, np.vstack([part.factor for part in parts]), whitening, parts[0].kind
    )
