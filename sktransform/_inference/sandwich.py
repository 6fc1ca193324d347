"""From a fit to its covariance: the inverse information, or a sandwich of its rows' scores."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._data.sample import Sample
from .._fitting.grouped import GroupedFit
from .._fitting.training import Fit
from .._likelihood.derivatives import Derivatives
from .._numerics.arrays import Array
from .cluster_shares import ClusterShares
from .covariance import Covariance, square_factor
from .covariance_type import CovarianceType
from .group_variance import GroupVariance
from .left_out import group_sums, left_out_moves


def with_working_model(kind: CovarianceType, fit: Fit) -> CovarianceType:
    """With what gives each contrast its own degrees of freedom, if it is to have them."""
    if kind.refusal or not kind.own_df:
        return kind
    if isinstance(fit, GroupedFit):
        return replace(kind, working=GroupVariance.of(fit))
    matrices, outcome = fit.training.matrices, fit.training.outcome
    information = outcome.likelihood.weights * fit.step.derivatives.predictor_information
    predictors = [
        (X, matrices.penalty[place, place], information[a, a])
        for a, (X, place) in enumerate(zip(matrices.columns, matrices.places, strict=True))
    ]
    return replace(kind, working=ClusterShares.of(predictors, fit.training.sample, outcome.rows))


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
    derivatives, sample, matrices = fit.step.derivatives, fit.training.sample, fit.training.matrices
    rows, weights = fit.training.outcome.rows, fit.training.outcome.likelihood.weights
    assert sample.clusters is not None
    moves = [
        left_out_moves(
            X,
            matrices.penalty[place, place],
            weights * derivatives.predictor_score[a],
            weights * derivatives.predictor_information[a, a],
            sample.clusters[rows],
            sample.stratum[rows],
        )
        for a, (X, place) in enumerate(zip(matrices.columns, matrices.places, strict=True))
    ]
    return derivatives._replace(
        score=derivatives.score + np.einsum("ai,aji->ji", moves, derivatives.cross),
        predictor_score=derivatives.predictor_score
        + np.einsum("ai,aji->ji", moves, derivatives.predictor_information),
    )


def cluster_sums(weights: Array, sample: Sample, order: Array) -> sparse.csc_array:
    """The sums whose squares make a sandwich, for weights of the sample's rows in this ``order``.

    Without clusters each row is one, and so is each copy of a row that a count stands for.
    """
    if sample.clusters is not None:
        return group_sums(weights, sample.clusters[order])
    copies = sample.weights[order] if sample.counted else 1.0
    return group_sums(weights / np.sqrt(copies), np.arange(len(weights)))
