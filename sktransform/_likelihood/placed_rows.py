"""Rows on the axis of a polynomial."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._bases import bernstein
from .._bases.axis import Axis
from .._numerics.arrays import Array
from .dense_design import DenseDesign

#: An interval narrower than this in t is lost in a difference of F. It counts as its density times
#: its width.
NARROW = 1e-8


@dataclass(frozen=True)
class PlacedRows:
    #: The exact rows, and then the intervals.
    order: Array
    #: t of the exact rows, with log dt/dy, and both ends of the others.
    exact: Array
    log_slopes: Array
    bounds: Array
    #: t of any entry, in ``order``.
    entry: Array | None

    @classmethod
    def on(cls, axis: Axis, ends: Array) -> PlacedRows:
        """``ends`` has the lower and the upper end of each row, and any entry."""
        (lower, upper), censored = ends[:2], ends[0] != ends[1]
        t, t_lower, width = axis(upper), axis(lower[censored]), np.zeros(len(upper))
        width[censored] = t[censored] - t_lower
        exact = width < NARROW
        log_slopes = axis.log_slope(upper[exact])
        log_slopes[censored[exact]] += np.log((upper - lower)[censored & exact])
        order = np.concatenate([np.flatnonzero(exact), np.flatnonzero(~exact)])
        bounds = np.stack([t_lower[~exact[censored]], t[~exact]])
        entry = axis(ends[2, order]) if len(ends) > 2 else None
        return cls(order, t[exact] - width[exact] / 2, log_slopes, bounds, entry)

    def design(self, order: int, typical: Array) -> DenseDesign:
        basis = partial(bernstein.basis, order=order)
        design = DenseDesign.at(basis, self.exact, self.bounds, typical, self.entry)
        design.n_shape = design.size
        return design

    def log_jacobian(self, weights: Array) -> float:
        """What the change from y to t adds to the log-likelihood, for weights in ``order``."""
        return float(weights[: len(self.exact)] @ self.log_slopes)
