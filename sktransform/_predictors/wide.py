"""η = xβ for columns that are too many to whiten, or whose coefficients may be exactly 0."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from .._data.roles import Roles
from .._numerics.arrays import Array
from .._numerics.sparse import dense
from .linear import LinearPredictor
from .matrices import ModelMatrices
from .rows import Rows
from .sparse_columns import SparseColumns, nearly_centered
from .whitening import CONSTANT_SHARE, Whitening, center, check_squares

#: A column with less spread than this counts as constant, since its penalty would overflow.
LEAST_SPREAD = 1e-100
#: If fewer than this share of the coefficients are not 0, their columns are copied for a product.
FEW = 0.2


@dataclass(frozen=True)
class WideMatrices(ModelMatrices):
    """The shift's columns are standardised, and may be sparse. ``penalty`` is only the diagonal."""

    #: The objective also loses lasso @ |coef|.
    lasso: Array
    #: Whether the columns are so little correlated that no factorisation pays.
    white: bool = False

    @classmethod
    def unpenalised(
        cls, columns: list[Any], offsets: list[Array | None], white: bool = False
    ) -> WideMatrices:
        zeros = np.zeros(sum(X.shape[1] for X in columns))
        return cls(columns, offsets, zeros, zeros, white)

    def ridge(self, coef: Array) -> Array:
        return self.penalty * coef

    def cost(self, coef: Array) -> float:
        return super().cost(coef) + self.lasso @ np.abs(coef)

    def among(self, kept: Array) -> WideMatrices:
        """With only the coefficients of this mask."""
        if kept.all():
            return self
        columns = [X[:, kept[place]] for X, place in zip(self.columns, self.places, strict=True)]
        return WideMatrices(columns, self.offsets, self.penalty[kept], self.lasso[kept])

    def take(self, rows: Array) -> WideMatrices:
        offsets = [None if offset is None else offset[rows] for offset in self.offsets]
        return replace(self, columns=[_rows_of(X, rows) for X in self.columns], offsets=offsets)

    def at(self, coef: Array) -> list[Array]:
        used = coef != 0
        if self.lasso.any() and np.count_nonzero(used) < FEW * len(used):
            return self.among(used).at(coef[used])
        return super().at(coef)

    def narrowed(self, coef: Array) -> tuple[ModelMatrices, Array]:
        """The lasso becomes a ridge that has its slope at ``coef``."""
        basis, columns = np.zeros((len(coef), len(self.places))), []
        for a, (move, place) in enumerate(zip(self.moves(coef), self.places, strict=True)):
            length = np.linalg.norm(coef[place])
            basis[place, a] = coef[place] / (length or 1.0)
            columns.append(move[:, None] / length if length else np.empty((len(move), 0)))
        basis = basis[:, basis.any(axis=0)]
        ridge = self.penalty @ basis**2 + self.lasso @ np.abs(basis) / (coef @ basis)
        return ModelMatrices(columns, self.offsets, np.diag(ridge)), basis


@dataclass(frozen=True)
class WidePredictor(LinearPredictor):
    """The shift's ``basis`` is sparse, and only scales. All strata share one row of ``means``."""

    #: What each stratum's origin has beyond that of the means.
    by_stratum: Array
    #: What is added to every row's log scale.
    widening: float = 0.0

    @classmethod
    def standardize(
        cls, X: Any, roles: Roles, strata: list[slice], weights: Array, selects: bool
    ) -> tuple[WidePredictor, WideMatrices]:
        """As ``learn``, for a dense or a sparse X, and with no penalty yet.

        ``selects`` says whether that will be a lasso. X may be changed in place.
        """
        narrow, others = LinearPredictor.learn_roles(X, roles, strata, weights)
        offset = dense(X[:, roles.offset]).sum(axis=1)
        columns, means, shift = _standardized(X, weights / weights.sum(), roles.free)
        if selects and isinstance(columns, SparseColumns):
            columns = columns.by_column()
        offset -= means[roles.offset].sum()
        matrices = WideMatrices.unpenalised(
            [columns, *others.columns[1:]], [offset if roles.offset else None, *others.offsets[1:]]
        )
        own: Any = {"means": means[None], "shift": shift, "by_stratum": np.zeros(len(strata))}
        return cls(**vars(narrow) | own), matrices

    def penalised(self, matrices: WideMatrices, ridge: Array, lasso: Array) -> WideMatrices:
        """The solver's view of penalties on β, which are given for each column."""
        basis: Any = self.shift.basis
        columns, units = basis.indices, basis.data
        ridge, lasso, free = ridge[columns] * units**2, lasso[columns] * units, (0, self.scale.rank)
        return replace(matrices, penalty=np.pad(ridge, free), lasso=np.pad(lasso, free))

    @property
    def origins(self) -> Array:
        return super().origins + self.by_stratum

    @property
    def multiplier(self) -> float:
        return super().multiplier * np.exp(-self.widening)

    def centered(self, X: Any, stratum: Array | None) -> Array:
        return super().centered(X, None)

    def rows(self, X: Any, stratum: Array | None, unseen: Array | None = None) -> Rows:
        rows = replace(self._rows_by_product(X, stratum, unseen), jacobian=None)
        if not self.widening:
            return rows
        fitted = np.zeros(len(rows.shift)) if rows.log_scale is None else rows.log_scale
        return replace(rows, log_scale=fitted + self.widening)


def _rows_of(X: Any, rows: Array) -> Any:
    """Each column stays in one piece, since most steps pick a few of them."""
    return X.T.take(rows, axis=1).T if isinstance(X, np.ndarray) else X[rows, :]


def _standardized(X: Any, share: Array, free: Array) -> tuple[Any, Array, Whitening]:
    """Those ``free`` columns that vary, all columns' means, and the way back to β."""
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(X):
            X, taken = nearly_centered(X, share)
            rest = share @ X
            means, variances = taken + rest, np.maximum(share @ _squares(X) - rest**2, 0.0)
        else:
            X = np.array(X, order="F")
            means, variances = center(X, share), np.einsum("i,ij,ij->j", share, X, X)
    check_squares(variances)
    spread = np.sqrt(variances)
    kept = free[(spread > np.maximum(CONSTANT_SHARE * np.abs(means), LEAST_SPREAD))[free]]
    X, units = X if len(kept) == len(means) else X[:, kept], 1 / spread[kept]
    basis: Any = sparse.csc_array((units, kept, np.arange(len(kept) + 1)), (len(means), len(kept)))
    shift = Whitening(spread, basis, np.zeros((len(means), 0)))
    if not sparse.issparse(X):
        return np.multiply(X, units, out=X), means, shift
    X.data *= units[X.indices]
    return SparseColumns(X, rest[kept] * units), means, shift


def _squares(X: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
