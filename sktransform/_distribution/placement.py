"""Where rows stand on the latent scale, and smooth functions of that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._links import Link
from .._numerics.arrays import Array, chunks
from .._numerics.boxes import over_points, sums_over_points
from .._numerics.panels import ORDER, Panels

#: Up to this many rows, setting up panels would cost more than it saves.
FEW_ROWS = 4 * ORDER
#: Gaps between two predictors that differ by so many roundings of those are one gap.
ROUNDINGS = 16


@dataclass(frozen=True)
class Placement:
    """Each row as a point: its shift, its log scale if ``scaled``, and its varying columns."""

    points: Array
    scaled: bool = False
    #: Takes the varying columns to each row's θ, of shape (size, rows).
    theta_of: Callable[[Array], Array] | None = None

    @property
    def shift(self) -> Array:
        return self.points[:, 0]

    @cached_property
    def scale(self) -> Array | None:
        return np.exp(self.points[:, 1]) if self.scaled else None

    @cached_property
    def theta(self) -> Array | None:
        return None if self.theta_of is None else self.theta_of(self.points[:, 1 + self.scaled :]).T

    @property
    def only_shifts(self) -> bool:
        return self.points.shape[1] == 1

    def moved_to(self, points: Array) -> Placement:
        return Placement(points, self.scaled, self.theta_of)

    def take(self, rows: Array | slice) -> Placement:
        return self.moved_to(self.points[rows])

    def corners(self, count: int) -> Placement:
        """Points with shifts spread evenly over the rows', at the extremes of the other axes."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        at_top = np.random.default_rng(0).random((count, len(low))) < 0.5
        points = np.where(at_top, high, low)
        points[:, 0] = np.linspace(low[0], high[0], count)
        return self.moved_to(points)

    def z(self, h: Array) -> Array:
        """For values of h that have the rows first, or are common to all."""
        z = h - self.points[:, :1]
        return z if self.scale is None else z / self.scale[:, None]


def over_rows(
    f: Callable[[Placement], Array], at: Placement, link: Link, cost: int, pick: Array | None = None
) -> Array:
    """``f(at)``, for a smooth f with a row of results, and ``cost`` terms, for each row.

    With ``pick``, each row gets that one of its results.
    """
    if len(at.points) <= 1 and pick is None:
        return f(at)
    if pick is not None or not at.only_shifts or len(at.points) <= FEW_ROWS:
        # Shifts that lie wider apart than nodes would are not worth a try.
        wide = at.only_shifts and len(at.shift) * link.panel < ORDER * np.ptp(at.shift)
        return over_points(lambda points: f(at.moved_to(points)), at.points, cost, pick, not wide)
    panels = Panels.over(at.shift, link.panel)  # the link tells how smooth f is in the shift
    parts = chunks(len(panels.nodes), cost)
    return panels.matrix() @ np.concatenate([f(Placement(panels.nodes[k, None])) for k in parts])


def sums_over_rows(
    f: Callable[[Placement], Array], at: Placement, link: Link, cost: int, weights: sparse.csc_array
) -> Array:
    """``weights @ over_rows(...)``, without holding every row's results."""
    if at.only_shifts:
        panels = Panels.over(at.shift, link.panel)
        at, weights = Placement(panels.nodes[:, None]), sparse.csc_array(weights @ panels.matrix())
    return sums_over_points(
        lambda points: f(at.moved_to(points)), at.points, cost, weights, not at.only_shifts
    )


def over_pairs(
    f: Callable[[Placement, Placement], Array], one: Placement, other: Placement, cost: int
) -> Array:
    """The same for a function of pairs of rows.

    Pairs that differ by a constant lie on a line, so where it spreads less their gap is the axis.
    """
    gaps = other.points - one.points
    spread = np.ptp(gaps, axis=0)
    relative = spread < np.ptp(other.points, axis=0) / 2
    rounding = ROUNDINGS * np.spacing(np.abs([one.points, other.points]).max(axis=(0, 1)))
    gaps = np.where(spread <= rounding, gaps[0], gaps)

    def of_points(points: Array) -> Array:
        first, second = np.hsplit(points, 2)
        return f(one.moved_to(first), other.moved_to(second + relative * first))

    points = np.hstack([one.points, np.where(relative, gaps, other.points)])
    return over_points(of_points, points, cost)
