"""η = xβ and log σ = xγ, and a row's place in the box of the varying columns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.roles import Roles
from .._numerics.arrays import Array, runs
from .._numerics.sparse import dense
from .matrices import ModelMatrices
from .rows import Rows
from .whitening import NO_COLUMNS, Whitening, center, whiten

#: exp of more than this would overflow in its products.
MAX_LOG_MULTIPLIER = 300
#: How many of its own ranges a scale column may lie from 0, where an offset's coefficient is 1.
MAX_OFFSET_GAP = 10


@dataclass(frozen=True)
class LinearPredictor:
    """Columns are centred, the shift's within each stratum.

    h absorbs that, and for the scale it multiplies h and β by a constant. An offset fixes that
    constant, so then the scale's columns stay as they are.
    """

    roles: Roles
    #: Of shape (strata, columns).
    means: Array
    scale_origin: Array
    #: Whether β is well determined where the scale columns are 0.
    scale_near_zero: bool
    #: The training range of the varying columns, as its lower end and its width.
    box: tuple[Array, Array]
    #: The solver's coordinates for β and γ.
    shift: Whitening
    scale: Whitening
    beta: Array
    gamma: Array

    @classmethod
    def learn(
        cls, X: Array, roles: Roles, strata: list[slice], weights: Array, alpha: Array | float
    ) -> tuple[LinearPredictor, ModelMatrices]:
        """All that X alone decides, and the solver's view of it. X is centred in place."""
        Z, V = X[:, roles.scale], X[:, roles.varying]
        near_zero = not roles.scale or _is_near_zero(Z, has_offset=bool(roles.offset))
        means = np.array([center(X[rows], weights[rows]) for rows in strata])
        shift = whiten(X, np.abs(means).max(axis=0), weights, roles.free, alpha)
        columns, origin, scale = [X @ shift.basis], np.zeros(0), NO_COLUMNS
        if roles.scale:
            origin = center(Z, weights)
            within = Z.copy()  # a scale that is constant in each stratum is part of its h
            for rows in strata:
                center(within[rows], weights[rows])
            scale = whiten(within, origin, weights, np.arange(len(origin)))
            if roles.offset:
                Z, origin = Z + origin, 0 * origin
            columns.append(Z @ scale.basis)

        penalty = np.pad(weights.sum() * alpha * shift.basis.T @ shift.basis, (0, scale.rank))
        evenly = bool(np.full(X.shape[1], alpha)[roles.free].all())
        offsets = [X[:, roles.offset].sum(axis=1) if roles.offset else None, None]
        box = V.min(axis=0), np.where(np.ptp(V, axis=0) > 0, np.ptp(V, axis=0), np.inf)
        unfitted = np.zeros(X.shape[1]), np.zeros(len(origin))
        predictor = cls(roles, means, origin, near_zero, box, shift, scale, *unfitted)
        offsets = offsets[: len(columns)]
        return predictor, ModelMatrices(columns, offsets, penalty, evenly_penalised=evenly)

    @classmethod
    def learn_roles(
        cls, X: Any, roles: Roles, strata: list[slice], weights: Array
    ) -> tuple[LinearPredictor, ModelMatrices]:
        """As ``learn``, but for the ``means`` and the ``shift``, which are left to the caller."""
        groups = roles.varying, roles.scale, roles.offset
        few = dense(X[:, [j for group in groups for j in group]])
        varying, scale, offset = (list(range(r.start, r.stop)) for r in runs(map(len, groups)))
        among_few = Roles(few.shape[1], np.arange(0), varying, scale, offset)
        predictor, matrices = LinearPredictor.learn(few, among_few, strata, weights, 0.0)
        return replace(predictor, roles=roles, beta=np.zeros(X.shape[1])), matrices

    def with_coefficients(self, coef: Array) -> LinearPredictor:
        """With the β and γ of the solver's coefficients."""
        beta = self.shift.basis @ coef[: self.shift.rank]
        beta[self.roles.offset] = 1.0
        return replace(self, beta=beta, gamma=self.scale.basis @ coef[self.shift.rank :])

    def compact(self) -> LinearPredictor:
        """Without what only confidence limits need."""
        return replace(self, shift=NO_COLUMNS, scale=NO_COLUMNS)

    @property
    def multiplier(self) -> float:
        """What h and β are multiplied by for scale columns that are not centred."""
        exponent = self.scale_origin @ self.gamma
        return float(np.exp(np.clip(exponent, -MAX_LOG_MULTIPLIER, MAX_LOG_MULTIPLIER)))

    @property
    def origins(self) -> Array:
        """The xβ at which each stratum's shift is 0."""
        return self.means @ self.beta

    def centered(self, X: Any, stratum: Array | None) -> Array:
        return dense(X) - self.means[0 if stratum is None else stratum]

    def scale_columns(self, X: Array) -> Array:
        return dense(X[:, self.roles.scale]) - self.scale_origin

    def into_box(self, X: Array) -> Array:
        """The varying columns, scaled and clipped to [0, 1]."""
        return np.clip((dense(X[:, self.roles.varying]) - self.box[0]) / self.box[1], 0.0, 1.0)

    def rows(self, X: Any, stratum: Array | None, unseen: Array | None = None) -> Rows:
        if not isinstance(X, np.ndarray):
            return self._rows_by_product(X, stratum, unseen)
        centered = self.centered(X, stratum)
        return self._rows(X, centered @ self.beta, centered, stratum, unseen)

    def _rows_by_product(self, X: Any, stratum: Array | None, unseen: Array | None) -> Rows:
        """Without a dense copy of X."""
        shift = X @ self.beta - self.origins[0 if stratum is None else stratum]
        return self._rows(X, shift, _CenteredRows(self, X, stratum), stratum, unseen)

    def _rows(
        self, X: Any, shift: Array, centered: Any, stratum: Array | None, unseen: Array | None
    ) -> Rows:
        Z = self.scale_columns(X) if self.roles.scale else None
        return Rows(
            shift,
            None if Z is None else Z @ self.gamma,
            stratum,
            self.into_box(X) if self.roles.varying else None,
            LinearJacobian(self.shift, centered, self.scale, Z, unseen),
        )


