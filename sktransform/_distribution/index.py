"""The probabilistic index of two batches of rows, pair by pair."""

import numpy as np
from scipy import sparse

from .._bases.smooth import SmoothFunction
from .._bases.steps import StepFunction
from .._numerics.arrays import Array, chunks
from .batch import Batch
from .limits import moments_in
from .quadrature import grid

#: The spacing in z of the cuts that stand for a continuous scale. The error is below 3e-5.
STEP = 1 / 32
#: Up to this many pairs times levels, a CPM's sum runs over every level.
EXACT_WORK = 20_000_000


def index(first: Batch, second: Batch, latent: bool) -> Array:
    """P(Y₁ < Y₂) + P(Y₁ = Y₂) / 2 and its standard error, as two columns.

    Over cuts k of the y axis it is ½ + ½ Σ (F₁[k] F₂[k + 1] − F₁[k + 1] F₂[k]).
    """
    pair, link = (first, second), first.link
    heights, gradients = _latent_cuts(pair) if latent else _cuts(pair)
    shared = first.number == second.number
    covariance = (
        first.covariance if shared else first.model.covariance_of(first.number, second.number)
    )
    if first.varying is None:
        basis = gradients[0].T if shared else sparse.block_diag([g.T for g in gradients])
        moments = moments_in(covariance, basis, len(first.index))

    result = np.empty((len(first.index), 2))
    for rows in chunks(len(result), max(len(heights[0]), len(covariance.coupling) // 16), 1 << 18):
        parts = [batch[rows] for batch in pair]
        z = [_z(*each) for each in zip(parts, heights, gradients, strict=True)]
        F1, F2 = (
            np.pad(link.cdf(values), ((0, 0), (1, 1)), constant_values=(0, 1)) for values in z
        )
        result[rows, 0] = 0.5 + 0.5 * (F1[:, :-1] * F2[:, 1:] - F1[:, 1:] * F2[:, :-1]).sum(axis=1)

        by_h, by_coef = [], []
        for part, values, rise in zip(
            parts, z, (F2[:, 2:] - F2[:, :-2], F1[:, :-2] - F1[:, 2:]), strict=True
        ):
            by_z = link.pdf(values) * rise / 2
            by_h.append(by_z if part.scale is None else by_z / part.scale[:, None])
            by_coef.append(part.by_coef(-by_h[-1].sum(axis=1), -(by_z * values).sum(axis=1)))
        if first.varying is not None:
            by_h = [p.pull((b @ g).T).T for p, b, g in zip(parts, by_h, gradients, strict=True)]
        both = (by_h[0] + by_h[1] if shared else np.hstack(by_h)).T
        of_theta = moments(both) if first.varying is None else covariance.moments(both)
        result[rows, 1] = covariance.standard_error(of_theta, by_coef[0] + by_coef[1])
    result[:, 0] = np.clip(result[:, 0], 0.0, 1.0)
    return result


def _z(batch: Batch, heights: Array, gradient: Array) -> Array:
    at = batch.placement
    if at.theta is not None:
        heights = np.where(np.isfinite(heights), at.theta @ gradient.T, heights)
    return np.clip(at.z(heights), -1e100, 1e100)


def _fine_heights(batch: Batch) -> Array:
    return batch.unit * grid(batch.link, batch.shift / batch.unit, STEP)


def _latent_cuts(pair: tuple[Batch, Batch]) -> tuple[list[Array], list[Array]]:
    """Cuts of the latent scale itself, which does not depend on θ."""
    cuts = np.union1d(*map(_fine_heights, pair))
    return [cuts] * 2, [sparse.csr_array((len(cuts), len(pair[0].covariance.coupling)))] * 2


def _cuts(pair: tuple[Batch, Batch]) -> tuple[list[Array], list[Array]]:
    """Each batch's h and its gradient at common cuts, which take in both sides of every atom."""
    points = []
    for batch in pair:
        h = batch.stratum.h
        if isinstance(h, StepFunction):
            keep = np.ones(len(h.levels), bool)
            if len(h.levels) * len(batch.index) > EXACT_WORK:  # merge runs of narrow steps
                changes = np.diff(np.searchsorted(_fine_heights(batch), h.heights)) > 0
                keep = changes | np.r_[changes[1:], True]
            points.append(h.levels[keep])
        else:
            assert isinstance(h, SmoothFunction)
            atoms = np.array([h.floor.value, h.ceiling.value])
            below = atoms - 1e-9 * (h.span[1] - h.span[0])
            points += [h.inverse(_fine_heights(batch)), atoms, below]
    y = np.unique(np.concatenate(points))
    y = y[np.isfinite(y)]
    return [b.stratum.h.at(y) for b in pair], [b.stratum.h.gradient(y) for b in pair]
