"""Many white columns, whose information is formed only at the maximum.

They need no preconditioner, so a step by conjugate gradients takes a few passes over X.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._likelihood.likelihood import Likelihood
from .._predictors.matrices import ModelMatrices
from .._predictors.wide import WideMatrices
from .problem import Maximum, Point, Problem
from .stopping import Status, StoppingRule
from .wide import WideProblem

#: Forming the information costs more than those passes from this many columns on, and from this
#: many rows × columns².
MANY_COLUMNS, MUCH_WORK = 30, 1e7
#: Each bound of a polynomial that a step meets costs more passes, so that needs more columns.
MANY_WITH_BOUNDS = 200


def problem_of(likelihood: Likelihood, matrices: ModelMatrices) -> Problem:
    """The quicker of two problems with the same solution."""
    n, p = len(likelihood.weights), len(matrices.penalty)
    least = MANY_WITH_BOUNDS if np.isfinite(likelihood.design.lower_bounds).any() else MANY_COLUMNS
    many = p >= least and n * p * p >= MUCH_WORK and not matrices.penalty.any()
    return (WhiteProblem if many else Problem)(likelihood, matrices)


@dataclass(frozen=True)
class WhiteProblem(Problem):
    """Exact steps have the last word, and start anew where the climb has found no maximum."""

    def solve(self, start: Point, rule: StoppingRule, verbose: bool = False) -> Maximum:
        matrices = WideMatrices.unpenalised(
            self.matrices.columns, self.matrices.offsets, white=True
        )
        climb = WideProblem(self.likelihood, matrices).solve(start, rule, verbose)
        if climb.solution.status is Status.CONVERGED:
            n_iter, theta, coef = climb.solution.n_iter, climb.theta, climb.coef
            del climb  # it has several arrays as long as X
            top = super().solve(self.at(theta, coef), rule)
            if top.solution.status is Status.CONVERGED:
                n_iter += top.solution.n_iter - 1
                return replace(top, solution=replace(top.solution, n_iter=n_iter))
        return super().solve(start, rule, verbose)
