"""The quantities that two groups of rows are compared in, with what their errors come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._inference.gradient import Gradient
from .._inference.sampled import Sampled
from .._numerics.arrays import Array
from .law import Law
from .model import Model


class Error(NamedTuple):
    """That of some quantities, to first order. Its two sources are uncorrelated."""

    #: From the fit.
    gradient: Gradient
    #: From the sampling of averaged rows, of shape (units, quantities).
    influence: Array

    def times(self, factors: Array) -> Error:
        return Error(self.gradient.times(factors), self.influence * factors)

    def less(self, other: Error) -> Error:
        return Error(self.gradient - other.gradient, self.influence - other.influence)

    def size(self, model: Model) -> Array:
        """The standard errors."""
        sampling = np.linalg.norm(self.influence, axis=0)
        return np.hypot(model.standard_errors(self.gradient), sampling)


class Measured(NamedTuple):
    value: Array
    #: Called only where it is needed, since it costs more than the value.
    error: Callable[[], Error]


@dataclass(frozen=True)
class Group:
    """The distributions of some rows, or if they are ``sampled`` their one average.

    Each quantity takes vectors: the positions in ``law``, and an argument for each.
    """

    rows: Law
    sampled: Sampled | None = None

    @cached_property
    def law(self) -> Law:
        if self.sampled is None:
            return self.rows
        return self.rows.average(self.sampled.rows, self.sampled.shares)

    @np.errstate(invalid="ignore")  # a mean may be infinite
    def _linear(
        self, index: Array, values: Callable[[Array], Array], gradient: Callable[[], Gradient]
    ) -> Measured:
        """A quantity that for an average is the average of the rows' ``values``."""
        if self.sampled is None:
            return Measured(values(index), lambda: Error(gradient(), np.empty((0, len(index)))))
        by_row = values(self.sampled.rows[:, None])
        influence = self.sampled.influence(by_row)
        return Measured(self.sampled.shares @ by_row, lambda: Error(gradient(), influence))

    def cdf(self, index: Array, y: Array, side: int = 0, sign: int = 1) -> Measured:
        """With ``sign`` −1 it is P(Y > y)."""
        return self._linear(
            index,
            lambda rows: expit(sign * self.rows.log_odds(rows, y, sign * side)),
            lambda: self.law.cdf_gradient(index, y, sign * side).times(np.full(len(y), 1.0 * sign)),
        )

    def sf(self, index: Array, y: Array, side: int = 0) -> Measured:
        return self.cdf(index, y, side, sign=-1)

    def mean(self, index: Array, upper: Array, side: int = 0) -> Measured:
        """``upper`` is the same throughout."""
        cap, picks = upper[0], self.law.picks(index)
        return self._linear(
            index,
            partial(self.rows.mean, upper=None if cap == np.inf else np.array(cap), side=side),
            lambda: self.law.mean_gradient(picks, cap, side),
        )

    def quantile(self, index: Array, q: Array, side: int = 0) -> Measured:
        """For a Y with a density. The error is that of the CDF, over its slope."""
        y = self.law.quantile(index, q)
        slope = np.exp(self.law.log_density(index, y))
        return Measured(y, lambda: self.cdf(index, y).error().times(-1 / slope))


class Side(NamedTuple):
    """The distributions at a vector of positions in a group."""

    group: Group
    positions: Array


class Gap(NamedTuple):
    """Two values, and what is known of their difference, or of the log of their ratio."""

    first: Array
    second: Array
    se: Array
    #: The least and the most that censoring leaves possible, each with the distance to its limit.
    least: Array
    below: Array
    most: Array
    above: Array
    #: Where there can be no limits.
    unknown: Array
