"""What a distribution asks of a fitted h."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from .._data.response import Response
from .._numerics.arrays import Array
from .._numerics.plain import PlainData
from .misfit import Misfit
from .warps import Growth

#: Each row's probability at its own position.
type Curve = Callable[[Array], Array]


class Nodes(NamedTuple):
    """Quadrature with one row for each piece of the y axis: ∫ g(h(y), y) dy ≈ Σ g(h, y) dy."""

    h: Array
    y: Array
    dy: Array


class Spread(NamedTuple):
    """Intervals over which moments spread a step function's mass evenly."""

    start: Array
    stop: Array


class Transformation(PlainData, ABC):
    """A non-decreasing h with P(Y ≤ y | x) = F(h(y) − xβ). It is infinite where Y cannot be.

    A *position* is a point on h's own axis: the number of a threshold, or a polynomial's t.
    """

    #: Whether h is a step function.
    discrete: ClassVar[bool] = False
    #: The error of h beyond that of θ, if its form was fitted to the data.
    misfit: Misfit | None = None
    #: Outside these values of y, h rests on its form alone.
    informed: tuple[float, float] = -np.inf, np.inf

    @abstractmethod
    def at(self, y: Array) -> Array:
        """h(y), which gives P(Y ≤ y)."""

    @abstractmethod
    def before(self, y: Array) -> Array:
        """The limit of h from the left, which gives P(Y < y)."""

    @abstractmethod
    def position(self, y: Array) -> Array:
        """The position whose height is h(y), or the nearest at which that is finite."""

    @abstractmethod
    def locate(self, z: Array) -> Array:
        """The first position at which h reaches z."""

    @abstractmethod
    def height_at(self, position: Array) -> Array: ...

    @abstractmethod
    def gradient_at(self, position: Array) -> Array | sparse.csr_array:
        """The gradient of the height by θ, with one row for each position."""

    @abstractmethod
    def value_at(self, position: Array) -> Array:
        """The y that a position stands for."""

    def inverse(self, z: Array) -> Array:
        """The smallest y with h(y) ≥ z."""
        return self.value_at(self.locate(z))

    def gradient(self, y: Array) -> Array | sparse.csr_array:
        """The gradient of h(y) by θ, with one row for each y. Arbitrary where h is infinite."""
        return self.gradient_at(self.position(y))

    @property
    @abstractmethod
    def coefficients(self) -> Array:
        """The thresholds, or the Bernstein coefficients."""

    @property
    @abstractmethod
    def domain(self) -> tuple[float, float]:
        """The values of y between which the ``coefficients`` apply."""

    @property
    @abstractmethod
    def levels(self) -> Array | None:
        """All values that Y can take, if they can be listed."""

    @property
    def continuous(self) -> bool:
        """Whether no value has a probability of its own."""
        return False

    @abstractmethod
    def cuts(self, heights: Array, step: float) -> Array:
        """Values of y that part every atom from its neighbours, and pass these ``heights``.

        Atoms across which h rises by less than ``step`` may be left together.
        """

    @abstractmethod
    def grid(self, size: int) -> Array:
        """About this many values of y, through which a plot can draw h."""

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The range of the training y."""

    @abstractmethod
    def edges(self, z: Array) -> Array:
        """Cut the y axis into pieces for ``nodes``, at least where h passes the values z."""

    @abstractmethod
    def nodes(self, start: Array, stop: Array) -> Nodes:
        """Quadrature over pieces that each lie between two neighbouring edges."""

    def with_theta(self, theta: Array) -> Transformation:
        """This h with another θ. If that is (size, rows), arguments have one value a row."""
        raise NotImplementedError

    @property
    def never_negative(self) -> bool:
        return bool(self.before(np.zeros(1))[0] == -np.inf)

    @property
    def restriction(self) -> tuple[float, float]:
        """The limits at which moments count mass that censoring hides; infinite if it does not."""
        return -np.inf, np.inf

    @property
    def spread(self) -> Spread:
        """The intervals in which h knows how much mass lies, but not where."""
        return Spread(np.empty(0), np.empty(0))

    @property
    def hides_mass(self) -> bool:
        """Whether censoring leaves the place of some mass unknown."""
        return bool(np.isfinite(self.restriction).any()) or len(self.spread.start) > 0

    def placed(self, side: int, upper: float = np.inf) -> Transformation | None:
        """The h whose mean up to ``upper`` is lowest (−1), our estimate (0) or highest (1).

        They differ in where they put mass whose place censoring hides. None stands for an
        infinite mean.
        """
        return self

    def possible_positions(self, y: Array) -> tuple[Array, Array]:
        """The positions of the least and the most that P(Y ≤ y) can be, given what is hidden."""
        return (self.position(y),) * 2

    def widened(self, position: Array, y: Array, side: float) -> Array:
        """y, or how low (−1) or high (1) a value at this position can be if it is hidden."""
        return y

    def outermost(self, side: int) -> float:
        """The least (−1) or the most (1) that y can be, in the data or beyond them."""
        position = self.locate(np.array([side * np.inf]))
        return float(self.widened(position, self.value_at(position), side)[0])

    def interpolated(self, position: Array, q: Array, cdf: Curve, band: Curve) -> Array:
        """The quantile between levels, where ``band`` first reaches q at this position."""
        return self.value_at(position)

    def joined(self, edges: Array) -> Array | None:
        """h at the edges of bins, smoothed if its own rows are too few for them; or else None."""
        return None

    def compact(self) -> Transformation:
        """Without what only confidence limits need."""
        return self

    def without_events(self) -> Transformation:
        """Without what only ``joined`` needs."""
        return self

    def growth(self) -> tuple[Growth | None, Growth | None]:
        """How |y| grows with |h| in each tail; None where y is bounded."""
        return None, None

    def log_slope(self, y: Array) -> Array:
        """log h′(y)."""
        raise ValueError(
            "This distribution is discrete and has no density. Use pmf, or for a score "
            "metrics.interval_log_likelihood; MLTRegressor gives densities of a numeric y."
        )

    def around(self, y: Array) -> tuple[Array, Array]:
        """h on both sides of the mass at y, also where that is a hidden tail at −inf."""
        return self.before(y), self.at(y)

    def enclosing(self, response: Response) -> tuple[Array, Array]:
        """h at both ends of what is known of each row. They are equal where Y has a density."""
        exact = response.exact
        lower = np.where(exact, self.before(response.lower), self.at(response.lower))
        return lower, self.at(response.upper)
