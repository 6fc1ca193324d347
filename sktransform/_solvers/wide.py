"""The elastic net, by Newton steps among the coefficients that are not 0 or should not be.

While no coefficient changes its sign, the lasso's penalty is linear and 0 is a bound like those of
h. A coefficient that meets it is exactly 0, and may leave it on either side in the next step.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .._likelihood.derivatives import Derivatives
from .._likelihood.design import Face
from .._numerics.arrays import Array
from .._predictors.wide import WideMatrices
from .bounded import step_above
from .preconditioners import Memory, factorable
from .problem import DAMPINGS, Point, Problem, Step
from .products import Products
from .stopping import Progress

#: In one step this many coefficients may leave 0, or this share of those that have left it. Most of
#: the others would only be sent back.
MIN_ENTERING, ENTERING_SHARE = 20, 0.5
#: The share of its information that every coefficient is given more, since columns may repeat.
#: It shortens steps and leaves the maximum where it is.
LEAST_INFORMATION = 1e-11
#: Where a lasso's columns are too many to factor, they also get this share of the largest gradient
#: (Levenberg and Marquardt). Near-singular steps would take long, and end at the first bounds.
DAMPING_SHARE = 0.3
#: The most that conjugate gradients may leave of the gradient.
ROUGHEST = 0.3
#: A gradient for each row that is short enough. They need not go below it.
FLAT_ENOUGH = 1e-9


@dataclass(frozen=True)
class WideProblem(Problem):
    """Its steps have no factored information, so its fits have no covariance."""

    matrices: WideMatrices
    memory: Memory = field(default_factory=Memory)

    def _step(self, point: Point, derivatives: Derivatives, face: Face, least: Array) -> Step:
        gradient = self.gradient(point, derivatives, face.design)
        for damping in 0.0, *DAMPINGS:
            damped = self.likelihood.derivatives(point.rows, damping) if damping else derivatives
            with suppress(np.linalg.LinAlgError):
                return self._step_by_products(face, point.coef, damped, *gradient, least)
        raise np.linalg.LinAlgError("The information matrix is not finite.")

    def _step_by_products(
        self,
        face: Face,
        coef: Array,
        derivatives: Derivatives,
        by_theta: Array,
        by_coef: Array,
        room: Array,
    ) -> Step:
        design, weights, lasso = face.design, self.likelihood.weights, self.matrices.lasso
        moving = self._moving(coef, by_coef)
        signs = np.sign(np.where(coef == 0, by_coef, coef))[moving]
        by_coef = by_coef[moving] - signs * lasso[moving]
        held = (room == 0) & (by_theta <= 0)

        matrices = self.matrices.among(moving)
        of_shift = weights @ np.abs(derivatives.predictor_information[0, 0])
        added = LEAST_INFORMATION * (self.n + of_shift)
        if lasso.any() and not factorable(matrices.columns[0]):
            added += DAMPING_SHARE * np.abs(by_coef).max(initial=0.0)
        information: Any = Products(
            design,
            derivatives,
            weights,
            design.information(derivatives, weights, held),
            matrices,
            matrices.penalty + added,
            _precision(np.linalg.norm(by_coef) / self.n),
            partial(self.memory.recall, moving),
        )
        gradient = np.concatenate([by_theta, by_coef])
        sides = np.concatenate([np.ones(len(room)), np.where(signs < 0, -1.0, 1.0)])
        least = np.concatenate([room, np.where(lasso[moving] > 0, -np.abs(coef[moving]), -np.inf)])
        step = step_above(information, gradient, sides, least, np.r_[~held, moving[moving]])
        of_coef = np.zeros(len(coef))
        of_coef[moving] = step[design.size :]
        return Step(face, derivatives, information, step[: design.size], of_coef, gradient @ step)

    def _moving(self, coef: Array, gradient: Array) -> Array:
        """The coefficients that the lasso does not hold at 0, and those that pull hardest at it."""
        moving = (coef != 0) | (self.matrices.lasso == 0)
        excess = np.abs(gradient) - self.matrices.lasso
        pulling = np.flatnonzero(~moving & (excess > 0))
        most = max(MIN_ENTERING, int(ENTERING_SHARE * np.count_nonzero(coef)))
        moving[pulling[np.argsort(-excess[pulling], kind="stable")[:most]]] = True
        return moving

    def move(self, point: Point, step: Step) -> float:
        moving = step.coef != 0
        return np.abs(self.matrices.among(moving).moves(step.coef[moving])).max()

    def runaway(self, point: Point, step: Step, progress: Progress) -> Array | None:
        if point.is_at_limit():
            return point.coef
        unpenalised = (self.matrices.lasso == 0) & (self.matrices.penalty == 0)
        escapes = unpenalised.any() and self._escapes(point, step, progress)
        return step.coef * unpenalised if escapes else None


def _precision(length: float) -> float:
    """The share of a gradient of this length that a step may leave, for superlinear convergence."""
    return min(max(np.sqrt(length), FLAT_ENOUGH / (length or 1.0)), ROUGHEST)
