"""The two sets of rows that a comparison sets against each other."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.groups import read_clusters
from .._data.weights import are_counts, check_counts, read_weights
from .._distribution.distribution import Distribution
from .._distribution.quantities import Group
from .._estimators.fitted.averaging import checksums_of
from .._estimators.fitted.comparisons import paired
from .._estimators.linear import Features, LinearModel
from .._estimators.unwrap import Unwrapped
from .._inference.covariance_type import AMBIGUOUS
from .._inference.estimate import Estimate
from .._inference.reference import Reference
from .._inference.sampled import Sampled, independent
from .._numerics.arrays import Array


@dataclass(frozen=True)
class Sides:
    """X1 and X2, as a linear model sees them."""

    inner: Unwrapped
    features: list[Features]
    #: How each side was sampled, if it is averaged. Otherwise this is empty.
    samples: list[Sampled]

    @classmethod
    def read(
        cls, inner: Unwrapped, X1: Any, X2: Any, average: bool, sample_weight: Any, clusters: Any
    ) -> Sides:
        features = [inner.read(X) for X in (X1, X2)]
        if average:
            samples = _read_samples(inner.model, features, sample_weight, clusters)
            return cls(inner, features, samples)
        if sample_weight is not None or clusters is not None:
            raise ValueError("sample_weight and clusters describe averaged rows. Set average=True.")
        return cls(inner, features, [])

    def shift(self, confidence_level: float) -> Estimate:
        """(x2 − x1)β for each pair of rows, which must be in one stratum."""
        return self.inner.model._shift_contrast(*self.features, confidence_level)

    def distributions(self) -> list[Distribution]:
        """Of a regressor's rows, one by one."""
        return [self.inner.model._population(own) for own in self.features]

    def groups(self, first: Distribution, second: Distribution) -> tuple[Group, Group]:
        """Those ``distributions``, averaged if the sides are."""
        one, other = self.samples or (None, None)
        return Group(first._law, one), Group(second._law, other)

    def reference(self) -> Reference:
        """Of each comparison. It is that of the shifts, which all quantities move with."""
        kind = self.inner.kind
        if not kind.df_differ:
            return Reference(kind.df)
        first, second = map(self.inner.model._directions, self.features)
        if not self.samples:
            i, j = paired(len(first.by_coef), len(second.by_coef))
            return kind.reference(second.rows(j).less(first.rows(i)))
        one, other = self.samples
        gap = second.averaged(other.rows, other.shares).less(first.averaged(one.rows, one.shares))
        return kind.reference(gap).pick(0)

    def averaged_matrices(self) -> list[Array]:
        """Of the rows that have weight."""
        pairs = zip(self.features, self.samples, strict=True)
        return [own.matrix[sampled.rows] for own, sampled in pairs]

    def error_of_averages(self, values: list[Array], by_coef: Array) -> Array:
        """Of the mean of the second ``values`` less that of the first, with this gradient by β."""
        one, other = (own.influence(v) for own, v in zip(self.samples, values, strict=True))
        of_fit = self.inner.coefficients.standard_errors(by_coef[None])[0]
        pairs = zip(self.features, self.samples, strict=True)
        unseen = any(X.unseen is not None and X.unseen[own.rows].any() for X, own in pairs)
        return np.hypot(of_fit, np.linalg.norm(other - one)) * (np.nan if unseen else 1.0)


def _read_samples(
    model: LinearModel, features: list[Features], sample_weight: Any, clusters: Any
) -> list[Sampled]:
    """With equally many rows, both sides are the same subjects."""
    sizes = [len(own.matrix) for own in features]
    same_subjects = min(sizes) in (1, max(sizes))
    stated = sample_weight is not None or clusters is not None
    if stated and not same_subjects:
        raise ValueError(
            f"X1 has {sizes[0]} rows and X2 has {sizes[1]}, so sample_weight and clusters cannot "
            "describe both. Give them the same rows, or one of them a single row."
        )
    groups = None if clusters is None else read_clusters(clusters, max(sizes))
    if (units := model._units) is not None:
        if same_subjects and any(units.has(own.matrix, own.stratum) for own in features):
            sample_weight = units.weights if sample_weight is None else sample_weight
            groups = units.clusters if groups is None else groups
        elif not stated and any(checksums_of(own.matrix, own.stratum).any() for own in features):
            warnings.warn(
                "The fit had sample_weight, clusters or random, but these are not its rows in its "
                "order, so they are averaged as equal and independent. Pass their own "
                "sample_weight or clusters, or sample_weight=1 if that is right.",
                stacklevel=4,
            )

    whole = _sampled(read_weights(sample_weight, max(sizes)), groups, model.weight_type)
    if sizes[0] == sizes[1]:
        return [whole, whole]
    other = Sampled.of(np.ones(min(sizes)), None, True)
    return list(independent(whole, other) if sizes[0] > sizes[1] else independent(other, whole))


def _sampled(weights: Array, clusters: Array | None, weight_type: str) -> Sampled:
    if weight_type == "counts":
        check_counts(weights)
    counted = weight_type != "sampling" and are_counts(weights)
    if counted and weight_type == "auto" and clusters is None and weights.max() > 1:
        raise ValueError(AMBIGUOUS)
    return Sampled.of(weights, clusters, counted)
