"""Sums over the pairs that two orderings agree on, in O(n log n)."""

import numpy as np

from .arrays import Array


def sum_smaller_before(ranks: Array, weights: Array) -> Array:
    """For each i, Σ weights[j] over the j < i with ranks[j] < ranks[i]. Ranks are integers ≥ 0.

    A radix sort from the top bit: items that agree on the higher bits stand together in their
    first order, and within such a run every 0 is smaller than every 1.
    """
    n = len(ranks)
    index, total = np.arange(n), np.zeros(n)
    for bit in reversed(range(int(ranks.max(initial=0)).bit_length())):
        prefix = ranks >> bit
        one = (prefix & 1).astype(bool)
        zeros_before = np.concatenate([[0.0], np.cumsum(weights[:-1] * ~one[:-1])])
        new_run = np.concatenate([[True], (prefix[1:] ^ prefix[:-1]) > 1])
        total += one * (zeros_before - np.maximum.accumulate(zeros_before * new_run))
        order = np.argsort(one, kind="stable")
        ranks, weights, index, total = ranks[order], weights[order], index[order], total[order]
    result = np.empty(n)
    result[index] = total
    return result
