"""The MLT's transformation: a Bernstein polynomial in a warp of y."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss

from .._data.response import Response
from .._numerics.arrays import Array
from .._numerics.roots import find_roots
from . import bernstein
from .atoms import SAME_POINT, Atoms
from .axis import Axis
from .misfit import Misfit
from .transformation import Nodes, Transformation
from .warps import LOG_LIMIT, Growth

#: What an h that would be flat rises by, so that it has an inverse.
LEAST_RISE = 1e-6
#: A t that rounding has carried this far past an end of the support is still at that end.
AT_END = 1e-12
#: Beyond this, cuts are piled up at a tail's limit, and stand for more than floats can hold.
FURTHEST_CUT = 1e145
#: A count is summed point by point where h rises by 1 within this many. Elsewhere its sum is an
#: integral, to about 1e-6 of its spread.
SUMMED_POINTS = 64

_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(8)
_TABLE = np.linspace(0, 1, 4097)


@dataclass(frozen=True)
class SmoothFunction(Transformation):
    """Σ ϑ_m B_m(t(y*)), straight in t beyond the support, with a jump at each atom."""

    axis: Axis
    theta: Array
    #: Two rows that take θ to the slope of h in t below and above the support.
    outer: Array
    atoms: Atoms
    data_range: tuple[float, float]
    #: The least upper end and the greatest lower end of the training rows.
    informed: tuple[float, float]
    misfit: Misfit | None = None

    def with_theta(self, theta: Array) -> SmoothFunction:
        return replace(self, theta=theta + LEAST_RISE * ~theta[1:].any(axis=0))

    def compact(self) -> SmoothFunction:
        return replace(self, misfit=None)

    def fitted(self, thetas: Array, rows_beyond: Array) -> SmoothFunction:
        """The average of the training rows' θ, of shape (size, rows), with slopes for both tails.

        ``rows_beyond`` says for each side whether training rows lie beyond the support.
        """
        thetas = self.with_theta(thetas).theta
        value, slope = bernstein.basis(np.array([0.0, 0.25, 0.75, 1.0]), len(thetas) - 1)
        tangent, whole = slope.T[[0, 3]], (value.T[3] - value.T[0]) / 2
        quarter = 4 * (value.T[[1, 3]] - value.T[[0, 2]])
        # An outer increment can land on its bound, and a flat h has no quantiles. So a tail has at
        # least a quarter of the secant over the outer quarter, and an eighth of that over the
        # whole. Rows beyond the support, where there are any, have fixed the slope.
        share = np.where(rows_beyond, LEAST_RISE, 0.25)[:, None]
        if thetas.shape[1] == 1:
            choices = np.stack([tangent, share * quarter, share * whole])
            outer = choices[(choices @ thetas[:, 0]).argmax(axis=0), [0, 1]]
        else:  # one rule must serve every row
            outer = np.where(rows_beyond[:, None], tangent + share * whole, quarter / 2 + whole)
        return replace(self, outer=outer).with_theta(thetas.mean(axis=1))

    @cached_property
    def coefficients(self) -> Array:
        return np.cumsum(self.theta, axis=0)

    @cached_property
    def outer_slopes(self) -> Array:
        return self.outer @ self.theta

    def height_at(self, t: Array) -> Array:
        low, high = self.outer_slopes
        inside = bernstein.evaluate(self.coefficients, np.clip(t, 0.0, 1.0))
        return inside + low * np.minimum(t, 0.0) + high * np.maximum(t - 1, 0.0)

    def position(self, y: Array) -> Array:
        return self.axis(np.clip(self.atoms.up_to(y), *self.atoms.inner))

    def at(self, y: Array) -> Array:
        return self.height_at(self.axis(self.atoms.up_to(y)))

    def before(self, y: Array) -> Array:
        return self.height_at(self.axis(self.atoms.below(y)))

    def enclosing(self, response: Response) -> tuple[Array, Array]:
        # As in the fit, a value inside an atom's interval counts as that atom.
        atoms, (_, own_lower, own_upper) = self.atoms, self.atoms.around(response.upper)
        lower = np.where(response.exact, own_lower, atoms.up_to(response.lower))
        upper = np.where(response.below, atoms.below(response.upper), atoms.up_to(response.upper))
        upper = np.where(response.exact, own_upper, upper)
        return self.height_at(self.axis(lower)), self.height_at(self.axis(upper))

    @np.errstate(divide="ignore")
    def log_slope(self, y: Array) -> Array:
        _, lower, upper = self.atoms.around(y)
        continuous = (lower == upper) & np.isfinite(y)
        y = np.where(continuous, y, self.axis.support[0])
        t, order = self.axis(y), len(self.theta) - 1
        slope = order * bernstein.evaluate(self.theta[1:], np.clip(t, 0.0, 1.0))
        slope = np.select([t < -AT_END, t > 1 + AT_END], list(self.outer_slopes), slope)
        return np.where(continuous, np.log(slope) + self.axis.log_slope(y), -np.inf)

    @cached_property
    def _table(self) -> Array:
        return np.maximum.accumulate(bernstein.evaluate(self.coefficients, _TABLE))

    def _solve(self, z: Array) -> Array:
        """The t at which the polynomial is z."""
        coef, (low, high) = self.coefficients, self.outer_slopes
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
        return self.atoms.around(self.axis.inverse(t))[0]

    def locate(self, z: Array) -> Array:
        return self._solve(np.ravel(z)).reshape(np.shape(z))

    def gradient_at(self, t: Array) -> Array:
        t = np.where(np.isfinite(t), t, 0.0)
        inside = bernstein.basis(np.clip(t, 0.0, 1.0), len(self.theta) - 1)[0]
        return (inside + self.outer.T @ np.stack([np.minimum(t, 0), np.maximum(t - 1, 0)])).T

    @property
    def domain(self) -> tuple[float, float]:
        return self.axis.support

    @property
    def levels(self) -> Array | None:
        return self.atoms.every()

    @property
    def span(self) -> tuple[float, float]:
        return self.data_range

    @property
    def continuous(self) -> bool:
        return bool((self.at(self.atoms.values) == self.before(self.atoms.values)).all())

    def growth(self) -> tuple[Growth | None, Growth | None]:
        slopes, bounded = self.outer_slopes / self.axis.width, np.isfinite(self.atoms.bounds)
        lower, upper = (
            None if bounded[side] else growth._replace(length=growth.length * slopes[side])
            for side, growth in enumerate(self.axis.warp.growth())
        )
        return lower, upper

    def cuts(self, heights: Array, step: float) -> Array:
        return self._with_jumps(self.inverse(heights))

    def grid(self, size: int) -> Array:
        even = np.linspace(*self.span, size)
        ends = self.height_at(self.position(even[[0, -1]]))
        low, high = np.where(np.isfinite(ends), ends, self.coefficients[[0, -1]])
        heights = np.linspace(low, high, size)
        y = self._with_jumps(np.r_[even, self.inverse(heights)])
        return y[(self.span[0] <= y) & (y <= self.span[1])]

    def _with_jumps(self, y: Array) -> Array:
        """The finite of these points, with each atom among them and a point just below it."""
        y = y[np.isfinite(y)]
        atoms = self.atoms.among(y, SUMMED_POINTS)
        gaps = atoms - np.maximum(self.atoms.around(atoms)[1], atoms - self.atoms.width)
        return np.unique(np.r_[y, atoms, atoms - gaps / 1000])

    def edges(self, z: Array) -> Array:
        t, atoms = np.r_[self._solve(z), np.linspace(0, 1, 33)], self.atoms
        y = np.r_[self.axis.inverse(t), self.axis.warp.breaks(), self.span]
        y = atoms.around(y[np.abs(y) < FURTHEST_CUT + np.abs(self.span).max()])[0]
        ends = np.empty(0) if atoms.step else np.r_[atoms.lower, atoms.upper]
        return np.unique(np.r_[y, atoms.among(y, SUMMED_POINTS), ends[np.isfinite(ends)]])

    def nodes(self, start: Array, stop: Array) -> Nodes:
        # Gauss's rule in t, where the integrand stays gentle even if y grows exponentially.
        level = self.atoms.up_to(start)
        flat = level >= self.atoms.below(stop) - SAME_POINT * self.atoms.step
        least = self.axis.support[0] * np.exp(-LOG_LIMIT) if self.axis.warp.positive else -np.inf
        ends = np.where(flat, np.clip(level, *self.atoms.inner), [start, stop])
        a, b = self.axis(np.maximum(ends, least))
        half = ((b - a) / 2)[:, None]
        t = a[:, None] + half * (1 + _GAUSS_NODES)
        y = self.axis.inverse(t)
        dy = half * _GAUSS_WEIGHTS * np.exp(-self.axis.log_slope(y))
        flat = a == b
        y[flat] = ((start + stop) / 2)[flat, None]
        dy[flat] = ((stop - start) / 2)[flat, None] * _GAUSS_WEIGHTS
        return Nodes(self.height_at(t), y, dy)
