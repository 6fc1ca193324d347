"""The sums over pairs that the estimating equations and their sandwich need."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array, weighted_product
from .._numerics.panels import Panels
from .links import PairLink, PairTerms
from .pieces import PANEL, Piece, pieces

#: The range of η within which sums by ranks have few nodes and lose no digits to cancellation.
MAX_RANGE = 40.0


class Objective(NamedTuple):
    value: float
    gradient: Array
    information: Array


@dataclass(frozen=True)
class Pairs:
    """Rows in increasing order of y, whose rank is ``level``. A pair has the weight w_i w_j."""

    link: PairLink
    X: Array
    level: Array
    weights: Array

    @cached_property
    def balance(self) -> Array:
        """For each row, the weight below its y less the weight above."""
        mass = np.bincount(self.level, self.weights)
        return (2 * np.cumsum(mass) - mass - mass.sum())[self.level]

    def _terms(self, eta: Array) -> Iterator[tuple[Piece, PairTerms]]:
        for piece in pieces(eta, self.level, self.link.cutoff):
            yield piece, self.link.terms(piece.gaps, piece.tied)

    def objective(self, coef: Array) -> Objective:
        """Σ w_i w_j f(d) up to a constant, its gradient, and minus its Hessian."""
        eta = self.X @ coef
        if self.link.by_ranks and np.ptp(eta) < MAX_RANGE:
            return self._objective_by_ranks(eta)
        value, gradient, pulls = 0.0, np.zeros(len(coef)), np.zeros(self.X.shape)
        for piece, (f, score, curvature) in self._terms(eta):
            X, w = self.X[piece.rows], self.weights[piece.rows, None]
            if piece.tied:  # this constant takes out the pairs of a row with itself
                f = f - self.link.at_zero
            value += np.vdot(w, piece.above(f, w))
            gradient += (w * (piece.below(score, w) - piece.above(score, w)))[:, 0] @ X
            pulls[piece.rows] += _pulls(piece, curvature, X, w)
        return Objective(value, gradient, self._outer_sum(pulls))

    def _outer_sum(self, pulls: Array) -> Array:
        """Σ w_i w_j kernel(i, j) (x_j − x_i)(x_j − x_i)ᵀ, from all pieces' ``_pulls``."""
        half = self.X.T @ pulls
        return half + half.T

    def _objective_by_ranks(self, eta: Array) -> Objective:
        """Every pair counts as a tie, which needs no order, and an ordered one gains d / 2."""
        X, w, panels = self.X, self.weights, Panels.over(eta, PANEL)
        basis = panels.matrix()
        mass, moment = basis.T @ w, basis.T @ (w[:, None] * X)
        f, score, curvature = self.link.terms(panels.nodes - panels.nodes[:, None], tied=True)
        tied_weight = np.sum(np.bincount(self.level, w) ** 2)
        return Objective(
            (mass @ f @ mass - tied_weight * self.link.at_zero + (w * self.balance) @ eta) / 2,
            mass @ score @ moment + (w * self.balance) @ X / 2,
            weighted_product(X, w * (basis @ (curvature @ mass)), X)
            - moment.T @ curvature @ moment,
        )

    def scores(self, coef: Array, squared_weights: Array) -> tuple[Array, Array]:
        """With U_ij = f′(d) (x_j − x_i): each row's Σ_j w_j U_ij, and Σ U_ij U_ijᵀ over pairs.

        In the second sum each row has its ``squared_weights`` in place of w.
        """
        by_row, pulls = np.zeros(self.X.shape), np.zeros(self.X.shape)
        for piece, (_, score, _) in self._terms(self.X @ coef):
            X, w = self.X[piece.rows], self.weights[piece.rows, None]
            V = np.hstack([w, w * X])
            net = piece.above(score, V) - piece.below(score, V)
            by_row[piece.rows] += net[:, 1:] - net[:, :1] * X
            pulls[piece.rows] += _pulls(piece, score * score, X, squared_weights[piece.rows, None])
        return by_row, self._outer_sum(pulls)

    def by_own_predictor(self, coef: Array, of_one: Array | float) -> tuple[Array, Array, Array]:
        """By each row's own η: its score, its information, and that with the row's Σ_j w_j U_ij.

        ``of_one`` is the weight of one copy of a row, which is paired with its other copies.
        """
        with_itself = np.zeros(len(self.X), bool)
        score, sums = np.zeros(len(self.X)), np.zeros((len(self.X), 1 + len(coef)))
        for piece, (_, slope, curvature) in self._terms(self.X @ coef):
            w = self.weights[piece.rows, None]
            V = np.hstack([w, w * self.X[piece.rows]])
            score[piece.rows] += (piece.below(slope, w) - piece.above(slope, w))[:, 0]
            sums[piece.rows] += piece.above(curvature, V) + piece.below(curvature, V)
            with_itself[piece.rows] |= piece.has_diagonal
        _, _, at_zero = self.link.terms(np.zeros(1), tied=True)
        information = sums[:, 0] + at_zero * (self.weights * ~with_itself - of_one)
        return score, information, sums[:, :1] * self.X - sums[:, 1:]


def _pulls(piece: Piece, kernel: Array, X: Array, w: Array) -> Array:
    """For each row, what its x is multiplied by in half of ``_outer_sum``."""
    above = piece.above(kernel, np.hstack([w, w * X]))
    return w * ((above[:, :1] + piece.below(kernel, w)) / 2 * X - above[:, 1:])
