"""The probabilistic index of pairs of rows from new groups, each mixed over a normal effect.

Such a row is smooth in its mean shift and in the effect's standard deviation. That takes the place
of the log scale, and ``index`` interpolates between pairs as it does for plain rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._data.groups import members
from .._numerics.arrays import Array
from .._predictors.rows import Rows
from .._random.fitted import normal_grid
from .batch import Batch
from .cuts import Cuts
from .index import STEP, Compared, index_by_sums
from .law import Law
from .placement import Placement, sums_over_rows
from .windows import neighbourhoods

#: Standard deviations that differ by less than this are one, but for the rounding of the shifts.
SAME_SD = 1e-9
#: Rows with one h share the shifts that their components are interpolated from. It takes about
#: this many rows to pay for those.
ROWS_SHARING = 16


def index_of_mixtures(first: Law, second: Law, i: Array, j: Array, latent: bool) -> Array:
    """Of ``first[i]`` and ``second[j]``: the index and its standard error, as two columns."""
    (one, here), (other, there) = _places(first, i), _places(second, j)
    result = np.empty((len(i), 2))
    for alike in members(one * len(first.model.baselines) + other):
        for own in (alike[k] for k in neighbourhoods((here + there)[alike] / 2, 1 / STEP)):
            result[own] = index_by_sums(_Mixed.of(first, i[own]), _Mixed.of(second, j[own]), latent)
    return result


def _places(law: Law, index: Array) -> tuple[Array, Array]:
    """Each mixture's baseline and mean shift."""
    found = law.each(np.arange(len(law)), lambda b: np.c_[np.full(len(b.shift), b.number), b.shift])
    return found[index, 0].round().astype(np.intp), found[index, 1]


@dataclass(frozen=True)
class _Mixed(Compared):
    """The ``rows`` have the mean shifts."""

    sd: Array
    #: How the mean shifts and the standard deviations change with the solver's coefficients.
    columns: list[Array]
    #: Points of the standard normal, and their probabilities.
    t: Array
    shares: Array

    @classmethod
    def of(cls, law: Law, index: Array) -> _Mixed:
        """For mixtures of one baseline."""
        index, which = np.unique(index, return_inverse=True)
        sample = next(law.batches(index[:1]))
        mean = law.each(index, lambda batch: batch.shift)
        sd = np.sqrt(law.each(index, lambda batch, mean: (batch.shift - mean) ** 2, mean))

        def slopes(batch: Batch, mean: Array, sd: Array) -> Array:
            t = (batch.shift - mean) / np.maximum(sd, SAME_SD)
            return np.c_[batch.columns[0], t[:, None] * batch.columns[0]]

        columns = np.hsplit(law.each(index, slopes, mean, sd)[which], 2)
        varying = None if sample.varying is None else law.each(index, lambda batch: batch.varying)
        rows = Batch(law.model, Rows(mean, varying=varying), which, sample.number)
        [t], [shares] = normal_grid(sd.max(keepdims=True) / sample.link.panel)
        sd = sd if np.ptp(sd) > SAME_SD else np.full(len(sd), sd[0])
        return cls(rows, sd[which], columns, t, shares)

    @property
    def components(self) -> Batch:
        shifts = (self.rows.shift[:, None] + self.sd[:, None] * self.t).ravel()
        return Batch(self.rows.model, Rows(shifts), np.arange(len(shifts)), self.rows.number)

    @property
    def placement(self) -> Placement:
        plain = self.rows.placement
        return Placement(np.insert(plain.points, 1, self.sd, axis=1), True, plain.theta_of)

    def by_coef(self, by_shift: Array, by_second: Array) -> Array:
        return by_shift[:, None] * self.columns[0] + by_second[:, None] * self.columns[1]

    def cost(self, cuts: Cuts) -> int:
        return len(cuts.heights) // ROWS_SHARING

    def curves(self, cuts: Cuts, at: Placement) -> tuple[Array, Array, Array]:
        link, n, size = self.rows.link, len(at.points), len(cuts.heights)
        points = np.delete(at.points, 1, axis=1).repeat(len(self.t), axis=0)
        points[:, 0] += np.outer(at.points[:, 1], self.t).ravel()
        weights = sparse.kron(sparse.eye_array(n), [self.shares, self.shares * self.t], "csc")

        def both(components: Placement) -> Array:
            return np.c_[link.cdf(z := cuts.z(components)), link.pdf(z)]

        found = sums_over_rows(both, Placement(points, False, at.theta_of), link, size, weights)
        return found[::2, :size], found[::2, size:], -found[1::2, size:]
