"""The derivatives of the marginal likelihood, as posterior moments of the rows' own (Louis, 1982).

The score is the mean of the score given u. The information is the mean of the information given u,
which is called *complete*, less the *missing* information: each group's covariance of its score.

Given u a row's shift is η + Σ u_k · loading_k. So η and the loadings are its predictors, and their
derivatives are the shift's times (1, u).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._likelihood.derivatives import Derivatives, Segments, row_derivatives
from .._likelihood.design import Design
from .._numerics.arrays import Array
from .groups import Groups
from .nodes import Nodes, Posterior

#: Less information than this, in all groups together, is that of effects which are 0.
NO_INFORMATION = 0.01


@dataclass(frozen=True)
class Moments:
    #: The posterior means.
    derivatives: Derivatives
    #: The mean product of the scores by a row's two ends.
    product: Array
    #: By how much the weighted scores by the two ends and by the shift exceed their means, times
    #: the root of the node's share. Of shape (3, rows, nodes).
    deviations: Array

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, posterior: Posterior, nodes: Nodes, damping: float = 0.0) -> Moments:
        link, groups = posterior.likelihood.link, posterior.groups
        (n, count), size = nodes.log_likelihood.shape, 1 + groups.n_effects
        mean = Derivatives(
            *(np.empty((*at, n)) for at in [[2], [2], [size], [size, size], [size, 2]])
        )
        product, deviations = np.empty(n), np.empty((3, n, count))
        for rows, u, z, segments in posterior.at_nodes(nodes.u):
            shares = nodes.shares[groups.codes[rows]]
            flat = row_derivatives(link, z, nodes.log_likelihood[rows].ravel(), segments, damping)
            own = Derivatives(*(part.reshape(*part.shape[:-1], -1, count) for part in flat))
            if not shares.all():  # a node that is impossible may have no finite derivatives
                own = Derivatives(*(np.where(shares > 0, part, 0.0) for part in own))
            factors = [shares, *(shares * u)]
            mean.score[:, rows] = _total(own.score, shares)
            mean.curvature[:, rows] = _total(own.curvature, shares)
            product[rows] = _total(own.score[0] * own.score[1], shares)
            information = own.predictor_information[0, 0]
            information = np.stack([information, *(information * u)])
            for a, factor in enumerate(factors):
                mean.predictor_score[a, rows] = _total(own.predictor_score[0], factor)
                mean.predictor_information[a, :, rows] = _total(information, factor)
                mean.cross[a, :, rows] = _total(own.cross[0], factor)
            deviations[:2, rows] = own.score - mean.score[:, rows, None]
            deviations[2, rows] = own.predictor_score[0] - mean.predictor_score[0, rows, None]
            deviations[:, rows] *= np.sqrt(shares) * groups.weights[rows, None]
        return cls(mean, product, deviations)

    def complete(self, segments: Segments) -> Derivatives:
        """Derivatives whose information is the mean information.

        An interval's has outer(score, score) in it, and the mean of that is not the means' own.
        Any 2 × 2 matrix is fixed by its off-diagonal entry and its row sums, which are −cross.
        """
        score, curvature = self.derivatives.score.copy(), self.derivatives.curvature.copy()
        for rows, exact in segments:
            if not exact:
                score[:, rows] = np.sqrt(-self.product[rows]) * [[-1.0], [1.0]]
                curvature[:, rows] = -self.derivatives.cross[0, :, rows]
        return self.derivatives._replace(score=score, curvature=curvature)

    def error(self, posterior: Posterior, nodes: Nodes) -> float:
        """The share by which quadrature misses the information on a shift of whole groups.

        That is a small difference of large terms, and so the first to go wrong. Integration by
        parts makes it the prior variance of u less the posterior one, which is far more precise.
        """
        groups, loadings = posterior.groups, posterior.loadings
        complete = groups.weights * self.derivatives.predictor_information[0, 0] @ (loadings**2).T
        missing = (groups.sums_by_node(self.deviations[2]) @ loadings.T) ** 2
        variance = _total(nodes.u**2, nodes.shares) - _total(nodes.u, nodes.shares) ** 2
        exact = np.sum(1 - variance)
        return float(abs(complete.sum() - missing.sum() - exact) / (abs(exact) + NO_INFORMATION))

    def missing(
        self, J: Array | sparse.sparray, columns: list[Array], groups: Groups, nodes: Nodes
    ) -> tuple[Array | sparse.sparray, Array]:
        """T with the missing information TᵀT, as its columns for θ and for the coefficients.

        It has a row for each node of each group. ``columns`` are those of each predictor.
        """
        by_theta = groups.sums_by_node(self.deviations[:2]) @ J
        root, sums = np.sqrt(nodes.shares), groups.sums_by_node(self.deviations[2])
        by_coef = [sums @ columns[0]]
        for u, Z in zip(nodes.u, columns[1:], strict=True):
            mean = groups.sums @ (self.derivatives.predictor_score[0][:, None] * Z)
            own = (sums @ Z).reshape(*root.shape, Z.shape[1]) + root[:, :, None] * mean[:, None]
            own *= u[:, :, None]
            own -= root[:, :, None] * np.einsum("gk,gkj->gj", root, own)[:, None]
            by_coef.append(own.reshape(root.size, Z.shape[1]))
        return by_theta, np.hstack(by_coef)


def as_matrix(design: Design) -> Array | sparse.sparray:
    """J, with a row for the first end of each row and then for the second."""
    n = design.segments[-1][0].stop
    identity = sparse.eye_array(n, format="csc")
    ends = [design.gather_by(np.outer(end, np.ones(n)), identity) for end in np.eye(2)]
    return sparse.vstack(ends, format="csc") if sparse.issparse(ends[0]) else np.vstack(ends)


def _total(values: Array, factors: Array) -> Array:
    """Over the nodes, which come last."""
    return np.einsum("...ik,ik->...i", values, factors)
