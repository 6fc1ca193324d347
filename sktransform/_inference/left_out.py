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

from .._numerics.arrays import Array, chunks
from .sums import group_sums
from .working import MAX_LEVERAGE, WorkingPredictor

#: The relative error of the moves, which are themselves a correction.
TOLERANCE = 1e-5
#: Each large leverage of a cluster takes one step, and all its small ones a few together.
MAX_STEPS = 50


def left_out_moves(predictor: WorkingPredictor, score: Array, clusters: Array) -> Array:
    """How far each row's predictor falls when its cluster is left out of the fit.

    ``score`` is each row's, by its predictor and times its weight.
    """
    information, hat = predictor.information, _within_clusters(predictor, clusters)

    def inner(a: Array, b: Array) -> Array:
        return np.bincount(clusters, information * a * b)

    moves = np.zeros(len(score))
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


def _within_clusters(predictor: WorkingPredictor, clusters: Array) -> Callable[[Array], Array]:
    """v → K_g v_g for every cluster."""
    X, stratum, totals = predictor.X, predictor.stratum, predictor.totals[predictor.stratum]
    overlap = np.unique(clusters * len(predictor.totals) + stratum, return_inverse=True)[1]

    def hat(v: Array) -> Array:
        steps = group_sums(v, clusters) @ X @ predictor.bread
        result = np.bincount(overlap, v)[overlap] / totals
        for rows in chunks(*X.shape):
            result[rows] += np.einsum("ij,ij->i", X[rows], steps[clusters[rows]])
        return result

    return hat
