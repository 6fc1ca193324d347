"""Each row's own critical value, where few clusters or groups inform its shift."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from .._data.groups import members
from .._inference.gradient import Gradient
from .._inference.reference import Directions
from .._numerics.arrays import Array
from .._numerics.sparse import one_hot
from .._predictors.rows import Rows
from .batch import Batch
from .model import Model

if TYPE_CHECKING:
    from .law import Law

#: Critical values lie on a grid of this ratio, so that many rows share each pass over h.
STEP = 1.01


def row_directions(model: Model, rows: Rows, index: Array | None = None) -> Directions:
    """Of the predictors of these rows, by default all."""
    index = np.arange(len(rows.shift)) if index is None else index
    assert rows.jacobian is not None
    stratum = np.zeros_like(index) if rows.baseline is None else rows.baseline[index]
    by_level = one_hot(stratum, len(model.baselines))
    return Directions(np.hstack(rows.jacobian.at(index)), by_level)


def critical_values(law: Law, index: Array, confidence_level: float) -> Array:
    """Of the shape of ``index``. Raises if there can be no limits."""
    model, kind = law.model, law.model.checked_covariance().kind
    least = kind.critical_value(confidence_level)
    if not (kind.df_differ and index.size):
        return np.full(index.shape, least)

    def gradient(batch: Batch) -> Gradient:
        """A law averages gradients, in which a baseline's first θ stands for its level here."""
        by_coef = row_directions(model, batch.rows, batch.index).by_coef
        return Gradient(sparse.csr_array(np.ones((len(by_coef), 1))), by_coef)

    found = law.each_gradient(index.ravel(), gradient)
    by_level = sparse.csr_array(found.by_theta)[:, model.theta_starts[:-1]]
    critical = kind.reference(Directions(found.by_coef, by_level)).critical(confidence_level)
    return on_grid(critical, least).reshape(index.shape)


def on_grid(critical: Array, origin: float) -> Array:
    """Each as the nearest of ``origin`` times a power of ``STEP``."""
    return origin * STEP ** np.round(np.log(critical / origin) / np.log(STEP))


def by_critical(f: Callable[..., Array], critical: Array, *arguments: Array) -> Array:
    """``f(critical, *arguments)`` for an f that takes one critical value. All broadcast."""
    if critical.size == 0 or np.ptp(critical) == 0:
        return f(float(critical.flat[0]) if critical.size else 1.0, *arguments)
    arrays = np.broadcast_arrays(critical, *arguments)
    values, which = np.unique(arrays[0].ravel(), return_inverse=True)
    parts = members(which)
    found = np.concatenate(
        [f(c, *(own.flat[k] for own in arrays[1:])) for c, k in zip(values, parts, strict=True)]
    )
    return found[np.argsort(np.concatenate(parts))].reshape(arrays[0].shape + found.shape[1:])
