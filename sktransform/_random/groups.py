"""The training rows' groups, and how a group's effect enters each row's shift.

A group's effects are b = Λu, with u standard normal and Λ lower triangular. A row with the
``columns`` z has the shift η + zᵀΛu. So the entries of Λ are coefficients like β, and may be 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array


@dataclass(frozen=True)
class Slope:
    """The columns z: ones, and then any slope's column, centred and of variance 1."""

    #: In the model's matrix. All three have one entry or none.
    position: list[int]
    origin: Array
    sd: Array

    @classmethod
    def of(cls, X: Array, position: list[int], weights: Array) -> Slope:
        origin = weights @ X[:, position] / weights.sum()
        variance = weights @ (X[:, position] - origin) ** 2 / weights.sum()
        return cls(position, origin, np.sqrt(np.where(variance > 0, variance, 1.0)))

    def columns(self, X: Array) -> Array:
        return np.c_[np.ones(len(X)), (X[:, self.position] - self.origin) / self.sd]

    @property
    def to_user(self) -> Array:
        """The matrix that takes the effects of z to those of ones and the column as given."""
        matrix = np.diag(np.r_[1.0, 1 / self.sd])
        matrix[0, 1:] = -self.origin / self.sd
        return matrix


@dataclass(frozen=True)
class Groups:
    #: Each row's group, from 0 on.
    codes: Array
    weights: Array
    #: z, of shape (rows, effects).
    columns: Array

    @property
    def n_effects(self) -> int:
        return self.columns.shape[1]

    @cached_property
    def sums(self) -> sparse.csc_array:
        """The matrix that takes values by row to their weighted sum in each group."""
        return sparse.csc_array((self.weights, self.codes, np.arange(len(self.codes) + 1)))

    def sums_by_node(self, factors: Array) -> sparse.csc_array:
        """The matrix that sums values times these (..., rows, nodes) by group and then by node."""
        count, kind = factors.shape[-1], np.int32 if factors.size < 2**31 else np.int64
        places = self.codes.astype(kind)[:, None] * count + np.arange(count, dtype=kind)
        starts = np.arange(0, factors.size + 1, count, dtype=kind)
        entries = factors.ravel(), np.broadcast_to(places, factors.shape).ravel(), starts
        return sparse.csc_array(entries, shape=(len(self) * count, len(starts) - 1))

    def __len__(self) -> int:
        return self.sums.shape[0]

    def total(self, values: Array) -> Array:
        """``sums`` of a vector."""
        return np.bincount(self.codes, self.weights * values)

    def moves(self, loadings: Array, u: Array) -> Array:
        """What each row's shift gains from its ``loadings`` zᵀΛ and its group's u.

        Both have a row for each effect.
        """
        return (loadings * u.take(self.codes, axis=1)).sum(axis=0)


def loading_columns(columns: Array) -> list[Array]:
    """For each element of u, the columns that its entries of Λ multiply."""
    return [columns[:, k:] for k in range(columns.shape[1])]


def lower_triangle(entries: Array, n_effects: int) -> Array:
    """Λ from its entries, which come column by column."""
    upper = np.zeros((n_effects, n_effects))
    upper[np.triu_indices(n_effects)] = entries
    return upper.T
