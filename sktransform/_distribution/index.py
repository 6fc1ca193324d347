"""The probabilistic index of two batches of rows, pair by pair.

Over cuts k of the y axis, P(Y₁ < Y₂) + P(Y₁ = Y₂) / 2 = ½ + ½ Σ (F₁[k] F₂[k+1] − F₁[k+1] F₂[k]).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._inference.gradient import Gradient
from .._numerics.arrays import Array
from .batch import Batch
from .cuts import Cuts
from .grid import grid
from .model import PRECISION
from .placement import Placement, over_pairs
from .windows import in_windows

#: The spacing in z of the cuts that stand for a continuous scale. The error is below 3e-5.
STEP = 1 / 32
#: Up to this many pairs times levels, a CPM's sum runs over every level.
EXACT_WORK = 5_000_000
#: Irregular gaps make a CPM's gradients rough, so that precision is costly. Past this many pairs,
#: standard errors have the second, relative one.
FEW_PAIRS, ROUGH_PRECISION = 100, 1e-3
#: The rounding in the slopes of a sum of probabilities.
NOISE = 1e-14
#: How far from a row's shift the cuts keep their spacing, in its least scale, which may be a
#: quarter of its own if rows have scales.
FINE_WIDTH, SCALED_FINE_WIDTH = 12, 24


@dataclass(frozen=True)
class Compared:
    """The rows on one side of some pairs."""

    rows: Batch

    @property
    def components(self) -> Batch:
        """The plain rows that they are made of."""
        return self.rows

    @property
    def placement(self) -> Placement:
        return self.rows.placement

    def by_coef(self, by_shift: Array, by_second: Array) -> Array:
        """The gradient by the solver's coefficients, from those by the rows' two predictors."""
        return self.rows.by_coef(by_shift, by_second)

    def cost(self, cuts: Cuts) -> int:
        """The terms that ``curves`` takes for each row."""
        return len(cuts.heights)

    def curves(self, cuts: Cuts, at: Placement) -> tuple[Array, Array, Array]:
        """The CDF at the cuts, and its slopes by h and by the rows' second predictor."""
        z = cuts.z(at)
        density = self.rows.link.pdf(z)
        by_h = density if at.scale is None else density / at.scale[:, None]
        return self.rows.link.cdf(z), by_h, -density * z


def index_of_cdfs(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The sum over cuts, which lie along the last axis, and its slopes by each CDF there."""
    ends = [(0, 0)] * (first.ndim - 1) + [(1, 1)]
    F1, F2 = (np.pad(cdf, ends, constant_values=(0, 1)) for cdf in (first, second))
    by_first, by_second = (F2[..., 2:] - F2[..., :-2]) / 2, (F1[..., :-2] - F1[..., 2:]) / 2
    return 0.5 + np.vecdot(first, by_first) - F2[..., -2] / 2, by_first, by_second


def index_of_batches(first: Batch, second: Batch, latent: bool) -> Array:
    """The index and its standard error, as two columns."""
    if first.number != second.number:
        return index_by_sums(Compared(first), Compared(second), latent)

    def of_window(one: Batch, others: Array) -> Array:
        """Beyond the reach of the first row, it does not matter where the second's mass lies."""
        other = Batch(one.model, second.rows, others, one.number)
        return index_by_sums(Compared(one), Compared(other), latent)

    return in_windows(of_window, limits=True)(first, second.index)


def index_by_sums(first: Compared, second: Compared, latent: bool) -> Array:
    """Those two columns, from the sum over cuts."""
    one, other = first.rows, second.rows
    shared, pair = one.number == other.number, (first.components, second.components)
    cuts = _latent_cuts(pair) if latent else _cuts(pair)
    covariance = one.model.covariance_of(*dict.fromkeys([one.number, other.number]))
    if one.varying is None:
        gradients = [sparse.csr_array(own.gradient) for own in cuts]
        basis = cuts[0].gradient if shared else sparse.block_diag(gradients)
        precision = ROUGH_PRECISION if len(one.index) > FEW_PAIRS else PRECISION
        covariances = covariance.covariances_in(basis.T, precision, NOISE)

    def join(by_h: list[Array]) -> Array:
        return by_h[0] + by_h[1] if shared else np.hstack(by_h)

    def evaluate(here: Placement, there: Placement) -> Array:
        """The index, its slopes in both rows' predictors, and what is known of those in θ."""
        found, by_h = _sum(first.curves(cuts[0], here), second.curves(cuts[1], there))
        if one.varying is None:
            return np.c_[found, covariances(join(by_h).T)]
        return np.c_[found, by_h[0] @ cuts[0].gradient, by_h[1] @ cuts[1].gradient]

    result = over_pairs(evaluate, first.placement, second.placement, first.cost(cuts[0]))
    by_coef = first.by_coef(*result.T[1:3]) + second.by_coef(*result.T[3:5])
    if one.varying is None:
        error = covariance.errors_from(result[:, 5:], by_coef)
    else:
        own = np.hsplit(result[:, 5:], [cuts[0].gradient.shape[1]])
        by_theta = join([one.by_parameters(own[0]), other.by_parameters(own[1])])
        error = covariance.standard_errors(Gradient(by_theta, by_coef))
    return np.c_[np.clip(result[:, 0], 0.0, 1.0), error]


def _sum(*curves: tuple[Array, Array, Array]) -> tuple[Array, list[Array]]:
    """The index and its four slopes by the predictors as columns, and each row's slopes by h."""
    value, *by_cdfs = index_of_cdfs(*(cdf for cdf, _, _ in curves))
    columns, by_h = [value], []
    for (_, density, by_second), by_cdf in zip(curves, by_cdfs, strict=True):
        by_h.append(density * by_cdf)
        columns += [-by_h[-1].sum(axis=1), np.vecdot(by_second, by_cdf)]
    return np.transpose(columns), by_h


def fine_heights(batch: Batch) -> Array:
    width = FINE_WIDTH if batch.scale is None else SCALED_FINE_WIDTH
    return batch.least_scale * grid(batch.link, batch.shift / batch.least_scale, STEP, width)


def _latent_cuts(pair: tuple[Batch, Batch]) -> list[Cuts]:
    """Cuts of the latent scale itself, which does not depend on θ."""
    heights = np.union1d(*map(fine_heights, pair))
    return [Cuts(heights, sparse.csr_array((len(heights), len(pair[0].covariance.coupling))))] * 2


def _cuts(pair: tuple[Batch, Batch]) -> list[Cuts]:
    """Common cuts of the y axis, which take in both sides of every atom."""
    points = []
    for batch in pair:
        h = batch.baseline.h
        merge = len(h.coefficients) * len(batch.index) > EXACT_WORK
        points.append(h.cuts(fine_heights(batch), merge * STEP * batch.least_scale / 4))
    y = np.unique(np.concatenate(points))
    y = y[np.isfinite(y)]
    return [Cuts(batch.baseline.h.at(y), batch.baseline.h.gradient(y)) for batch in pair]
