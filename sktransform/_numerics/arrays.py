"""The array type, and products of tall arrays taken in pieces that fit the cache."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
_ELEMENTS = 1 << 16
#: Past this many columns arithmetic is the limit and not the cache, so pieces get no shorter.
_WIDE = 32


def chunks(n_rows: int, width: int, elements: int = _ELEMENTS) -> Iterator[slice]:
    """Cut ``n_rows`` rows of ``width`` numbers into slices of about ``elements`` numbers."""
    step = max(1, elements // max(width, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def runs(lengths: Iterable[int]) -> list[slice]:
    """Consecutive slices of these lengths."""
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


@np.errstate(divide="ignore")
def log_weighted_sum(logs: Array, weights: Array) -> Array:
    """log Σ weights · exp(logs) along the last axis."""
    logs = logs + np.log(weights)
    top = logs.max(axis=-1, initial=-1e308)
    return top + np.log(np.exp(logs - top[..., None]).sum(axis=-1))


def weighted_product(left: Array, weights: Array, right: Array) -> Array:
    """Return ``left.T @ diag(weights) @ right``."""
    if left.size <= _ELEMENTS:
        return (left.T * weights) @ right
    total = np.zeros((left.shape[1], right.shape[1]))
    square = left is right and left.shape[1] > _WIDE and weights.min() >= 0
    for rows in chunks(len(weights), min(left.shape[1], _WIDE)):
        if square:  # a matrix times its own transpose takes half as long
            scaled = left[rows] * np.sqrt(weights[rows, None])
            total += scaled.T @ scaled
        else:
            total += (left[rows].T * weights[rows]) @ right[rows]
    return total


def pseudo_inverse(symmetric: Array) -> Array:
    """As SciPy's ``pinvh``, whose way to the eigenvalues is far slower for a large matrix."""
    return np.linalg.pinv(symmetric, len(symmetric) * np.finfo(float).eps, hermitian=True)
