"""The CPM's transformation: a step function."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from .._data.ranks import resolution
from .._data.response import Response
from .._numerics.arrays import Array
from .._numerics.floats import ALLOWANCE, HUGE
from .._numerics.sparse import one_hot
from .polygon import polygon_quantile
from .transformation import Curve, Nodes, Spread, Transformation

#: The events between two points at which ``joined`` keeps h. They fix a mass to about a third.
EVENTS_PER_JOIN = 10
#: A threshold this close to a height reaches it, as far as the solver can tell.
PRECISION = 1e-9


@dataclass(frozen=True)
class StepFunction(Transformation):
    """h is ``thresholds[k]`` from ``levels[k]`` up to the next level, and θ is the thresholds.

    Level k holds the mass of the cell from ``starts[k]`` to ``stops[k]``: one value, or an
    interval, which is open-ended where censoring hides a tail.
    """

    starts: Array
    stops: Array
    #: True for a cell that ends just below its stop, as at a detection limit.
    under: Array
    thresholds: Array
    #: The training rows that each cell stands for, which only ``joined`` needs.
    events: Array
    #: The least and the most that Y can be, also outside the training data.
    support: tuple[float, float]

    discrete = True

    @cached_property
    def heights(self) -> Array:
        """h below the first level, and then from each level on."""
        beyond = np.full((1, *self.thresholds.shape[1:]), np.inf)
        return np.concatenate([-beyond, self.thresholds, beyond])

    @cached_property
    def levels(self) -> Array:
        """Each cell's upper end, where the CDF is known. A hidden tail is at the support's end."""
        if self.starts[0] > -np.inf:
            return self.stops
        return np.r_[self.support[0], self.stops[1:]]

    @cached_property
    def values(self) -> Array:
        """The levels, with a hidden tail at the limit that hides it."""
        return np.minimum(self.stops, self.span[1])

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """How low and how high Y can be in each cell. An outer one takes in all beyond the data."""
        return np.r_[self.support[0], self.starts[1:]], np.r_[self.stops[:-1], self.support[1]]

    def count(self, y: Array, strict: bool = False) -> Array:
        """The number of levels up to y, or below y if ``strict``. A CDF starts at 0 at −inf."""
        slack = resolution(y, self.span[1] - self.span[0])
        if strict:
            return np.searchsorted(self.levels, y - slack, side="left")
        return np.searchsorted(self.levels, y + slack, side="right") * (y > -np.inf)

    def possible_positions(self, y: Array) -> tuple[Array, Array]:
        slack, count = resolution(y, self.span[1] - self.span[0]), self.count(y)
        surely = np.searchsorted(self.stops, y + slack, side="right")
        begun = np.searchsorted(self.starts, y - slack, side="left") * (y >= self.support[0])
        return surely - 1, np.maximum(begun, count) - 1

    def height(self, count: Array) -> Array:
        """h after this many levels."""
        return self.heights[count]

    def at(self, y: Array) -> Array:
        return self.height(self.count(y))

    def before(self, y: Array) -> Array:
        return self.height(self.count(y, strict=True))

    def around(self, y: Array) -> tuple[Array, Array]:
        return self.before(y), self.height(np.maximum(self.count(y), y == self.levels[0]))

    def enclosing(self, response: Response) -> tuple[Array, Array]:
        up_to, below = self.count(response.upper), self.count(response.upper, strict=True)
        below = below + ((below < up_to) & self.under[np.minimum(below, len(self.under) - 1)])
        lower = np.where(response.exact, below, self.count(response.lower))
        if self.starts[0] == -np.inf:  # the hidden tail lies above the level that stands for it
            lower = lower * (response.lower > self.levels[0])
        return self.height(lower), self.height(np.where(response.below, below, up_to))

    def position(self, y: Array) -> Array:
        return np.clip(self.count(y) - 1, 0, len(self.thresholds) - 1)

    def locate(self, z: Array) -> Array:
        return np.searchsorted(self.thresholds, z - PRECISION)

    def height_at(self, position: Array) -> Array:
        return self.height(position + 1)

    def gradient_at(self, position: Array) -> Array | sparse.csr_array:
        size = len(self.thresholds)
        return one_hot(position.clip(0, size - 1), size)

    def value_at(self, position: Array) -> Array:
        return self.levels[position]

    def widened(self, position: Array, y: Array, side: float) -> Array:
        lowest, highest = (ends[position] for ends in self.extent)
        outermost = np.maximum(y, highest) if side > 0 else np.minimum(y, lowest)
        return np.where(lowest < highest, outermost, y)

    def interpolated(self, position: Array, q: Array, cdf: Curve, band: Curve) -> Array:
        y = polygon_quantile(self.values, position, q, cdf, band)
        return np.where(self.levels[position] != self.values[position], self.levels[position], y)

    def cuts(self, heights: Array, step: float) -> Array:
        changes = np.diff(np.searchsorted(heights, self.heights)) > 0
        tall = changes & (np.diff(self.heights) > step)
        kept = changes | np.r_[tall[1:], True] | (step == 0)
        return np.maximum(self.levels[kept], -HUGE)  # a hidden tail lies at −inf

    def grid(self, size: int) -> Array:
        y = np.unique(self.values)
        if len(y) > 5 * size:  # evenly in rank, and evenly in y for a long tail
            by_value = np.searchsorted(y, np.linspace(y[0], y[-1], size))
            return y[np.union1d(np.arange(0, len(y), len(y) // size), by_value)]
        start, stop = self.spread  # inside an interval the band is wider than at its ends
        return np.union1d(y, start + (stop - start) / 1000)

    @property
    def coefficients(self) -> Array:
        return self.thresholds

    @property
    def domain(self) -> tuple[float, float]:
        return self.levels[0], self.levels[-1]

    @property
    def span(self) -> tuple[float, float]:
        return self.stops[0], self.stops[-1] if self.stops[-1] < np.inf else self.starts[-1]

    @property
    def never_negative(self) -> bool:
        return bool(self.support[0] >= 0)

    @property
    def restriction(self) -> tuple[float, float]:
        low = self.stops[0] if self.starts[0] == -np.inf else -np.inf
        return low, self.starts[-1] if self.stops[-1] == np.inf else np.inf

    @cached_property
    def spread(self) -> Spread:
        widths = self.stops - self.starts
        closed = (widths > 0) & (widths < np.inf)
        return Spread(self.starts[closed], self.stops[closed])

    def placed(self, side: int, upper: float = np.inf) -> StepFunction | None:
        if not self.hides_mass:
            return self
        if side < 0:
            points = np.maximum(self.starts, self.support[0])
        elif side > 0:
            points = self.stops
        else:
            starts = np.where(self.starts == -np.inf, self.stops, self.starts)
            stops = self.values if upper == np.inf else self.stops
            points = mean_of_min(starts, stops, upper)
        points = np.minimum(points, upper)
        return replace(self, starts=points, stops=points) if np.isfinite(points).all() else None

    def joined(self, edges: Array) -> Array | None:
        """h is kept at its first and last step, every few events, and around each full bin.

        Between those edges, and beyond them, it is straight in the normal scores of their ranks.
        """
        heights = self.at(edges)
        events = np.bincount(np.searchsorted(edges, self.values), self.events, len(edges) + 1)
        joins = events / EVENTS_PER_JOIN * (1 + ALLOWANCE)
        kept, finite = (joins[:-1] >= 1) | (joins[1:] >= 1), np.flatnonzero(np.isfinite(heights))
        below, first, length = np.unique(
            joins.cumsum()[finite], return_index=True, return_counts=True
        )
        if len(below) < 2:
            return heights
        # Where h is level over several edges, the middle one is neither too high nor too low.
        chosen = np.r_[True, np.diff(np.floor(below[:-1])) > 0, True]
        kept[finite[first + length // 2][chosen]] = True

        scores, knots = ndtri(np.arange(1, len(events)) / len(events)), finite[kept[finite]]
        x, h = scores[knots], heights[knots]
        beyond = (scores - np.clip(scores, x[0], x[-1])) * (h[-1] - h[0]) / (x[-1] - x[0])
        bounded = np.isin(heights, heights[kept & np.isinf(heights)])  # past a floor or a ceiling
        return np.where(bounded, heights, np.interp(scores, x, h) + beyond)

    def with_only(self, kept: slice) -> StepFunction:
        """Only these thresholds. The mass beyond them goes to the first and the last level."""
        cells = np.r_[0, kept.start + 1 : kept.stop, -1]
        ends = self.starts[cells], self.stops[cells], self.under[cells]
        return StepFunction(*ends, self.thresholds[kept], np.empty(0), self.support)

    def without_events(self) -> StepFunction:
        return replace(self, events=np.empty(0))

    def edges(self, z: Array) -> Array:
        return self.values[np.r_[True, self.values[1:] > self.values[:-1]]]

    def nodes(self, start: Array, stop: Array) -> Nodes:
        return Nodes(self.at(start)[:, None], (start + stop)[:, None] / 2, (stop - start)[:, None])


def mean_of_min(start: Array, stop: Array, upper: Array | float) -> Array:
    """E min(U, upper), for a U that is uniform from start to stop."""
    cut, width = np.clip(upper, start, stop), stop - start
    below = (cut - start) / np.where(width > 0, width, np.inf)
    return np.minimum(cut - below * (cut - start) / 2, upper)
