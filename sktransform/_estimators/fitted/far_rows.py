"""The warning that a new row lies far outside the training rows."""

from dataclasses import dataclass

import numpy as np

from ..._bases.baseline import Baseline
from ..._numerics.arrays import Array
from ..._numerics.sparse import dense
from ..._predictors.linear import LinearPredictor
from ..._predictors.rows import Rows

#: A training row itself can lie this far outside the training rows.
ROUNDING = 1e-6
#: A row is far if xβ or xγ is this many training ranges beyond that range,
PREDICTOR_RANGES = 10
#: or if its median is this many ranges beyond the training y. A forecast is rarely more than 3.
Y_RANGES = 30


@dataclass(frozen=True)
class NearRows:
    """The shifts of each baseline, and the log scales, that are not far."""

    shift: Array
    log_scale: Array

    @classmethod
    def of(cls, predictors: list[Array], baselines: list[Baseline]) -> NearRows:
        """From the training rows' shifts, and log scales if there are any."""
        seen = [np.array([values.min(), values.max()]) for values in predictors]
        near = [_widened(ends, PREDICTOR_RANGES) for ends in seen]
        shifts = np.array([_near_medians(own, seen[0]) for own in baselines])
        shifts = np.clip(shifts, [near[0][0], seen[0][1]], [seen[0][0], near[0][1]])
        return cls(shifts, near[-1])

    def _far_shifts(self, rows: Rows) -> Array:
        return _outside(rows.shift, *self.shift[0 if rows.baseline is None else rows.baseline].T)

    def outside(self, rows: Rows) -> Array:
        far = self._far_shifts(rows)
        return far if rows.log_scale is None else far | _outside(rows.log_scale, *self.log_scale)

    def describe(
        self, far: Array, X: Array, rows: Rows, predictor: LinearPredictor, names: Array
    ) -> str:
        """Name the first far row, and the column that takes it furthest out."""
        row = int(far.argmax())
        x = dense(X[[row], :])
        if self._far_shifts(rows)[row]:
            own = predictor.centered(x[0], None if rows.baseline is None else rows.baseline[row])
            column = np.argmax(own * predictor.beta * np.sign(rows.shift[row]))
        else:
            parts = predictor.scale_columns(x) * predictor.gamma
            column = predictor.roles.scale[np.abs(parts).argmax()]
        others = f", as do {far.sum() - 1:,} more" * bool(far.sum() > 1)
        return (
            f"Row {row} of X lies far outside the training rows{others}: its column "
            f"{str(names[column])!r} is {x[0, column]:.4g}. The prediction is the model's, but "
            "the data do not support it. Check the value, or for a spline or a rare category set "
            "alpha > 0."
        )


def _near_medians(baseline: Baseline, seen: Array) -> Array:
    """The shifts whose medians are not far from the training y, nor from those of ``seen`` shifts.

    Under heavy censoring the training rows' own medians lie well beyond the data. A step
    function has no median beyond them.
    """
    h, middle = baseline.h, baseline.link.ppf(np.array(0.5))
    medians = h.inverse(seen + middle)
    if h.discrete or not np.isfinite(medians).all():
        return np.array([-np.inf, np.inf])
    ends = np.array([min(h.span[0], medians[0]), max(h.span[1], medians[1])])
    return h.at(_widened(ends, Y_RANGES)) - middle


def _widened(ends: Array, ranges: float) -> Array:
    return ends + ranges * (ends[1] - ends[0]) * np.array([-1, 1])


def _outside(values: Array, low: Array, high: Array) -> Array:
    return (values < low - ROUNDING) | (values > high + ROUNDING)
