"""Score tests of the shift assumption.

The alternative for column j replaces h(y) by h(y) · (1 + δ x_j), so its effect changes steadily
along the latent scale. For the cloglog link that is the usual test of a trend in a hazard ratio,
with the log cumulative hazard as the time scale.

The score's variance is its information. In a direction where the rows' own scores vary more, as
where the likelihood is not concave or the link is wrong, it is the mean of the two. Those scores
alone vary too little where few rows carry a column, but with clusters only they can tell.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from .._fitting.training import Fit
from .._likelihood.derivatives import Derivatives, Segments, along
from .._numerics.arrays import Array
from .chi_square import ChiSquareTest
from .covariance_type import CovarianceType
from .sandwich import left_out_derivatives
from .sums import cluster_sums

#: A direction is one that the model already has if it keeps less than this share of its variance.
ABSORBED = 1e-9


def shift_tests(fit: Fit, kind: CovarianceType, sets: list[list[int]]) -> list[ChiSquareTest]:
    """One test for each list of estimated columns, and last one for all together."""
    sample, outcome = fit.training.sample, fit.training.outcome
    weights, derivatives = outcome.likelihood.weights, fit.step.derivatives
    groups, moves = cluster_sums(weights, sample, outcome.rows), Moves.of(fit)
    scores = moves.scores(derivatives)
    total, spread = weights @ scores, groups @ scores
    plain = variance = spread.T @ spread
    if kind.corrected:
        spread = groups @ moves.scores(left_out_derivatives(fit))
        # δ was not fitted, so each cluster is also measured from the mean of the others.
        count, whole = kind.n_clusters, spread.sum(axis=0)
        variance = (spread.T @ spread - np.outer(whole, whole) / count) * (count / kind.df) ** 2
    implied, segments = variance, outcome.likelihood.design.segments
    if not kind.n_clusters:
        implied = moves.information(derivatives, groups.data**2, segments)

    def test(which: list[int]) -> ChiSquareTest:
        own = np.ix_(which, which)
        values, vectors = np.linalg.eigh(plain[own])
        kept = vectors[:, values > ABSORBED]
        if (df := kept.shape[1]) == 0 or not kind.can_test(df):
            return ChiSquareTest(np.nan, df, np.nan)
        ratios, axes = eigh(kept.T @ implied[own] @ kept, kept.T @ variance[own] @ kept)
        variances = np.maximum(ratios, (1 + ratios.clip(0.0)) / 2)
        return kind.test(np.sum((total[which] @ kept @ axes) ** 2 / variances), df)

    places = [np.searchsorted(sample.roles.free, columns).tolist() for columns in sets]
    return [*map(test, places), test(list(range(len(total))))]


@dataclass(frozen=True)
class Moves:
    """What each δ does to each row, once the model has taken back all that it can.

    A δ is in the unit in which its raw scores have a sum of squares of 1.
    """

    #: Of shapes (columns, ends, rows) and (columns, predictors, rows).
    ends: Array
    predictors: Array

    @classmethod
    def of(cls, fit: Fit) -> Moves:
        (face, derivatives, information, *_), matrices = fit.step, fit.training.matrices
        sample, outcome, design = fit.training.sample, fit.training.outcome, face.design
        columns, heights = sample.roles.free, design.ends(face.theta)
        weights = outcome.likelihood.weights
        score, cross, _ = along(derivatives, heights, design.segments)

        X = fit.predictor.centered(sample.X, sample.stratum)[outcome.rows][:, columns]
        X[:, np.isin(columns, sample.roles.varying)] = 0.0  # their effects change already
        sizes = np.sqrt((weights * score**2) @ X**2)
        X /= np.where(sizes > 0, sizes, 1.0)
        with_theta = design.cross(weights * cross, X)
        mixed = weights * (derivatives.cross * heights).sum(axis=1)
        with_coef = np.vstack([(M.T * m) @ X for m, M in zip(mixed, matrices.columns, strict=True)])

        ends, coefs = X.T[:, None] * heights, np.empty(with_coef.shape)
        for j in range(len(columns)):
            theta, coefs[:, j], _ = information.solve(with_theta[:, j], with_coef[:, j])
            # A gap that rests on one row would absorb its x, and inflate the variance by half.
            ends[j] -= design.ends(design.smoothed(face.theta, theta))
        return cls(ends, np.stack([moved.T for moved in matrices.moves(-coefs)], axis=1))

    def scores(self, at: Derivatives) -> Array:
        """Of shape (rows, columns)."""
        by_ends = np.einsum("jei,ei->ij", self.ends, at.score)
        return by_ends + np.einsum("jai,ai->ij", self.predictors, at.predictor_score)

    def information(self, at: Derivatives, weights: Array, segments: Segments) -> Array:
        total = np.empty((len(self.ends),) * 2)
        for j, (ends, predictors) in enumerate(zip(self.ends, self.predictors, strict=True)):
            by_ends = along(at, ends, segments)[1] + np.einsum("aei,ai->ei", at.cross, predictors)
            by_predictors = np.einsum("aei,ei->ai", at.cross, ends)
            by_predictors += np.einsum("abi,bi->ai", at.predictor_information, predictors)
            total[j] = np.tensordot(self.ends, weights * by_ends)
            total[j] += np.tensordot(self.predictors, weights * by_predictors)
        return total
