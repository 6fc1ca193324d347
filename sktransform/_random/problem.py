"""The marginal log-likelihood of θ, β and Λ under one quadrature rule, for Newton's method."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._likelihood.design import Face
from .._numerics.arrays import Array
from .._predictors.matrices import ModelMatrices
from .._solvers.line_search import line_search
from .._solvers.problem import DAMPINGS, Point, Problem, Step, least_step
from .._solvers.stopping import Progress
from .groups import Groups, loading_columns
from .information import MarginalInformation, Matrix
from .moments import Moments, as_matrix
from .nodes import Laplace, Nodes, Posterior

#: The likelihood is not concave in Λ. These shares of the missing information are taken off in
#: turn until what is left is positive definite. With none, the step is one of the EM algorithm.
SHARES = 1.0, 0.999, 0.99, 0.95, 0.8, 0.5, 0.0
#: A random effect with this many times the error's spread is on its way to infinity.
HUGE_SPREAD = 1e4
#: A step that gains less than this share of its decrement is also tried with the nodes held.
FAIR_GAIN = 0.25


class MarginalPoint(NamedTuple):
    theta: Array
    #: The solver's β, and then the entries of Λ.
    coef: Array
    posterior: Posterior
    laplace: Laplace
    nodes: Nodes
    #: Without the penalties, and with them.
    log_likelihood: float
    value: float

    def at_modes(self) -> Point:
        """The point of the likelihood that is conditional on each group's likeliest effect."""
        own = self.posterior
        moves = own.groups.moves(own.loadings, self.laplace.center)
        rows = own.likelihood.at(self.theta, own.shift + moves)
        return Point(self.theta, self.coef, rows, self.value)


class MarginalStep(NamedTuple):
    #: With the mean derivatives and the complete information.
    plain: Step
    #: What the step was solved with.
    information: MarginalInformation
    #: The relative error of that, from the quadrature.
    error: float

    @property
    def decrement(self) -> float:
        return self.plain.decrement


@dataclass(frozen=True)
class MarginalProblem:
    #: The likelihood given u, with each row's loadings as further predictors.
    given: Problem
    groups: Groups
    #: The nodes along each effect.
    count: int
    #: The design, as a matrix.
    J: Matrix

    @classmethod
    def of(cls, plain: Problem, groups: Groups, count: int) -> MarginalProblem:
        own, added = plain.matrices, loading_columns(groups.columns)
        matrices = ModelMatrices(
            own.columns + added,
            own.offsets + [None] * len(added),
            np.pad(own.penalty, (0, sum(Z.shape[1] for Z in added))),
        )
        return cls(
            replace(plain, matrices=matrices), groups, count, as_matrix(plain.likelihood.design)
        )

    @property
    def n(self) -> float:
        return self.given.n

    def at(self, theta: Array, coef: Array, near: Laplace, adapt: bool = True) -> MarginalPoint:
        """With nodes placed anew from those ``near``, or else with those."""
        likelihood, matrices, groups = self.given.likelihood, self.given.matrices, self.groups
        shift, *loadings = matrices.at(coef)
        posterior = Posterior(likelihood, groups, theta, shift, np.array(loadings))
        with np.errstate(all="ignore"):  # a trial step may leave the cone, and has the value NaN
            laplace = posterior.laplace(near) if adapt else near
            total, nodes = posterior.integrate(laplace, self.count)
        value = total - matrices.cost(coef) - likelihood.design.penalty(theta)[0]
        return MarginalPoint(theta, coef, posterior, laplace, nodes, total, value)

    def step(self, point: MarginalPoint, far: bool) -> tuple[MarginalPoint, MarginalStep]:
        design = self.given.likelihood.design
        if design.has_empty_cells:
            point = self._reopened(point)
        face, moments = design.face(point.theta), _moments(point)
        gradient = self.given.gradient(point.at_modes(), moments.derivatives, face.design)
        error = moments.error(point.posterior, point.nodes)
        for information in self._informations(point, moments, face):
            with suppress(np.linalg.LinAlgError):
                step = information.step(*gradient, least_step(face, far))
                plain = Step(face, moments.derivatives, information.complete, *step)
                return point, MarginalStep(plain, information, error)
        raise np.linalg.LinAlgError("The information matrix is not finite.")

    def _informations(
        self, point: MarginalPoint, moments: Moments, face: Face
    ) -> Iterator[MarginalInformation]:
        """The observed information, and then ever more cautious stand-ins for it."""
        design, columns = face.design, self.given.matrices.columns
        J = self.J if design is self.given.likelihood.design else as_matrix(design)
        missing = moments.missing(J, columns, self.groups, point.nodes)
        at_bound, bounded = face.theta == design.lower_bounds, np.isfinite(design.lower_bounds)
        attempts = [(False, 0.0, SHARES[:1])] * bool(at_bound.any()) + [(at_bound, 0.0, SHARES)]
        for held, damping, shares in attempts + [(at_bound, d, SHARES) for d in DAMPINGS]:
            damped = _moments(point, damping) if damping else moments
            derivatives = damped.complete(design.segments)
            try:
                complete = self.given.exact_information(derivatives, design, held)
            except np.linalg.LinAlgError:
                continue
            whole = MarginalInformation(complete, *missing, self.n, bool(bounded.any()))
            yield from map(whole.with_share, shares)

    def _reopened(self, point: MarginalPoint) -> MarginalPoint:
        """After a step that may give mass to cells that have none."""
        likelihood = self.given.likelihood
        step = likelihood.design.reopen(
            point.theta, _moments(point).derivatives, likelihood.weights
        )

        def along(start: MarginalPoint, step: Array, length: float) -> MarginalPoint:
            return self.at(start.theta + length * step, start.coef, start.laplace)

        return line_search(along, point, step, 0.0, self.n) or point

    def along(self, point: MarginalPoint, step: MarginalStep, length: float) -> MarginalPoint:
        own = step.plain
        theta = own.face.move(length * own.theta, own.information.block)
        coef = point.coef + length * own.coef
        there = self.at(theta, coef, point.laplace)
        # The step is that of fixed nodes. Moving them changes the quadrature's error, which can
        # hide a small gain.
        hidden = there.value < point.value + FAIR_GAIN * length * own.decrement
        if hidden and there.laplace is not point.laplace:
            fixed = self.at(theta, coef, point.laplace, adapt=False)
            return fixed if fixed.value > there.value else there
        return there

    def move(self, point: MarginalPoint, step: MarginalStep) -> float:
        return np.abs(self.given.matrices.moves(step.plain.coef)[0]).max()

    def spread_is_huge(self, point: MarginalPoint) -> bool:
        largest = np.abs(point.posterior.loadings).max()
        return bool(largest > HUGE_SPREAD * self.given.likelihood.link.spread)

    def runaway(self, point: MarginalPoint, step: MarginalStep, progress: Progress) -> Array | None:
        if self.spread_is_huge(point):
            return point.coef
        return step.plain.coef if progress.keeps_moving else None


def _moments(point: MarginalPoint, damping: float = 0.0) -> Moments:
    return Moments.of(point.posterior, point.nodes, damping)
