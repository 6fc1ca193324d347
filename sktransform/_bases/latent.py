"""The latent scale xβ + ε, to which the automatic warp takes y.

Normal scores of y alone would not do. An effect that sets a group apart puts a valley into the
distribution of y which h does not have. A polynomial cannot undo it, and β would come out too
small: by a quarter for two groups that lie four standard deviations apart.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel, ndtri

from .._links import Link
from .._numerics.arrays import Array


@dataclass(frozen=True)
class LatentScale:
    """The distribution of xβ + ε, as ``heights`` at normal ``scores``. ε has a spread of 1."""

    scores: Array
    heights: Array
    #: The heights of the middles of gaps between clumps that share no values of y.
    gaps: Array

    @classmethod
    def of(cls, shifts: Array, weights: Array, link: Link) -> "LatentScale":
        # Ranks cannot tell the distance of clumps that are further apart than n errors reach.
        tail = 1 / max(weights.sum(), 100)
        apart = np.ptp(link.ppf(np.array([tail, 1 - tail]))) / link.spread + 0.5
        order = np.argsort(shifts)
        steps = np.diff(shifts[order], prepend=shifts[order[0]])
        closed = np.cumsum(np.minimum(steps, apart))
        # Bins around the mean, and then the error's distribution over each bin. Spread over three
        # bins, every shift gains the same variance, so a useless column leaves the warp as it was.
        width, share = max(0.125, closed[-1] / 1e5), weights[order] / weights.sum()
        closed += 2 * width - (share @ closed) % width
        k = np.rint(closed / width).astype(np.intp)
        part, size = closed / width - k, k[-1] + 2
        down, up = share * (part - 0.5) ** 2 / 2, share * (part + 0.5) ** 2 / 2
        mass = np.bincount(k - 1, down, size) + np.bincount(k + 1, up, size)
        mass += np.bincount(k, share - down - up, size)
        reach = int((apart + 4) / width) + 1
        error = np.diff(link.cdf(link.spread * width * np.arange(-reach - 0.5, reach + 1)))
        cdf = np.cumsum(np.convolve(mass, error))
        heights = width * (np.arange(len(cdf)) + 0.5 - reach)
        inside = (cdf > 1e-14) & (cdf < cdf[-1] - 1e-14)
        return cls(
            ndtri(cdf[inside] / cdf[-1]),
            heights[inside],
            closed[steps > apart] - apart / 2 + link.center / link.spread,
        )

    def stretch(self, y: Array, scores: Array) -> Array:
        """The heights of the points y, which have these marginal normal scores."""
        u = np.interp(scores, self.scores, self.heights)
        for k in np.searchsorted(u, self.gaps):
            if 0 < k < len(u):
                u[k:] += _bridge(y, u, k)
        return u


def _bridge(y: Array, u: Array, k: int) -> float:
    """What the gap before point k lacks, if dy/du changes exponentially from side to side."""
    ends = np.clip([[u[k - 1] - 4, u[k - 1] - 1], [u[k] + 1, u[k] + 4]], u[0], u[-1])
    if np.diff(ends).min() < 1:
        return 0.0  # one side is a stray row or two, and has no slope
    sides = np.interp(ends, u, y)
    left, right = (np.diff(sides) / np.diff(ends)).ravel()
    length = np.diff(sides.mean(axis=1))[0] / (left * exprel(np.log(right / left)))
    return float(np.clip(length - np.diff(ends.mean(axis=1))[0], 0.0, 1e3))
