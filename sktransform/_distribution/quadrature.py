"""Integrals over y of a tail probability, from which all moments follow.

For any anchor c, E g(Y) = g(c) + ∫_c^∞ g′(y) P(Y > y) dy − ∫_−∞^c g′(y) P(Y ≤ y) dy. Each side
is a sum Σ dy · tail(h − xβ) over nodes. Chebyshev panels in h cut that sum to a few hundred
terms however many levels there are, and panels in xβ do the same for the rows.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .._bases.transformation import Transformation
from .._links import Link
from .._numerics.arrays import Array, chunks
from .._numerics.panels import ORDER, Panels

#: How far from a row's xβ the grid in h stays fine.
REACH = 24


def over_shifts(f: Callable[[Array], Array], shift: Array, link: Link, cost: int) -> Array:
    """``f(shift)``, for a smooth f with a row of results, and ``cost`` terms, for each shift."""
    if len(shift) <= 4 * ORDER and len(shift) * cost < 1 << 20:
        return f(shift)
    panels = Panels.over(shift, link.panel)
    at_nodes = np.concatenate([f(panels.nodes[part]) for part in chunks(len(panels.nodes), cost)])
    return panels.matrix() @ at_nodes


def grid(link: Link, shifts: Array) -> Array:
    """Values of h that lie 1 apart near every shift, and ever wider apart in the tails."""
    centers = 8 * np.unique(np.round(shifts / 8))
    fine = np.unique(centers[:, None] + np.arange(-REACH, REACH + 1))
    between = np.linspace(fine[0], fine[-1], int(min(fine[-1] - fine[0], 4096)) + 1)
    # An exponential tail underflows by z = 800.
    outward = REACH * (1.3 ** np.arange(1, 15 if min(link.tail_rates) else 100) - 1)
    return np.unique(np.r_[fine[0] - outward, fine, between, fine[-1] + outward])


class Side:
    """The y axis above (``sign`` 1) or below (−1) the anchor, with ``edges`` running outward."""

    def __init__(self, link: Link, h: Transformation, edges: Array, sign: int) -> None:
        self.link, self.h, self.edges, self.sign = link, h, edges, sign
        self.tail = link.sf if sign > 0 else link.cdf
        nodes = h.nodes(*(edges[:-1], edges[1:])[::sign])
        self.per_piece = nodes.h.shape[1]
        self.heights, self.y, self.dy = (values[:, ::sign].ravel() for values in nodes)
        self.panels = Panels.over(sign * self.heights, link.panel)
        self.nodes = sign * self.panels.nodes
        #: At the nodes, the weights of g′ = 1 and of g′ = 2 |y − c|.
        self.weights = self.panels.matrix().T @ (
            self.dy[:, None] * np.c_[np.ones(len(self.y)), 2 * np.abs(self.y - edges[0])]
        )

    def tails(self, shift: Array) -> Array:
        """The tail probability of each row at each node."""
        return self.tail(self.nodes - shift[:, None])

    @cached_property
    def _running(self) -> Array:
        """For each term, the weights that its panel's terms up to it give the panel's nodes."""
        running = np.cumsum(self.panels.weights * self.dy[:, None], axis=0)
        panel_start = np.searchsorted(np.maximum.accumulate(self.panels.first), self.panels.first)
        return running - np.vstack([np.zeros(ORDER), running])[panel_start]

    def area(self, shift: Array, y: Array) -> Array:
        """The tail's integral from the anchor out to each row's y."""
        sign = self.sign
        y = np.clip(y, self.edges.min(), self.edges.max())
        piece = np.searchsorted(sign * self.edges[1:-1], sign * y)
        total = np.zeros(len(y))
        for rows in chunks(len(y) if len(self.nodes) else 0, len(self.nodes)):
            rest = self.h.nodes(*(self.edges[piece[rows]], y[rows])[::sign])
            total[rows] = (rest.dy * self.tail(rest.h - shift[rows, None])).sum(axis=1)
            last = piece[rows] * self.per_piece - 1  # the last term of the whole pieces
            tails = self.tails(shift[rows])
            whole_panels = np.arange(len(self.nodes)) < self.panels.first[last, None]
            own_panel = np.take_along_axis(tails, self.panels.columns(last), axis=1)
            total[rows] += (last >= 0) * (
                (tails * whole_panels) @ self.weights[:, 0]
                + (own_panel * self._running[last]).sum(axis=1)
            )
        return total


class Quadrature:
    """Moments of the distributions F(h(y) − shift), for shifts near the given ones."""

    def __init__(self, link: Link, h: Transformation, shifts: Array) -> None:
        edges = h.edges(grid(link, shifts))
        # Anchored at 0 a mean has no cancellation, and anchored near the data a variance has none.
        low, high = h.span
        k = min(
            int(np.searchsorted(edges, np.clip(0, 2 * low - high, 2 * high - low))), len(edges) - 1
        )
        self.link, self.anchor, self.limits = link, edges[k], edges[[0, -1]]
        self.below, self.above = Side(link, h, edges[k::-1], -1), Side(link, h, edges[k:], 1)

    def _sums(self, shift: Array, power: int = 1) -> Array:
        """Σ weights · tail^power: dy and 2 |y − c| dy below the anchor, then the same above."""

        def both_sides(at: Array) -> Array:
            sides = self.below, self.above
            return np.hstack([side.tails(at) ** power @ side.weights for side in sides])

        cost = len(self.below.nodes) + len(self.above.nodes)
        return over_shifts(both_sides, shift, self.link, cost).T

    def mean(self, shift: Array) -> Array:
        below, _, above, _ = self._sums(shift)
        return np.clip(self.anchor + (above - below), *self.limits)

    def variance(self, shift: Array) -> Array:
        below, below_squared, above, above_squared = self._sums(shift)
        return np.maximum(below_squared + above_squared - (above - below) ** 2, 0.0)

    def _survival_area(self, shift: Array, y: Array) -> Array:
        """∫ P(Y > t) dt from the anchor to y, which is negative if y lies below."""
        area, low = np.empty(len(y)), y < self.anchor
        area[low] = y[low] - self.anchor + self.below.area(shift[low], y[low])
        area[~low] = self.above.area(shift[~low], y[~low])
        return area

    def restricted_mean(self, shift: Array, upper: Array) -> Array:
        """E min(Y, upper)."""
        mean = self.anchor - self._sums(shift)[0] + self._survival_area(shift, upper)
        return np.minimum(np.maximum(mean, self.limits[0]), upper)

    def crps(self, shift: Array, y: Array) -> Array:
        """∫ [F(t) − 1(t ≥ y)]² dt, as its value for y = c plus ∫_c^y (1 − 2 P(Y > t)) dt."""
        below, _, above, _ = self._sums(shift, power=2)
        return np.maximum(below + above + (y - self.anchor) - 2 * self._survival_area(shift, y), 0)
