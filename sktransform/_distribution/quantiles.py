"""Quantiles of a batch, and their limits from inverting the CDF's confidence band."""

from functools import partial

import numpy as np

from .._numerics.arrays import Array
from .._numerics.roots import find_roots
from .batch import Batch
from .limits import z_error

#: How many times its distance from q a smooth band is followed outward, in turn, for a crossing.
STRETCHES = 1.25 * 4.0 ** np.arange(5)


def quantile(batch: Batch, q: Array, interpolate: bool, upper: bool) -> Array:
    position = batch.h.locate(batch.height(batch.link.isf(q) if upper else batch.link.ppf(q)))
    if interpolate:
        return _value(batch, position, 1 - q if upper else q, 0.0)
    return batch.h.value_at(position)


def limit(batch: Batch, q: Array, interpolate: bool, critical: float) -> Array:
    """Where the band z − critical · se reaches q: the upper limit if ``critical`` is positive.

    A band need not be monotone, so the crossing is sought outward from the estimate.
    """
    crossing = _step_crossing if batch.h.discrete else _smooth_crossing
    position = crossing(batch, batch.link.ppf(q), critical)
    y = _value(batch, position, q, critical) if interpolate else batch.h.value_at(position)
    # The band may reach q anywhere in an interval, and in an outer cell anywhere beyond the data.
    return np.where(batch.estimable, batch.h.widened(position, y, critical), np.nan)


def _band(batch: Batch, critical: float, position: Array) -> Array:
    z = batch.z(batch.h.height_at(position))
    if critical == 0:
        return z
    return z - critical * np.nan_to_num(z_error(batch, position, z))


def _value(batch: Batch, position: Array, q: Array, critical: float) -> Array:
    def probability(critical: float, position: Array) -> Array:
        return batch.link.cdf(_band(batch, critical, position))

    return batch.h.interpolated(
        position, q, partial(probability, 0.0), partial(probability, critical)
    )


def _step_crossing(batch: Batch, goal: Array, critical: float) -> Array:
    k, last = batch.h.locate(batch.height(goal)), len(batch.h.coefficients)
    low, high = (k, np.full_like(k, last)) if critical > 0 else (np.zeros_like(k), k)
    while (low < high).any():
        middle = (low + high) // 2
        reached = (_band(batch, critical, np.minimum(middle, last - 1)) >= goal) | (low == high)
        low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
    return low


def _smooth_crossing(batch: Batch, goal: Array, critical: float) -> Array:
    def excess(rows: Array, t: Array, which: Array | slice = slice(None)) -> Array:
        return _band(batch[rows[which]], critical, t) - goal[rows[which]]

    side, result = np.sign(critical), batch.h.locate(batch.height(goal))
    # Inside a floor or a ceiling, what decides is the band at its edge.
    near = np.clip(result, *batch.h.position(np.array([-np.inf, np.inf])))
    rows = np.flatnonzero(np.isfinite(result))
    f_near = excess(rows, near[rows])
    rows, f_near = rows[side * f_near < 0], f_near[side * f_near < 0]
    result[rows] = side * np.inf  # unless the band crosses after all

    def outward(stretch: float | None) -> Array:
        """Last comes the end of the data. A band opens beyond it, so a stretch can overshoot."""
        part = batch[rows]
        if stretch is None:
            end = part.h.position(np.full(len(rows), part.h.span[int(side > 0)]))
            return np.where(np.isfinite(end) & (side * (end - near[rows]) > 0), end, near[rows])
        return part.h.locate(part.height(part.z(part.h.height_at(near[rows])) - stretch * f_near))

    for stretch in *STRETCHES, None:
        far = outward(stretch)
        f_far = excess(rows, far)
        found = side * f_far >= 0
        bracket = near[rows[found]], far[found], f_near[found], f_far[found]
        result[rows[found]] = find_roots(partial(excess, rows[found]), *bracket)
        rows, f_near = rows[~found], f_near[~found]
        if len(rows) == 0:
            break
    return result
