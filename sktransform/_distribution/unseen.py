"""What the limits of a mean allow for values beyond those of the sample.

Most samples of a skewed y lack the values that carry its mean, and then their standard error is too
small as well. So the limit on that side counts the row's outermost mass, about 1 / n, once more
at the next value to come, in the estimate and in its variance. Fay and Feuer's limit for a weighted
sum of counts does the like. The allowance is in proportion to the skewness of the tail, so a light
or a bounded one has next to none.
"""

from typing import TYPE_CHECKING

import numpy as np

from .._bases.baseline import Baseline
from .._numerics.arrays import Array
from .._numerics.floats import TINY
from .batch import Batch

if TYPE_CHECKING:
    from .law import Law


def with_unseen(
    law: Law, critical: Array, index: Array, mean: Array, upper: float, columns: Array
) -> Array:
    """The ``columns`` of ``Law.mean_limits``, with the limits moved out as far as y can go."""
    se, low, high = columns.T

    def further(limit: Array, side: int) -> Array:
        if not (more := side * _allowance(law, index, mean, upper, side)).any():
            return more
        distance = np.nan_to_num(np.abs(limit - mean), posinf=0.0)
        return more + np.hypot(distance, critical * more) - distance

    down = further(low, -1)
    if down.any() and all(baseline.h.never_negative for baseline in law.baselines(index)):
        down = -low * np.expm1(-down / np.maximum(mean, TINY))  # the limit stays above 0
    floor, ceiling = ([own.h.outermost(side) for own in law.model.baselines] for side in (-1, 1))
    limits = np.c_[low - down, high + further(high, 1)].clip(min(floor), min(max(ceiling), upper))
    return np.c_[se, np.minimum(limits[:, 0], mean), np.maximum(limits[:, 1], mean)]


def moves_of_gap(
    sides: list[tuple[Law, Array, Array]], upper: float, ratio: bool
) -> tuple[Array, Array]:
    """How far down and up the tails may move the second mean less the first, or their log ratio.

    Each side is a law, an index and the means. Rows of one stratum share their tails, which then
    move both at once.
    """
    shared, moves = np.array(True), []
    if len(sides[0][0].model.baselines) > 1:
        one, other = (law.each(index, _stratum) for law, index, _ in sides)
        shared = np.isclose(one, other)
    for side in -1, 1:
        first, second = (_allowance(*own, upper, side) for own in sides)
        if ratio:  # a mean that rises by the share s, or falls by the same factor
            first, second = (
                np.sign(share) * np.log1p(np.abs(share))
                for share in (first / sides[0][2], second / sides[1][2])
            )
        moves += [second - shared * first, ~shared * -first]
    found = np.nan_to_num(moves, posinf=0.0, neginf=0.0)
    return -np.minimum(found, 0.0).sum(axis=0), np.maximum(found, 0.0).sum(axis=0)


def _stratum(batch: Batch) -> Array:
    return np.full(len(batch.shift), batch.number)


def _allowance(law: Law, index: Array, mean: Array, upper: float, side: int) -> Array:
    """How far the lower (−1) or the upper (1) tail may move each mean of min(Y, upper)."""
    n_clusters = law.model.checked_covariance().kind.n_clusters or np.inf

    def beyond(baseline: Baseline) -> tuple[float, float]:
        """The next value, and the skewness."""
        tail = baseline.tail_shapes[side > 0]
        if tail is None or (side > 0 and upper <= tail.last):
            return 0.0, 0.0
        value, skewness = tail.beyond(min(baseline.own_n, n_clusters))
        return min(side * value, upper), skewness

    def edge(batch: Batch) -> Array:
        """The height at which the outermost mass begins."""
        count = 1 if batch.varying is None else len(batch.shift)
        last = np.full(count, batch.baseline.h.span[side > 0])
        return batch.h.before(last) if side > 0 else batch.h.at(last)

    def ends(batch: Batch) -> tuple[Array, Array]:
        return (edge(batch), np.array(np.inf)) if side > 0 else (np.array(-np.inf), edge(batch))

    def of_rows(batch: Batch, mean: Array) -> Array:
        """Each row's outermost mass, and what that adds."""
        mass = (batch.link.sf if side > 0 else batch.link.cdf)(batch.z(edge(batch)))
        value, skewness = beyond(batch.baseline)
        return np.stack([mass, mass * skewness * np.maximum(side * (value - mean), 0.0)], axis=1)

    if len(law.model.baselines) == 1 and beyond(law.model.baselines[0])[1] == 0:
        return np.zeros(len(index))
    mass, moved = law.each(index, of_rows, mean).T
    # A law that is conditioned has more of that mass than the rows beneath it.
    return side * np.exp(law.log_mass(index, ends)) * moved / np.maximum(mass, TINY)
