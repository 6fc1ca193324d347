"""The penalised log-likelihood of (θ, β) over all rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._links import Link
from .._numerics.arrays import Array, weighted_product
from .design import Design
from .information import Information
from .terms import Terms, row_log_likelihood, row_terms


class Point(NamedTuple):
    """Parameters, with what the likelihood makes of them."""

    theta: Array
    coef: Array
    z: Array
    by_row: Array
    value: float


@dataclass(frozen=True)
class Likelihood:
    """Σ weights · (log-likelihood of the row) − ½ βᵀ penalty β. The weights sum to ``n``."""

    link: Link
    design: Design
    X: Array
    weights: Array
    n: float
    penalty: Array

    def at(self, theta: Array, coef: Array) -> Point:
        z, shift, n_exact = self.design.ends(theta), self.X @ coef, self.design.n_exact
        z[0] -= shift
        z[1, n_exact:] -= shift[n_exact:]
        by_row = row_log_likelihood(self.link, z, n_exact)
        value = (self.weights * by_row).sum() - coef @ self.penalty @ coef / 2
        return Point(theta, coef, z, by_row, value)

    def terms(self, point: Point, damping: float = 0.0) -> Terms:
        return row_terms(self.link, point.z, point.by_row, self.design.n_exact, damping)

    def gradient(self, point: Point, terms: Terms, face: Design) -> tuple[Array, Array]:
        by_coef = (self.weights * terms.shift_score) @ self.X - self.penalty @ point.coef
        return face.gather(self.weights * terms.score), by_coef

    def information(self, point: Point, terms: Terms, face: Design) -> Information:
        """The observed information, with the least damping that makes it positive definite."""
        damping = 1 / 256
        while True:
            try:
                block = face.information(terms, self.weights)
                cross = face.cross(self.weights * terms.cross, self.X)
                corner = weighted_product(self.X, self.weights * terms.shift_information, self.X)
                return Information.factor(block, cross, corner + self.penalty, self.n)
            except np.linalg.LinAlgError:
                damping *= 4
                if damping > 1e30:
                    raise
                terms = self.terms(point, damping)
