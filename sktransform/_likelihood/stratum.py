"""The training rows that share one h."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from .._bases.transformation import Transformation
from .._data.cells import Cells
from .._numerics.arrays import Array
from .design import StratumDesign


@dataclass(frozen=True)
class Stratum:
    cells: Cells
    #: The stratum's rows in the order that the design has them.
    rows: Array
    design: StratumDesign
    #: Takes the fitted θ, as one column or one for each row, to h.
    finish: Callable[[Array], Transformation]
    #: The part of the log-likelihood that the design leaves out: its change of scale, or the
    #: skipped cells.
    constant: float = 0.0

    @cached_property
    def covered(self) -> Array:
        """The cells [first, end) of each row, in the design's order."""
        return self.cells.covered_by(self.rows)
