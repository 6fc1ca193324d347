"""When Newton's method ends, and why.

The *decrement* is twice the gain in log-likelihood that a step promises. It is also the squared
length of the step in standard errors, so each threshold below means the same for any data.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

#: Beyond this decrement the quadratic model is not trusted near the bounds of h.
FAR = 300.0
#: From this decrement on, a hundredth of a standard error, a step's ``move`` is watched.
NEAR = 1e-4
#: A step of a thousandth of a standard error, whose gain can be lost in rounding.
NEGLIGIBLE = 1e-6
#: A decrement below this that no longer falls by a tenth is all rounding.
ROUNDING, STAGNANT = 1e-8, 0.9
#: No step near a maximum shifts a row by this much on the latent scale.
LARGE_MOVE = 1e-2
#: The sample size from which ``tol`` grows in proportion, and the most by which it does.
TOL_GROWS_FROM, MAX_TOL_GROWTH = 300, 1000


class Status(Enum):
    CONVERGED = auto()
    #: The likelihood keeps rising as the coefficients move along ``Solution.direction``.
    NO_MAXIMUM = auto()
    MAX_ITER = auto()
    #: No step that can be computed raises the likelihood, although the gradient is not zero.
    STALLED = auto()


@dataclass(frozen=True)
class Progress:
    """The latest step, beside those before it."""

    n_iter: int = 0
    decrement: float = np.inf
    #: The most by which the step changes any row's predictor; inf until it is watched.
    move: float = np.inf
    least_decrement_before: float = np.inf
    move_before: float = np.inf

    def after(self, decrement: float, move: float) -> Progress:
        return Progress(self.n_iter + 1, decrement, move, self.least_decrement, self.move)

    @property
    def least_decrement(self) -> float:
        return min(self.decrement, self.least_decrement_before)

    @property
    def keeps_moving(self) -> bool:
        """Near a maximum steps shrink fast. Those that gain nothing and stay large never end."""
        return self.decrement < NEGLIGIBLE and self.move > max(LARGE_MOVE, self.move_before / 2)


@dataclass(frozen=True)
class StoppingRule:
    max_iter: int
    #: The decrement below which the maximum is reached.
    enough: float

    @classmethod
    def of(cls, max_iter: int, tol: float, n: float) -> StoppingRule:
        """``tol`` is a decrement for each row.

        The last step makes the estimates far more precise than that, but the covariance is from
        before it. Standard errors shrink with n, so a larger ``tol`` leaves limits as precise.
        """
        return cls(max_iter, tol * n * min(max(n / TOL_GROWS_FROM, 1), MAX_TOL_GROWTH))

    def converged(self, progress: Progress) -> bool:
        stagnant = STAGNANT * progress.least_decrement_before < progress.decrement < ROUNDING
        still_moving = LARGE_MOVE < progress.move < np.inf
        return (progress.decrement < self.enough or stagnant) and not still_moving

    def without_gain(self, progress: Progress) -> Status:
        """How a fit ends when no part of the step raises the likelihood."""
        return Status.CONVERGED if progress.decrement < NEGLIGIBLE else Status.STALLED


#: For a fit that is only a start or a candidate: to within 0.15 of its log-likelihood.
ROUGHLY = StoppingRule(max_iter=30, enough=0.3)
