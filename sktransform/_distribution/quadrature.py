"""Integrals over y of a tail probability, from which all moments follow.

For any anchor c, E g(Y) = g(c) + ∫_c^∞ g′(y) P(Y > y) dy − ∫_−∞^c g′(y) P(Y ≤ y) dy. Each side
is a sum Σ dy · tail(z) over terms. Chebyshev panels in h cut that sum to a few hundred nodes
however many levels there are, and panels in the shift do the same for the rows.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import sparse

from .._bases.transformation import Transformation
from .._links import Link
from .._numerics.arrays import Array
from .._numerics.panels import ORDER, Panels
from .placement import Placement, over_rows

#: How far from a row's shift the grid in h stays fine.
FINE_WIDTH = 24
#: The z beyond which an exponential tail is lost in rounding.
NEGLIGIBLE = 45
#: About the most nodes that rows with near shifts reach. Fewer are summed whole.
NEAR_NODES = 2048
#: The relative error that joining pieces may add to an integral, and how often they are halved.
JOINED_ERROR, ROUNDS = 1e-11, 6
#: Enough for a smooth curve over one unit of the latent scale.
POINTS_PER_PIECE = 8


def grid(link: Link, shifts: Array, step: float = 1.0, width: int = FINE_WIDTH) -> Array:
    """Values of h that lie ``step`` apart near every shift, and ever wider apart in the tails."""
    centers = 8 * np.unique(np.round(shifts / 8))
    fine = np.unique(centers[:, None] + np.arange(-width, width + step, step))
    between = np.linspace(fine[0], fine[-1], int(min(fine[-1] - fine[0], 4096)) + 1)
    powers = np.arange(0, 20, max(step, 0.25))  # an exponential tail underflows before the last
    if not min(link.tail_rates):
        powers = np.r_[powers, np.arange(20, 100, 4)]
    outward = width * (1.3**powers - 1)
    return np.unique(np.r_[fine[0] - outward, fine, between, fine[-1] + outward])


def piece_rule(discrete: bool) -> tuple[Array, Array]:
    """Gauss's points and weights for a piece of the y axis, on which a discrete CDF is level."""
    return leggauss(1 if discrete else POINTS_PER_PIECE)


def _is_local(link: Link, at: Placement) -> bool:
    """Whether the rows have all their mass within ``NEGLIGIBLE`` of their shifts."""
    return at.only_shifts and len(at.shift) > 0 and 0 not in link.tail_rates


