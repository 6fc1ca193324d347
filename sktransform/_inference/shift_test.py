"""Score tests of the shift assumption.

The alternative for column j replaces h(y) by h(y) · (1 + δ x_j), so its effect changes steadily
along the latent scale. For the cloglog link that is the usual test of a trend in a hazard ratio,
with the log cumulative hazard as the time scale.
"""

import numpy as np

from .._data.sample import Sample
from .._fitting.design import Design
from .._fitting.fit import Fit
from .._fitting.stacked_design import StackedDesign
from .._fitting.step_design import StepDesign
from .._fitting.terms import along
from .._numerics.arrays import Array
from .covariance import cluster_sums
from .estimate import ChiSquareTest


def shift_tests(fit: Fit, sample: Sample, columns: Array) -> list[ChiSquareTest]:
    """One test for each of these columns, and last one for all together."""
    scores, raw = _efficient_scores(fit, sample, columns)
    weights = fit.layout.likelihood.weights
    if sample.robust:
        spread = cluster_sums(weights, sample.clusters, fit.layout.rows) @ scores
    else:
        spread = np.sqrt(weights)[:, None] * scores
    # In units of the raw score, a direction that the model already has shows as a tiny variance.
    size = np.sqrt(weights @ raw**2) + 1e-50
    total, variance = weights @ scores / size, spread.T @ spread / np.outer(size, size)

    def test(which: list[int]) -> ChiSquareTest:
        values, vectors = np.linalg.eigh(variance[np.ix_(which, which)])
        kept = values > 1e-9
        if not kept.any():
            return ChiSquareTest(np.nan, 0, np.nan)
        return ChiSquareTest.of(
            np.sum((total[which] @ vectors[:, kept]) ** 2 / values[kept]), kept.sum()
        )

    every = list(range(len(columns)))
    return [*(test([j]) for j in every), test(every)]


def _efficient_scores(fit: Fit, sample: Sample, columns: Array) -> tuple[Array, Array]:
    """Each row's score for each δ with, and without, what θ and the coefficients absorb."""
    likelihood, (face, terms, information, *_) = fit.layout.likelihood, fit.solution.last_step
    X = (sample.X - fit.layout.predictors.means[sample.stratum])[fit.layout.rows][:, columns]
    X[:, np.isin(columns, sample.roles.varying)] = 0.0  # their effects change already
    direction, weights = face.design.ends(face.theta), likelihood.weights
    score, cross, _ = along(terms, direction, face.design.segments)
    with_theta = face.design.cross(weights * cross, X)
    pairs = zip(weights * (terms.cross * direction).sum(axis=1), likelihood.matrices, strict=True)
    with_coef = np.vstack([(M.T * mixed) @ X for mixed, M in pairs])

    raw = score[:, None] * X
    absorbed, coefs = np.empty(raw.shape, order="F"), np.empty(with_coef.shape)
    for j in range(len(columns)):
        theta, coefs[:, j], _ = information.solve(with_theta[:, j], with_coef[:, j])
        ends = face.design.ends(_smooth(face.design, face.theta, theta))
        absorbed[:, j] = (terms.score * ends).sum(axis=0)
    for by_predictor, moved in zip(
        terms.predictor_score, likelihood.predictors(coefs), strict=True
    ):
        absorbed += by_predictor[:, None] * moved
    return raw - absorbed, raw


def _smooth(design: Design, theta: Array, change: Array) -> Array:
    """A change of thresholds, interpolated between a few of them.

    A gap that rests on one row would absorb that row's own x, and inflate the variance by half.
    """
    if isinstance(design, StackedDesign):
        return np.concatenate([_smooth(d, theta[own], change[own]) for d, _, own in design.parts])
    if not isinstance(design, StepDesign):
        return change
    count = max(12, round(2 * len(theta) ** (1 / 3)))
    knots = np.unique(np.linspace(0, len(theta) - 1, count).round().astype(np.intp))
    return np.interp(theta, theta[knots], change[knots])
