"""The matrix of terms that are mostly factors with many levels."""

from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array
from .._numerics.sparse import SparseProduct, one_hot, row_products
from .parts import Inputs, Part


def sparse_part(part: Part, inputs: Inputs, warn: bool) -> tuple[SparseProduct, Array]:
    """The part's columns, and the rows of X that have an unseen level.

    Such a row gets the average of every column, so the left factor marks it in one more column.
    """
    values, unseen = part.values(inputs, warn)
    width = len(part.average)
    if part.factor is None:
        left = sparse.csr_array(np.c_[np.where(unseen[:, None], 0.0, values), unseen])
    else:
        left = one_hot(np.where(unseen, width, values), width + 1)
    right = sparse.vstack([sparse.eye_array(width), part.average[None]], format="csr")
    return SparseProduct(left, right), unseen


def sparse_term(parts: list[SparseProduct], skipped: list[int], n: int) -> SparseProduct:
    """All products of the parts' columns past the ``skipped``. With no parts, a column of zeros."""
    if not parts:
        return SparseProduct(sparse.csr_array((n, 1)), sparse.eye_array(1))
    rights = [part.right[:, first:] for part, first in zip(parts, skipped, strict=True)]
    left = reduce(row_products, [part.left for part in parts])
    return SparseProduct(left, reduce(lambda a, b: sparse.kron(b, a, format="csr"), rights))


def side_by_side(terms: list[SparseProduct], any_unseen: bool) -> Any:
    left = sparse.hstack([term.left for term in terms], format="csr")
    right = sparse.csr_array(sparse.block_diag([term.right for term in terms]))
    return SparseProduct(left, right) if any_unseen else left @ right