class Side:
    """The y axis above (``sign`` 1) or below (−1) the anchor, with ``edges`` running outward.

    ``width`` is that of the panels in h. It is None if h varies by row, and every term is a node.
    """

    def __init__(
        self, link: Link, h: Transformation, edges: Array, sign: int, width: float | None
    ) -> None:
        self.link, self.h, self.edges, self.sign = link, h, edges, sign
        self.tail = link.sf if sign > 0 else link.cdf
        terms = h.nodes(*(edges[:-1], edges[1:])[::sign])
        self.per_piece = terms.h.shape[1]
        heights, self.y, self.dy = (values[:, ::sign].ravel() for values in terms)
        self.panels = Panels.over(sign * heights, width) if width else Panels.own(sign * heights)
        self.nodes = sign * self.panels.nodes
        #: At the nodes, the weights of g′ = 1 and of g′ = 2 |y − c|.
        self.weights = self.panels.matrix().T @ (
            self.dy[:, None] * np.c_[np.ones(len(self.y)), 2 * np.abs(self.y - edges[0])]
        )

    @cached_property
    def _gradient(self) -> Array | sparse.csr_array:
        return self.h.gradient(self.y)

    @cached_property
    def basis(self) -> Array | sparse.csc_array:
        """Of shape (size of θ, nodes): Σ dy · φ(h) · ∇h over the terms is basis @ φ(nodes)."""
        return self._gradient.T @ (sparse.diags_array(self.dy) @ self.panels.matrix())

    def z(self, at: Placement) -> Array:
        """z of each row at each node."""
        return at.z(self.nodes if at.theta is None else at.theta @ self._gradient.T)

    def near(self, at: Placement) -> slice:
        """The nodes that count for these rows. Before them the tail is 1, and after them 0."""
        if len(self.nodes) <= NEAR_NODES or not _is_local(self.link, at):
            return slice(0, len(self.nodes))
        shift = self.sign * at.shift
        start = np.searchsorted(self.panels.nodes, shift.min() - NEGLIGIBLE)
        return slice(start, max(start, np.searchsorted(self._windows[1], shift.max() + NEGLIGIBLE)))

    def tails(self, at: Placement, near: slice) -> Array:
        """Of each row at the nodes that are ``near``."""
        return self.tail(at.z(self.nodes[near]) if at.theta is None else self.z(at))

    def sums(self, at: Placement, power: int) -> Array:
        """Σ weights · tail^power for each row."""
        near = self.near(at)
        before = self._windows[0][near.start] if near.start else 0.0
        return before + self.tails(at, near) ** power @ self.weights[near]

    @cached_property
    def _windows(self) -> tuple[Array, Array]:
        """Running totals of the weights, and where each node starts to count: sooner if heavy."""
        size = np.log(np.abs(self.weights) + 1e-300)
        excess = (size - np.median(size, axis=0)).max(axis=1).clip(0)
        counts_from = np.minimum.accumulate((self.panels.nodes - excess)[::-1])[::-1]
        return np.pad(np.cumsum(self.weights, axis=0), ((1, 0), (0, 0))), counts_from

    @cached_property
    def _running(self) -> Array:
        """For each term, the weights that its panel's terms up to it give the panel's nodes."""
        running = np.cumsum(self.panels.weights * self.dy[:, None], axis=0)
        panel_start = np.searchsorted(np.maximum.accumulate(self.panels.first), self.panels.first)
        return running - np.vstack([np.zeros(ORDER), running])[panel_start]

    def area(self, at: Placement, y: Array) -> Array:
        """The tail's integral from the anchor out to each row's y."""
        if len(self.nodes) == 0 or len(y) == 0:
            return np.zeros(len(y))
        y = np.clip(y, self.edges.min(), self.edges.max())
        piece = np.searchsorted(self.sign * self.edges[1:-1], self.sign * y)
        rest = self.h.nodes(*(self.edges[piece], y)[:: self.sign])
        heights = rest.h
        if at.theta is not None:
            gradient = self.h.gradient(rest.y.ravel()).reshape(*rest.y.shape, at.theta.shape[1])
            heights = np.einsum("ijk,ik->ij", gradient, at.theta)
        total = (rest.dy * self.tail(at.z(heights))).sum(axis=1)

        last = piece * self.per_piece - 1  # the last term of the whole pieces
        columns = self.panels.columns(last)
        if at.theta is None:
            heights = self.nodes[columns]
        else:
            heights = np.einsum("ik,ik->i", self._gradient[last], at.theta)[:, None]
        own_panel = (self.tail(at.z(heights)) * self._running[last]).sum(axis=1)
        return total + (last >= 0) * (own_panel + self._whole_panels(at, columns[:, 0]))

    def _whole_panels(self, at: Placement, count: Array) -> Array:
        """For each row, the sum over its first ``count`` nodes."""

        def running(at: Placement) -> Array:
            terms = self.tail(self.z(at)) * self.weights[:, 0]
            return np.pad(np.cumsum(terms, axis=1), ((0, 0), (1, 0)))

        return over_rows(running, at, self.link, len(self.nodes), pick=count)


def _coarsened(sides: tuple[Side, Side], probes: Placement) -> tuple[Side, Side]:
    """Join neighbouring pieces wherever that changes no integral of any probe."""

    def by_piece(side: Side) -> Array:
        tail, (dy, moment) = side.tail(side.z(probes)), side.weights.T
        terms = np.vstack([tail * dy, tail * moment, tail * tail * dy])
        return terms.reshape(len(terms), len(side.edges) - 1, side.per_piece).sum(axis=2)

    def coarsened(side: Side, running: Array) -> Side:
        def with_edges(kept: Array) -> Side:
            return Side(side.link, side.h, side.edges[kept], side.sign, None)

        kept = np.arange(len(side.edges))
        for turn in range(ROUNDS):
            dropped = kept[1 + turn % 2 : -1 : 2]
            trial = np.setdiff1d(kept, dropped)
            change = np.abs(by_piece(with_edges(trial)) - np.diff(running[:, trial]))
            harmless = (change <= allowed).all(axis=0)
            kept = np.union1d(trial, dropped[~harmless[np.searchsorted(trial, dropped) - 1]])
        return with_edges(kept)

    below, above = (np.pad(by_piece(side).cumsum(axis=1), ((0, 0), (1, 0))) for side in sides)
    allowed = JOINED_ERROR * (below[:, -1:] + above[:, -1:])
    return coarsened(sides[0], below), coarsened(sides[1], above)


