"""How the error in the variance of random effects reaches the variance of a contrast.

Maximum likelihood makes the effects' covariance Σ too small, since the coefficients take up some
of the groups, and with few groups Σ is uncertain besides. The working model is the linear mixed
model whose rows have the fit's information. In it, one scoring step of the restricted likelihood
(REML) corrects Σ, and the restricted information gives the error of that.

The step is not held to Σ ≥ 0. A variance that may only err upward would make tests far too
cautious where the true one is 0. With balanced groups the result is the t test of their means.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtri

from .._fitting.grouped import GroupedFit
from .._numerics.arrays import Array, chunks, weighted_product
from .._numerics.plain import PlainData
from .._random.groups import lower_triangle
from .reference import LEAST_DF, Directions, Reference, df_of, joint_moments
from .sums import group_sums
from .working import positive_information

#: The step leaves a contrast at least this share of its variance. Unequal groups could leave none.
LEAST_RATIO = 0.1
#: The limits of a standard deviation stay this many standard errors to either side of it.
LEAST_ROOT = 0.1
#: A direction of Σ is on the boundary if it is this small beside the error of the largest group.
ON_BOUNDARY = 0.01
#: A smaller part than this of a direction of length 1, or of the information, is rounding.
ROUNDING = 1e-8


@dataclass(frozen=True)
class GroupVariance(PlainData):
    matters = True

    n_coefficients: int
    #: From a gradient by the coefficients and the strata's levels, to where their covariance is I.
    to_white: Array
    #: The estimates, in those coordinates.
    estimates: Array
    #: The change of that covariance under each of the independent errors of Σ, of variance 1.
    changes: Array
    #: The step, in those errors: the part for the bias, and that for a fit on the boundary.
    steps: Array
    n_groups: int
    #: For each effect, the step for the bias of its variance, in standard errors.
    sd_steps: Array

    @classmethod
    def of(cls, fit: GroupedFit) -> GroupVariance:
        groups, matrices = fit.training.groups, fit.training.matrices
        X, Z, size = matrices.columns[0], groups.columns, groups.n_effects
        stratum = fit.training.sample.stratum[fit.training.outcome.rows].astype(np.intp)
        information = groups.weights * fit.step.derivatives.predictor_information[0, 0]
        information = positive_information(information)
        root = lower_triangle(fit.maximum.coef[len(fit.fixed) :], size)
        sigma = root @ root.T

        # Each group's information on its effects, and between those and the fixed columns: given
        # the effects, and then with them integrated out.
        sums = [group_sums(information * z, groups.codes) for z in Z.T]
        levels = group_sums(np.ones(len(X)), stratum).T
        given = np.stack([own @ Z for own in sums], axis=1)
        cross = np.stack([np.c_[own @ X, (own @ levels).toarray()] for own in sums], axis=1)
        shrink = np.linalg.inv(np.eye(size) + given @ sigma)
        marginal, across = shrink @ given, shrink @ cross

        fixed = _fixed_information(X, matrices.penalty, information, stratum)
        values, vectors = np.linalg.eigh(fixed - _total(cross, sigma @ across))
        roots = np.sqrt(np.maximum(values, ROUNDING**2 * information.sum()))
        across = across @ (to_white := vectors / roots)

        entries = _symmetric_basis(size)
        changes = np.array([_total(across, entry @ across) for entry in entries])
        errors = _restricted_errors(entries, marginal, across, changes)
        scores = groups.sums @ (fit.step.derivatives.predictor_score[0][:, None] * Z)
        at_boundary = _boundary_score(sigma, scores, given, marginal)
        steps = np.array([np.einsum("jaa->j", changes), np.tensordot(entries, at_boundary)]) / 2
        estimates = fit.fixed @ vectors[: X.shape[1]] * roots
        changes = np.tensordot(errors.T, changes, 1)
        steps, to_user = steps @ errors, fit.training.slope.to_user
        by_error = np.einsum("ea,jab,eb->ej", to_user, entries, to_user) @ errors
        sd_steps = by_error @ steps[0] / np.linalg.norm(by_error, axis=1)
        return cls(X.shape[1], to_white, estimates, changes, steps, len(groups), sd_steps)

    def sd_roots(self, confidence_level: float) -> Array:
        """For each effect, |r| at the lower and the upper limit of its standard deviation.

        They are exact for G balanced groups, whose variance is estimated as χ²(G − k) / G of the
        truth. k is the number of coefficients that gives such groups the same step.
        """
        step, count = np.abs(self.sd_steps[:, None]), self.n_groups
        df = np.maximum(count - step * (np.sqrt(step**2 + 2 * count) - step), LEAST_DF)
        ratio = chdtri(df, (1 + confidence_level * np.array([-1, 1])) / 2) / count
        roots = np.sign(ratio - 1) * np.sqrt(count * (ratio - 1 - np.log(ratio)))
        return np.maximum(roots * [1, -1], LEAST_ROOT)

    def each(self, directions: Directions) -> Reference:
        relative, size = np.zeros((len(self.changes), len(directions.by_coef))), self.n_coefficients
        for rows in chunks(len(directions.by_coef), self.changes.shape[1]):
            by_coef, by_level = directions.rows(rows)
            a = by_coef[:, :size] @ self.to_white[:size]
            a = a if by_level is None else a + by_level @ self.to_white[size:]
            total = (a**2).sum(axis=1)
            change = (a @ self.changes * a).sum(axis=2)
            relative[:, rows] = np.where(total > 0, change / np.where(total > 0, total, 1), 0.0)
        for_bias, for_boundary = self.steps @ relative
        ratio = np.maximum(1 + for_bias + for_boundary, LEAST_RATIO)
        return _reference(df_of((relative**2).sum(axis=0)), ratio, for_bias)

    def joint(self, by_coef: Array, count: float) -> Reference:
        """The slopes of h are told apart within groups, and so count as exact."""
        size = self.n_coefficients
        _, lengths, span = np.linalg.svd(orth(by_coef.T).T[:, :size], full_matrices=False)
        a = np.linalg.qr((span[lengths > ROUNDING] @ self.to_white[:size]).T)[0]
        relative = a.T @ self.changes @ a
        traces = np.einsum("jaa->j", relative)
        df, lost = joint_moments(traces @ traces, np.sum(relative**2), count)
        # One factor does to Wald's statistic what the corrected covariance would.
        for_bias, for_boundary = np.tensordot(self.steps, relative, 1)
        ratios, axes = np.linalg.eigh(np.eye(a.shape[1]) + for_bias + for_boundary)
        z = self.estimates @ a + ROUNDING
        z = z / np.linalg.norm(z) * np.sqrt(len(z) / count)
        ratio = 1 / (1 - z @ z + (z @ axes) ** 2 @ (1 / np.maximum(ratios, LEAST_RATIO)))
        reference = _reference(df, ratio, z @ for_bias @ z)
        return reference._replace(factor=reference.factor / np.sqrt(max(1 - lost, LEAST_RATIO)))


def _reference(df: Array | float, ratio: Array, for_bias: Array) -> Reference:
    """The step takes a variance to ``ratio`` times itself, of which ``for_bias`` is a part."""
    slack = np.maximum(1 + for_bias - ratio, 0.0) * np.where(np.isfinite(df), df, 0.0)
    return Reference(df, np.sqrt(ratio), slack)


def _total(first: Array, second: Array) -> Array:
    """Σ firstᵀ second, over the groups along the first axis."""
    return np.tensordot(first, second, ([0, 1], [0, 1]))


def _fixed_information(X: Array, penalty: Array, information: Array, stratum: Array) -> Array:
    """Of the coefficients and then the strata's levels, given the effects."""
    across, own = group_sums(information, stratum) @ X, np.bincount(stratum, information)
    return np.block(
        [[weighted_product(X, information, X) + penalty, across.T], [across, np.diag(own)]]
    )


