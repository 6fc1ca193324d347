"""A link and a fitted h: the distribution of any row, once its shift and scale are known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._links import Link
from .._numerics.arrays import Array
from .._numerics.plain import PlainData
from .tail_shape import TailShape
from .transformation import Transformation
from .varying import Mixing


@dataclass(frozen=True)
class Baseline(PlainData):
    """P(Y ≤ y) = F((h(y) − shift) / scale). If h varies, ``h`` is that of the average row."""

    link: Link
    h: Transformation
    #: The size of the sample that it was fitted to.
    n: float = np.inf
    #: Whether that sample has other strata too.
    stratified: bool = False
    #: With varying columns, what gives each row its own θ.
    mixing: Mixing | None = None
    parameters: Array | None = None
    #: The size of its own stratum.
    own_n: float = np.inf
    #: The fit centres X. For the X that users gave, h and the shift are (· + origin) · multiplier.
    origin: float = 0.0
    multiplier: float = 1.0

    @property
    def n_varying(self) -> int:
        """The columns with which h varies."""
        if self.mixing is None or self.parameters is None:
            return 0
        return (len(self.parameters) - 1) // (2 * len(self.mixing.center))

    @cached_property
    def tail_shapes(self) -> list[TailShape | None]:
        """The lower and the upper. A varying h is taken at the middle of its columns' ranges."""
        h = self.h
        if self.n_varying:
            h = h.with_theta(self.theta(np.full((1, self.n_varying), 0.5))[:, 0])
        return [TailShape.of(h, self.link, side) for side in (-1, 1)]

    def theta(self, v: Array) -> Array:
        """θ of rows with these varying columns, of shape (size, rows)."""
        assert self.mixing is not None
        assert self.parameters is not None
        return self.mixing.theta(self.parameters, v)

    def uncentered(self, values: Array) -> Array:
        """Values of h or of the shift as users see them."""
        return (values + self.origin) * self.multiplier
