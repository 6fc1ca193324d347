"""The correction of a sandwich for few clusters (Mancl and DeRouen).

A fit leans toward each cluster, so the cluster's scores are too small: the more so, the more of
the information it holds. The corrected sandwich takes each cluster's scores at the predictor that
the other clusters alone would give it, as the jackknife does.

One Newton step finds that predictor. Let Z hold its columns and each stratum's constant, which
stands for h, and let C hold the rows' information. Without cluster g, whose rows have the scores
s_g, their predictor falls by

    m_g = Z_g (ZᵀCZ − Z_gᵀC_gZ_g)⁻¹ Z_gᵀ s_g,  that is  (I − K_g C_g) m_g = K_g s_g,

with K_g = Z_g (ZᵀCZ)⁻¹ Z_gᵀ. No matrix is formed for any cluster: conjugate gradients solve all
these systems side by side, in a few passes over X.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array, chunks, pseudo_inverse, weighted_product
from .._numerics.floats import REMOTE

#: The relative error of the moves, which are themselves a correction.
TOLERANCE = 1e-5
#: A cluster with a column of its own has leverage 1 there, and a score that is all rounding.
MAX_LEVERAGE = 1 - 1e-6
#: The share of the information that stands in for none, so that it can be divided by.
LEAST_INFORMATION = 1e-12
#: Each large leverage of a cluster takes one step, and all its small ones a few together.
MAX_STEPS = 50


def left_out_moves(
    X: Array,
    penalty: Array,
    score: Array,
    information: Array,
    clusters: Array,
    stratum: Array,
) -> Array:
    """How far each row's predictor falls when its cluster is left out of the fit.

    ``score`` and ``information`` are each row's, by its predictor and times its weight.
    """
    information = positive_information(information)
    hat = _within_clusters(X, penalty, information, clusters, stratum)

    def inner(a: Array, b: Array) -> Array:
        return np.bincount(clusters, information * a * b)

    moves = np.zeros(len(X))
    direction = residual = hat(score)
    size = inner(residual, residual)
    enough = TOLERANCE**2 * size.mean()
    for _ in range(MAX_STEPS):
        if not (active := size > enough).any():
            break
        image = direction - MAX_LEVERAGE * hat(information * direction)
        length = (size / np.where(active, inner(direction, image), np.inf))[clusters]
        moves, residual = moves + length * direction, residual - length * image
        previous, size = size, inner(residual, residual)
        direction = residual + (size / np.where(active, previous, np.inf))[clusters] * direction
    return moves


def positive_information(information: Array) -> Array:
    """Where the likelihood is not concave a row counts for next to nothing, and the total stays."""
    positive = np.maximum(information, LEAST_INFORMATION * np.abs(information).mean() + 1 / REMOTE)
    return positive * max(information.sum() / positive.sum(), LEAST_INFORMATION)


def _within_clusters(
    X: Array, penalty: Array, information: Array, clusters: Array, stratum: Array
) -> Callable[[Array], Array]:
    """v → K_g v_g for every cluster. Centring X in each stratum parts it from the constants."""
    totals = np.bincount(stratum, information)[stratum]
    X = X - (group_sums(information / totals, stratum) @ X)[stratum]
    inverse = pseudo_inverse(weighted_product(X, information, X) + penalty)
    cell = np.unique(clusters * (int(stratum.max()) + 1) + stratum, return_inverse=True)[1]

    def hat(v: Array) -> Array:
        steps, result = group_sums(v, clusters) @ X @ inverse, np.bincount(cell, v)[cell] / totals
        for rows in chunks(*X.shape):
            result[rows] += np.einsum("ij,ij->i", X[rows], steps[clusters[rows]])
        return result

    return hat


def group_sums(weights: Array, groups: Array) -> sparse.csc_array:
    """The (groups, rows) matrix of weighted sums."""
    return sparse.csc_array((weights, groups, np.arange(len(weights) + 1)))