@dataclass(frozen=True)
class _CenteredRows:
    """Those of a sparse X, which are made dense as they are asked for."""

    predictor: LinearPredictor
    X: Any
    stratum: Array | None

    def __getitem__(self, index: Array) -> Array:
        stratum = None if self.stratum is None else self.stratum[index]
        return self.predictor.centered(self.X[index, :], stratum)


@dataclass(frozen=True)
class LinearJacobian:
    """The centred columns of some rows, which are whitened only when limits ask for them."""

    shift: Whitening
    X: Array
    scale: Whitening
    Z: Array | None
    #: Which rows have a level that training lacked.
    unseen: Array | None

    def estimable(self, index: Array) -> Array:
        estimable = self.shift.estimable(self.X[index])
        return estimable if self.unseen is None else estimable & ~self.unseen[index]

    def at(self, index: Array) -> list[Array]:
        white = self.X[index] @ self.shift.basis
        white[~self.estimable(index)] = np.nan
        return [white] if self.Z is None else [white, self.Z[index] @ self.scale.basis]


def _is_near_zero(Z: Array, has_offset: bool) -> bool:
    """Whether 0 is at most its range away from each scale column. An offset ties β to 0."""
    gap, width = np.abs(Z).min(axis=0), np.ptp(Z, axis=0)
    if has_offset and (gap > MAX_OFFSET_GAP * width).any():
        raise ValueError(
            "The offset has the coefficient 1 where the scale columns are 0, which is far from "
            "their values. Centre them first, as in year - 2020."
        )
    return has_offset or bool((gap <= width).all())
