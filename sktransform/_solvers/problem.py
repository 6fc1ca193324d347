"""The penalised log-likelihood of θ and the coefficients, under the constraint that h increases."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._likelihood.derivatives import Derivatives
from .._likelihood.design import Design, Face
from .._likelihood.likelihood import MAX_LOG_SCALE, Likelihood, RowValues
from .._numerics.arrays import Array
from .._predictors.matrices import ModelMatrices
from .information import Information
from .line_search import line_search
from .newton import Solution, maximize
from .stopping import LARGE_MOVE, NEGLIGIBLE, Progress, Status, StoppingRule

#: Far from the maximum, a step goes only this share of the way to a bound. If it flattened h under
#: a few outlying rows, their slope would come back by no more than doubling in each step.
TOWARD_BOUND = 0.85
#: What is added in turn to each row's information until the whole is positive definite.
DAMPINGS = [1e-9] + [4.0**power for power in range(-3, 30)]

#: Information for each row below which the likelihood is flat in a direction of the coefficients.
FLAT = 1e-12
#: A flat direction ends the fit only once the other coefficients have settled, or have had this
#: many steps, or once some coefficient is this large.
SETTLING_STEPS, HUGE_COEFFICIENT = 30, 1e6
#: If every row has a log probability above this, over 99%, the rows are separated.
CERTAIN = -1e-2
#: A log scale this close to its limit is on its way there.
RUNAWAY_LOG_SCALE = 0.9 * MAX_LOG_SCALE
#: Past this θ, floats cannot hold a difference of 1 on the latent scale.
HUGE_THETA = 1e15


class Point(NamedTuple):
    """Parameters, with what the likelihood makes of them."""

    theta: Array
    coef: Array
    rows: RowValues
    value: float

    def is_at_limit(self) -> bool:
        """Whether θ or a scale is about as large as it can be."""
        log_scale = 0.0 if self.rows.scale is None else np.abs(np.log(self.rows.scale)).max()
        return np.abs(self.theta).max() > HUGE_THETA or log_scale > RUNAWAY_LOG_SCALE


class Step(NamedTuple):
    """A Newton step and what it was computed from. ``face`` has the parameters that are free."""

    face: Face
    derivatives: Derivatives
    information: Information
    theta: Array
    coef: Array
    decrement: float


def least_step(face: Face, far: bool) -> Array:
    """The lower bounds on a step in θ."""
    return (face.design.lower_bounds - face.theta) * (TOWARD_BOUND if far else 1.0)


@dataclass(frozen=True)
class Maximum:
    """The estimates, and how the solver reached them."""

    theta: Array
    coef: Array
    #: Without the penalties, and with them.
    log_likelihood: float
    value: float
    solution: Solution[Point, Step]


@dataclass(frozen=True)
class Problem:
    """It holds no state. To solve it again for other predictors, ``replace`` its ``matrices``."""

    likelihood: Likelihood
    matrices: ModelMatrices

    @property
    def n(self) -> float:
        return self.likelihood.n

    def solve(self, start: Point, rule: StoppingRule, verbose: bool = False) -> Maximum:
        """For a warm start, pass ``at`` an earlier θ and coefficients."""
        solution = maximize(self, start, rule, verbose)
        point, step = solution.point, solution.step
        theta, coef, value = point.theta, point.coef, point.value
        if solution.status is Status.CONVERGED:  # the last step is free, and squares the error
            last = self._after(point, step, 1.0)
            if self.likelihood.design.face(last[0]).design.size == step.face.design.size:
                theta, coef, value = *last, value + step.decrement / 2
        total = float(self.likelihood.weights @ point.rows.log_likelihood)
        return Maximum(theta, coef, total, value, solution)

    def at(self, theta: Array, coef: Array) -> Point:
        likelihood = self.likelihood
        rows = likelihood.at(theta, *self.matrices.at(coef))
        penalties = self.matrices.cost(coef) + likelihood.design.penalty(theta)[0]
        value = (likelihood.weights * rows.log_likelihood).sum() - penalties
        return Point(theta, coef, rows, value)

    def gradient(
        self, point: Point, derivatives: Derivatives, design: Design
    ) -> tuple[Array, Array]:
        """By the θ of ``design``, which is the point's face, and by the coefficients."""
        weights = self.likelihood.weights
        by_theta = design.gather(weights * derivatives.score) - design.penalty(point.theta)[1]
        return by_theta, self.matrices.gradient(weights * derivatives.predictor_score, point.coef)

    def exact_information(
        self, derivatives: Derivatives, design: Design, held: Array | bool
    ) -> Information:
        """Minus the Hessian, made stiff for the ``held`` parameters of h.

        Raises ``LinAlgError`` if it is not positive definite.
        """
        weights = self.likelihood.weights
        block = design.information(derivatives, weights, held)
        pairs = zip(derivatives.cross, self.matrices.columns, strict=True)
        cross = [design.cross(weights * own, X) for own, X in pairs]
        corner = self.matrices.information(weights * derivatives.predictor_information)
        return Information.factor(
            block, np.hstack(cross) if cross[1:] else cross[0], corner, self.n
        )

    def information(self, point: Point, derivatives: Derivatives, face: Face) -> Information:
        """The observed information, changed as little as makes it positive definite.

        At a maximum it need only be so within the active bounds, so those are held first. After
        that comes damping, which only the cauchit link and a scale need.
        """
        at_bound = face.theta == face.design.lower_bounds
        attempts = [(False, 0.0)] + [(at_bound, 0.0)] * bool(at_bound.any())
        for held, damping in attempts + [(at_bound, damping) for damping in DAMPINGS]:
            damped = self.likelihood.derivatives(point.rows, damping) if damping else derivatives
            with suppress(np.linalg.LinAlgError):
                return self.exact_information(damped, face.design, held)
        raise np.linalg.LinAlgError("The information matrix is not finite.")

    def step(self, point: Point, far: bool) -> tuple[Point, Step]:
        if self.likelihood.design.has_empty_cells:
            point = self._reopened(point)
        face = self.likelihood.design.face(point.theta)
        derivatives = self.likelihood.derivatives(point.rows)
        return point, self._step(point, derivatives, face, least_step(face, far))

    def _step(self, point: Point, derivatives: Derivatives, face: Face, least: Array) -> Step:
        information = self.information(point, derivatives, face)
        gradient = self.gradient(point, derivatives, face.design)
        return Step(face, derivatives, information, *information.step(*gradient, least))

    def _reopened(self, point: Point) -> Point:
        """After a step that may give mass to cells that have none."""
        likelihood = self.likelihood
        step = likelihood.design.reopen(
            point.theta, likelihood.derivatives(point.rows), likelihood.weights
        )

        def along(start: Point, step: Array, length: float) -> Point:
            return self.at(start.theta + length * step, start.coef)

        return line_search(along, point, step, 0.0, self.n) or point

    def _after(self, point: Point, step: Step, length: float) -> tuple[Array, Array]:
        theta = step.face.move(length * step.theta, step.information.block)
        return theta, point.coef + length * step.coef

    def along(self, point: Point, step: Step, length: float) -> Point:
        return self.at(*self._after(point, step, length))

    def move(self, point: Point, step: Step) -> float:
        return np.abs(self.matrices.moves(step.coef)).max()

    def runaway(self, point: Point, step: Step, progress: Progress) -> Array | None:
        scale, penalised = point.rows.scale, self.matrices.penalty.any()
        if point.is_at_limit():
            return point.coef
        if penalised and scale is None and self.matrices.evenly_penalised:
            return None  # the penalty holds every coefficient
        settled = (
            progress.decrement < NEGLIGIBLE
            or progress.n_iter >= SETTLING_STEPS
            or np.abs(point.coef).max(initial=0.0) > HUGE_COEFFICIENT
        )
        if settled and step.information.values.min(initial=np.inf) < FLAT * self.n:
            return step.information.root[:, 0]
        can_separate = self.likelihood.discrete and len(point.coef) and not penalised
        if can_separate and point.rows.log_likelihood.min() > CERTAIN:
            return point.coef
        return step.coef if self._escapes(point, step, progress) else None

    def _escapes(self, point: Point, step: Step, progress: Progress) -> bool:
        """Whether steps stay large, gain nothing, and could go on for ever.

        An end that closes in on its row will stop them, however far out in a tail it still is.
        """
        if not progress.keeps_moving:
            return False
        ends = (
            own.rows.z[:2].clip(-HUGE_THETA, HUGE_THETA)
            for own in (point, self.along(point, step, 1.0))
        )
        lower, upper = np.subtract(*ends)
        return max(-lower.min(), upper.max()) < LARGE_MOVE or step.decrement < FLAT * self.n
