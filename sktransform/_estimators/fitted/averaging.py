"""The weights and clusters of the training rows, for when ``average=True`` averages those."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._data.frames import as_array
from ..._data.sample import Sample
from ..._data.weights import counted_rows, read_weights
from ..._numerics.arrays import Array


@dataclass(frozen=True)
class TrainingUnits:
    """A fit's weights and clusters, for when its own rows come back with some columns changed."""

    #: One for each row that ``fit`` was given. None if it had none.
    weights: Array | None
    clusters: Array | None
    kept: Array
    checksums: Array

    @classmethod
    def of(cls, sample: Sample, sample_weight: Any) -> TrainingUnits | None:
        one_for_all = sample_weight is None or np.isscalar(sample_weight)
        n = len(sample.weights) if one_for_all else len(as_array(sample_weight))
        weights = read_weights(sample_weight, n)
        kept, clusters = counted_rows(weights), None
        groups = sample.grouping.codes if sample.grouping else sample.clusters
        if groups is not None:
            clusters = np.zeros(n, groups.dtype)
            clusters[kept] = groups
        elif (weights == 1).all():
            return None
        own = None if (weights == 1).all() else weights.copy()
        return cls(own, clusters, kept, checksums_of(sample.X, sample.stratum))

    def has(self, X: Array, stratum: Array | None) -> bool:
        """Whether these are the training rows in their order, as any unchanged column shows."""
        if X.shape[0] != len(self.kept):
            return False
        own = checksums_of(X[self.kept], None if stratum is None else stratum[self.kept])
        same = np.isclose(own, self.checksums, rtol=1e-6, atol=0)
        return bool((same & (self.checksums != 0)).any())


def checksums_of(X: Array, stratum: Array | None) -> Array:
    """For each column and the strata, a number that depends on the rows' order; 0 if constant."""
    by_place = np.sin(np.arange(1, X.shape[0]) ** 2.0)
    of_strata = 0.0 if stratum is None else np.diff(stratum.astype(float)) @ by_place
    return np.append((X[1:] - X[:-1]).T @ by_place, of_strata)
