"""The gradient of the area under survival curves from a start on, which is −Σ dy · f(z) · ∇z."""

import numpy as np
from scipy import sparse

from .._inference.gradient import Gradient
from .._numerics.arrays import chunks
from .areas import Curves
from .batch import Batch


def area_gradient(curves: Curves, batch: Batch, weights: sparse.coo_array) -> Gradient:
    """Of ``weights @ areas`` for a batch, up to the ``cap``. Each entry has one of the ``curves``.

    By a step function's θ it is kept as a basis times slopes at the nodes, as that of a mean is.
    Each start cuts a panel in two, so there should be few different ones.
    """
    edges, start = curves.edges(), np.minimum(curves.start, curves.cap)
    starts, which = np.unique(start, return_inverse=True)
    terms = curves.terms(edges, np.append(starts, curves.cap))
    by_coef = np.zeros((weights.shape[0], batch.model.n_coefficients))
    if len(terms.y) == 0:
        return Gradient(sparse.csr_array((len(by_coef), 1)), by_coef)

    panels, cuts_of = curves.nodes(terms.y, edges)
    matrix, node, stretch = panels.cut_at(terms.before(starts))
    cuts, dy = cuts_of(batch), terms.dy @ matrix
    h = batch.baseline.h
    by_term = (sparse.diags_array(terms.dy) @ h.gradient_at(curves.placed(h, terms.y)[1])).T
    basis = by_term.tocsr() @ matrix if sparse.issparse(by_term) else by_term @ matrix
    factored, by_theta = sparse.issparse(basis), None
    for part in chunks(len(which), len(dy)):
        own, rows = batch[weights.col[part]], weights.row[part]
        z = cuts.z(own.placement)[:, node]
        density = own.link.pdf(z) * (stretch >= which[part, None])
        by_h = -density if own.scale is None else -density / own.scale[:, None]
        found = by_h if factored else own.by_parameters(by_h @ basis.T)
        by_theta = np.zeros((len(by_coef), found.shape[1])) if by_theta is None else by_theta
        used, rows = np.unique(rows, return_inverse=True)
        sums = sparse.csr_array((weights.data[part], (rows, np.arange(len(rows)))))
        by_theta[used] += sums @ found
        by_coef[used] += sums @ own.by_coef(-by_h @ dy, density * z @ dy)
    return Gradient(by_theta, by_coef, sparse.csr_array(basis) if factored else None)
