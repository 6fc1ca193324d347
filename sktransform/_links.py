"""The five error distributions F, whose quantile functions are the links G."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from ._numerics.arrays import Array
from ._numerics.floats import TINY

#: A smaller probability is near enough to underflow for its log to be taken from the tails' logs.
UNDERFLOWING = 1e-250
#: Below this shift the logit's index cancels, and its series takes over.
SERIES_BELOW = 0.02
#: Up to here the square of exp(z), and its sums over rows, fit a float.
MAX_LOG_HAZARD = 300.0


class Link(ABC):
    """An error distribution, precise in both tails. The defaults suit a symmetric one."""

    #: Location and spread of the error, which only the starting values use.
    center: float = 0.0
    spread: float
    #: The width in z over which a Chebyshev panel reproduces F to about 1e-12.
    panel: float = 0.5
    #: The r with which the lower and the upper tail fall like exp(−r |z|).
    tail_rates: tuple[float, float]
    #: Whether one tail falls like exp(−exp |z|).
    doubly_exponential: bool = False

    @abstractmethod
    def cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def logcdf(self, z: Array) -> Array: ...

    @abstractmethod
    def logpdf(self, z: Array) -> Array: ...

    @abstractmethod
    def slope(self, z: Array) -> Array:
        """(log f)′."""

    @abstractmethod
    def curvature(self, z: Array) -> Array:
        """−(log f)″."""

    @abstractmethod
    def ppf(self, q: Array) -> Array: ...

    @abstractmethod
    def index(self, shift: Array) -> tuple[Array, Array]:
        """P(ε₁ < ε₂ + shift) for two independent errors, and its slope."""

    def sf(self, z: Array) -> Array:
        return self.cdf(-z)

    def logsf(self, z: Array) -> Array:
        return self.logcdf(-z)

    def isf(self, q: Array) -> Array:
        return -self.ppf(q)

    def pdf(self, z: Array) -> Array:
        return np.exp(self.logpdf(z))

    def hazard_and_slope(self, z: Array) -> tuple[Array, Array]:
        """f / (1 − F), and its derivative."""
        hazard = np.exp(self.logpdf(z) - self.logsf(z))
        return hazard, hazard * (hazard + self.slope(z))

    def mass(self, lower: Array, upper: Array) -> Array:
        """F(upper) − F(lower), taken in the nearer tail."""
        side = 1.0 - 2.0 * (upper > -lower)
        return side * (self.cdf(side * upper) - self.cdf(side * lower))

    def log_mass(self, lower: Array, upper: Array) -> Array:
        """The log of ``mass``, also where that underflows; −inf for an empty interval."""
        mass = self.mass(lower, upper)
        tiny = mass < UNDERFLOWING
        if not tiny.any():
            return np.log(mass)
        result = np.log(mass, out=np.full(np.shape(mass), -np.inf), where=~tiny)
        tiny = tiny & (lower < upper)
        lower, upper = lower[tiny], upper[tiny]
        high = upper > -lower
        near = np.where(high, self.logsf(lower), self.logcdf(upper))
        far = np.where(high, self.logsf(upper), self.logcdf(lower))
        # Ends that differ hold some mass, even where rounding makes their tails equal.
        result[tiny] = near + np.log(-np.expm1(np.minimum(far - near, -TINY)))
        return result


class Logit(Link):
    spread = np.pi / np.sqrt(3)
    panel = 1.0
    tail_rates = (1.0, 1.0)

    def cdf(self, z: Array) -> Array:
        return special.expit(z)

    def logcdf(self, z: Array) -> Array:
        return special.log_expit(z)

    def logpdf(self, z: Array) -> Array:
        tail = -np.abs(z)
        return tail - 2 * np.log1p(np.exp(tail))

    def slope(self, z: Array) -> Array:
        return np.tanh(-0.5 * z)

    def curvature(self, z: Array) -> Array:
        return 2 * self.pdf(z)

    def ppf(self, q: Array) -> Array:
        return special.logit(q)

    def hazard_and_slope(self, z: Array) -> tuple[Array, Array]:
        hazard = self.cdf(z)
        return hazard, hazard * (1 - hazard)

    def index(self, shift: Array) -> tuple[Array, Array]:
        # With u = exp(−d), the smaller probability is u (d − 1 + u) / (1 − u)².
        size = np.abs(shift)
        d = np.clip(size, SERIES_BELOW, 1e3)
        u, rest = np.exp(-d), -np.expm1(-d)
        tail, slope = u * (d - rest) / rest**2, u * (d * (1 + u) - 2 * rest) / rest**3
        d = np.minimum(size, SERIES_BELOW)
        tail = np.where(size < SERIES_BELOW, 0.5 - d / 6 + d**3 / 180, tail)
        slope = np.where(size < SERIES_BELOW, 1 / 6 - d**2 / 60, slope)
        return np.where(shift < 0, tail, 1 - tail), slope


class Probit(Link):
    spread = 1.0
    panel = 1.0
    tail_rates = (np.inf, np.inf)

    def cdf(self, z: Array) -> Array:
        return special.ndtr(z)

    def logcdf(self, z: Array) -> Array:
        return special.log_ndtr(z)

    def logpdf(self, z: Array) -> Array:
        return -0.5 * z * z - 0.9189385332046728  # log √(2π)

    def slope(self, z: Array) -> Array:
        return -z

    def curvature(self, z: Array) -> Array:
        return np.ones_like(z)

    def ppf(self, q: Array) -> Array:
        return special.ndtri(q)

    def index(self, shift: Array) -> tuple[Array, Array]:
        return self.cdf(shift / np.sqrt(2)), self.pdf(shift / np.sqrt(2)) / np.sqrt(2)


def _hazard(z: Array) -> Array:
    """exp(z), held finite."""
    return np.exp(np.minimum(z, MAX_LOG_HAZARD))


class Cloglog(Link):
    """F(z) = 1 − exp(−exp(z)), which gives proportional hazards."""

    center = -np.euler_gamma
    spread = np.pi / np.sqrt(6)
    tail_rates = (1.0, np.inf)
    doubly_exponential = True

    def cdf(self, z: Array) -> Array:
        return -np.expm1(-_hazard(z))

    def sf(self, z: Array) -> Array:
        return np.exp(-_hazard(z))

    def logcdf(self, z: Array) -> Array:
        low = np.minimum(z, 0.0)
        return np.where(
            z < 0,
            low + np.log(special.exprel(-np.exp(low))),
            np.log1p(-self.sf(np.maximum(z, 0.0))),
        )

    def logsf(self, z: Array) -> Array:
        return np.where(z == np.inf, -np.inf, -_hazard(z))

    def logpdf(self, z: Array) -> Array:
        return np.minimum(z, MAX_LOG_HAZARD) - _hazard(z)

    def slope(self, z: Array) -> Array:
        return 1 - _hazard(z)

    def hazard_and_slope(self, z: Array) -> tuple[Array, Array]:
        return (_hazard(z),) * 2

    def curvature(self, z: Array) -> Array:
        return _hazard(z)

    @np.errstate(divide="ignore")
    def ppf(self, q: Array) -> Array:
        return np.log(-np.log1p(-q))

    @np.errstate(divide="ignore")
    def isf(self, q: Array) -> Array:
        return np.log(-np.log(q))

    def index(self, shift: Array) -> tuple[Array, Array]:
        return Logit().cdf(shift), Logit().pdf(shift)

    def mass(self, lower: Array, upper: Array) -> Array:
        hazard = _hazard(lower)
        return np.exp(-hazard) * -np.expm1(np.minimum(hazard - _hazard(upper), 0.0))


class Loglog(Link):
    """F(z) = exp(−exp(−z)), the mirror image of cloglog."""

    mirror = Cloglog()
    center = -mirror.center
    spread = mirror.spread
    tail_rates = (np.inf, 1.0)
    doubly_exponential = True

    def cdf(self, z: Array) -> Array:
        return self.mirror.sf(-z)

    def sf(self, z: Array) -> Array:
        return self.mirror.cdf(-z)

    def logcdf(self, z: Array) -> Array:
        return self.mirror.logsf(-z)

    def logsf(self, z: Array) -> Array:
        return self.mirror.logcdf(-z)

    def logpdf(self, z: Array) -> Array:
        return self.mirror.logpdf(-z)

    def slope(self, z: Array) -> Array:
        return -self.mirror.slope(-z)

    def curvature(self, z: Array) -> Array:
        return self.mirror.curvature(-z)

    def ppf(self, q: Array) -> Array:
        return -self.mirror.isf(q)

    def isf(self, q: Array) -> Array:
        return -self.mirror.ppf(q)

    def index(self, shift: Array) -> tuple[Array, Array]:
        return self.mirror.index(shift)

    def mass(self, lower: Array, upper: Array) -> Array:
        return self.mirror.mass(-upper, -lower)


class Cauchit(Link):
    """The one link whose log density is not concave."""

    spread = 1.5
    tail_rates = (0.0, 0.0)

    def cdf(self, z: Array) -> Array:
        return np.arctan2(1.0, -z) / np.pi

    @np.errstate(divide="ignore")
    def logcdf(self, z: Array) -> Array:
        tail = self.cdf(-np.abs(z))
        return np.where(z < 0, np.log(tail), np.log1p(-tail))

    def logpdf(self, z: Array) -> Array:
        return -np.log1p(z * z) - np.log(np.pi)

    def slope(self, z: Array) -> Array:
        return -2 * z / (1 + z * z)

    def curvature(self, z: Array) -> Array:
        share = 1 / (1 + z * z)
        return 2 * share * (2 * share - 1)

    @np.errstate(divide="ignore")
    def ppf(self, q: Array) -> Array:
        return np.copysign(1 / np.tan(np.pi * np.minimum(q, 1 - q)), q - 0.5)

    def index(self, shift: Array) -> tuple[Array, Array]:
        return self.cdf(shift / 2), self.pdf(shift / 2) / 2


LINKS: dict[str, Link] = {
    "logit": Logit(),
    "probit": Probit(),
    "cloglog": Cloglog(),
    "loglog": Loglog(),
    "cauchit": Cauchit(),
}
