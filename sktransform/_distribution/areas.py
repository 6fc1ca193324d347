"""Integrals over y of a function of the survival curve, between limits of each row's own.

They serve any law. The y axis is cut at every limit, and Chebyshev panels carry the many terms of
the sum over to a few hundred nodes, at which each row is evaluated. All arguments are vectors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from .._bases.transformation import Transformation
from .._numerics.arrays import Array, chunks
from .._numerics.floats import REMOTE, TINY
from .._numerics.panels import Panels
from .batch import Batch
from .cuts import RISE_PER_PANEL, Cuts
from .grid import VARYING_STEP, grid, piece_rule
from .law import Law

#: How far beyond the last start, in scales, the y axis is still cut that finely.
FINE_BEYOND = 3.0
#: Nodes before a row's start have a survival above 1. Far from it, they have no weight either.
MAX_LOG_SURVIVAL = 50.0
#: Levels beyond which a row has less than this share of its mass add nothing, whatever their gaps.
NEGLECTED = 1e-30
#: The most pieces into which that fine stretch is cut.
MOST_FINE = 4096
#: The survival probabilities that are held at a time.
VALUES_AT_ONCE = 1 << 17

#: A batch's baseline at the nodes of some panels.
type CutsOf = Callable[[Batch], Cuts]


class Terms(NamedTuple):
    """∫ g(y) dy ≈ Σ g(y) dy, in the order of y. Between two ``edges`` lie equally many."""

    edges: Array
    y: Array
    dy: Array

    def before(self, y: Array) -> Array:
        """The number of terms below each y, which is an edge or beyond them all."""
        per_piece = len(self.y) // max(len(self.edges) - 1, 1)
        return per_piece * np.searchsorted(self.edges[:-1], y)


@dataclass(frozen=True)
class Curves:
    """P(Y > y) / P(Y > start), from ``start`` on, for the distributions at ``index``."""

    law: Law
    index: Array
    start: Array
    #: log P(Y > start).
    log_norm: Array
    #: How mass whose place censoring hides is ``placed``.
    side: int = 0
    cap: float = np.inf

    def __getitem__(self, rows: Array | slice) -> Curves:
        own = self.index[rows], self.start[rows], self.log_norm[rows]
        return Curves(self.law, *own, self.side, self.cap)

    def placed(self, h: Transformation, y: Array) -> tuple[Array, Array]:
        """The height and the position at y. A hidden lower tail stays where the CDF has it."""
        placed = h.placed(self.side, self.cap) or h
        return np.maximum(placed.at(y), h.at(y)), np.maximum(placed.position(y), h.position(y))

    def area(
        self,
        f: Callable[[Array], Array],
        lower: Array,
        upper: Array,
        weight: Callable[[Array], Array] = np.ones_like,
        jumps: Array | None = None,
    ) -> Array:
        """∫ weight(y) · f(log survival) dy. The weight is smooth but for its ``jumps``."""
        result, upper = np.zeros(len(self.index)), np.maximum(lower, upper)
        for rows in self.law.neighbours(self.index):
            rows = rows[np.lexsort((upper[rows], lower[rows]))]  # neighbours then share their nodes
            own, limits = self[rows], np.array([lower[rows], upper[rows]])
            edges = own.edges()
            cuts = np.r_[limits.ravel(), [] if jumps is None else jumps]
            terms = own.terms(edges, cuts.clip(limits.min(), limits.max()))
            if len(terms.y):
                panels, cuts_of = own.nodes(terms.y, edges)
                weights = terms.dy * weight(terms.y)
                result[rows] = own._sums(f, cuts_of, panels, weights, *terms.before(limits))
        return result

    def _steepness(self, batch: Batch) -> float:
        """By how much to narrow the panels, for rows that start far out in a thin tail."""
        z = batch.link.isf(np.exp(self.log_norm.min(keepdims=True)).clip(max=0.5))
        return max(batch.link.hazard_and_slope(z)[0][0] * batch.link.panel / RISE_PER_PANEL, 1.0)

    def edges(self) -> Array:
        """Values of y between which every curve is level, or smooth and gentle."""
        found = []
        for batch in self.law.batches(self.index):
            h, unit, steepness = batch.baseline.h, batch.least_scale, self._steepness(batch)
            heights = unit * grid(
                batch.link, batch.shift / unit, VARYING_STEP if batch.varying is not None else 1.0
            )
            if steepness > 1 and not h.discrete:
                low, high = h.at(np.sort(self.start)[[0, -1]]).clip(heights[0], heights[-1])
                step = max(unit * batch.link.panel / steepness, (high - low) / MOST_FINE)
                heights = np.r_[heights, np.arange(low, high + FINE_BEYOND * unit, step)]
            found += [own.edges(heights) for own in (h, h.placed(self.side, self.cap) or h)]
        return np.unique(np.concatenate(found))

    def terms(self, edges: Array, cuts: Array) -> Terms:
        """Gauss's rule from the least of the ``cuts`` to the greatest, cut at them all."""
        edges = np.union1d(edges[(cuts.min() < edges) & (edges < cuts.max())], cuts)
        edges = edges[np.isfinite(edges)]
        points, shares = piece_rule(self.law.model.discrete)
        half = np.diff(edges)[:, None] / 2
        return Terms(
            edges, (edges[:-1, None] + half * (1 + points)).ravel(), (half * shares).ravel()
        )

    def nodes(self, y: Array, edges: Array) -> tuple[Panels, CutsOf]:
        """Of the terms at y. Rows of one baseline are smooth in its h, for all its steps."""
        batches = list(self.law.batches(self.index))
        first, unit = batches[0], min(batch.least_scale for batch in batches)
        width = unit * first.link.panel / self._steepness(first)
        varies = first.baseline.mixing is not None
        if len({batch.number for batch in batches}) > 1 or (varies and not first.h.discrete):
            return self._on_pieces(y, edges)
        if varies:
            cuts = self._cuts(first.baseline.h, y)
            panels = cuts.skeleton(first.baseline, width)
            cuts = cuts.take(panels.nodes)
        else:
            heights = self._within_reach(batches, self.placed(first.baseline.h, y)[0])
            panels = Panels.over(np.maximum.accumulate(heights), width)
            infinite = np.abs(panels.nodes) > REMOTE / 2
            heights = np.where(infinite, np.copysign(np.inf, panels.nodes), panels.nodes)
            cuts = Cuts(heights, np.empty((len(heights), 0)))
        return panels, lambda _: cuts

    def _within_reach(self, batches: list[Batch], heights: Array) -> Array:
        """As good as infinite at the steps that no row reaches, which then need no nodes."""
        low, high = -REMOTE, REMOTE
        if batches[0].h.discrete:
            mass = max(NEGLECTED * np.exp(self.log_norm.min()), TINY)
            reach = np.clip([batch.reach(mass) for batch in batches], low, high)
            low, high = reach.min(), reach.max()
        return np.select([heights < low, heights > high], [-REMOTE, REMOTE], heights)

    def _cuts(self, h: Transformation, y: Array) -> Cuts:
        heights, positions = self.placed(h, y)
        return Cuts(heights, h.gradient_at(positions))

    def _on_pieces(self, y: Array, edges: Array) -> tuple[Panels, CutsOf]:
        """Any others are smooth in y between two edges."""
        piece = np.searchsorted(edges, y)
        if self.law.model.discrete:
            _, first, piece = np.unique(piece, return_index=True, return_inverse=True)
            panels, nodes = Panels.own(y[first]), y[first]
            panels = Panels(nodes, piece, panels.weights[piece])
        else:
            ends = np.unique(np.r_[2 * y[0] - y[-1], edges, 2 * y[-1] - y[0]])
            panels = Panels.over(np.interp(y, ends, np.arange(len(ends))), 1.0)
            nodes = np.interp(panels.nodes, np.arange(len(ends)), ends)

        at_nodes = cache(lambda number: self._cuts(self.law.model.baselines[number].h, nodes))
        return panels, lambda batch: at_nodes(batch.number)

    def _sums(
        self,
        f: Callable[[Array], Array],
        cuts_of: CutsOf,
        panels: Panels,
        weights: Array,
        start: Array,
        stop: Array,
    ) -> Array:
        """Over each row's terms: the whole panels, give or take a part of those at its ends."""
        whole, first = panels.matrix().T @ weights, np.append(panels.first, len(panels.nodes))
        #: For each term, what the terms before it in its panel give the panel's nodes.
        before, parts = np.zeros((len(first), panels.order)), panels.weights * weights[:, None]
        borders = np.flatnonzero(np.diff(first, prepend=-1))
        for a, b in np.c_[borders[:-1], borders[1:]][np.diff(borders) > 1]:
            np.cumsum(parts[a : b - 1], axis=0, out=before[a + 1 : b])

        def log_survival(rows: slice, used: slice) -> Array:
            count = used.stop - used.start
            return self.law.log_survival(self.index[rows], lambda b: cuts_of(b).take(used), count)

        result = np.empty(len(start))
        for rows in chunks(len(start), len(whole), VALUES_AT_ONCE):
            low, high = first[start[rows], None], first[stop[rows], None]
            used = slice(min(low.min(), len(whole) - 1), min(high.max() + panels.order, len(whole)))
            log_share = log_survival(rows, used) - self.log_norm[rows, None]
            values, k = f(np.minimum(log_share, MAX_LOG_SURVIVAL)), np.arange(len(whole))[used]
            result[rows] = (values * ((low <= k) & (k < high))) @ whole[used]
            for sign, column, term in (-1, low, start[rows]), (1, high, stop[rows]):
                own = np.minimum(column - used.start + np.arange(panels.order), len(k) - 1)
                result[rows] += sign * (np.take_along_axis(values, own, 1) * before[term]).sum(
                    axis=1
                )
        return result

    def heavy(self, order: float, tail: int = 1) -> Array:
        """Whether the upper (1) or lower (0) tail makes the moment of this order infinite."""

        def of_batch(batch: Batch) -> Array:
            unbounded = self.side > 0 and self.cap == np.inf and batch.h.restriction[1] < np.inf
            return np.full(len(batch.index), batch.heavy_tails(order)[tail] | unbounded, float)

        return self.law.each(self.index, of_batch) > 0

    def crps(
        self,
        y: Array,
        upper: float = np.inf,
        weight: Callable[[Array], Array] = np.ones_like,
        jumps: Array | None = None,
    ) -> tuple[Array, Array]:
        """∫ weight · F² up to y, and ∫ (1 − F)² from there to ``upper``."""
        y, top = np.minimum(y, upper), np.full(len(y), upper)
        begin = np.minimum(self.start, upper)
        below = self.area(lambda log_sf: np.expm1(log_sf) ** 2, begin, y, weight, jumps)
        above = self.area(lambda log_sf: np.exp(2 * log_sf), np.maximum(y, begin), top)
        below[(begin == -np.inf) & self.heavy(0.5, 0)] = np.inf
        above[(top == np.inf) & self.heavy(0.5)] = np.inf
        return below, above + np.maximum(begin - y, 0.0)
