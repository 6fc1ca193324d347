"""The effective number of clusters of a contrast (Carter, Schnepel and Steigerwald).

The sandwich adds one square for each cluster. If cluster g has the share d_g of a contrast's
model-based variance, the sum has 1 / Σ d_g² degrees of freedom: all G where the shares are equal,
and about 3 for a column that sets three clusters apart.

In coordinates that whiten the information, d_g = aᵀB_g a for a contrast a of length 1 and the
cluster's own information B_g. Only large eigenvalues of B_g can make a large share, and there are
few of those however many clusters there are.

Let h be the mean leverage of the clusters under the weights d_g. Without clusters each row is one,
and the plain sandwich is 1 − h times too small. The corrected one is 1 / (1 − h) times too large if
all errors have one variance. Half of that stays, as a margin for errors that do not.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, orth

from .._data.groups import members
from .._data.sample import Sample
from .._numerics.arrays import Array, chunks, weighted_product
from .._numerics.plain import PlainData
from .reference import Directions, Reference, df_of, joint_moments
from .sums import group_sums
from .working import LEAST_INFORMATION, MAX_LEVERAGE, WorkingPredictor

#: Shares below this count as 0. Alone they would leave over 100 df, where t is all but normal.
LEAST_SHARE = 0.01
#: The leverage of each of two clusters. One that has more stands alone, and its error is not seen.
PAIRED_LEVERAGE = 0.5
#: The rows that are taken at a time, each of which brings the overlaps of its stratum along.
ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class _Overlaps(PlainData):
    """The rows that a cluster has in a stratum, where they are much of it."""

    #: Of each stratum: the standard error of its level, and the mean of its columns.
    errors: Array
    centers: Array
    #: Its ``cross`` over all clusters, which is 0 without sampling weights.
    whole_cross: Array
    stratum: Array
    cluster: Array
    #: An overlap's entries of B_g: of the stratum's level with itself, and with the coefficients.
    share: Array
    cross: Array

    @classmethod
    def of(
        cls, shift: WorkingPredictor, white: Array, variance: Array, clusters: Array, copies: Array
    ) -> _Overlaps:
        """``white`` and ``variance`` are the rows' columns, and the variances of their scores."""
        stratum, totals = shift.stratum, np.bincount(shift.stratum, variance)
        pairs, overlap = np.unique(clusters * len(totals) + stratum, return_inverse=True)
        cluster, own_stratum = np.divmod(pairs, len(totals))
        share = np.bincount(overlap, variance / totals[stratum])
        large = np.flatnonzero(share > LEAST_SHARE * copies[cluster])
        weights, root = variance / np.sqrt(totals[stratum]), np.sqrt(copies[cluster[large]])
        return cls(
            errors=np.sqrt(totals) / shift.totals,
            centers=shift.centers,
            whole_cross=group_sums(weights, stratum) @ white,
            stratum=own_stratum[large],
            cluster=cluster[large],
            share=share[large] / root,
            cross=sparse.csr_array(group_sums(weights, overlap))[large] @ white / root[:, None],
        )

    def added_variance(self, by_level: sparse.csr_array, a: Array) -> Array:
        """What the levels add to the variance of each column of a."""
        cross = np.einsum("ij,ji->i", (by_level * self.errors) @ self.whole_cross, a)
        return by_level.power(2) @ self.errors**2 + 2 * cross

    def added_shares(self, by_level: sparse.csr_array, a: Array) -> tuple[Array, Array]:
        """The same within each overlap of the strata that take part, and its cluster."""
        used = np.flatnonzero(np.isin(self.stratum, by_level.indices))
        b = by_level[:, self.stratum[used]].toarray().T * self.errors[self.stratum[used], None]
        return b * (b * self.share[used, None] + 2 * self.cross[used] @ a), self.cluster[used]


