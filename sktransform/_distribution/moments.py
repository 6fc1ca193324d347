"""Means and variances of a batch, which heavy tails can make infinite."""

import numpy as np

from .._numerics.arrays import Array
from .batch import Batch


def mean(batch: Batch) -> Array:
    return _with_tails(batch.quadrature().mean(batch.placement), *batch.heavy_tails(1))


def restricted_mean(batch: Batch, upper: Array) -> Array:
    lower_heavy, upper_heavy = batch.heavy_tails(1)
    finite = batch.quadrature().restricted_mean(batch.placement, upper)
    return _with_tails(finite, lower_heavy, upper_heavy & (upper == np.inf))


def variance(batch: Batch) -> Array:
    lower_heavy, upper_heavy = batch.heavy_tails(2)
    return np.where(lower_heavy | upper_heavy, np.inf, batch.quadrature().variance(batch.placement))


def _with_tails(finite: Array, lower_heavy: Array | bool, upper_heavy: Array | bool) -> Array:
    infinite = np.where(lower_heavy, np.where(upper_heavy, np.nan, -np.inf), np.inf)
    return np.where(lower_heavy | upper_heavy, infinite, finite)