class Quadrature:
    """Moments of min(Y, upper), for shifts near these and scales up to 4 times the least."""

    def __init__(
        self,
        link: Link,
        h: Transformation,
        shifts: Array,
        least_scale: float,
        varies: bool,
        upper: float = np.inf,
        probes: Placement | None = None,
    ) -> None:
        """With ``probes`` of a varying h, the rule is only as fine as those rows need."""
        h = h.placed(0) or h
        # A row's own h may be steeper than the average h that places the edges.
        edges = h.edges(least_scale * grid(link, shifts / least_scale, 0.5 if varies else 1.0))
        if upper < edges[-1]:
            edges = np.r_[edges[edges < upper], upper]
        # Anchored at 0 a mean has no cancellation, and anchored near the data a variance has none.
        low, high = h.span
        k = int(np.searchsorted(edges[:-1], np.clip(0, 2 * low - high, 2 * high - low)))
        self.link, self.anchor, self.limits = link, edges[k], edges[[0, -1]]
        width = None if varies else link.panel * least_scale
        self.sides = Side(link, h, edges[k::-1], -1, width), Side(link, h, edges[k:], 1, width)
        if probes is not None:
            self.sides = _coarsened(self.sides, probes)
        self.cost = sum(len(side.nodes) for side in self.sides)

    def cost_at(self, at: Placement) -> int:
        """The terms of a row's ``sums``."""
        return min(self.cost, NEAR_NODES) if _is_local(self.link, at) else self.cost

    def _over_rows(
        self, at: Placement, f: Callable[[Array, Array], Array], power: int = 1
    ) -> Array:
        """f of the ``sums`` below the anchor and of those above, as one number for each row."""

        def of_rows(at: Placement) -> Array:
            return f(*(side.sums(at, power).T for side in self.sides))[:, None]

        return over_rows(of_rows, at, self.link, self.cost_at(at))[:, 0]

    def mean(self, at: Placement) -> Array:
        mean = self.anchor + self._over_rows(at, lambda below, above: above[0] - below[0])
        return np.minimum(np.maximum(mean, self.limits[0]), self.limits[1])

    def variance(self, at: Placement) -> Array:
        def from_sums(below: Array, above: Array) -> Array:
            return below[1] + above[1] - (above[0] - below[0]) ** 2

        return np.maximum(self._over_rows(at, from_sums), 0.0)

    def _survival_area(self, at: Placement, y: Array) -> Array:
        """∫ P(Y > t) dt from the anchor to y, which is negative if y lies below."""
        area, low = np.empty(len(y)), y < self.anchor
        area[low] = y[low] - self.anchor + self.sides[0].area(at.take(low), y[low])
        area[~low] = self.sides[1].area(at.take(~low), y[~low])
        return area

    def restricted_mean(self, at: Placement, upper: Array) -> Array:
        """E min(Y, upper), with a limit for each row."""
        cost = self.cost_at(at)
        below = over_rows(lambda at: self.sides[0].sums(at, 1)[:, :1], at, self.link, cost)
        mean = self.anchor - below[:, 0] + self._survival_area(at, upper)
        return np.minimum(np.maximum(mean, self.limits[0]), upper)

    def crps(self, at: Placement, y: Array) -> Array:
        """∫ [F(t) − 1(t ≥ y)]² dt, as its value for y = c plus ∫_c^y (1 − 2 P(Y > t)) dt."""
        at_anchor = self._over_rows(at, lambda below, above: below[0] + above[0], power=2)
        return np.maximum(at_anchor + (y - self.anchor) - 2 * self._survival_area(at, y), 0)
