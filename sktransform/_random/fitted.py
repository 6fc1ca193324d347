"""Fitted random effects, and the shifts over which they mix a new row's distribution."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array, chunks
from .._numerics.gauss import gauss_rules
from .._numerics.plain import PlainData
from .._predictors.rows import Jacobian, Rows
from .groups import Slope, loading_columns
from .nodes import Laplace, hermite_rule

#: A normal effect is followed to this many standard deviations, on an even grid. Unlike
#: Gauss–Hermite nodes, that stays precise when the effect is far wider than the error.
GRID_END = 7.0
#: Steps of this many standard deviations, and of the link's ``panel``, leave errors near 1e-8.
STEP = 0.9
#: The most points of that grid on either side of 0.
MAX_SIDE = 250
#: A group's own nodes serve while they lie at most this many panels apart. Further apart, as
#: where a slope is carried far beyond the data, they would show as lumps.
MAX_GAP = 2.0


class Mixed(NamedTuple):
    """Row i is ``rows[members[i, k]]`` with probability ``weights[i, k]``."""

    rows: Rows
    members: Array
    weights: Array


@dataclass(frozen=True)
class RandomEffects(PlainData):
    #: Λ, for the columns that ``slope`` makes.
    root: Array
    slope: Slope
    #: Each group's posterior: ``count`` nodes along each effect, with ``shares`` (groups, nodes).
    laplace: Laplace
    count: int
    shares: Array

    @property
    def user_root(self) -> Array:
        """Λ for the intercept where the slope's column is 0, and the slope in its own units."""
        return self.slope.to_user @ self.root

    @property
    def sd_and_correlation(self) -> tuple[Array, float]:
        root = self.user_root
        sd = np.linalg.norm(root, axis=1)
        both = len(sd) == 2 and sd.all()
        return sd, float(np.clip(root[0] @ root[1] / sd.prod(), -1, 1)) if both else np.nan

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """The posterior mean and covariance of each group's u, with the groups first."""
        x, root = hermite_rule(self.count, len(self.root))[0], self.laplace.root
        mean = self.shares @ x
        covariance = np.tensordot(self.shares, x[:, :, None] * x[:, None], 1)
        covariance -= mean[:, :, None] * mean[:, None]
        center = self.laplace.center.T + np.einsum("gjk,gk->gj", root, mean)
        return center, root @ covariance @ root.transpose(0, 2, 1)

    def of_rows(self, columns: Array, group: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of each row's effect. A new group is negative."""
        loadings, (mean, covariance) = columns @ self.root, self.moments
        variance = np.einsum("ij,ijk,ik->i", loadings, covariance[group], loadings).clip(0.0)
        return (
            np.where(group < 0, 0.0, np.einsum("ij,ij->i", loadings, mean[group])),
            np.sqrt(np.where(group < 0, (loadings**2).sum(axis=1), variance)),
        )

    def mixed(self, rows: Rows, X: Array, group: Array, panel: float) -> Mixed:
        """The rows of the matrix X, each as a mixture over its group's effect."""
        columns = self.slope.columns(X)
        loadings = columns @ self.root
        mean, sd = self.of_rows(columns, group)
        along = np.einsum("ij,ijk->ik", loadings, self.laplace.root[group])
        by_nodes = (group >= 0) & (gaps(along, self.count) <= MAX_GAP * panel)

        t, normal = normal_grid(sd[~by_nodes] / panel)
        effects, weights = np.zeros((2, len(X), max(t.shape[1], self.count * by_nodes.any())))
        effects[~by_nodes, : t.shape[1]] = mean[~by_nodes, None] + sd[~by_nodes, None] * t
        weights[~by_nodes, : t.shape[1]] = normal
        center = np.einsum("ij,ji->i", loadings, self.laplace.center[:, group])
        for part in chunks(len(known := np.flatnonzero(by_nodes)), self.shares.shape[1]):
            own = known[part]
            moves, weights[own, : self.count] = self._along(along[own], group[own])
            effects[own, : self.count] = center[own, None] + moves

        used = weights > 0
        row, effect = np.nonzero(used)[0], effects[used]
        starts = np.searchsorted(row, np.arange(len(X)))[:, None]
        members = np.where(used, used.cumsum().reshape(used.shape) - 1, starts)
        assert rows.jacobian is not None
        components = Rows(
            rows.shift[row] + effect,
            baseline=None if rows.baseline is None else rows.baseline[row],
            varying=None if rows.varying is None else rows.varying[row],
            jacobian=_MixedJacobian(rows.jacobian, columns, loadings, group >= 0, row, effect),
        )
        return Mixed(components, members, weights)

    def _along(self, along: Array, group: Array) -> tuple[Array, Array]:
        """What a group's nodes move each row by, and their shares, as ``count`` points."""
        moves = along @ hermite_rule(self.count, len(self.root))[0].T
        if len(self.root) == 1:
            return moves, self.shares[group]
        return gauss_rules(moves, self.shares[group], self.count)


def gaps(along: Array, count: int) -> Array:
    """How far apart the inner nodes shift each row, which moves by ``along`` per unit of a node."""
    return np.linalg.norm(along, axis=1) * np.pi / np.sqrt(count)


def normal_grid(sd: Array) -> tuple[Array, Array]:
    """Points and probabilities of the standard normal, for effects with these sd in panels."""
    steps = np.maximum(1 / np.hypot(1 / STEP, sd), GRID_END / MAX_SIDE)
    side = int(GRID_END / steps.min(initial=np.inf))
    t = steps[:, None] * np.arange(-side, side + 1)
    weights = np.exp(-(t**2) / 2) * (np.abs(t) <= GRID_END)
    return t, weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _MixedJacobian:
    """By β and then by Λ, for components that add an ``effect`` to their ``row``."""

    fixed: Jacobian
    #: These three have an entry for each row.
    columns: Array
    loadings: Array
    known: Array
    row: Array
    effect: Array

    def estimable(self, index: Array) -> Array:
        if (known := self.known[self.row[index]]).any():
            warnings.warn(
                "Rows of the training groups have no confidence limits, and get NaN. For those "
                "of the population, set the column of groups to None or to a new label.",
                stacklevel=1,
            )
        return self.fixed.estimable(self.row[index]) & ~known

    def at(self, index: Array) -> list[Array]:
        rows = self.row[index]
        # The effect is a fixed multiple of the length of the loadings, as if u lay along them.
        loadings = self.loadings[rows]
        squares = np.maximum((loadings**2).sum(axis=1), np.finfo(float).tiny)
        u = loadings.T * (self.effect[index] / squares)
        pairs = zip(u, loading_columns(self.columns[rows]), strict=True)
        by_coef = np.hstack([*self.fixed.at(rows), *(own[:, None] * Z for own, Z in pairs)])
        by_coef[~self.estimable(index)] = np.nan
        return [by_coef]
