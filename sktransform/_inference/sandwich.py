"""From a fit to its covariance: the inverse information, or a sandwich of its rows' scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from .._fitting.grouped import GroupedFit
from .._fitting.training import Fit
from .._likelihood.derivatives import Derivatives
from .cluster_shares import ClusterShares
from .covariance import Covariance, square_factor
from .covariance_type import CovarianceType
from .group_variance import GroupVariance
from .left_out import left_out_moves
from .sums import cluster_sums
from .working import WorkingPredictor


def with_working_model(kind: CovarianceType, fit: Fit) -> CovarianceType:
    """With what gives each contrast its own degrees of freedom, if it is to have them."""
    if kind.refusal or not kind.own_df:
        return kind
    if isinstance(fit, GroupedFit):
        return replace(kind, working=GroupVariance.of(fit))
    sample, rows = fit.training.sample, fit.training.outcome.rows
    return replace(kind, working=ClusterShares.of(_working_predictors(fit), sample, rows))


def _working_predictors(fit: Fit) -> Iterator[WorkingPredictor]:
    """The shift, and any log scale. They come one at a time, since each holds a copy of its X."""
    matrices, outcome = fit.training.matrices, fit.training.outcome
    stratum = fit.training.sample.stratum[outcome.rows]
    for a, (X, place) in enumerate(zip(matrices.columns, matrices.places, strict=True)):
        information = outcome.likelihood.weights * fit.step.derivatives.predictor_information[a, a]
        yield WorkingPredictor.of(X, matrices.penalty[place, place], information, stratum)


def covariance_of(fit: Fit, kind: CovarianceType) -> Covariance:
    step, training = fit.step, fit.training
    information = step.information
    plain = Covariance(information.block, information.coupling, information.root, kind)
    if not kind.sandwich:
        return plain
    derivatives = left_out_derivatives(fit) if kind.corrected else step.derivatives
    groups = cluster_sums(
        training.outcome.likelihood.weights, training.sample, training.outcome.rows
    )
    scores = step.face.design.gather_by(derivatives.score, groups)
    pairs = zip(derivatives.predictor_score, training.matrices.columns, strict=True)
    by_coef = np.hstack([groups @ (score[:, None] * X) for score, X in pairs])
    influence = (by_coef - scores @ plain.coupling) @ plain.root  # times rootᵀ, it is on ψ
    values, vectors = np.linalg.eigh(influence.T @ influence)
    return replace(
        plain,
        root=plain.root @ vectors * np.sqrt(np.maximum(values, 0.0)),
        scores=scores if sparse.issparse(scores) else square_factor(scores),
        score_with_coef=plain.block.solve(scores.T @ influence) @ plain.root.T,
    )


def left_out_derivatives(fit: Fit) -> Derivatives:
    """The derivatives, with each row's scores as they would be in a fit without its cluster."""
    derivatives, sample, outcome = fit.step.derivatives, fit.training.sample, fit.training.outcome
    assert sample.clusters is not None
    scores = outcome.likelihood.weights * derivatives.predictor_score
    moves = [
        left_out_moves(predictor, score, sample.clusters[outcome.rows])
        for predictor, score in zip(_working_predictors(fit), scores, strict=True)
    ]
    return derivatives._replace(
        score=derivatives.score + np.einsum("ai,aji->ji", moves, derivatives.cross),
        predictor_score=derivatives.predictor_score
        + np.einsum("ai,aji->ji", moves, derivatives.predictor_information),
    )
