"""Means and variances of a batch, which heavy tails can make infinite."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._bases.steps import mean_of_min
from .._numerics.arrays import Array
from .._numerics.floats import TINY
from .batch import Batch
from .cuts import Cuts
from .placement import Placement, over_rows
from .quadrature import Quadrature


def mean(batch: Batch) -> Array:
    return where_finite(batch, *batch.heavy_tails(1), Quadrature.mean)


def restricted_mean(batch: Batch, upper: Array) -> Array:
    lower_heavy, upper_heavy = batch.heavy_tails(1)
    integral = partial(Quadrature.restricted_mean, upper=upper)
    mean = where_finite(batch, lower_heavy, upper_heavy & (upper == np.inf), integral)
    h, limit = batch.h, batch.h.restriction[1]
    if len(h.spread.start):
        # The quadrature has the mass of the interval around upper at its middle.
        k = np.searchsorted(h.spread.stop[:-1], upper)
        start, stop = h.spread.start[k], h.spread.stop[k]
        middle, lumped = mean_of_min(start, stop, np.inf), h.placed(0) or h
        mass = batch.link.mass(batch.z(lumped.at(start)), batch.z(lumped.at(middle)))
        mean = mean + mass * (mean_of_min(start, stop, upper) - np.minimum(middle, upper))
    if limit < np.inf:  # and the hidden tail at its limit, where P(Y > y) goes on level
        hidden = batch.link.sf(batch.z(h.at(np.full(len(upper), limit))))
        mean = mean + np.where(hidden > 0, np.maximum(upper - limit, 0.0), 0.0) * hidden
    return mean


def rule_for(batch: Batch, upper: float, side: int = 0) -> Quadrature | None:
    """For the mean of min(Y, upper) with hidden mass ``placed``; None if that is infinite."""
    h = batch.baseline.h
    if not h.hides_mass or (side == 0 and upper == np.inf):
        return batch.quadrature(upper)
    if (placed := h.placed(side, upper)) is None:
        return None
    return Quadrature(replace(batch.baseline, h=placed), batch.shift, batch.least_scale)


def extreme_mean(batch: Batch, upper: Array, side: int) -> Array:
    """The lowest (−1) or the highest (1) mean of min(Y, upper) that censoring leaves possible."""
    result = np.empty(len(upper))
    for cap in np.unique(upper):
        part = batch[upper == cap]
        rule = rule_for(part, cap, side)
        result[upper == cap] = side * np.inf if rule is None else rule.mean(part.placement)
    return result


def crps(batch: Batch, y: Array) -> Array:
    heavy = np.logical_or(*batch.heavy_tails(0.5))
    return where_finite(batch, False, heavy, partial(Quadrature.crps, y=y))


def variance(batch: Batch) -> Array:
    heavy = np.logical_or(*batch.heavy_tails(2))
    within = variance_within(batch, np.full(len(batch.shift), -np.inf))
    return where_finite(batch, False, heavy, Quadrature.variance) + within


def variance_within(batch: Batch, above: Array) -> Array:
    """Σ mass · width² / 12 over the intervals that end above each row's value.

    The quadrature has their mass at their middles.
    """
    h, link = batch.baseline.h, batch.link
    (start, stop), lumped = h.spread, h.placed(0) or h
    if len(start) == 0:
        return np.zeros(len(above))
    middle, first = mean_of_min(start, stop, np.inf), np.searchsorted(stop, above, side="right")
    before, after = (Cuts(lumped.at(y), lumped.gradient(y)) for y in (start, middle))

    def of_rows(at: Placement) -> Array:
        """From each interval on, given survival to it, which is precise also far out in a tail."""
        terms = link.mass(before.z(at), after.z(at)) * (stop - start) ** 2 / 12
        return terms[:, ::-1].cumsum(axis=1)[:, ::-1] / np.maximum(link.sf(before.z(at)), TINY)

    k = np.minimum(first, len(start) - 1)
    found = over_rows(of_rows, batch.placement, link, len(start), pick=k)
    survival = link.sf(batch.z((batch.h.placed(0) or batch.h).at(start[k])))
    return np.maximum(found, 0.0) * survival * (first < len(start))


def where_finite(
    batch: Batch,
    falls: Array | bool,
    rises: Array | bool,
    integral: Callable[[Quadrature, Placement], Array],
) -> Array:
    """The integral, but −inf where a tail ``falls`` without end, inf where one ``rises``."""
    heavy = falls | rises
    if not np.any(heavy):
        return integral(batch.quadrature(), batch.placement)
    infinite = np.where(falls, np.where(rises, np.nan, -np.inf), np.inf)
    if np.all(heavy):
        return np.broadcast_to(infinite, batch.shift.shape)
    return np.where(heavy, infinite, integral(batch.quadrature(), batch.placement))