@dataclass(frozen=True)
class ClusterShares(PlainData):
    #: Infinite where each row is one.
    n_clusters: float
    #: From a gradient by the coefficients to a.
    to_white: Array
    #: B_g is the sum of the outer products of the ``axes`` whose ``cluster`` is g.
    axes: Array
    cluster: Array
    overlaps: _Overlaps

    @classmethod
    def of(
        cls, predictors: Iterable[WorkingPredictor], sample: Sample, rows: Array
    ) -> ClusterShares:
        """The predictors have the sample's ``rows``, in that order. The shift comes first."""
        by_row, weights = sample.clusters is None, sample.weights[rows]
        clusters = np.arange(len(rows)) if sample.clusters is None else sample.clusters[rows]
        clusters = clusters.astype(np.intp)
        # A sampling weight enters a score's variance twice, and each copy of a row is a cluster.
        twice = 1.0 if sample.counted else weights / weights.max()
        copies = weights if sample.counted and by_row else np.ones(clusters.max() + 1)
        to_white, axes, owners = [], [], []
        for k, predictor in enumerate(predictors):
            X, variance = predictor.X, twice * predictor.information
            meat = predictor.gram if sample.counted else weighted_product(X, variance, X)
            values, vectors = np.linalg.eigh(meat)
            roots = np.sqrt(np.maximum(values, LEAST_INFORMATION * variance.sum()))
            to_white.append(predictor.bread @ vectors * roots)
            white = X @ (vectors / roots)
            own, owner = _large_axes(white, variance / copies[clusters], clusters)
            axes.append(own * copies[owner, None] ** 0.25)  # so that d_g² counts for each copy
            owners.append(owner)
            if k == 0:  # only the shift has a level in each stratum
                overlaps = _Overlaps.of(predictor, white, variance, clusters, copies)
        count = np.inf if by_row else sample.n_clusters
        return cls(count, block_diag(*to_white), block_diag(*axes), np.hstack(owners), overlaps)

    @property
    def matters(self) -> bool:
        return bool(len(self.axes) or len(self.overlaps.share))

    @cached_property
    def _eigenvalues(self) -> Array:
        """Of each axis's B_g, along that axis."""
        return (self.axes**2).sum(axis=1)

    def each(self, directions: Directions) -> Reference:
        pieces = chunks(len(directions.by_coef), 1, ROWS_AT_ONCE)
        found = (self._shares(directions.rows(k)) for k in pieces)
        squares, leverage = np.hstack([np.empty((2, 0)), *found])
        df = np.minimum(df_of(2 * squares), self.n_clusters - 1)
        return Reference(df, self._for_leverage(leverage))

    def _for_leverage(self, leverage: Array) -> Array:
        """The factor of a standard error."""
        if self.n_clusters == np.inf:
            return (1 - np.minimum(leverage, MAX_LEVERAGE)) ** -0.5
        return (1 - np.minimum(leverage, PAIRED_LEVERAGE)) ** 0.25

    def _shares(self, directions: Directions) -> Array:
        """Σ d_g², and the mean leverage under the weights d_g.

        The first is quartic in a, so each quantity has to meet every axis.
        """
        overlaps, (by_coef, by_level) = self.overlaps, directions
        size = overlaps.centers.shape[1]
        by_coef = np.pad(by_coef, ((0, 0), (0, len(self.to_white) - by_coef.shape[1])))
        if by_level is not None:
            by_coef[:, :size] -= by_level @ overlaps.centers
        a = self.to_white.T @ by_coef.T
        total, terms, owners = (a**2).sum(axis=0), (self.axes @ a) ** 2, self.cluster
        leverage = self._eigenvalues @ terms
        if by_level is not None:
            total += overlaps.added_variance(by_level, a[:size])
            added, clusters = overlaps.added_shares(by_level, a[:size])
            if len(clusters):
                terms, owners = np.vstack([terms, added]), np.r_[owners, clusters]
        distinct, owners = np.unique(owners, return_inverse=True)
        if len(distinct) < len(owners):
            terms = group_sums(np.ones(len(owners)), owners) @ terms
        total[total == 0] = np.inf
        terms /= total
        return np.array([np.einsum("gi,gi->i", terms, terms), leverage / total])

    @cached_property
    def _by_cluster(self) -> list[Array]:
        """Positions in ``axes``, with a row for each cluster and a table for each count."""
        order = np.argsort(self.cluster)
        counts = np.bincount(self.cluster)[self.cluster[order]]
        return [order[counts == count].reshape(-1, count) for count in np.unique(counts)]

    def joint(self, by_coef: Array, count: float) -> Reference | None:
        """Equal shares give Hotelling's T², but for the leverage."""
        size = len(self.to_white)
        by_coef = np.pad(by_coef, ((0, 0), (0, -by_coef.shape[1] % size)))
        a = orth((by_coef.reshape(-1, size) @ self.to_white).reshape(by_coef.shape).T).T
        along = (a.reshape(len(a), by_coef.shape[1] // size, size) @ self.axes.T).T
        of_trace = of_entries = 0.0
        for own in self._by_cluster:
            roots = along[own].reshape(len(own), own.shape[1] * along.shape[1], len(a))
            squares = np.sum((roots @ roots.mT) ** 2)
            of_trace += 2 * squares
            of_entries += squares + np.sum((roots**2).sum(axis=(1, 2)) ** 2)
        df, lost = joint_moments(of_trace, of_entries, count)
        if (lost := max(lost, (count - 1) / (self.n_clusters - 1))) >= 1:
            return None
        leverage = self._eigenvalues @ (along**2).sum(axis=(1, 2)) / count
        factor = self._for_leverage(leverage) / np.sqrt(1 - lost)
        return Reference(min(df, self.n_clusters - count), factor)


def _large_axes(white: Array, variance: Array, clusters: Array) -> tuple[Array, Array]:
    """The large eigenvectors of each B_g, times the roots of their eigenvalues, and their g."""
    traces = np.bincount(clusters, variance * np.einsum("ij,ij->i", white, white))
    rows = np.flatnonzero(traces[clusters] > LEAST_SHARE)
    roots, clusters = white[rows] * np.sqrt(variance[rows, None]), clusters[rows]
    alone = np.bincount(clusters)[clusters] == 1
    axes, owners, others = [roots[alone]], [clusters[alone]], np.flatnonzero(~alone)
    for own in members(clusters[others]) if len(others) else []:
        root = roots[others[own]]
        few_rows = len(root) < root.shape[1]
        gram = root @ root.T if few_rows else root.T @ root
        if np.linalg.norm(gram) > LEAST_SHARE:  # which no eigenvalue exceeds
            values, vectors = np.linalg.eigh(gram)
            values, vectors = values[values > LEAST_SHARE], vectors.T[values > LEAST_SHARE]
            axes.append(vectors @ root if few_rows else vectors * np.sqrt(values[:, None]))
            owners.append(np.full(len(values), clusters[others[own[0]]]))
    return np.vstack(axes), np.hstack(owners)
