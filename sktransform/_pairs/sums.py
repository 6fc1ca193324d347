"""The sums over pairs that the estimating equations and their sandwich need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .links import PairLink, PairTerms
from .pieces import Piece, pieces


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

    def _terms(self, coef: Array) -> Iterator[tuple[Piece, PairTerms]]:
        for piece in pieces(self.X @ coef, self.level, self.link.reach):
            yield piece, self.link.terms(piece.gaps, piece.tied)

    def objective(self, coef: Array) -> Objective:
        """Σ w_i w_j f(d) up to a constant, its gradient, and minus its Hessian."""
        value, gradient, information = 0.0, np.zeros(len(coef)), np.zeros((len(coef),) * 2)
        for piece, (f, score, curvature) in self._terms(coef):
            X, w = self.X[piece.rows], self.weights[piece.rows, None]
            if piece.tied:  # this constant takes out the pairs of a row with itself
                f = f - self.link.ordered(np.zeros(1))[0]
            value += np.vdot(w, piece.above(f, w))
            gradient += (w * (piece.below(score, w) - piece.above(score, w)))[:, 0] @ X
            information += _outer_sum(piece, curvature, X, w)
        return Objective(value, gradient, information)

    def scores(self, coef: Array, squared_weights: Array) -> tuple[Array, Array]:
        """With U_ij = f′(d) (x_j − x_i): each row's Σ_j w_j U_ij, and Σ U_ij U_ijᵀ over pairs.

        In the second sum each row has its ``squared_weights`` in place of w.
        """
        by_row, squares = np.zeros(self.X.shape), np.zeros((len(coef),) * 2)
        for piece, (_, score, _) in self._terms(coef):
            X, w = self.X[piece.rows], self.weights[piece.rows, None]
            V = np.hstack([w, w * X])
            balance = piece.above(score, V) - piece.below(score, V)
            by_row[piece.rows] += balance[:, 1:] - balance[:, :1] * X
            squares += _outer_sum(piece, score * score, X, squared_weights[piece.rows, None])
        return by_row, squares


def _outer_sum(piece: Piece, kernel: Array, X: Array, w: Array) -> Array:
    """Σ w_i w_j kernel(i, j) (x_j − x_i)(x_j − x_i)ᵀ."""
    V = np.hstack([w, w * X])
    above = piece.above(kernel, V)
    half = V[:, 1:].T @ ((above[:, :1] + piece.below(kernel, w)) / 2 * X - above[:, 1:])
    return half + half.T
