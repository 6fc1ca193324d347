"""The gradients of some quantities, which can be combined before they become standard errors."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from .._numerics.arrays import Array


@dataclass(frozen=True)
class Gradient:
    """A row for each quantity: by θ, and by the solver's coefficients."""

    by_theta: Array | sparse.csr_array
    by_coef: Array
    #: Means depend on every threshold. Their gradient by θ is kept as ``by_theta @ basis.T``.
    basis: sparse.csr_array | None = None

    @classmethod
    def stack(cls, parts: list[Gradient]) -> Gradient:
        """The quantities of all parts, which are sparse and have no basis."""
        by_theta = sparse.vstack([part.by_theta for part in parts], format="csr")
        return cls(by_theta, np.concatenate([part.by_coef for part in parts]))

    @classmethod
    def total(cls, parts: list[Gradient]) -> Gradient:
        """Of the sums of each quantity over the parts."""
        by_coef, basis = reduce(add, (part.by_coef for part in parts)), parts[0].basis
        if all(part.basis is basis for part in parts):
            return cls(reduce(add, (part.by_theta for part in parts)), by_coef, basis)
        factors = zip(*(part.factors() for part in parts), strict=True)
        by_theta, basis = (sparse.hstack(own, format="csr") for own in factors)
        return cls(by_theta, by_coef, basis)

    def __len__(self) -> int:
        return len(self.by_coef)

    def __getitem__(self, rows: Array | slice) -> Gradient:
        return Gradient(self.by_theta[rows], self.by_coef[rows], self.basis)

    def __add__(self, other: Gradient) -> Gradient:
        return Gradient.total([self, other])

    def __sub__(self, other: Gradient) -> Gradient:
        return self + Gradient(-other.by_theta, -other.by_coef, other.basis)

    def factors(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """``by_theta`` and a ``basis``, which if need be picks the elements of θ that matter."""
        by_theta = sparse.csr_array(self.by_theta)
        if self.basis is not None:
            return by_theta, self.basis
        used = np.unique(by_theta.indices)
        return by_theta[:, used], sparse.eye_array(by_theta.shape[1], format="csr")[:, used]

    def smallest(self) -> Gradient:
        """Written out without its basis, if the quantities are so few that this takes less room."""
        if self.basis is None or len(self) * self.basis.shape[0] > self.basis.nnz:
            return self
        return Gradient(sparse.csr_array(self.by_theta @ self.basis.T), self.by_coef)

    def times(self, factors: Array) -> Gradient:
        """Each quantity times its own constant."""
        used = factors != 0  # 0 times anything is 0
        entries = factors[used], np.flatnonzero(used), np.r_[0, used.cumsum()]
        return self.sums(sparse.csr_array(entries, shape=(len(self),) * 2))

    def sums(self, weights: sparse.csr_array) -> Gradient:
        """Of the quantities ``weights @ these``."""
        return Gradient(weights @ self.by_theta, weights @ self.by_coef, self.basis)
