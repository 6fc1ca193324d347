"""Sparse columns that are centred only in their products."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array


@dataclass(frozen=True)
class SparseColumns:
    """``entries − means``, with as much of an array's interface as the solvers use."""

    entries: sparse.csr_array | sparse.csc_array
    means: Array

    __array_ufunc__ = None  # so that `array @ self` comes to __rmatmul__

    @property
    def shape(self) -> tuple[int, int]:
        return self.entries.shape

    @property
    def size(self) -> int:
        """The numbers that a product has to read."""
        return self.entries.nnz

    @cached_property
    def _transposed(self) -> Any:
        return self.entries.T

    def __matmul__(self, coef: Array) -> Array:
        product = self.entries @ coef
        product -= self.means @ coef
        return product

    def __rmatmul__(self, by_row: Array) -> Array:
        return self._transposed @ by_row - by_row.sum() * self.means

    def __getitem__(self, index: tuple[Any, Any]) -> SparseColumns:
        return SparseColumns(self.entries[index], self.means[index[1]])

    def by_column(self) -> SparseColumns:
        """Stored so that a few columns are quick to pick."""
        return SparseColumns(self.entries.tocsc(), self.means)

    def toarray(self) -> Array:
        return self.entries.toarray() - self.means


def nearly_centered(X: sparse.csr_array, share: Array) -> tuple[sparse.csr_array, Array]:
    """X less a constant for each column, and those constants. X may be changed in place.

    Only columns that are mostly full are centred. No other can have a mean far beyond its spread,
    which would cancel in products.
    """
    X.sum_duplicates()
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # 32 bits, which products read faster
    n, taken = len(share), np.zeros(X.shape[1])
    if len(full := np.flatnonzero(2 * np.bincount(X.indices) > n)) == 0:
        return X, taken
    values = X[:, full].toarray()
    # From the first row, so that a constant column becomes exactly 0.
    taken[full] = values[0] + share @ (values - values[0])
    return X - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(taken[None]), taken
