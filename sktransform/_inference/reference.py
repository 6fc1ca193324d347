"""The distribution that an estimate over its standard error is referred to.

A variance from few clusters or groups is itself an estimate. A *working model*, which is linear
and normal in the rows' predictors, says for each contrast how biased and how noisy that estimate
is. Taking it for a scaled χ² with the same two moments gives a scaled t (Satterthwaite), and for
several contrasts a scaled F. docs/covariance.md has the formulas.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from .._numerics.arrays import Array

#: A variance that rests on one cluster has this many degrees of freedom, and none has fewer.
LEAST_DF = 1.0
#: With more degrees of freedom than this t is normal, and F is χ².
MOST_DF = 1e9


class Directions(NamedTuple):
    """A row for each quantity: how it moves with the solver's coefficients."""

    by_coef: Array
    #: And with a shift of all rows of each stratum, which is part of h.
    by_level: sparse.csr_array | None = None

    def averaged(self, rows: Array, shares: Array) -> Directions:
        """Of the one weighted mean of these rows."""
        by_coef, by_level = self.rows(rows)
        mean = sparse.csr_array(shares[None])
        return Directions(mean @ by_coef, None if by_level is None else mean @ by_level)

    def rows(self, index: Array | slice) -> Directions:
        by_level = None if self.by_level is None else self.by_level[index]
        return Directions(self.by_coef[index], by_level)

    def less(self, other: Directions) -> Directions:
        by_level = None if self.by_level is None else self.by_level - other.by_level
        return Directions(self.by_coef - other.by_coef, by_level)


class Reference(NamedTuple):
    """An estimate's error is ``factor`` standard errors times t on ``df``. By default, normal."""

    df: Array | float = np.inf
    factor: Array | float = 1.0
    #: With ``random``: what Wald's statistic takes up before a variance at 0 starts to grow.
    slack: Array | float = 0.0

    def pick(self, index: Array | slice | int) -> Reference:
        """Of these quantities."""
        return Reference(*(own if np.ndim(own) == 0 else np.asarray(own)[index] for own in self))

    def critical(self, confidence_level: float) -> Array:
        """How many standard errors a two-sided limit lies from its estimate."""
        if isinstance(confidence_level, str) or not 0 < confidence_level < 1:
            raise ValueError(
                f"confidence_level must lie between 0 and 1; got {confidence_level}. Write 95% as "
                "0.95."
            )
        level = (1 + confidence_level) / 2
        return self.factor * np.where(self.df > MOST_DF, ndtri(level), stdtrit(self.df, level))

    def pvalue(self, statistic: Array | float) -> Array:
        """Two-sided, of an estimate over its standard error."""
        below = -np.abs(statistic) / self.factor
        return 2 * np.where(self.df > MOST_DF, ndtr(below), stdtr(self.df, below))[()]

    def joint_pvalue(self, statistic: float, count: float) -> float:
        """Of Wald's statistic for the ``count`` contrasts that this is the joint reference of."""
        scaled = statistic / self.factor**2
        if self.df > MOST_DF:
            return float(chdtrc(count, scaled))
        return float(fdtrc(count, self.df, scaled / count))

    @property
    def _groups(self) -> Array:
        """G of the balanced normal model, in which the likelihood ratio is G log(1 + Wald / G)."""
        return np.minimum(self.df, MOST_DF) * self.factor**2 + self.slack

    @np.errstate(over="ignore")
    def as_wald(self, ratio: Array | float) -> Array:
        """The Wald statistic that goes with a likelihood-ratio statistic."""
        beyond = np.maximum(ratio - self.slack, 0.0)
        grown = ratio - beyond + self._groups * np.expm1(beyond / self._groups)
        return np.where(self.df > MOST_DF, ratio, grown)

    def as_ratio(self, wald: Array) -> Array:
        """The inverse of ``as_wald``."""
        beyond = np.maximum(wald - self.slack, 0.0)
        shrunk = wald - beyond + self._groups * np.log1p(beyond / self._groups)
        return np.where(self.df > MOST_DF, wald, shrunk)


NORMAL = Reference()


class WorkingModel(Protocol):
    @property
    def matters(self) -> bool:
        """Whether any two quantities can differ in their reference."""

    def each(self, directions: Directions) -> Reference:
        """For each quantity alone."""

    def joint(self, by_coef: Array, count: float) -> Reference | None:
        """For ``count`` contrasts together, or None if too few clusters inform them.

        The rows of ``by_coef`` span as many of them as move with the coefficients. After the
        solver's coefficients may come further sets of as many columns, one for each slope of h.
        """


def joint_moments(of_trace: float, of_entries: float, count: float) -> tuple[float, float]:
    """The df of a typical contrast's variance, and the share of it that the others take away.

    The arguments are Kenward and Roger's A₁ and A₂: the variance of the trace of the standardised
    covariance estimate, and the sum of the variances of its entries. The results are ν and 0 for
    χ²(ν) / ν times a known matrix, and ν and (count − 1) / ν for a Wishart matrix.
    """
    pairs = count * (count + 2)
    df = float(df_of((of_trace + 2 * of_entries) / pairs))
    return df, (count * of_entries - of_trace) / pairs


def df_of(relative_variance: Array | float) -> Array:
    """Of the χ² whose variance over its squared mean is this."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.maximum(np.divide(2, relative_variance), LEAST_DF)
