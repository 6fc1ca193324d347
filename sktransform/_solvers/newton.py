"""The damped Newton method, for every model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._numerics.arrays import Array
from .line_search import line_search
from .stopping import FAR, NEAR, Progress, Status, StoppingRule


class _Point(Protocol):
    @property
    def value(self) -> float: ...


class _Step(Protocol):
    @property
    def decrement(self) -> float: ...


class Objective[P: _Point, S: _Step](Protocol):
    """A function to maximise, on the scale of a log-likelihood of n rows."""

    @property
    def n(self) -> float: ...

    def step(self, point: P, far: bool) -> tuple[P, S]:
        """Newton's step, and the point that it starts from, which may have been improved first."""

    def along(self, point: P, step: S, length: float) -> P:
        """The point this far along the step."""

    def move(self, point: P, step: S) -> float:
        """The most by which the step changes any row's predictor."""

    def runaway(self, point: P, step: S, progress: Progress) -> Array | None:
        """The direction in which the coefficients are on their way to infinity, if they are."""


@dataclass(frozen=True)
class Solution[P: _Point, S: _Step]:
    """The last point, and the step from it. If the fit converged, that step is worth taking."""

    point: P
    step: S
    n_iter: int
    status: Status
    direction: Array | None = None


def maximize[P: _Point, S: _Step](
    objective: Objective[P, S], point: P, rule: StoppingRule, verbose: bool = False
) -> Solution[P, S]:
    progress, last = Progress(), None
    while True:
        try:
            point, step = objective.step(point, far=progress.least_decrement > FAR)
        except np.linalg.LinAlgError:  # a fit that runs away can go past what floats resolve
            if last is None:
                raise
            return Solution(*objective.step(last, far=False), progress.n_iter, Status.STALLED)
        if progress.n_iter == rule.max_iter:
            return Solution(point, step, progress.n_iter, Status.MAX_ITER)
        move = objective.move(point, step) if step.decrement < NEAR else np.inf
        progress = progress.after(step.decrement, move)
        if verbose:
            print(
                f"iteration {progress.n_iter}: Newton decrement {step.decrement / objective.n:.2e}"
            )

        if (direction := objective.runaway(point, step, progress)) is not None:
            return Solution(point, step, progress.n_iter, Status.NO_MAXIMUM, direction)
        if rule.converged(progress):
            return Solution(point, step, progress.n_iter, Status.CONVERGED)
        better = line_search(objective.along, point, step, step.decrement, objective.n)
        if better is None:
            return Solution(point, step, progress.n_iter, rule.without_gain(progress))
        point, last = better, point
        del step  # it is as large as X
