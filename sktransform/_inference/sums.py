"""Weighted sums over related rows, as sparse matrices."""

import numpy as np
from scipy import sparse

from .._data.sample import Sample
from .._numerics.arrays import Array


def group_sums(weights: Array, groups: Array) -> sparse.csc_array:
    """The (groups, rows) matrix of weighted sums."""
    return sparse.csc_array((weights, groups, np.arange(len(weights) + 1)))


def cluster_sums(weights: Array, sample: Sample, order: Array) -> sparse.csc_array:
    """The sums whose squares make a sandwich, for weights of the sample's rows in this ``order``.

    Without clusters each row is one, and so is each copy of a row that a count stands for.
    """
    if sample.clusters is not None:
        return group_sums(weights, sample.clusters[order])
    copies = sample.weights[order] if sample.counted else 1.0
    return group_sums(weights / np.sqrt(copies), np.arange(len(weights)))
