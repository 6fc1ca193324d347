"""Profile-likelihood limits: the values of a coefficient that a likelihood-ratio test accepts.

The signed root r of the likelihood-ratio statistic is nearly linear in the coefficient, so Newton's
method finds r = ±z in two or three fits. An MLT keeps its warp and its roughness penalty, as its
Wald limits do.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, null_space

from .._fitting.training import Fit
from .._numerics.arrays import Array
from .._predictors.matrices import ModelMatrices
from .._solvers.problem import Point, Problem
from .._solvers.start import warm_start
from .._solvers.stopping import Status, StoppingRule

#: Each fit finds its log-likelihood to this decrement.
RULE = StoppingRule(max_iter=200, enough=1e-10)
#: A Newton step from an r this close to z leaves an error of about its square.
CLOSE = 1e-3
#: The search starts at the Wald limit, but no further out than this: near separation that is huge.
MAX_FIRST_STEP = 1.0
#: Enough to double a step from any standard error to ``FAR``, and then to bisect.
MAX_FITS = 100
#: A limit is infinite if it is not met where the coefficient has grown by this many times its own
#: size, and has moved the rows by this many standard deviations of the error besides.
FAR_TIMES, FAR = 2.0, 50.0
#: There the log-likelihood must also fall by less than this over as far again.
FLAT = 0.01
#: A start that has lost this much log-likelihood is worth a second guess.
POOR_START = 5.0
#: One that takes a row this much deeper into a tail gives way to half the step, this many times.
DEEP, MOST_HALVINGS = 1e3, 5
#: Where there is no maximum, this penalty on the solver's coefficients makes one. If it costs more
#: than the second number, the likelihood is still rising there.
FAINT_RIDGE, FAINT = 1e-10, 0.1


class Profile(NamedTuple):
    """For each coefficient: the limits, and r at 0."""

    low: Array
    high: Array
    root: Array


def profile(fit: Fit, contrasts: Array, critical: float, at_zero: bool) -> Profile:
    """Each row of ``contrasts`` takes the solver's coefficients to one β or γ, or is 0 for none.

    With ``at_zero``, β holds where the scale columns are 0, and not at their origin.
    """
    problem, theta, coef = fit.training.problem, fit.maximum.theta, fit.maximum.coef
    matrices, predictor = problem.matrices, fit.predictor
    if at_zero and predictor.roles.scale:
        shift, scale, *others = matrices.columns
        scale = scale + predictor.scale_origin @ predictor.scale.basis
        matrices = replace(matrices, columns=[shift, scale, *others])
        theta, coef = predictor.multiplier * theta, coef.copy()
        coef[matrices.places[0]] *= predictor.multiplier
    if fit.failure:
        matrices = replace(matrices, penalty=matrices.penalty + FAINT_RIDGE * np.eye(len(coef)))
    problem = replace(problem, matrices=matrices)
    top = problem.solve(problem.at(theta, coef), RULE).solution
    if top.point.coef @ matrices.penalty @ top.point.coef > FAINT or top.status is Status.MAX_ITER:
        raise ValueError(
            "The likelihood keeps rising without a bound in sight, so it has no profile."
        )

    found, sizes = np.full((3, len(contrasts)), np.nan), np.linalg.norm(contrasts, axis=1)
    for j in np.flatnonzero(sizes):
        path = Path.of(problem, top.point, contrasts[j] / sizes[j])
        se = np.linalg.norm(path.direction @ top.step.information.root)
        step = min(critical * se, MAX_FIRST_STEP)
        # Where a scale runs away too, some fits overflow. Their results stay NaN.
        with suppress(np.linalg.LinAlgError), np.errstate(over="ignore", invalid="ignore"):
            found[2, j] = np.sign(path.estimate) * path.root(path.at(0.0, top.point))
            for k, side in enumerate((-1, 1)):
                found[k, j] = sizes[j] * path.limit(side * step, critical)
    return Profile(*found)


@dataclass(frozen=True)
class Path:
    """The best fits whose coefficients are t along ``direction``, and anything ``across`` it."""

    problem: Problem
    top: Point
    direction: Array
    across: Array
    #: The predictors from the coefficients across.
    matrices: ModelMatrices

    @classmethod
    def of(cls, problem: Problem, top: Point, direction: Array) -> Path:
        whole = problem.matrices
        parts = [null_space(direction[None, place]) for place in whole.places]
        across = block_diag(*parts)
        columns = list(map(np.matmul, whole.columns, parts, strict=True))
        matrices = replace(whole, columns=columns, penalty=across.T @ whole.penalty @ across)
        return cls(problem, top, direction, across, matrices)

    @property
    def estimate(self) -> float:
        return float(self.direction @ self.top.coef)

    def at(self, t: float, near: Point) -> Point:
        """The best point of the whole problem at this t, found from one ``near`` it."""
        return self._toward(t, near, MOST_HALVINGS)

    def _toward(self, t: float, near: Point, halvings: int) -> Point:
        offsets = self.problem.matrices.at(t * self.direction)
        held = replace(self.problem, matrices=replace(self.matrices, offsets=list(offsets)))
        theta, coef, before = near.theta, near.coef @ self.across, self.direction @ near.coef
        start = held.at(theta, coef)
        if start.value < near.value - POOR_START and t * before > 0:
            # Toward separation, all parameters grow in proportion.
            grown = held.at(t / before * theta, t / before * coef)
            start = grown if grown.value > start.value else start
        if halvings and (start.rows.log_likelihood < near.rows.log_likelihood - DEEP).any():
            halfway = self._toward((before + t) / 2, near, halvings - 1)
            return self._toward(t, halfway, halvings - 1)
        best = held.solve(warm_start(held, start.theta, start.coef), RULE).solution.point
        return best._replace(coef=t * self.direction + self.across @ best.coef)

    def root(self, point: Point) -> float:
        """|r|."""
        return float(np.sqrt(max(2 * (self.top.value - point.value), 0.0)))

    def slope(self, point: Point) -> float:
        """Of the profile by t, which at a best point is that of the likelihood itself."""
        likelihood = self.problem.likelihood
        scores = likelihood.weights * likelihood.derivatives(point.rows).predictor_score
        return float(self.direction @ self.problem.matrices.gradient(scores, point.coef))

    def limit(self, first_step: float, critical: float) -> float:
        """The t on this side at which |r| reaches ``critical``. NaN if the search fails."""
        side, distance, near = np.sign(first_step), abs(first_step), self.top
        inside, outside = 0.0, np.inf
        far = FAR_TIMES * np.linalg.norm(self.top.coef) + FAR
        for _ in range(MAX_FITS):
            point = self.at(self.estimate + side * distance, near)
            root, fall = self.root(point), -side * self.slope(point)
            if root < critical:
                inside, near = distance, point
            else:
                outside = distance
            ridge = point.coef @ self.problem.matrices.penalty @ point.coef
            if inside > far and fall * distance - ridge < FLAT:
                return side * np.inf
            if outside - inside < CLOSE * inside and abs(root - critical) > CLOSE:
                if root > critical:
                    return self.estimate + side * distance  # the best fit jumps here
                outside = np.inf  # it may have been a worse of two maxima, found from afar
            newton = distance + (critical - root) * root / fall if fall * root > 0 else np.inf
            if abs(root - critical) < CLOSE and np.isfinite(newton):
                return self.estimate + side * newton
            upper = min(outside, 2 * distance)
            distance = newton if inside < newton < upper else min((inside + outside) / 2, upper)
        return np.nan
