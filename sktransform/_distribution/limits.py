"""Confidence limits of the CDF and the mean, by the delta method."""

import numpy as np

from .._bases.transformation import Transformation
from .._inference.estimate import Estimate, wald
from .._links import Link
from .._numerics.arrays import Array
from .batch import Batch, finite_z
from .mean_gradient import MeanGradient
from .moments import rule_for


def tail(batch: Batch, y: Array, critical: float, survival: bool) -> Array:
    """P(Y ≤ y), or P(Y > y), with its standard error and limits: four columns.

    Where censoring hides the place of some mass, the limits are those of the extremes.
    """

    def estimate(side: int) -> Estimate:
        z = batch.z(batch.cut(y, side))
        error = z_error(batch, batch.position(y, side), np.where(np.isfinite(z), z, 0.0))
        return wald(z, error * np.isfinite(z), critical)

    z = estimate(0)
    least, most = (estimate(-1), estimate(1)) if batch.h.hides_mass else (z, z)
    return tail_columns(batch.link, z, least, most, survival)


def z_error(batch: Batch, position: Array, z: Array) -> Array:
    """The standard error of each row's z, which is at this position of h."""
    error = batch.covariance.standard_errors(batch.z_gradient(position, z))
    return error if batch.h.misfit is None else np.hypot(error, z_misfit(batch, position))


def z_misfit(batch: Batch, position: Array) -> Array:
    """The part of that error that the covariance does not know of."""
    if (misfit := batch.h.misfit) is None:
        return np.zeros(len(position))
    return misfit.at(position) / (1.0 if batch.scale is None else batch.scale)


def tail_columns(link: Link, z: Estimate, least: Estimate, most: Estimate, survival: bool) -> Array:
    """Those four columns, from the link scale."""
    se = link.pdf(finite_z(z.estimate)) * z.se
    if survival:
        return np.c_[link.sf(z.estimate), se, link.sf(most.high), link.sf(least.low)]
    return np.c_[link.cdf(z.estimate), se, link.cdf(least.low), link.cdf(most.high)]


def mean_limits(batch: Batch, mean: Array, upper: float, critical: float) -> Array:
    """The standard error of a finite ``mean`` of min(Y, upper) and its limits, as three columns.

    The limits are those of the lowest and the highest mean that censoring leaves possible.
    """
    h, rule = batch.baseline.h, rule_for(batch, upper)
    assert rule is not None
    se = MeanGradient(batch, rule).standard_errors()
    # The estimate has a hidden tail as high as it can be, but for an upper tail with no ``upper``.
    low, high = h.restriction
    may_be_lower = low > -np.inf or high < upper < np.inf

    def limit(side: int) -> Array:
        if h.placed(side, upper) is None:
            return np.where(np.isnan(se), np.nan, side * np.inf)
        center, error = mean, se
        if len(h.spread.start) or (side < 0 and may_be_lower):
            rule = rule_for(batch, upper, side)
            assert rule is not None
            center, error = rule.mean(batch.placement), MeanGradient(batch, rule).standard_errors()
        return mean_limit(center, error, side * critical, mean_bounds([h], upper, side))

    return mean_columns(mean, se, limit(-1), limit(1), upper)


def mean_columns(mean: Array, se: Array, low: Array, high: Array, upper: float) -> Array:
    """The extreme means come from rules of their own, so rounding can put them past the mean."""
    return np.c_[se, np.minimum(low, mean), np.maximum(np.minimum(high, upper), mean)]


def mean_bounds(hs: list[Transformation], upper: float, side: int) -> tuple[float, float]:
    """The range of min(Y, upper), where hidden tails lie as low (−1) or high (1) as they can."""
    floors, ceilings = [], []
    for h in hs:
        low, high = h.restriction
        sign = 0.0 if h.never_negative else -np.inf
        floors.append(max(h.outermost(-1), sign, low if side > 0 else -np.inf))
        ceilings.append(min(h.outermost(1), high if side < 0 else np.inf))
    return min(*floors, upper), min(max(ceilings), upper)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def mean_limit(mean: Array, se: Array, critical: float, bounds: tuple[float, float]) -> Array:
    """Wald's limit of log(mean − floor) − log(ceiling − mean), less any infinite bound's term.

    A standard error shrinks toward a bound, so a symmetric limit would not reach far enough from
    it. For a binary y these are the limits of its log odds.
    """
    below, above = mean - bounds[0], bounds[1] - mean
    ahead, behind = (above, below) if critical > 0 else (below, above)
    plain, rate = abs(critical) * se, 1 / below + 1 / above
    # With u = plain · rate, the limit lies (1 − e⁻ᵘ) / (1 / ahead + e⁻ᵘ / behind) from the mean.
    bent = -np.expm1(-plain * rate) / (1 / ahead + np.exp(-plain * rate) / behind)
    distance = np.where((below > 0) & (above > 0) & (rate > 0), bent, plain)
    return np.clip(mean + np.sign(critical) * distance, *bounds)
