"""A stratum whose h is a Bernstein polynomial in a warp of y."""

import numpy as np

from .._bases.axis import Axis
from .._bases.continuous import ContinuousScale
from .._bases.smooth import SmoothFunction
from .._data.cells import Cells
from .._numerics.floats import ALLOWANCE
from .dense_design import typical_cuts
from .placed_rows import PlacedRows
from .stratum import Stratum


def smooth_stratum(
    cells: Cells, scale: ContinuousScale, axis: Axis, order: int, penalty: float = 0.0
) -> Stratum:
    """The MLT. ``penalty`` weighs the roughness of h."""
    rows = np.argsort(cells.ranks.start)
    placed = PlacedRows.on(axis, scale.ends(cells.ranks, rows))
    rows = rows[placed.order]
    (lower, upper), cuts = cells.bounds(scale.borders), typical_cuts(cells.cdf[1:-1])
    design = placed.design(order, axis(upper[cuts] / 2 + lower[cuts + 1] / 2)).penalised(penalty)

    rows_beyond = np.abs(axis(np.array(scale.span)) - 0.5) > 0.5 + ALLOWANCE
    span = cells.ranks.values[0], cells.ranks.values[-1]
    given_lower, given_upper = cells.bounds()
    innermost = float(given_upper[0]), float(given_lower[-1])
    h = SmoothFunction(axis, np.empty(0), np.empty(0), scale.atoms, span, innermost)
    constant = placed.log_jacobian(cells.weights[rows]) + cells.skipped_log_likelihood
    return Stratum(cells, rows, design, lambda thetas: h.fitted(thetas, rows_beyond), constant)
