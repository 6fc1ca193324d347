"""Adaptive Gauss–Hermite quadrature: for each group, nodes where its u is likely to be."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

from .._likelihood.derivatives import Segments, row_log_likelihood
from .._likelihood.likelihood import Likelihood
from .._numerics.arrays import Array, chunks
from .groups import Groups

#: Nodes stay where they are while each mode lies within this many posterior standard deviations of
#: their centre, and each curvature within this share of theirs. Close to the maximum the
#: likelihood is then one fixed sum, whose derivatives are exact.
STILL_FITS = 0.02
#: A mode is found to this many posterior standard deviations.
MODE_PRECISION = 2e-3
#: Only a wild trial step needs more, and it will be refused anyway.
MAX_MODE_STEPS = 50
#: A step toward a mode must gain this share of its decrement, of which a quadratic gains half.
SUFFICIENT = 0.1
#: One that does not is cut to this share of its length.
SHORTER = 0.25


@cache
def hermite_rule(count: int, n_effects: int) -> tuple[Array, Array]:
    """Points x, and the log of weights w with ∫ f(x) dx / √(2π)^n_effects ≈ Σ w f(x)."""
    x, w = roots_hermitenorm(count)
    index = np.array(list(product(range(count), repeat=n_effects)))
    return x[index], (np.log(w / w.sum()) + x**2 / 2)[index].sum(axis=1)


@dataclass(frozen=True)
class Laplace:
    """Each group's posterior of u as a normal law, with the nodes ``center + root @ x``."""

    #: Of shapes (effects, groups) and (groups, effects, effects).
    center: Array
    root: Array

    @classmethod
    def prior(cls, groups: Groups) -> Laplace:
        size = groups.n_effects
        return cls(np.zeros((size, len(groups))), np.tile(np.eye(size), (len(groups), 1, 1)))

    def nodes(self, count: int) -> tuple[Array, Array]:
        """u, of shape (effects, groups, nodes), and log weights that integrate over its prior."""
        x, log_weights = hermite_rule(count, len(self.center))
        u = self.center[:, :, None] + self.root.transpose(1, 0, 2) @ x.T
        log_volume = np.log(np.einsum("gkk->gk", self.root)).sum(axis=1)
        return u, log_weights + log_volume[:, None] - (u**2).sum(axis=0) / 2


class Nodes(NamedTuple):
    """Each group's posterior. The nodes come last."""

    u: Array
    #: Their posterior probabilities.
    shares: Array
    #: Of each row, given u.
    log_likelihood: Array


@dataclass(frozen=True)
class Posterior:
    """The log density of each group's u given its rows, up to a constant."""

    likelihood: Likelihood
    groups: Groups
    theta: Array
    shift: Array
    #: zᵀΛ, of shape (effects, rows).
    loadings: Array

    def at_nodes(self, u: Array) -> Iterator[tuple[slice, Array, Array, Segments]]:
        """Pieces of the rows with their u, and their ends at all nodes as if each were a row."""
        design, count = self.likelihood.design, u.shape[2]
        ends = design.ends(self.theta)
        for run, exact in design.segments:
            for piece in chunks(run.stop - run.start, 4 * count):
                rows = slice(run.start + piece.start, run.start + piece.stop)
                own = u.take(self.groups.codes[rows], axis=1)
                shift = self.shift[rows, None] + (self.loadings[:, rows, None] * own).sum(axis=0)
                z = ends[:, rows].repeat(count, axis=1)
                z[: 1 if exact else 2] -= shift.ravel()  # an exact row's second end is a slope
                yield rows, own, z, [(slice(None), exact)]

    def integrate(self, laplace: Laplace, count: int) -> tuple[float, Nodes]:
        """The marginal log-likelihood, with this many nodes along each effect."""
        u, joint = laplace.nodes(count)
        given = np.empty((len(self.shift), u.shape[2]))
        for rows, _, z, segments in self.at_nodes(u):
            own = row_log_likelihood(self.likelihood.link, z, segments)
            given[rows] = own.reshape(-1, u.shape[2])
        joint += self.groups.sums @ given
        shares = np.exp(joint - (top := joint.max(axis=1, keepdims=True)))
        totals = shares.sum(axis=1, keepdims=True)
        return float((top + np.log(totals)).sum()), Nodes(u, shares / totals, given)

    def laplace(self, before: Laplace) -> Laplace:
        """At the modes, by Newton's method in all groups at once; or ``before``, if that fits."""
        u = before.center
        value, gradient, root = self._expansion(u)
        step, decrement = _newton_step(gradient, root)
        if decrement.max() < STILL_FITS**2 and _alike(root, before.root):
            return before
        length = np.ones(len(value))
        for _ in range(MAX_MODE_STEPS):
            if not (unsettled := decrement > MODE_PRECISION**2).any():
                break
            trial = u + length * step
            new_value, new_gradient, new_root = self._expansion(trial)
            gains = ~unsettled | (new_value > value + SUFFICIENT * length * decrement)
            u, value = np.where(gains, trial, u), np.where(gains, new_value, value)
            gradient = np.where(gains, new_gradient, gradient)
            root = np.where(gains[:, None, None], new_root, root)
            length = np.where(gains, np.minimum(2 * length, 1.0), SHORTER * length)
            step, decrement = _newton_step(gradient, root)
        return Laplace(u + length * step, root)

    def _expansion(self, u: Array) -> tuple[Array, Array, Array]:
        """The log density at u, its gradient, and a triangular root of its inverse curvature."""
        groups, loadings = self.groups, self.loadings
        rows = self.likelihood.at(self.theta, self.shift + groups.moves(loadings, u))
        derivatives = self.likelihood.derivatives(rows)
        value = groups.total(rows.log_likelihood) - (u**2).sum(axis=0) / 2
        score = derivatives.predictor_score[0]
        gradient = np.array([groups.total(score * a) for a in loadings]) - u
        # A row in a Cauchy tail has negative information, which counts as none.
        information = np.maximum(derivatives.predictor_information[0, 0], 0.0)
        curvature = [[groups.total(information * a * b) for a in loadings] for b in loadings]
        return value, gradient, _inverse_root(np.array(curvature))


def _inverse_root(curvature: Array) -> Array:
    """For each group R with R Rᵀ = (I + curvature)⁻¹. The groups come last, and then first."""
    first = 1 + curvature[0, 0]
    if len(curvature) == 1:
        return first[:, None, None] ** -0.5
    # Written out, since LAPACK would be called once for each group.
    slope = curvature[0, 1] / first
    second = (1 + np.maximum(curvature[1, 1] - slope * curvature[0, 1], 0.0)) ** -0.5
    return np.array([[first**-0.5, 0 * first], [-slope * second, second]]).T


def _newton_step(gradient: Array, root: Array) -> tuple[Array, Array]:
    white = np.einsum("jg,gjk->gk", gradient, root)
    return np.einsum("gjk,gk->jg", root, white), (white**2).sum(axis=1)


def _alike(root: Array, other: Array) -> bool:
    spread = np.linalg.norm(root, axis=2, keepdims=True)
    return bool((np.abs(root - other) < STILL_FITS / 2 * spread).all())
