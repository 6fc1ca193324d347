"""Integrals over y of a tail probability, from which all moments follow.

For any anchor c, E g(Y) = g(c) + ∫_c^∞ g′(y) P(Y > y) dy − ∫_−∞^c g′(y) P(Y ≤ y) dy. Each flank
is a sum Σ dy · tail(z) over terms. Chebyshev panels in h cut that sum to a few hundred nodes
however many levels there are, and panels in the shift do the same for the rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._bases.baseline import Baseline
from .._numerics.arrays import Array
from .flank import NEAR_NODES, Flank, is_local
from .grid import VARYING_STEP, grid
from .placement import Placement, over_rows

#: The relative error that joining pieces may add to an integral, and how often they are halved.
JOINED_ERROR, ROUNDS = 1e-11, 6


def _coarsened(flanks: tuple[Flank, Flank], probes: Placement) -> tuple[Flank, Flank]:
    """Join neighbouring pieces wherever that changes no integral of any probe."""

    def by_piece(flank: Flank) -> Array:
        tail, (dy, moment) = flank.tail(flank.z(probes)), flank.weights.T
        terms = np.vstack([tail * dy, tail * moment, tail * tail * dy])
        return terms.reshape(len(terms), len(flank.edges) - 1, flank.per_piece).sum(axis=2)

    def coarsened(flank: Flank, running: Array) -> Flank:
        def with_edges(kept: Array) -> Flank:
            return Flank(flank.baseline, flank.edges[kept], flank.sign, flank.width)

        kept = np.arange(len(flank.edges))
        for turn in range(ROUNDS):
            dropped = kept[1 + turn % 2 : -1 : 2]
            trial = np.setdiff1d(kept, dropped)
            change = np.abs(by_piece(with_edges(trial)) - np.diff(running[:, trial]))
            harmless = (change <= allowed).all(axis=0)
            kept = np.union1d(trial, dropped[~harmless[np.searchsorted(trial, dropped) - 1]])
        return with_edges(kept)

    below, above = (np.pad(by_piece(flank).cumsum(axis=1), ((0, 0), (1, 0))) for flank in flanks)
    allowed = JOINED_ERROR * (below[:, -1:] + above[:, -1:])
    return coarsened(flanks[0], below), coarsened(flanks[1], above)


class Quadrature:
    """Moments of min(Y, upper), for shifts near these and scales up to 4 times the least."""

    def __init__(
        self,
        baseline: Baseline,
        shifts: Array,
        least_scale: float,
        upper: float = np.inf,
        probes: Placement | None = None,
    ) -> None:
        """With ``probes`` of a varying h, the rule is only as fine as those rows need."""
        link, h = baseline.link, baseline.h.placed(0) or baseline.h
        step = VARYING_STEP if baseline.mixing else 1.0
        edges = h.edges(least_scale * grid(link, shifts / least_scale, step))
        if upper < edges[-1]:
            edges = np.r_[edges[edges < upper], upper]
        # Anchored at 0 a mean has no cancellation, and anchored near the data a variance has none.
        low, high = h.span
        k = int(np.searchsorted(edges[:-1], np.clip(0, 2 * low - high, 2 * high - low)))
        self.link, self.anchor, self.limits = link, edges[k], edges[[0, -1]]
        baseline, width = replace(baseline, h=h), link.panel * least_scale
        self.flanks = Flank(baseline, edges[k::-1], -1, width), Flank(baseline, edges[k:], 1, width)
        if probes is not None:
            self.flanks = _coarsened(self.flanks, probes)
        self.cost = sum(len(flank.nodes) for flank in self.flanks)

    def cost_at(self, at: Placement) -> int:
        """The terms of a row's ``sums``."""
        return min(self.cost, NEAR_NODES) if is_local(self.link, at) else self.cost

    def _over_rows(
        self, at: Placement, f: Callable[[Array, Array], Array], power: int = 1
    ) -> Array:
        """f of the ``sums`` below the anchor and of those above, as one number for each row."""

        def of_rows(at: Placement) -> Array:
            return f(*(flank.sums(at, power).T for flank in self.flanks))[:, None]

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
        area[low] = y[low] - self.anchor + self.flanks[0].area(at.take(low), y[low])
        area[~low] = self.flanks[1].area(at.take(~low), y[~low])
        return area

    def restricted_mean(self, at: Placement, upper: Array) -> Array:
        """E min(Y, upper), with a limit for each row."""
        cost = self.cost_at(at)
        below = over_rows(lambda at: self.flanks[0].sums(at, 1)[:, :1], at, self.link, cost)
        mean = self.anchor - below[:, 0] + self._survival_area(at, upper)
        return np.minimum(np.maximum(mean, self.limits[0]), upper)

    def crps(self, at: Placement, y: Array) -> Array:
        """∫ [F(t) − 1(t ≥ y)]² dt, as its value for y = c plus ∫_c^y (1 − 2 P(Y > t)) dt."""
        at_anchor = self._over_rows(at, lambda below, above: below[0] + above[0], power=2)
        return np.maximum(at_anchor + (y - self.anchor) - 2 * self._survival_area(at, y), 0)
