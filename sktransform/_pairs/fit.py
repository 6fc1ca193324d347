"""One fit of the probabilistic index model, from validated data to coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from .._data.ranks import Ranks
from .._data.sample import Sample
from .._data.vectors import first_row
from .._fitting.separation import Failure, leading_columns
from .._inference.cluster_shares import ClusterShares
from .._inference.coefficients import Coefficients
from .._inference.covariance_type import CovarianceType
from .._inference.left_out import left_out_moves
from .._inference.sums import cluster_sums
from .._inference.working import WorkingPredictor
from .._numerics.arrays import Array
from .._predictors.whitening import Whitening, center, whiten
from .._solvers.stopping import Status
from .links import PairLink
from .solver import Root, solve
from .sums import Pairs

#: A direction that only a ridge holds has no scores, and so a variance of 0 to within this share.
ROUNDING = 1e-12


@dataclass(frozen=True)
class PairFit:
    coefficients: Coefficients
    #: Whether the sandwich counts each pair twice, since it is otherwise not positive definite.
    conservative: bool
    n_iter: int
    failure: Failure | None


def fit_pairs(
    link: PairLink,
    sample: Sample,
    kind: CovarianceType,
    alpha: float,
    max_iter: int,
    tol: float,
    verbose: bool,
) -> PairFit:
    level = _levels(sample)
    rows = np.argsort(level, kind="stable")
    X, total = sample.X[rows], sample.weights.sum()
    weights = sample.weights[rows] / total
    whitening = whiten(X, center(X, weights), weights, np.arange(X.shape[1]), alpha)
    # An outlying row drags the mean away from all others, whose differences would then cancel.
    X -= np.median(X[:: len(X) // 100 + 1], axis=0)
    pairs, basis = Pairs(link, X @ whitening.basis, level[rows], weights), whitening.basis
    # The weights of the pairs sum to a half.
    penalty = alpha / 2 * basis.T @ basis
    root = solve(pairs, penalty, max_iter, tol, verbose)

    of_one = 1 / total if sample.counted else weights
    by_row, squares = pairs.scores(root.coef, weights * of_one)
    if kind.own_df:
        score, information, cross = pairs.by_own_predictor(root.coef, of_one)
        predictor = WorkingPredictor.of(
            pairs.X, penalty, weights * information, sample.stratum[rows]
        )
        kind = replace(kind, working=ClusterShares.of([predictor], sample, rows))
        if sample.clusters is not None:  # each row's score as in a fit without its cluster
            moves = left_out_moves(predictor, weights * score, sample.clusters[rows])
            by_row += moves[:, None] * cross
    factor, conservative = _sandwich(root, cluster_sums(weights, sample, rows) @ by_row, squares)
    coefficients = Coefficients(basis @ root.coef, basis @ factor, whitening, kind)
    saturated = not alpha and whitening.rank + 1 >= len(X)
    return PairFit(coefficients, conservative, root.n_iter, _failure(root, whitening, saturated))


def _levels(sample: Sample) -> Array:
    if sample.response.entry is not None:
        raise ValueError(
            "y has delayed entry, which hides the pairs whose smaller value came before an entry. "
            "Use CPMRegressor with probabilistic_index."
        )
    if not sample.response.exact.all():
        raise ValueError(
            f"y is censored, first at row {first_row(~sample.response.exact)}. The probabilistic "
            "index model needs the order of every pair, which censoring hides. Use CPMRegressor "
            "with probabilistic_index, or give values beyond one common limit one tied value."
        )
    level = Ranks.of(sample.response).start // 2
    if not level.any():
        cause = "y is constant" if len(level) > 1 else "There is only 1 sample with a weight"
        raise ValueError(f"{cause}. A fit needs two rows of which one is larger.")
    return level


def _sandwich(root: Root, totals: Array, squares: Array) -> tuple[Array, bool]:
    """A factor of Thas's covariance, whose meat is Σ U Uᵀ over any two pairs that share a row.

    The products of each cluster's total score hold all those terms, but a pair with itself twice.
    """
    meat = totals.T @ totals
    values, vectors = np.linalg.eigh(meat - squares)
    if conservative := bool((values < -ROUNDING * meat.trace()).any()):
        values, vectors = np.linalg.eigh(meat)
    return root.bread @ vectors * np.sqrt(np.maximum(values, 0.0)), conservative


def _failure(root: Root, whitening: Whitening, saturated: bool) -> Failure | None:
    if saturated:
        return Failure(
            "X has a column for every row (p ≥ n − 1), so it fits any order of y. The estimates "
            "are finite but arbitrary. Set alpha > 0, or use fewer columns."
        )
    if root.direction is not None:
        size = np.abs(whitening.basis @ root.direction) * whitening.scale
        return Failure(
            "The estimating equations have no solution: {columns} can put every pair that differs "
            "in them in the order of y (separation). Those coefficients are finite but arbitrary, "
            "as are their standard errors. Set alpha > 0, or merge or drop those columns.",
            leading_columns(size),
        )
    if root.status is Status.CONVERGED:
        return None
    return Failure(
        f"The fit did not converge in {root.n_iter} iterations. Raise max_iter or tol, set "
        "alpha > 0, or look for extreme values in X."
    )
