"""The difference or the ratio of a quantity in two groups, with confidence limits."""

from collections.abc import Iterator

import numpy as np

from .._data.groups import members
from .._inference.estimate import Estimate, with_test
from .._inference.reference import Reference
from .._numerics.arrays import Array, chunks
from .derived import means_at_once
from .law import on_vectors
from .quantities import Gap, Group, Measured, Side
from .references import on_grid
from .stepped import stepped_gap
from .unseen import moves_of_gap

#: The values of averaged rows that are held at a time.
VALUES_AT_ONCE = 1 << 21
#: A value that changes by less than this share, wherever hidden mass is put, is the same.
UNMOVED = 1e-12


def contrast(
    groups: tuple[Group, Group],
    pairs: list[Array],
    of: str,
    at: Array,
    ratio: bool,
    confidence_level: float,
    reference: Reference,
) -> Estimate:
    """The second of each pair against the first, for an ``at`` that broadcasts with the pairs."""
    model = groups[0].rows.model
    stepped = of == "quantile" and not all(baseline.h.continuous for baseline in model.baselines)

    critical = reference.critical(confidence_level)
    if stepped:
        critical = on_grid(
            critical, model.checked_covariance().kind.critical_value(confidence_level)
        )

    def of_vectors(i: Array, j: Array, at: Array, critical: Array) -> Array:
        found = np.empty((len(at), 5))
        for k in _pieces(groups, i, j, of):
            own = Side(groups[0], i[k]), Side(groups[1], j[k]), at[k], ratio, critical[k]
            gap = stepped_gap(*own) if stepped else _smooth_gap(of, *own)
            found[k] = _columns(gap, ratio, critical[k])
        return found

    # Infinite means, and ratios to 0, are answered with inf and NaN.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        columns = on_vectors(of_vectors, *pairs, at, critical)
    estimate, se, low, high, statistic = np.moveaxis(columns, -1, 0)
    if of in ("cdf", "sf") and not ratio:
        low, high = np.maximum(low, -1.0), np.minimum(high, 1.0)
    return with_test(Estimate(estimate, se, low, high), statistic, reference)


def _pieces(groups: tuple[Group, Group], i: Array, j: Array, of: str) -> Iterator[Array | slice]:
    """The pairs to compare at a time. Each piece passes over the θ of the baselines that it has."""
    first, second = (group.rows for group in groups)
    if groups[0].sampled is not None or len(i) == 0:
        yield from chunks(len(i), max(len(first), len(second)), VALUES_AT_ONCE)
        return
    one, other = first.shared_baseline(i) + 1, second.shared_baseline(j) + 1
    for own in members(one.astype(np.intp) * (int(other.max()) + 1) + other):
        if of != "mean":
            yield own
            continue
        # Gradients of means are long, and those of rows with near shifts span few directions.
        own = own[np.argsort(first.linear_predictor(i[own]) + second.linear_predictor(j[own]))]
        yield from (own[part] for part in chunks(len(own), 1, means_at_once(len(own))))


def _columns(gap: Gap, ratio: bool, critical: Array) -> Array:
    """The estimate, its standard error, its limits and its test statistic."""
    estimate = gap.second / gap.first if ratio else gap.second - gap.first
    se, limits = gap.se, np.c_[gap.least - gap.below, gap.most + gap.above]
    if ratio:
        se, limits = np.abs(estimate) * se, np.exp(limits)
    # The test is of the nearer end of the range that censoring leaves.
    ends = [np.isnan(se), gap.least > 0, gap.most < 0]
    statistic = critical * np.select(ends, [np.nan, gap.least / gap.below, gap.most / gap.above])
    return np.c_[estimate, np.where(gap.unknown[:, None], np.nan, np.c_[se, limits, statistic])]


def _smooth_gap(of: str, first: Side, second: Side, at: Array, ratio: bool, critical: Array) -> Gap:
    """By the delta method.

    Where censoring hides the place of some mass, each limit sets one side's lowest value against
    the other's highest.
    """
    model = first.group.rows.model

    def measured(side: int) -> list[Measured]:
        return [
            getattr(group, of)(index, at, sign * side)
            for (group, index), sign in ((first, -1), (second, 1))
        ]

    def gap(one: Measured, other: Measured) -> tuple[Array, Array]:
        center = np.log(other.value / one.value) if ratio else other.value - one.value
        finite = np.isfinite(center)
        errors = [
            m.error().times(np.where(finite, 1 / m.value if ratio else 1.0, 0.0))
            for m in (one, other)
        ]
        return center, np.where(finite, errors[1].less(errors[0]).size(model), 0.0)

    one, other = measured(0)
    center, se = gap(one, other)

    def extreme(side: int) -> tuple[Array, Array]:
        if model.hides_mass:
            moved = measured(side)
            values = [m.value for m in moved]
            if not np.allclose(values, [one.value, other.value], rtol=UNMOVED, atol=0):
                bound, error = gap(*moved)
                outermost = np.minimum if side < 0 else np.maximum  # against rounding
                return np.where(np.isnan(bound), side * np.inf, outermost(bound, center)), error
        return center, se

    (least, below), (most, above) = extreme(-1), extreme(1)
    if of == "mean":
        means = [(s.group.law, s.positions, m.value) for s, m in ((first, one), (second, other))]
        down, up = moves_of_gap(means, at[0], ratio)
        least, below = least - down, np.hypot(below, down)
        most, above = most + up, np.hypot(above, up)
    ends = least, critical * below, most, critical * above
    return Gap(one.value, other.value, se, *ends, ~np.isfinite(center + se))
