"""What the likelihood asks of a basis for h, on the training rows."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._bases.varying import Mixing
from .._links import Link
from .._numerics.arrays import Array
from .blocks import Block
from .derivatives import Derivatives, Segments


class Design(ABC):
    """The linear map J from θ to the ends of each row, and the cone in which h increases."""

    #: The number of parameters θ.
    size: int
    segments: Segments
    #: Whether the maximum may have cells without mass, which ``face`` and ``reopen`` manage.
    has_empty_cells: bool = False
    #: Bounds on θ that the Newton step itself must keep.
    lower_bounds: Array | float = -np.inf

    def penalty(self, theta: Array) -> tuple[float, Array | float]:
        """The penalty on the roughness of h, and its gradient. ``information`` includes it."""
        return 0.0, 0.0

    @abstractmethod
    def ends(self, theta: Array) -> Array:
        """J θ, of shape (2, rows), or (3, rows) with delayed entry."""

    @abstractmethod
    def gather(self, values: Array) -> Array:
        """Jᵀ values."""

    @abstractmethod
    def cross(self, values: Array, X: Array) -> Array:
        """Jᵀ (values · column) for each column of X, of shape (size, columns)."""

    @abstractmethod
    def gather_by(self, values: Array, groups: sparse.csc_array) -> Array | sparse.csr_array:
        """Jᵀ values over each group of rows, of shape (groups, size). ``groups`` sums the rows."""

    @abstractmethod
    def information(self, derivatives: Derivatives, weights: Array, held: Array | bool) -> Block:
        """The block of θ in the information matrix, made stiff for the ``held`` parameters."""

    @abstractmethod
    def move(self, theta: Array, step: Array, block: Block) -> Array:
        """θ + step, brought back into the cone, whose information is ``block``."""

    def by_stratum(self, block: Block) -> list[tuple[Design, Block]]:
        """Each stratum's design, with its part of the information ``block``."""
        return [(self, block)]

    def smoothed(self, theta: Array, change: Array) -> Array:
        """A change of θ, without any part that rests on single rows."""
        return change

    def face(self, theta: Array) -> Face:
        """The parameters that are free to move from θ."""
        return Face(self, theta, slice(None))

    def reopen(self, theta: Array, derivatives: Derivatives, weights: Array) -> Array:
        """A direction of ascent that may open or close cells, if ``has_empty_cells``."""
        raise NotImplementedError


class StratumDesign(Design):
    """The design of one h."""

    #: Whether θ is h itself, at each cut.
    is_thresholds: bool = False
    #: The parameters that have a bound.
    n_bounded: int = 0
    #: The parameters of a smooth h's shape, and those by which h varies with x.
    n_shape: int = 0
    n_varying: int = 0
    mixing: Mixing | None = None

    @property
    def first_emptied(self) -> int | None:
        """Under delayed entry, the first of the steps at which the risk set empties."""
        return None

    def thetas(self, theta: Array) -> Array:
        """The θ of h, as one column, or as one for each row if it varies."""
        return theta[:, None]

    def common(self, theta: Array) -> Array:
        """The parameters that give every row an h with this θ."""
        return theta

    def varied(self, v: Array) -> StratumDesign:
        """With a θ that changes with each row's v."""
        raise NotImplementedError

    def under(self, link: Link, fall: float = 1.0) -> StratumDesign:
        """Ready for this link.

        Where the risk set empties, steps take the log survival of a row that dies there down by
        ``fall``. 1 is Breslow's estimate, and inf the maximum of the likelihood.
        """
        return self

    @abstractmethod
    def start(self, thresholds: Array, cdf: Array) -> Array:
        """A θ inside the cone whose h is near ``thresholds`` at the cuts, which have this CDF."""


class Face(NamedTuple):
    """A design in which coinciding thresholds are one. The full θ is ``theta[place]``."""

    design: Design
    theta: Array
    place: Array | slice

    def move(self, step: Array, block: Block) -> Array:
        return self.design.move(self.theta, step, block)[self.place]
