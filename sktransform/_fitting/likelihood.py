"""The penalised log-likelihood of (θ, β) over all rows."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._links import Link
from .._numerics.arrays import Array, weighted_product
from .design import Design, Face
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

    def information(self, point: Point, terms: Terms, face: Face) -> Information:
        """The observed information, changed as little as makes it positive definite.

        At a maximum it need only be so within the active bounds, so those are held first. After
        that comes damping, which only the cauchit link needs.
        """
        design, weights = face.design, self.weights
        at_bound = face.theta == design.lower_bounds
        attempts = [(False, 0.0)] + [(at_bound, 0.0)] * bool(at_bound.any())
        for held, damping in attempts + [(at_bound, 4.0**power) for power in range(-3, 30)]:
            terms = self.terms(point, damping) if damping else terms
            with suppress(np.linalg.LinAlgError):
                block = design.information(terms, weights, held)
                cross = design.cross(weights * terms.cross, self.X)
                corner = weighted_product(self.X, weights * terms.shift_information, self.X)
                return Information.factor(block, cross, corner + self.penalty, self.n)
        raise np.linalg.LinAlgError("The information matrix is not finite.")