def _symmetric_basis(size: int) -> Array:
    """The change of Σ with each of its distinct entries."""
    first, second = (np.eye(size)[k] for k in np.triu_indices(size))
    return first[:, :, None] * second[:, None] + second[:, :, None] * first[:, None]


def _restricted_errors(entries: Array, marginal: Array, across: Array, changes: Array) -> Array:
    """R with R Rᵀ the inverse of the restricted likelihood's information on Σ's ``entries``."""
    leverage = across @ across.transpose(0, 2, 1)

    def traces(first: Array) -> Array:
        products = np.tensordot(first, marginal, (0, 0))
        return np.einsum("abcd,jbc,kda->jk", products, entries, entries)

    whole = traces(marginal)
    values, vectors = np.linalg.eigh(
        (whole - 2 * traces(leverage) + np.einsum("jab,kab->jk", changes, changes)) / 2
    )
    return vectors / np.sqrt(np.maximum(values, ROUNDING**2 * whole.trace()))


def _boundary_score(sigma: Array, scores: Array, given: Array, marginal: Array) -> Array:
    """Twice the log-likelihood's gradient by Σ, which at the maximum is 0 except where Σ is."""
    values, vectors = np.linalg.eigh(sigma)
    largest = np.einsum("gab,aj,bj->gj", given, vectors, vectors).max(axis=0)
    null = vectors[:, values * largest < ON_BOUNDARY]
    return null @ null.T @ (scores.T @ scores - marginal.sum(axis=0)) @ null @ null.T
