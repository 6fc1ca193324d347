"""How long right-censored rows were followed, which weights the rows whose outcome is known."""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .response import Response
from .vectors import first_row


@dataclass(frozen=True)
class FollowUp:
    """Kaplan and Meier's estimate for the time C of censoring, which is taken to be free of X.

    A row that is censored at c has Y > c. So an event at c is seen, and comes first.
    """

    #: Each row's event or censoring.
    time: Array
    event: Array
    #: The distinct times of censoring, and P(C ≥ t) up to the first, up to the next, and so on.
    jumps: Array
    shares: Array

    @classmethod
    def of(cls, response: Response, weights: Array) -> FollowUp:
        time, event = response.lower, response.exact
        if (other := ~event & ((response.upper < np.inf) | (time == -np.inf))).any():
            raise ValueError(
                f"Row {first_row(other)} of y is left- or interval-censored, but weights for "
                "censoring allow only for right censoring. Use score."
            )
        values, rank = np.unique(time, return_inverse=True)
        lost = np.bincount(rank, weights * ~event)
        later = np.append(np.bincount(rank, weights)[:0:-1].cumsum()[::-1], 0.0)
        own = lost > 0
        kept = later[own] / (later[own] + lost[own])
        return cls(time, event, values[own], np.r_[1.0, kept.cumprod()])

    def weight(self, t: Array) -> Array:
        """1 / P(C ≥ t), or 0 where no row was followed that far."""
        shares = self.shares[np.searchsorted(self.jumps, t)]
        return np.divide(1.0, shares, out=np.zeros(np.shape(shares)), where=shares > 0)

    def check_reaches(self, horizon: float, name: str) -> None:
        if self.shares[-1] == 0 and horizon > self.jumps[-1]:
            raise ValueError(
                f"{name}={horizon:g} lies beyond the follow-up of these rows, which ends at "
                f"{self.jumps[-1]:g}. Choose a time that many rows reach."
            )
