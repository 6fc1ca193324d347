"""Rows that share a baseline, on which each quantity is a plain formula."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from .._bases.transformation import Transformation
from .._bases.warps import Growth
from .._data.groups import members
from .._inference.covariance import Covariance
from .._inference.gradient import Gradient
from .._numerics.arrays import Array, chunks
from .._predictors.rows import Jacobian, Rows
from .model import Model
from .placement import Placement
from .quadrature import Quadrature

#: From a batch and some arguments, the heights of its h at both ends of an event.
type Ends = Callable[..., tuple[Array, Array]]
#: A varying h is integrated row by row. From this many rows on, a rule is made to measure.
MANY_ROWS = 3000
#: The points that such a rule is tried on: for each unit that the shifts spread over, and in all.
PROBES_PER_UNIT, LEAST_PROBES = 6, 64
#: With fewer rows than this for each, probing costs more than it saves.
ROWS_PER_PROBE = 20
#: A link's density is 0 beyond this z, whose square does not yet overflow.
LARGEST_Z = 1e150


def finite_z(z: Array) -> Array:
    """As a link's density takes it."""
    return np.clip(z, -LARGEST_Z, LARGEST_Z)


class Batch:
    """The rows at ``index``. Unless the model has one h and no scale, that is a vector."""

    def __init__(self, model: Model, rows: Rows, index: Array, number: int = 0) -> None:
        self.model, self.rows, self.index = model, rows, index
        self.number, self.baseline = number, model.baselines[number]
        self.link, self.shift, self.scale = self.baseline.link, rows.shift[index], rows.scale(index)
        self.h: Transformation = self.baseline.h
        self.varying = None
        if rows.varying is not None and self.baseline.mixing:
            self.varying = rows.varying[index]
            self.h = self.h.with_theta(self.baseline.theta(self.varying))

    @property
    def placement(self) -> Placement:
        scaled, points = self.scale is not None, self.shift[:, None]
        if self.scale is not None:
            points = np.concatenate([points, np.log(self.scale)[:, None]], axis=1)
        if self.varying is None:
            return Placement(points, scaled)
        return Placement(
            np.concatenate([points, self.varying], axis=1), scaled, self.baseline.theta
        )

    def __getitem__(self, key: Array | slice) -> Batch:
        return Batch(self.model, self.rows, self.index[key], self.number)

    @property
    def average_row(self) -> Batch:
        """One row that has the baseline's own h."""
        return Batch(self.model, Rows(np.zeros(1)), np.zeros(1, np.intp), self.number)

    @property
    def support(self) -> Array:
        """The least and the most that Y can be, which the rows of a baseline share."""
        return self.baseline.h.inverse(np.array([-np.inf, np.inf]))

    def position(self, y: Array, side: int = 0) -> Array:
        """That of y, or of the least (−1) or the most (1) that P(Y ≤ y) can be."""
        if side and self.h.hides_mass:
            return self.h.possible_positions(y)[side > 0]
        return self.h.position(y)

    def cut(self, y: Array, side: int = 0) -> Array:
        """The height that goes with ``position``."""
        if side and self.h.hides_mass:
            return self.h.height_at(self.position(y, side))
        return self.h.at(y)

    def z(self, h: Array) -> Array:
        return h - self.shift if self.scale is None else (h - self.shift) / self.scale

    def height(self, z: Array) -> Array:
        """The h that gives z."""
        return self.shift + (z if self.scale is None else z * self.scale)

    def reach(self, mass: float) -> tuple[float, float]:
        """The heights beyond which no row has more than this mass."""
        tail = np.array([mass])
        return self.height(self.link.ppf(tail)).min(), self.height(self.link.isf(tail)).max()

    def log_mass(self, h_lower: Array, h_upper: Array) -> Array:
        """log P(h_lower < h(Y) ≤ h_upper)."""
        if np.ndim(h_upper) == 0 and h_upper == np.inf:
            return self.link.logsf(self.z(h_lower))
        if np.ndim(h_lower) == 0 and h_lower == -np.inf:
            return self.link.logcdf(self.z(h_upper))
        lower, upper = np.broadcast_arrays(self.z(h_lower), self.z(h_upper))
        return self.link.log_mass(lower.ravel(), upper.ravel()).reshape(lower.shape)

    def log_slope(self, y: Array) -> Array:
        """log h′(y). Among smooth baselines a step function has the density 0, and is no error."""
        if self.h.discrete and not self.model.discrete:
            return np.full(np.shape(y), -np.inf)
        return self.h.log_slope(y)

    def log_density(self, y: Array) -> Array:
        log_slope = self.log_slope(y) - (0.0 if self.scale is None else np.log(self.scale))
        return self.link.logpdf(finite_z(self.z(self.h.at(y)))) + log_slope

    def heavy_tails(self, order: float) -> tuple[Array | bool, Array | bool]:
        """Whether the lower and the upper tail make the moment of this order infinite."""

        def heavy(rate: float, growth: Growth | None) -> Array | bool:
            if growth is None:
                return False
            if rate == 0:  # a Cauchy tail falls like 1 / z
                return order * growth.power >= 1
            return rate * growth.length <= order * (1.0 if self.scale is None else self.scale)

        lower, upper = map(heavy, self.link.tail_rates, self.h.growth(), strict=True)
        return lower, upper

    @property
    def least_scale(self) -> float:
        """A power of 4 that is at most every row's scale."""
        if self.scale is None or self.scale.size == 0:
            return 1.0
        return float(4.0 ** _power_of_four(self.scale.min()))

    def quadrature(self, upper: float = np.inf) -> Quadrature:
        if self.varying is not None and len(self.varying) > MANY_ROWS and not self.h.discrete:
            count = PROBES_PER_UNIT * int(1 + np.ptp(self.shift) / self.least_scale)
            if ROWS_PER_PROBE * count < len(self.shift):
                probes = self.placement.corners(max(count, LEAST_PROBES))
                return Quadrature(self.baseline, self.shift, self.least_scale, upper, probes)
        return self.model.quadrature(self.number, self.shift, self.least_scale, upper)

    @property
    def covariance(self) -> Covariance:
        return self.model.covariance_of(self.number)

    @property
    def _jacobian(self) -> Jacobian:
        assert self.rows.jacobian is not None, "a model with a covariance gives its rows one"
        return self.rows.jacobian

    @property
    def estimable(self) -> Array:
        """Whether the training data determine each row's shift."""
        return self._jacobian.estimable(self.index)

    @cached_property
    def columns(self) -> list[Array]:
        """How the shifts, and the log scales if any, change with the solver's coefficients."""
        return self._jacobian.at(self.index)

    def by_coef(self, by_shift: Array, by_log_scale: Array) -> Array:
        """The gradient by the solver's coefficients, from those by each row's predictors."""
        pairs = zip((by_shift, by_log_scale), self.columns, strict=False)
        return np.hstack([slope[:, None] * columns for slope, columns in pairs])

    def by_parameters(self, by_theta: Array | sparse.csr_array) -> Array | sparse.csr_array:
        """Each row's gradient by its own θ, as one by the baseline's parameters."""
        if self.baseline.mixing is None or self.varying is None:
            return by_theta
        return self.baseline.mixing.by_parameters(by_theta.T, self.varying).T

    def z_gradient(self, position: Array, z: Array) -> Gradient:
        """The gradient of each row's z, which is at this position of h."""
        scale = 1.0 if self.scale is None else self.scale
        by_coef = self.by_coef(np.full(len(z), -1.0), -scale * z)
        gradient = Gradient(self.by_parameters(self.h.gradient_at(position)), by_coef)
        return gradient if self.scale is None else gradient.times(1 / self.scale)

    def cdf_gradient(self, y: Array, side: int = 0) -> Gradient:
        z = self.z(self.cut(y, side))
        finite = np.isfinite(z)
        z = np.where(finite, z, 0.0)
        density = self.link.pdf(finite_z(z)) * finite
        return self.z_gradient(self.position(y, side), z).times(density)


def _power_of_four(scale: Array) -> Array:
    return np.floor(np.log2(scale) / 2)


def batches(
    model: Model, rows: Rows, index: Array, piece: int
) -> Iterator[tuple[Batch, Array | slice]]:
    """Split a vector of rows by baseline and by the size of their scale, at most ``piece`` a time.

    With each batch come its positions in ``index``.
    """
    if len(index) == 0 or (rows.baseline is None and rows.log_scale is None):
        for part in chunks(max(len(index), 1), 1, piece):
            yield Batch(model, rows, index[part]), part
        return
    numbers = np.zeros(len(index), np.intp) if rows.baseline is None else rows.baseline[index]
    for own in members(numbers):
        for group in _of_like_scale(own, rows.scale(index[own])):
            for part in chunks(len(group), 1, piece):
                yield Batch(model, rows, index[group[part]], int(numbers[own[0]])), group[part]


def _of_like_scale(rows: Array, scale: Array | None) -> list[Array]:
    if scale is None:
        return [rows]
    powers = _power_of_four(scale).astype(np.intp)
    return [rows[alike] for alike in members(powers - powers.min())]
