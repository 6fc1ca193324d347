"""The MLT's transformation: a Bernstein polynomial in a warp of y."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss

from .._data.ranks import resolution
from .._data.response import Response
from .._numerics.arrays import Array
from .._numerics.roots import find_roots
from . import bernstein
from .transformation import Nodes, Transformation
from .warps import SplineWarp, Warp

_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(8)
_TABLE = np.linspace(0, 1, 4097)


@dataclass(frozen=True)
class Axis:
    """The scale t(y) of the polynomial, which runs from 0 to 1 over the support."""

    warp: Warp
    origin: float
    width: float
    support: tuple[float, float]

    def __call__(self, y: Array) -> Array:
        return (self.warp(y) - self.origin) / self.width

    def inverse(self, t: Array) -> Array:
        return self.warp.inverse(self.origin + self.width * t)

    def log_slope(self, y: Array) -> Array:
        return self.warp.log_slope(y) - np.log(self.width)


@dataclass(frozen=True)
class Bound:
    """An end of the distribution. All the mass beyond ``edge`` sits at ``value``."""

    value: float
    edge: float


@dataclass(frozen=True)
class SmoothFunction(Transformation):
    """h(y) = Σ ϑ_m B_m(t(y)), straight in t beyond the support."""

    axis: Axis
    theta: Array
    #: Two rows that take θ to the slope of h in t below and above the support.
    outer: Array
    floor: Bound
    ceiling: Bound
    data_range: tuple[float, float]
    #: Three rows: the heavily tied values, and the lower and upper ends of their intervals.
    ties: Array

    def with_theta(self, theta: Array) -> "SmoothFunction":
        # A constant h would have no inverse.
        return replace(self, theta=theta + 1e-6 * ~theta[1:].any(axis=0))

    def with_tails(self, thetas: Array, widest: float) -> "SmoothFunction":
        """Fit tails to the (size, rows) θ of the training rows, whose scale is at most ``widest``.

        They change nothing over the range of the data.
        """
        thetas, warp = self.with_theta(thetas).theta, self.axis.warp
        value, slope = bernstein.basis(np.array([0.0, 0.25, 0.75, 1.0]), len(thetas) - 1)
        tangent, whole = slope.T[[0, 3]], (value.T[3] - value.T[0]) / 2
        quarter = 4 * (value.T[[1, 3]] - value.T[[0, 2]])
        # An outer increment often lands on its bound, and a flat h has no quantiles. So a tail
        # is at least as steep as the secant over the outer quarter, and half as steep as that
        # over the whole; for a fixed warp, a quarter of those. Rows beyond the support, where
        # there are any, have fixed the slope.
        rows_beyond = (np.abs(self.axis(np.array(self.span)) - 0.5) > 0.5 + 1e-9)[:, None]
        share = np.where(rows_beyond, 1e-6, 1.0 if isinstance(warp, SplineWarp) else 0.25)
        if thetas.shape[1] == 1:
            choices = np.stack([tangent, share * quarter, share * whole])
            outer = choices[(choices @ thetas[:, 0]).argmax(axis=0), [0, 1]]
        else:  # one rule must serve every row
            outer = np.where(rows_beyond, tangent + share * whole, quarter / 2 + whole)
        if isinstance(warp, SplineWarp):
            # In the tails h grows like κ log y. From κ = 3 on, even logit has a finite variance.
            kappa = np.maximum(3.0 * widest, thetas[1:].sum(axis=0) / 4)
            warp = warp.with_bends(*(kappa * self.axis.width / (outer @ thetas)).max(axis=1))
        fitted = replace(self, axis=replace(self.axis, warp=warp), outer=outer)
        return fitted.with_theta(thetas.mean(axis=1))

    @cached_property
    def coef(self) -> Array:
        """The Bernstein coefficients ϑ."""
        return np.cumsum(self.theta, axis=0)

    @cached_property
    def outer_slopes(self) -> Array:
        return self.outer @ self.theta

    def polynomial(self, t: Array) -> Array:
        low, high = self.outer_slopes
        inside = bernstein.evaluate(self.coef, np.clip(t, 0.0, 1.0))
        return inside + low * np.minimum(t, 0.0) + high * np.maximum(t - 1, 0.0)

    def position(self, y: Array) -> Array:
        """t(y), which stands still between a bound and its edge."""
        return self.axis(np.clip(y, self.floor.edge, self.ceiling.edge))

    def _slack(self, y: Array) -> Array:
        return resolution(y, self.span[1] - self.span[0])

    def at(self, y: Array) -> Array:
        reach = y + self._slack(y)
        h = np.where(reach < self.floor.value, -np.inf, self.polynomial(self.position(y)))
        return np.where(reach >= self.ceiling.value, np.inf, h)

    def before(self, y: Array) -> Array:
        reach = y - self._slack(y)
        h = np.where(reach <= self.floor.value, -np.inf, self.polynomial(self.position(y)))
        return np.where(reach > self.ceiling.value, np.inf, h)

    def enclosing(self, response: Response) -> tuple[Array, Array]:
        # As in the fit, whatever lies between a bound and its edge belongs to the bound.
        def snap(y: Array) -> Array:
            y = np.where((self.floor.value < y) & (y < self.floor.edge), self.floor.value, y)
            return np.where(
                (self.ceiling.edge < y) & (y < self.ceiling.value), self.ceiling.value, y
            )

        lower = np.where(response.exact, snap(response.lower), response.lower)
        return super().enclosing(Response(lower, snap(response.upper), response.below))

    @np.errstate(divide="ignore")
    def log_slope(self, y: Array) -> Array:
        inside = (y >= self.floor.edge) & (y <= self.ceiling.edge) & np.isfinite(y)
        inside &= y > 0 if self.axis.warp.positive else True
        y = np.where(inside, y, self.span[0])
        t, order = self.axis(y), len(self.theta) - 1
        slope = order * bernstein.evaluate(self.theta[1:], np.clip(t, 0.0, 1.0))
        slope = np.select([t < -1e-12, t > 1 + 1e-12], list(self.outer_slopes), slope)
        return np.where(inside, np.log(slope) + self.axis.log_slope(y), -np.inf)

    @cached_property
    def _table(self) -> Array:
        return np.maximum.accumulate(bernstein.evaluate(self.coef, _TABLE))

    def solve(self, z: Array) -> Array:
        """The t at which the polynomial is z."""
        coef, (low, high) = self.coef, self.outer_slopes
        goal = np.clip(z, coef[0], coef[-1])
        if coef.ndim == 1:
            k = np.searchsorted(self._table[1:-1], goal)
            bracket = _TABLE[k], _TABLE[k + 1], self._table[k] - goal, self._table[k + 1] - goal
        else:
            bracket = np.zeros(len(z)), np.ones(len(z)), coef[0] - goal, coef[-1] - goal

        def excess(t: Array, which: Array) -> Array:
            return bernstein.evaluate(coef if coef.ndim == 1 else coef[:, which], t) - goal[which]

        t = find_roots(excess, *bracket)
        return np.where(z < goal, (z - goal) / low, np.where(z > goal, 1 + (z - goal) / high, t))

    def value_at(self, t: Array) -> Array:
        """The Y that a position stands for: a floor or a ceiling takes all beyond its edge."""
        y = self.axis.inverse(t)
        y = np.where(y <= self.floor.edge, self.floor.value, y)
        return np.where(y > self.ceiling.edge, self.ceiling.value, y)

    def inverse(self, z: Array) -> Array:
        return self.value_at(self.solve(np.ravel(z))).reshape(np.shape(z))

    def polynomial_gradient(self, t: Array) -> Array:
        """The gradient of ``polynomial`` by θ, with one row for each t."""
        t = np.where(np.isfinite(t), t, 0.0)
        inside = bernstein.basis(np.clip(t, 0.0, 1.0), len(self.theta) - 1)[0]
        return (inside + self.outer.T @ np.stack([np.minimum(t, 0), np.maximum(t - 1, 0)])).T

    def gradient(self, y: Array) -> Array:
        return self.polynomial_gradient(self.position(y))

    def widen_ties(self, response: Response) -> Response:
        if self.ties.size == 0:
            return response
        y, (values, lower, upper) = response.upper, self.ties
        k = np.minimum(np.searchsorted(values, y - self._slack(y)), len(values) - 1)
        tied = response.exact & (np.abs(values[k] - y) <= self._slack(y))
        tied &= np.isfinite(upper[k] - lower[k])  # a floor or a ceiling is an atom already
        return Response(
            np.where(tied, lower[k], response.lower), np.where(tied, upper[k], y), response.below
        )

    @property
    def span(self) -> tuple[float, float]:
        return self.data_range

    def growth(self) -> tuple[Array | None, Array | None]:
        low, high = (self.outer_slopes.T / self.axis.width * self.axis.warp.growth()).T
        return (
            low if np.isinf(self.floor.value) else None,
            high if np.isinf(self.ceiling.value) else None,
        )

    def edges(self, z: Array) -> Array:
        t = np.r_[self.solve(z), np.linspace(0, 1, 33)]
        y = np.r_[self.axis.inverse(t), self.axis.warp.breaks(), self.span]
        # Cuts that a tail's limit has piled up stand for a stretch that floats cannot hold.
        y = np.clip(
            y[np.abs(y) < 1e145 + np.abs(self.span).max()], self.floor.edge, self.ceiling.edge
        )
        bounds = np.array([self.floor.value, self.ceiling.value])
        return np.unique(np.r_[y, bounds[np.isfinite(bounds)]])

    def nodes(self, start: Array, stop: Array) -> Nodes:
        # Gauss's rule in t, where the integrand stays gentle even if y grows exponentially.
        least = self.span[0] * 1e-150 if self.axis.warp.positive else -np.inf
        a, b = self.position(np.maximum(start, least)), self.position(np.maximum(stop, least))
        flat = a == b
        half = ((b - a) / 2)[:, None]
        t = a[:, None] + half * (1 + _GAUSS_NODES)
        y = self.axis.inverse(t)
        dy = half * _GAUSS_WEIGHTS * np.exp(-self.axis.log_slope(y))
        y[flat] = ((start + stop) / 2)[flat, None]
        dy[flat] = ((stop - start) / 2)[flat, None] * _GAUSS_WEIGHTS
        return Nodes(self.polynomial(t), y, dy)
