"""One flank of a ``Quadrature``: the sum Σ dy · tail(z) over its terms, taken at few nodes."""

from functools import cached_property

import numpy as np
from scipy import sparse

from .._bases.baseline import Baseline
from .._links import Link
from .._numerics.arrays import Array
from .._numerics.floats import TINY
from .._numerics.panels import Panels
from .cuts import Cuts
from .placement import Placement, over_rows

#: The z beyond which an exponential tail is lost in rounding.
NEGLIGIBLE = 45
#: About the most nodes that rows with near shifts reach. Fewer are summed whole.
NEAR_NODES = 2048


def is_local(link: Link, at: Placement) -> bool:
    """Whether the rows have all their mass within ``NEGLIGIBLE`` of their shifts."""
    return at.only_shifts and len(at.shift) > 0 and 0 not in link.tail_rates


class Flank:
    """The y axis above (``sign`` 1) or below (−1) the anchor, with ``edges`` running outward.

    ``width`` is that of the panels in h. If h varies by row, the nodes are some of the terms.
    """

    def __init__(self, baseline: Baseline, edges: Array, sign: int, width: float) -> None:
        self.baseline, self.edges, self.sign, self.width = baseline, edges, sign, width
        self.link, self.h = baseline.link, baseline.h
        self.tail = self.link.sf if sign > 0 else self.link.cdf
        terms = self.h.nodes(*(edges[:-1], edges[1:])[::sign])
        self.per_piece = terms.h.shape[1]
        heights, self.y, self.dy = (values[:, ::sign].ravel() for values in terms)
        if baseline.mixing is None:
            self.panels = Panels.over(sign * heights, width)
            self.nodes = sign * self.panels.nodes
        else:
            self.panels = Panels.own(np.arange(len(heights)))
            if self.h.discrete:
                self.panels = Cuts(heights, self._gradient).skeleton(baseline, width)
            self.nodes = heights[self.panels.nodes]
        #: At the nodes, the weights of g′ = 1 and of g′ = 2 |y − c|.
        self.weights = self.panels.matrix().T @ (
            self.dy[:, None] * np.c_[np.ones(len(self.y)), 2 * np.abs(self.y - edges[0])]
        )

    @cached_property
    def _gradient(self) -> Array | sparse.csr_array:
        return self.h.gradient(self.y)

    @cached_property
    def _node_gradient(self) -> Array:
        return self._gradient[self.panels.nodes]

    @cached_property
    def basis(self) -> Array | sparse.csc_array:
        """Of shape (size of θ, nodes): Σ dy · φ(h) · ∇h over the terms is basis @ φ(nodes)."""
        return self._gradient.T @ (sparse.diags_array(self.dy) @ self.panels.matrix())

    def z(self, at: Placement, nodes: slice = slice(None)) -> Array:
        """z of each row at these nodes."""
        return at.z(
            self.nodes[nodes] if at.theta is None else at.theta @ self._node_gradient[nodes].T
        )

    def near(self, at: Placement) -> slice:
        """The nodes that count for these rows. Before them the tail is 1, and after them 0."""
        if len(self.nodes) <= NEAR_NODES or not is_local(self.link, at):
            return slice(0, len(self.nodes))
        shift = self.sign * at.shift
        start = np.searchsorted(self.panels.nodes, shift.min() - NEGLIGIBLE)
        return slice(start, max(start, np.searchsorted(self._windows[1], shift.max() + NEGLIGIBLE)))

    def tails(self, at: Placement, near: slice) -> Array:
        """Of each row at the nodes that are ``near``."""
        return self.tail(self.z(at, near))

    def sums(self, at: Placement, power: int) -> Array:
        """Σ weights · tail^power for each row."""
        near = self.near(at)
        before = self._windows[0][near.start] if near.start else 0.0
        return before + self.tails(at, near) ** power @ self.weights[near]

    @cached_property
    def _windows(self) -> tuple[Array, Array]:
        """Running totals of the weights, and where each node starts to count: sooner if heavy."""
        size = np.log(np.abs(self.weights) + TINY)
        excess = (size - np.median(size, axis=0)).max(axis=1).clip(0)
        counts_from = np.minimum.accumulate((self.panels.nodes - excess)[::-1])[::-1]
        return np.pad(np.cumsum(self.weights, axis=0), ((1, 0), (0, 0))), counts_from

    @cached_property
    def _running(self) -> Array:
        """For each term, the weights that its panel's terms up to it give the panel's nodes."""
        running = np.cumsum(self.panels.weights * self.dy[:, None], axis=0)
        panel_start = np.searchsorted(np.maximum.accumulate(self.panels.first), self.panels.first)
        return running - np.pad(running, ((1, 0), (0, 0)))[panel_start]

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
            heights = np.transpose([np.vecdot(self._node_gradient[k], at.theta) for k in columns.T])
        own_panel = (self.tail(at.z(heights)) * self._running[last]).sum(axis=1)
        return total + (last >= 0) * (own_panel + self._whole_panels(at, columns[:, 0]))

    def _whole_panels(self, at: Placement, count: Array) -> Array:
        """For each row, the sum over its first ``count`` nodes."""
        used = slice(most := int(count.max()))

        def running(at: Placement) -> Array:
            sums = np.zeros((len(at.shift), most + 1))
            np.cumsum(self.tails(at, used) * self.weights[used, 0], axis=1, out=sums[:, 1:])
            return sums

        return over_rows(running, at, self.link, most, pick=count)
