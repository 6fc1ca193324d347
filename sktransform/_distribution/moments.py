"""Means and variances of a batch, which heavy tails can make infinite."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._numerics.arrays import Array
from .batch import Batch
from .placement import Placement
from .quadrature import Quadrature


def mean(batch: Batch) -> Array:
    return where_finite(batch, *batch.heavy_tails(1), Quadrature.mean)


def restricted_mean(batch: Batch, upper: Array) -> Array:
    lower_heavy, upper_heavy = batch.heavy_tails(1)
    integral = partial(Quadrature.restricted_mean, upper=upper)
    return where_finite(batch, lower_heavy, upper_heavy & (upper == np.inf), integral)


def variance(batch: Batch) -> Array:
    return where_finite(batch, False, np.logical_or(*batch.heavy_tails(2)), Quadrature.variance)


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
