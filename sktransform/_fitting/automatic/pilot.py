"""A CPM's view of one stratum, from which the automatic warp is chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._bases.warps import Warp
from ..._data.cells import Cells
from ..._likelihood.derivatives import row_log_likelihood
from ..._likelihood.likelihood import MAX_LOG_SCALE
from ..._links import Link
from ..._numerics.arrays import Array
from ..._numerics.floats import REMOTE, TINY
from ..._predictors.matrices import ModelMatrices

#: Nearer to 0 or 1 than this, a probability has no precise quantile.
LEAST_TAIL = 1e-12


@dataclass(frozen=True)
class Pilot:
    link: Link
    #: Between each two cells.
    thresholds: Array
    #: The stratum's rows, and the coefficients in these matrices.
    matrices: ModelMatrices
    coef: Array
    #: With random effects, the last column is the mean of each row's effect, and this its standard
    #: deviation. The means alone would lie too close to the rows that they were fitted to.
    effect_sd: Array | None = None

    def some(self, rows: Array, weights: Array) -> tuple[Array, Array, ModelMatrices]:
        """These rows with their weights and matrices. A random effect puts half to either side."""
        if self.effect_sd is None:
            return rows, weights, self.matrices.take(rows)
        matrices = self.matrices.take(twice := np.tile(rows, 2))
        matrices.columns[0][:, -1] += np.r_[self.effect_sd[rows], -self.effect_sd[rows]]
        return twice, np.tile(weights / 2, 2), matrices

    @cached_property
    def _predictors(self) -> list[Array]:
        return self.matrices.at(self.coef)

    @property
    def shift(self) -> Array:
        return self._predictors[0]

    @cached_property
    def scale(self) -> Array:
        log_scale = sum(self._predictors[1:], np.zeros(len(self.shift)))
        return np.exp(log_scale.clip(-MAX_LOG_SCALE, MAX_LOG_SCALE))

    def middles(self, cells: Cells) -> Array:
        """For each cell, the mean over its own rows of their median on the latent scale there.

        Where rows lie many errors apart this follows their shifts, which the thresholds do not.
        """
        own, weights = cells.end - cells.first == 1, cells.weights
        shift, scale, cell = self.shift[own], self.scale[own], cells.first[own]
        ends = np.r_[-np.inf, self.thresholds, np.inf][[cell, cell + 1]]
        share = self.link.cdf((ends - shift) / scale).mean(axis=0).clip(LEAST_TAIL, 1 - LEAST_TAIL)
        medians = np.clip(shift + scale * self.link.ppf(share), *ends)
        totals = np.bincount(cell, weights[own], len(cells))
        return np.bincount(cell, weights[own] * medians, len(cells)) / np.maximum(totals, TINY)

    def log_likelihood(self, h: Warp, ends: Array, rows: Array) -> Array:
        """Of these rows under the transformation h, less the log of their scale."""
        ends, shift, scale = ends[:, rows], self.shift[rows], self.scale[rows]
        if self.effect_sd is None:
            return self._log_likelihood(h, ends, shift, scale)
        sides = np.outer([-1, 1], self.coef[-1] * self.effect_sd[rows])
        return np.mean([self._log_likelihood(h, ends, shift + side, scale) for side in sides], 0)

    def _log_likelihood(self, h: Warp, ends: Array, shift: Array, scale: Array) -> Array:
        exact, heights, finite = ends[0] == ends[1], ends.copy(), np.isfinite(ends)
        finite[1] &= ~exact
        heights[finite] = h(ends[finite])
        z = (heights - shift) / scale
        z[1, exact] = 1.0  # the slope comes as its log, which cannot overflow
        result = row_log_likelihood(self.link, z, [(exact, True), (~exact, False)])
        result[exact] += h.log_slope(ends[0, exact])
        for entry in z[2:]:
            result -= self.link.logsf(entry)
        return result.clip(-REMOTE)
