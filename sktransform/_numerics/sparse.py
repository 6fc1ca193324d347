"""Matrices that may be sparse."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import Array

#: The most entries of a sparse X that is made dense (2 GB).
MAX_DENSE_ENTRIES = 250_000_000


def dense(X: Any) -> Array:
    return X if isinstance(X, np.ndarray) else X.toarray()


def by_rows(matrix: Array | sparse.sparray) -> sparse.csr_array:
    """In CSR form. A full matrix keeps its zeros, which spares a search for them."""
    if not isinstance(matrix, np.ndarray):
        return sparse.csr_array(matrix)
    (n, width), kind = matrix.shape, sparse.get_index_dtype(maxval=max(matrix.size, *matrix.shape))
    columns, starts = np.tile(np.arange(width, dtype=kind), n), width * np.arange(n + 1, dtype=kind)
    return sparse.csr_array((matrix.ravel(), columns, starts), shape=matrix.shape)


def one_hot(columns: Array, width: int) -> sparse.csr_array:
    """A row for each of ``columns``, which has a 1 there."""
    n = len(columns)
    return sparse.csr_array((np.ones(n), columns, np.arange(n + 1)), shape=(n, width))


def row_products(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """Every column of ``left`` times every column of ``right``, with the left changing fastest."""
    own = left.tocoo()
    paired = right[own.row].tocoo()  # a row of right for each entry of left
    places = own.row[paired.row], own.col[paired.row] + left.shape[1] * paired.col.astype(np.int64)
    shape = left.shape[0], left.shape[1] * right.shape[1]
    return sparse.csr_array((own.data[paired.row] * paired.data, places), shape=shape)


@dataclass(frozen=True)
class SparseProduct:
    """``left @ right``, which would be far fuller than ``left``. It acts much like an array."""

    left: sparse.csr_array
    right: Any

    __array_ufunc__ = None  # so that `array @ self` comes to __rmatmul__

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def size(self) -> int:
        """The numbers that a product has to read."""
        return self.left.size + self.right.size

    @cached_property
    def _transposed(self) -> sparse.csc_array:
        return self.left.T

    def __matmul__(self, coef: Array) -> Array:
        return self.left @ (self.right @ coef)

    def __rmatmul__(self, by_row: Array) -> Array:
        return (self._transposed @ by_row) @ self.right

    def __getitem__(self, index: tuple[Any, Any]) -> Any:
        return self.left[index[0]] @ self.right[:, index[1]]

    def take(self, rows: Array, axis: int) -> SparseProduct:
        return replace(self, left=self.left[rows])

    def toarray(self) -> Array:
        return dense(self.left @ self.right)
