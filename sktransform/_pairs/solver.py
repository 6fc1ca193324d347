"""The estimating equations, as the gradient of a concave objective for Newton's method."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtri

from .._numerics.arrays import Array
from .._solvers.newton import maximize
from .._solvers.start import MIN_UNEXPLAINED
from .._solvers.stopping import Progress, Status, StoppingRule
from .sums import Pairs

#: The least information in any direction, which keeps a step finite under separation.
LEAST_INFORMATION = 1e-20
#: The move of a row whose η is beyond this counts in proportion, since it magnifies all rounding.
FAR_ROW = 1e3
#: One outlying row makes the steps large and their gains tiny, long before the other rows count.
#: So steps that keep moving mean separation only once the decrement for each row is below this.
SPENT = 1e-13
#: Tied rows have the same η if theirs differ by less than this share of the least other gap.
SAME = 1e-9


class Root(NamedTuple):
    coef: Array
    #: The inverse of the information.
    bread: Array
    n_iter: int
    status: Status
    #: With ``Status.NO_MAXIMUM``, where the coefficients are heading.
    direction: Array | None


class _Point(NamedTuple):
    coef: Array
    value: float
    gradient: Array
    information: Array


class _Step(NamedTuple):
    coef: Array
    decrement: float


@dataclass(frozen=True)
class _Objective:
    """The mean over pairs, times the rows, which puts it on the scale of a log-likelihood."""

    pairs: Pairs
    penalty: Array

    @property
    def n(self) -> float:
        return len(self.pairs.X)

    def at(self, coef: Array) -> _Point:
        (value, gradient, information), shrinking = self.pairs.objective(coef), self.penalty @ coef
        value = self.n * (value - float(coef @ shrinking) / 2)
        return _Point(coef, value, gradient - shrinking, information + self.penalty)

    def step(self, point: _Point, far: bool) -> tuple[_Point, _Step]:
        coef = _solve(point.information, point.gradient)
        return point, _Step(coef, self.n * (coef @ point.gradient))

    def along(self, point: _Point, step: _Step, length: float) -> _Point:
        return self.at(point.coef + length * step.coef)

    def move(self, point: _Point, step: _Step) -> float:
        X = self.pairs.X
        return np.abs(X @ step.coef / np.maximum(1.0, np.abs(X @ point.coef) / FAR_ROW)).max()

    def runaway(self, point: _Point, step: _Step, progress: Progress) -> Array | None:
        if self.penalty.any() or np.isinf(self.pairs.link.cutoff):
            return None  # the objective falls in every direction
        if _orders_every_pair(self.pairs.X @ point.coef, self.pairs.level):
            return point.coef
        return step.coef if progress.keeps_moving and step.decrement < SPENT * self.n else None


def solve(pairs: Pairs, penalty: Array, max_iter: int, tol: float, verbose: bool) -> Root:
    """For whitened X and weights that sum to 1."""
    objective = _Objective(pairs, penalty)
    rule = StoppingRule(max_iter, tol * objective.n)
    solution = maximize(objective, objective.at(_start(pairs)), rule, verbose)
    coef = solution.point.coef + solution.step.coef * (solution.status is Status.CONVERGED)
    bread = _solve(solution.point.information, np.eye(len(coef)))
    return Root(coef, bread, solution.n_iter, solution.status, solution.direction)


def _solve(information: Array, rhs: Array) -> Array:
    """By Cholesky's factor, or by the far slower eigenvalues if rounding has hidden the least."""
    try:
        return cho_solve(cho_factor(information + LEAST_INFORMATION * np.eye(len(rhs))), rhs)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(information)
        return vectors / np.maximum(np.abs(values), LEAST_INFORMATION) @ (vectors.T @ rhs)


def _start(pairs: Pairs) -> Array:
    """Least squares on the normal scores of y, rescaled to the link's slope at 0."""
    scores = ndtri((1 + pairs.balance) / 2)
    scores -= pairs.weights @ scores
    coef = (pairs.weights * scores) @ pairs.X
    noise = np.sqrt(max(pairs.weights @ scores**2 - coef @ coef, MIN_UNEXPLAINED))
    return coef / (2 * np.sqrt(np.pi) * noise * pairs.link.slope(np.zeros(1)))


def _orders_every_pair(eta: Array, level: Array) -> bool:
    """Whether η rises with y, and is the same where y is. Then scaling it up always gains."""
    rise, tied = np.diff(eta), np.diff(level) == 0
    return bool(SAME * rise[~tied].min() > np.abs(rise[tied]).max(initial=0.0))
