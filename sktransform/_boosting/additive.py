"""Fitting the additive part of η: ridge regression of the likelihood's working response."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from .._numerics.arrays import Array, runs
from .curve_basis import CurveBasis, curve_bases
from .curves import Curves
from .levels import Levels
from .training import Part, Predictions, Training

#: More rows would hardly change so few coefficients, and the trees mend what they would.
MAX_ROWS = 20_000
#: Beyond this many columns the ridge's cubic cost outgrows that of the trees, so it is left out.
MAX_COLUMNS = 2_000
#: Steps of Fisher scoring, each with a new h. The trees go on from the last.
STEPS = 3
#: The three penalties are powers of 4, from about 0.00001 to 1,000,000.
POWERS = range(-8, 11)
FIRST_POWERS: tuple[int, ...] = (3, 3, 2)
#: A penalty moves only if that lowers the held-out squared error by this share.
MIN_IMPROVEMENT = 1e-4

type Powers = tuple[int, ...]


def fit_curves(training: Training, seed: int) -> Part[Curves] | None:
    """The curves of each fold, or None if they predict no better than chance."""
    if training.X.shape[1] > MAX_COLUMNS:
        return None
    sample = _subsample(training, seed)
    bases = curve_bases(sample.X, sample.is_factor, sample.monotonic)
    if not any(map(len, bases)):
        return None
    coefs = _score(Ridge.of(sample, bases))
    if coefs is None:
        return None

    def curves(coef: Array) -> Curves:
        places = runs(map(len, bases))
        return Curves(tuple(b.curve(coef[own]) for b, own in zip(bases, places, strict=True)))

    folds = training.folds
    predictions = Predictions.by_fold([curves(coef).predict(training.X) for coef in coefs], folds)
    return Part(curves(coefs[folds.predicting].mean(axis=0)), predictions)


def _subsample(training: Training, seed: int) -> Training:
    """About ``MAX_ROWS`` rows at most of those that are held out, and as many of the others."""
    folds = training.folds
    held = (np.bincount(folds.held, minlength=folds.n) > 0).astype(np.intp)
    kept = np.random.default_rng(seed).random(folds.n) * np.bincount(held)[held] < MAX_ROWS
    if kept.all():
        return training
    sample = replace(training, X=training.X[kept], folds=folds.among(kept))
    return replace(sample, levels=training.levels.take(np.flatnonzero(kept)))


@dataclass(frozen=True)
class Ridge:
    """The ridge regressions of all folds, on the columns B of the curves' bases."""

    training: Training
    bases: list[CurveBasis]
    B: Array
    #: Each fold's weighted cross products of B about its own means.
    grams: list[Array]

    @classmethod
    def of(cls, training: Training, bases: list[CurveBasis]) -> Ridge:
        B = np.empty((training.folds.n, sum(map(len, bases))))
        for basis, x, own in zip(bases, training.X.T, runs(map(len, bases)), strict=True):
            B[:, own] = basis.columns(x)
        pairs = zip(training.folds.train, training.trained, strict=True)
        return cls(training, bases, B, [_gram(B, rows, y.weights) for rows, y in pairs])

    def predict(self, coefs: Array) -> Predictions:
        return Predictions.by_fold(coefs @ self.B.T, self.training.folds)

    def solver(self, targets: list[Array]) -> Callable[[Powers], Array]:
        """From the penalties' powers to each fold's coefficients for its training target."""
        folds, signs = self.training.folds, np.concatenate([basis.signs for basis in self.bases])
        sides = [
            np.bincount(rows, y.weights * (target - y.mean(target)), folds.n) @ self.B
            for rows, y, target in zip(folds.train, self.training.trained, targets, strict=True)
        ]

        @cache
        def solve(powers: Powers) -> Array:
            prior = block_diag(*(basis.precision(4.0 ** np.array(powers)) for basis in self.bases))
            pairs = zip(self.grams, sides, strict=True)
            return np.array([_solve(gram + prior, side, signs) for gram, side in pairs])

        return solve


def _gram(B: Array, rows: Array, weights: Array) -> Array:
    """A few thousand rows at a time, so that B is never copied whole."""
    mean = np.bincount(rows, weights, len(B)) @ B / weights.sum()
    gram = np.zeros((len(mean), len(mean)))
    for own in np.array_split(np.arange(len(rows)), len(rows) // 4096 + 1):
        scaled = (B[rows[own]] - mean) * np.sqrt(weights[own, None])
        gram += scaled.T @ scaled
    return gram


def _solve(matrix: Array, side: Array, signs: Array) -> Array:
    """Minimise ½ cᵀ matrix c − sideᵀ c, where each c has its sign or that sign is 0.

    The matrix is used up.
    """
    if not signs.any():
        factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)  # no copy
        return cho_solve(factor, side, check_finite=False)
    # With the signed coefficients last, the factor's corner is their problem given the others.
    order, free = np.argsort(signs != 0, kind="stable"), np.count_nonzero(signs == 0)
    R, sign = cholesky(matrix[np.ix_(order, order)]), signs[order[free:]]
    target, coef = solve_triangular(R, side[order], trans="T"), np.empty(len(side))
    signed = sign * nnls(R[free:, free:] * sign, target[free:])[0]
    others = solve_triangular(R[:free, :free], target[:free] - R[:free, free:] @ signed)
    coef[order] = np.r_[others, signed]
    return coef


def _score(ridge: Ridge) -> Array | None:
    """Each fold's coefficients, after as many steps as raise the held-out likelihood."""
    training, held = ridge.training, ridge.training.held
    best, powers, shift = None, FIRST_POWERS, Predictions.zero(training.folds)
    null = fit = held.fit([shift.held])
    for _ in range(STEPS):
        score, _ = held.derivatives(fit.theta, shift.held)
        information = held.mean(score**2)
        solve = ridge.solver(
            [
                own + y.derivatives(fit.theta, own)[0] / information
                for y, own in zip(training.trained, shift.trained, strict=True)
            ]
        )
        powers = _choose(ridge, solve, shift.held + score / information, powers)
        coefs = solve(powers)
        new = held.fit([ridge.predict(coefs).held], start=replace(fit, slopes=np.ones(1)))
        slope = new.slopes[0]
        if slope <= 0 or new.value <= fit.value:
            break
        best, fit, shift = slope * coefs, new, ridge.predict(slope * coefs)
    return best if held.is_gain(fit.value - null.value) else None


def _choose(
    ridge: Ridge, solve: Callable[[Powers], Array], target: Array, powers: Powers
) -> Powers:
    """Move each penalty for as long as the held-out ``target`` is predicted better."""
    held = ridge.training.held

    def error(powers: Powers) -> float:
        return _unexplained(held, ridge.predict(solve(powers)).held, target)

    least = error(powers)
    for k, step in product(reversed(range(len(powers))), (1, -1)):
        while powers[k] + step in POWERS:
            new = (*powers[:k], powers[k] + step, *powers[k + 1 :])
            if (trial := error(new)) >= least * (1 - MIN_IMPROVEMENT):
                break
            powers, least = new, trial
    return powers


def _unexplained(held: Levels, x: Array, y: Array) -> float:
    """The mean squared error of the best line from x to y that does not fall."""
    x, y = x - held.mean(x), y - held.mean(y)
    covariance = held.mean(x * y)
    return held.mean(y * y) - (covariance**2 / held.mean(x * x) if covariance > 0 else 0.0)
