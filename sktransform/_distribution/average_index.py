"""The probabilistic index of two averages: of a row drawn from each, independently.

The sum over cuts in ``index`` is linear in each side's CDF. So given the other side it is an
average over rows, with a gradient and an influence like those of a mean.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._inference.gradient import Gradient
from .._links import Link
from .._numerics.arrays import Array
from .aggregate import Aggregate
from .batch import Batch
from .cuts import Cuts
from .index import Compared, fine_heights, index_of_cdfs
from .placement import Placement, over_rows, sums_over_rows
from .population import Population
from .quantities import Error, Group
from .windows import neighbourhoods

#: Up to this many cuts are all used. More are thinned, starting from this many.
FEW_CUTS = 2048
#: Cuts are left out where two draws both fall among them with less than this probability.
TIED = 2.5e-7
#: A row's CDF is taken as 0 or 1 where it is within this of them.
NEGLECTED = 1e-16

type CutsOf = Callable[[Batch, Array], Cuts]


def average_index(first: Group, second: Group, latent: bool) -> tuple[Array, Array]:
    """The index and its standard error."""
    aggregates = [_population(first).aggregates, _population(second).aggregates]
    batches, cuts_of = (
        [aggregate.batch for own in aggregates for aggregate in own],
        _on_latent if latent else _on_y,
    )
    own = [fine_heights(b) if latent else b.baseline.h.cuts(fine_heights(b), 0) for b in batches]
    every = np.unique(np.concatenate(own))
    points, cdfs = _thinned(every[np.isfinite(every)], aggregates, cuts_of)
    value, by_first, by_second = index_of_cdfs(*cdfs)
    error = _error(first, points, by_first, cuts_of)
    error = error.less(_error(second, points, -by_second, cuts_of))
    return np.clip(value, 0.0, 1.0), error.size(first.rows.model)[0]


def _population(group: Group) -> Population:
    assert isinstance(group.law, Population)
    return group.law


def _on_y(batch: Batch, y: Array) -> Cuts:
    return Cuts(batch.baseline.h.at(y), batch.baseline.h.gradient(y))


def _on_latent(batch: Batch, heights: Array) -> Cuts:
    return Cuts(heights, sparse.csr_array((len(heights), len(batch.covariance.coupling))))


class _Near(NamedTuple):
    """Rows with near shifts, and the cuts at which their CDFs are neither 0 nor 1."""

    batch: Batch
    weights: Array
    places: slice
    cuts: Cuts

    def summed(self, f: Callable[[Placement], Array]) -> Array:
        """The weighted sum over the rows."""
        batch, weights = self.batch, sparse.csc_array(self.weights[None])
        return sums_over_rows(f, batch.placement, batch.link, len(self.cuts.heights), weights)[0]


def _near(aggregate: Aggregate, points: Array, cuts_of: CutsOf) -> Iterator[_Near]:
    batch, weights, cuts = aggregate.batch, aggregate.weights, cuts_of(aggregate.batch, points)
    link, unit, heights = batch.link, batch.least_scale, cuts.heights
    if batch.varying is not None or 0 in link.tail_rates:
        yield _Near(batch, weights, slice(0, len(heights)), cuts)
        return
    cuts_per_unit = len(heights) / (1 + np.ptp(batch.shift) / unit)
    for rows in neighbourhoods(batch.shift / unit, cuts_per_unit):
        own = batch[rows]
        first, last = np.searchsorted(heights, own.reach(NEGLECTED))
        places = slice(max(first - 1, 0), last + 1)  # which is never empty
        yield _Near(own, weights[rows], places, cuts.take(places))


def _cdf(aggregates: list[Aggregate], points: Array, cuts_of: CutsOf) -> Array:
    total = np.zeros(len(points))
    for aggregate in aggregates:
        for near in _near(aggregate, points, cuts_of):
            total[near.places] += near.summed(partial(_cdfs, aggregate.batch.link, near.cuts))
            total[near.places.stop :] += near.weights.sum()
    return total


def _cdfs(link: Link, cuts: Cuts, at: Placement) -> Array:
    return link.cdf(cuts.z(at))


def _thinned(
    points: Array, aggregates: list[list[Aggregate]], cuts_of: CutsOf
) -> tuple[Array, Array]:
    """The cuts that matter, found by halving the gaps between them, and both CDFs there."""
    cdfs, used = np.empty((2, len(points))), np.empty(0, np.intp)
    new = np.unique(np.linspace(0, len(points) - 1, FEW_CUTS).round().astype(np.intp))
    while len(new):
        cdfs[:, new] = [_cdf(own, points[new], cuts_of) for own in aggregates]
        used = np.union1d(used, new)
        coarse = (np.diff(cdfs[:, used]).prod(axis=0) > TIED) & (np.diff(used) > 1)
        new = (used[:-1] + used[1:])[coarse] // 2
    return points[used], cdfs[:, used]


def _error(group: Group, points: Array, slopes: Array, cuts_of: CutsOf) -> Error:
    """Of Σ slopes · F over the cuts, for the group's average F."""
    values, gradients = np.zeros(len(_population(group).components)), []
    for aggregate in _population(group).aggregates:
        by_theta, by_coef = np.zeros(1), np.zeros(1)
        for near in _near(aggregate, points, cuts_of):
            own, of_theta, of_coef = _sum(near, slopes[near.places])
            values[near.batch.index] = own + slopes[near.places.stop :].sum()
            by_theta, by_coef = by_theta + of_theta, by_coef + of_coef
        gradient = Gradient(by_theta[None], by_coef[None])
        gradients.append(group.rows.model.among_all(aggregate.batch.number, gradient))
    assert group.sampled is not None
    of_rows = group.rows.each(group.sampled.rows, lambda batch: values[batch.index])
    return Error(Gradient.total(gradients), group.sampled.influence(of_rows))


def _sum(near: _Near, slopes: Array) -> tuple[Array, Array, Array]:
    """Each row's Σ slopes · F, and the gradient of their weighted sum by θ and the coefficients."""
    (batch, weights, _, cuts), curves = near, Compared(near.batch).curves

    def of_rows(at: Placement) -> Array:
        cdf, by_h, by_log_scale = curves(cuts, at)
        found = np.c_[cdf @ slopes, -by_h @ slopes, by_log_scale @ slopes]
        return found if at.theta is None else np.c_[found, (by_h * slopes) @ cuts.gradient]

    rows = over_rows(of_rows, batch.placement, batch.link, len(slopes))
    if batch.varying is None:
        by_theta = (near.summed(partial(_densities, batch.link, cuts)) * slopes) @ cuts.gradient
    else:
        by_theta = weights @ batch.by_parameters(rows[:, 3:])
    return rows[:, 0], by_theta, weights @ batch.by_coef(*rows.T[1:3])


def _densities(link: Link, cuts: Cuts, at: Placement) -> Array:
    density = link.pdf(cuts.z(at))
    return density if at.scale is None else density / at.scale[:, None]
