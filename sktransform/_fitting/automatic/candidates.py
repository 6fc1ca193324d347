"""The warps to choose among: the identity, the log, asinh, and a spline through a CPM's h."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..._bases.continuous import ContinuousScale
from ..._bases.spline import SplineWarp
from ..._bases.warps import AsinhWarp, IdentityWarp, LogWarp, Warp
from ..._data.cells import Cells
from ..._numerics.arrays import Array
from ..._numerics.floats import ALLOWANCE
from .pilot import Pilot

#: A score this near the middle between two points goes to the lower, however it is rounded.
TIE = 1e-6
#: The log-likelihood that a further knot must gain. Chance gives this much once in 600.
KNOT_GAIN = 5.0
#: A segment spans at least this many gaps between points. The slope over fewer is mostly noise.
MIN_GAPS = 5
#: Each round can halve a segment, and this many come down to single rows.
MAX_ROUNDS = 12


@dataclass(frozen=True)
class Points:
    """Increasing points (y, u) of a CPM's h, with the normal scores of their marginal ranks."""

    y: Array
    u: Array
    scores: Array

    @classmethod
    def of(cls, cells: Cells, scale: ContinuousScale, pilot: Pilot) -> Points:
        """A cell that is one value gives one point. Any other gives its ends."""
        lower, upper = cells.bounds(scale.borders)
        exact, cdf, tops = lower == upper, cells.cdf, np.append(pilot.thresholds, np.inf)
        middle = upper, pilot.middles(cells), (cdf[:-1] + cdf[1:]) / 2
        points = np.where(exact, middle, (upper, tops, cdf[1:]))
        # A lower end adds nothing after another interval, whose upper end has the same height.
        opens = np.flatnonzero(~exact[1:] & exact[:-1]) + 1
        points = np.insert(points, opens, [lower[opens], tops[opens - 1], cdf[opens]], axis=1)
        y, u, p = points[:, np.isfinite(points).all(axis=0)]
        rises = np.r_[True, (y[1:] > y[:-1]) & (u[1:] > np.maximum.accumulate(u)[:-1])]
        return cls(y[rises], u[rises], ndtri(p[rises]))

    def nearest(self, scores: Array) -> Array:
        """The positions of the points with about these scores."""
        position = np.interp(scores, self.scores, np.arange(len(self.y)))
        return np.floor(position + 0.5 - TIE).astype(np.intp)

    def evenly(self, count: int) -> Array:
        """The positions of up to this many points, evenly spaced in their scores."""
        return np.unique(self.nearest(np.linspace(self.scores[0], self.scores[-1], count)))


def plain_warps(scale: ContinuousScale) -> list[Warp]:
    """The identity, and the log if y is positive."""
    return [IdentityWarp(), LogWarp()] if scale.positive else [IdentityWarp()]


def heavy_tailed_warp(points: Points, scale: ContinuousScale) -> Warp:
    """asinh, which turns logarithmic at a quarter of the interquartile range from the median."""
    low, median, high = np.interp(ndtri([0.25, 0.5, 0.75]), points.scores, points.y)
    return AsinhWarp(median, (high - low or scale.span[1] - scale.span[0]) / 4)


def spline_warp(
    points: Points, scale: ContinuousScale, pilot: Pilot, ends: Array, weights: Array
) -> SplineWarp:
    """A spline through some of the points, for the rows with these ends.

    It starts from about n^⅓ knots, where n counts the rows with two finite ends. Then each segment
    is split for as long as that raises the likelihood of its rows enough.
    """
    n = weights @ np.isfinite(ends[:2]).all(axis=0)
    place = points.y[:-1].searchsorted(np.where(ends[1] == np.inf, ends[0], ends[1]))

    # Counts can make n huge, so the distinct values limit the knots too.
    count = max(4, round(min(1.1 * n ** (1 / 3), len(points.y) ** 0.5)))
    last, apart = len(points.y) - 1, min(MIN_GAPS, len(points.y) // 3)
    inner = np.unique(points.evenly(count)[1:-1].clip(apart, last - apart))
    knots = np.unique(np.r_[0, inner[np.diff(inner, prepend=0) >= apart], last])
    unsettled = np.ones(len(points.y), bool)  # by the point at which a segment or a row ends
    for _ in range(MAX_ROUNDS):
        splits = _splits(points, knots, scale)
        if len(splits := splits[unsettled[splits]]) == 0:
            break
        rows, finer = np.flatnonzero(unsettled[place]), np.union1d(knots, splits)
        old, new = (
            pilot.log_likelihood(_through(points, k, scale), ends, rows) for k in (knots, finer)
        )
        segment = knots[1:-1].searchsorted(np.arange(len(points.y)))
        gains = np.bincount(segment[place[rows]], weights[rows] * (new - old), len(knots))
        added = np.bincount(segment[splits], minlength=len(knots))
        unsettled = ((gains > KNOT_GAIN * added) & (added > 0))[segment]
        knots = np.union1d(knots, splits[unsettled[splits]])
    return _through(points, knots, scale)


def _splits(points: Points, knots: Array, scale: ContinuousScale) -> Array:
    """New knots for each segment: the ends of its tallest atom, or else its middle."""
    first, last = knots[:-1] + MIN_GAPS, knots[1:] - MIN_GAPS
    middles = points.nearest((points.scores[knots[:-1]] + points.scores[knots[1:]]) / 2)
    splits = np.tile(np.where(first <= last, middles.clip(first, last), 0), (2, 1))
    ends = points.y[:-1].searchsorted([scale.atoms.lower, scale.atoms.upper])
    ends = ends[:, ~np.isin(ends, knots).all(axis=0)]
    for own in ends.T[np.argsort(points.u[ends[1]] - points.u[ends[0]])]:
        splits[:, knots[1:-1].searchsorted(own[0], side="right")] = own
    return np.setdiff1d(splits, knots)


def _through(points: Points, knots: Array, scale: ContinuousScale) -> SplineWarp:
    y, u = points.y[knots], points.u[knots]
    if len(y) == 1:
        return SplineWarp.through(np.array(scale.span), u + np.array([-1, 1]), np.ones(1, bool))
    # Censored rows reach past the last cell. The data show no mass there, so u rises by little.
    rises, beyond = np.diff(u), np.abs(scale.span - y[[0, -1]]) / np.diff(y)[[0, -1]]
    outer = u[[0, -1]] + np.array([-1, 1]) * np.minimum(rises[[0, -1]] * beyond, rises.mean())
    kept = np.r_[beyond[0] > ALLOWANCE, np.ones(len(y), bool), beyond[1] > ALLOWANCE]
    y, u = np.r_[scale.span[0], y, scale.span[1]][kept], np.r_[outer[0], u, outer[1]][kept]
    _, lower, upper = scale.atoms.around(y[:-1] / 2 + y[1:] / 2)
    return SplineWarp.through(y, u, (lower <= y[:-1]) & (y[1:] <= upper))
