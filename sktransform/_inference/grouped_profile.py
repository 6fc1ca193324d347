"""Profiles of the marginal likelihood: for β, and for the standard deviation of a random effect."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._fitting.grouped import GroupedFit
from .._numerics.arrays import Array
from .._random.groups import lower_triangle
from .._random.moments import Moments
from .._random.nodes import Laplace
from .._random.problem import MarginalPoint, MarginalProblem
from .._random.solve import COUNTS
from .._solvers.newton import maximize
from .._solvers.stopping import StoppingRule
from .profile import MAX_FIRST_STEP, Path, Profile

#: Each fit finds its log-likelihood to this decrement, which is finer than the quadrature.
RULE = StoppingRule(max_iter=30, enough=1e-5)
#: A fit's Λ starts at least this far from 0, where its gradient is 0 whatever the data say.
OFF_ZERO = 0.1
#: The search for a standard deviation's limit starts at least this far from the estimate.
LEAST_FIRST_STEP = 0.01


@dataclass(frozen=True)
class _GroupedPath(Path):
    """``problem`` is the likelihood given the effects."""

    marginal: MarginalProblem
    #: The least t.
    least: float

    @classmethod
    def through(
        cls, marginal: MarginalProblem, top: Any, direction: Array, least: float = -np.inf
    ) -> _GroupedPath:
        return cls(**vars(Path.of(marginal.given, top, direction)), marginal=marginal, least=least)

    def at(self, t: float, near: Any) -> Any:
        along = max(t, self.least) * self.direction
        matrices = replace(self.matrices, offsets=list(self.problem.matrices.at(along)))
        held = replace(self.marginal, given=replace(self.problem, matrices=matrices))
        coef = near.coef.copy()
        coef[-1] = np.copysign(max(abs(coef[-1]), OFF_ZERO), coef[-1])
        best = maximize(held, held.at(near.theta, coef @ self.across, near.laplace), RULE).point
        return best._replace(coef=along + self.across @ best.coef)

    def slope(self, point: Any) -> float:
        derivatives = Moments.of(point.posterior, point.nodes).derivatives
        scores = self.problem.likelihood.weights * derivatives.predictor_score
        return float(self.direction @ self.problem.matrices.gradient(scores, point.coef))


def _top(problem: MarginalProblem, theta: Array, coef: Array) -> MarginalPoint:
    return maximize(problem, problem.at(theta, coef, Laplace.prior(problem.groups)), RULE).point


def _count(fit: GroupedFit) -> int:
    """For an intercept one rule finer than the fit's, since limits lie at larger variances."""
    count = fit.marginal.problem.count
    if fit.training.groups.n_effects == 2:
        return count
    return min((finer for finer in COUNTS if finer > count), default=count)


def grouped_profile(fit: GroupedFit, contrasts: Array, critical: Array) -> Profile:
    """Each row of ``contrasts`` takes the solver's coefficients, without Λ, to one β.

    Each has its own ``critical`` value of |r|.
    """
    if fit.failure:
        raise ValueError('With random, a profile needs a converged fit. Use method="wald".')
    problem, coef = replace(fit.marginal.problem, count=_count(fit)), fit.maximum.coef
    top, found = _top(problem, fit.maximum.theta, coef), np.full((len(contrasts), 3), np.nan)
    for j in np.flatnonzero(contrasts.any(axis=1)):
        size = np.linalg.norm(contrast := np.pad(contrasts[j], (0, len(coef) - len(fit.fixed))))
        path = _GroupedPath.through(problem, top, contrast / size)
        se = np.linalg.norm(path.direction @ fit.step.information.root)
        step = min(critical[j] * se, MAX_FIRST_STEP)
        found[j, :2] = [size * path.limit(side * step, critical[j]) for side in (-1, 1)]
        found[j, 2] = np.sign(path.estimate) * path.root(path.at(0.0, top))
    return Profile(*found.T)


def sd_limits(fit: GroupedFit, effect: int, critical: Array) -> Array:
    """For the intercept (0) or the slope (1), in the user's units, where |r| is ``critical``.

    With that effect put first, its standard deviation is the first entry of Λ.
    """
    groups, to_user = fit.training.groups, fit.effects.slope.to_user
    wanted = to_user[effect] / (size := np.linalg.norm(to_user[effect]))
    rotation = np.array([wanted, wanted[::-1] * [-1, 1]] if len(wanted) == 2 else [wanted])
    turned = replace(groups, columns=groups.columns @ rotation.T)
    problem = MarginalProblem.of(fit.training.problem, turned, _count(fit))

    first = len(fit.fixed)
    root = rotation @ lower_triangle(fit.maximum.coef[first:], len(wanted))
    upper = np.asarray(np.linalg.qr(root.T, "r"))
    entries = np.copysign(1.0, upper[0, 0]) * upper[np.triu_indices(len(wanted))]
    top = _top(problem, fit.maximum.theta, np.r_[fit.fixed, entries])
    path = _GroupedPath.through(problem, top, np.eye(len(top.coef))[first], least=0.0)

    se = np.linalg.norm(fit.step.information.root[first:])
    step = np.clip(critical * se, LEAST_FIRST_STEP, MAX_FIRST_STEP)
    reaches_zero = path.root(path.at(0.0, top)) < critical[0]
    low = 0.0 if reaches_zero else path.limit(-min(step[0], path.estimate / 2), critical[0])
    return size * np.array([low, path.limit(step[1], critical[1])])
