"""Contrasts of quantiles that move in steps, and so have no gradient.

Each has its own limits, from the band of its CDF. The distances to those are combined as errors
with the correlation of the two CDFs: the method of variance estimates recovery.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.arrays import Array
from .quantities import Error, Gap, Group, Side
from .references import by_critical

#: A band of this many standard errors has no width but that which censoring leaves.
NO_WIDTH = 1e-9
#: A probability that takes a quantile to the next level, and is too small to pass one.
NUDGE = 1e-8
#: The correlation of two CDFs takes a pass for each level. Past this many, near ones stand in.
MOST_LEVELS = 256


@dataclass(frozen=True)
class _Quantile:
    group: Group
    index: Array
    q: Array
    y: Array
    #: Of the CDF at y.
    error: Error

    @cached_property
    def size(self) -> Array:
        return self.error.size(self.group.rows.model)

    def limit(self, critical: Array) -> Array:
        """For an average, the band is widened for the sampling of its rows."""
        law = self.group.law
        if self.group.sampled is None:
            return by_critical(
                lambda c, k, q: law.quantile_limit(k, q, False, c), critical, self.index, self.q
            )
        wider = np.nan_to_num(self.size / law.model.standard_errors(self.error.gradient), nan=1.0)
        each = zip(self.index[:, None], self.q[:, None], critical * wider, strict=True)
        return np.concatenate([law.quantile_limit(k, q, False, c) for k, q, c in each])

    def neighbour(self, side: int) -> Array:
        """The next level on this side."""
        law = self.group.law
        q = law.tail(self.index, self.y, upper=False)
        if side < 0:
            q = q - np.exp(law.log_mass(self.index, lambda batch, y: batch.h.around(y), self.y))
        return law.quantile(self.index, np.clip(q + side * NUDGE, 0, 1))

    def reach(self, side: int, critical: Array, scaled: Callable[[Array], Array]) -> Array:
        """How far censoring lets it go, its limit's distance from that, and its first step."""
        start = (
            self.limit(np.array(side * NO_WIDTH)) if self.group.rows.model.hides_mass else self.y
        )
        distance = np.abs(scaled(self.limit(side * critical)) - scaled(start))
        step = np.abs(scaled(self.neighbour(side)) - scaled(self.y))
        return np.array([scaled(start), distance, np.fmin(step, distance)])


def stepped_gap(first: Side, second: Side, q: Array, ratio: bool, critical: Array) -> Gap:
    y = np.array([group.law.quantile(index, q) for group, index in (first, second)])
    one, other = (
        _Quantile(group, index, q, own, group.cdf(index, near).error())
        for (group, index), own, near in zip((first, second), y, _on_few_levels(y), strict=True)
    )
    apart, product = other.error.less(one.error).size(first.group.rows.model), one.size * other.size
    correlation = (one.size**2 + other.size**2 - apart**2) / (2 * product)
    correlation = np.where(product == 0, 0.0, correlation.clip(-1, 1))
    scaled: Callable[[Array], Array] = np.log if ratio else np.asarray

    def end(side: int) -> tuple[Array, Array, Array]:
        start, a, first_step = one.reach(-side, critical, scaled)
        stop, b, second_step = other.reach(side, critical, scaled)
        # However closely the CDFs move together, either quantile can take a step alone.
        step = np.maximum(first_step, second_step)
        distance = np.maximum(np.sqrt((a - b) ** 2 + 2 * (1 - correlation) * a * b), step)
        known = np.isfinite(stop - start + distance)
        bound = np.where(known, stop - start, side * np.inf)
        return bound, np.where(known, distance, 0.0), known & (step < distance)

    (least, below, fine_below), (most, above, fine_above) = end(-1), end(1)
    # A limit that lies one step away, or none, tells nothing of a standard error.
    se = np.where(fine_below & fine_above, (below + above) / (2 * critical), np.nan)
    unknown = ~np.isfinite(scaled(y[1]) - scaled(y[0]) + apart)
    return Gap(y[0], y[1], se, least, below, most, above, unknown)


def _on_few_levels(y: Array) -> Array:
    """Each value as the middle one of its run, where there are ``MOST_LEVELS`` runs or fewer."""
    levels, which = np.unique(y, return_inverse=True)
    run = -(-len(levels) // MOST_LEVELS)
    return levels[np.minimum(which // run * run + run // 2, len(levels) - 1)]
