"""The true model Y = H(xβ + ε): samples from it, and the values that a fit should recover."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .outcomes import chi_square, exactly

#: Where the conditional CDF is read, as a z: the primary setting's y = 5.
CDF_AT = stats.norm.ppf(stats.chi2.cdf(5, 5))


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    z: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray | None


def binary(rng, n, p=0.5):
    return (rng.random((n, 1)) < p).astype(float)


def three_in_ten(rng, n):
    return (np.arange(n)[:, None] < 0.3 * n).astype(float)


def uniform(rng, n):
    return rng.uniform(-1, 1, (n, 1))


def normal(rng, n):
    return rng.normal(size=(n, 1))


def binary_and_normal(rng, n, dependence=0.0):
    x = binary(rng, n)
    return np.c_[x, rng.normal(dependence * x)]


def ten_rows_and_normal(rng, n):
    return np.c_[np.arange(n) < 10, rng.normal(size=n)]


def binary_and_six(rng, n):
    x, (z1, z2, z3) = binary(rng, n)[:, 0], rng.normal(size=(3, n))
    z4 = rng.normal(x)
    return np.c_[x, z1, z2, z3, z4, rng.normal(z1 + x), rng.normal(z3 - z4)]


@dataclass(frozen=True)
class Population:
    """The defaults are the paper's primary setting.

    The first covariate has the coefficient ``beta`` and all others have 1. Conditional
    quantities are for two rows: the first covariate at 0 and at 1, the others at 0.
    """

    covariates: Callable = binary
    beta: float = 1.0
    error: Any = stats.norm()  # noqa: RUF009
    H: Callable = chi_square
    observe: Callable = exactly
    cluster_size: int = 1
    #: Whether rows have survey weights: whole numbers from 10 to 100, unrelated to the data.
    weighted: bool = False
    #: A test sample has as many rows as the training sample, and at least this many.
    held_out: int = 0

    def draw(self, rng, n):
        clusters = np.arange(n) // self.cluster_size
        X = self.covariates(rng, clusters[-1] + 1)[clusters]
        error = self.error.rvs(n, random_state=rng)
        if self.cluster_size > 1:  # a normal error keeps its law, with correlation ½ in a cluster
            error = (error + self.error.rvs(len(X), random_state=rng)[clusters]) / np.sqrt(2)
        z = X @ self.coef(X) + error
        weights = rng.integers(10, 101, n) if self.weighted else None
        return Sample(X, self.observe(rng, z, self.H), z, clusters, weights)

    def coef(self, X):
        return np.r_[self.beta, np.ones(X.shape[1] - 1)]

    @property
    def shifts(self):
        return np.array([0.0, self.beta])

    @cached_property
    def error_sd(self):
        return self.error.std()

    @cached_property
    def _grid(self):
        """The two rows' values of Y over a fine grid of ε, and the probability of each."""
        error = np.linspace(self.error.ppf(1e-12), self.error.isf(1e-12), 20_000)
        density = self.error.pdf(error)
        return self.H(self.shifts[:, None] + error), density / density.sum()

    @cached_property
    def mean(self):
        return self.restricted_mean(np.inf)

    def restricted_mean(self, upper):
        values, mass = self._grid
        return np.minimum(values, upper) @ mass

    def cdf(self, z=CDF_AT):
        """The value H(z), and the two rows' CDFs there."""
        return self.H(z), self.error.cdf(z - self.shifts)

    def ppf(self, q):
        return self.H(self.shifts[:, None] + self.error.ppf(q))

    @cached_property
    def index(self):
        """P(Y₀ < Y₁) + P(Y₀ = Y₁) / 2."""
        (first, second), mass = self._grid
        below = np.r_[0, mass.cumsum()]
        ends = [below[np.searchsorted(first, second, side)] for side in ("left", "right")]
        return np.mean(ends, axis=0) @ mass

    def log_density(self, sample):
        """The mean log density of a sample whose y is continuous."""
        X, z, step = sample.X, sample.z, 1e-4
        slope = (self.H(z + step) - self.H(z - step)) / (2 * step)
        return np.mean(self.error.logpdf(z - X @ self.coef(X)) - np.log(slope))
