"""The arguments of ``fit``, as one validated sample."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.frames import Column, read_columns
from ..._data.grouping import Grouping
from ..._data.groups import read_clusters
from ..._data.response import read_response
from ..._data.sample import Sample
from ..._data.terms import Terms
from ..._data.weights import check_counts, counted_rows
from ..._numerics.arrays import Array
from ..._numerics.sparse import dense
from .features import learn_features
from .repeated_scale import check_scale_apart
from .strata import with_strata

#: The fewest clusters for limits, by ``covariance``. The default holds its level from so many up.
ENOUGH_CLUSTERS = {"auto": 6, "sandwich": 10}


def read_sample(
    estimator: Any, X: Any, y: Any, labels: Array | None, sample_weight: Any, clusters: Any
) -> tuple[Terms, Sample]:
    """Rows without weight are dropped first, so that they shape nothing."""
    terms, (matrix, _, strata), weights = learn_features(estimator, X, sample_weight)
    response, kept = read_response(y, labels, len(weights)), counted_rows(weights)
    if (weight_type := estimator.weight_type) == "counts":
        check_counts(weights)
    groups = None if clusters is None else read_clusters(clusters, len(weights))[kept]
    if not kept.all():
        matrix, response, weights = matrix[kept, :], response[kept], weights[kept]
    stratum = np.zeros(len(weights), np.uint8)
    sample = Sample(matrix, terms.roles, response, weights, [None], stratum, groups, weight_type)
    check_scale_apart(sample, terms.coef_names)

    if terms.group is not None:
        column = read_columns(X)[terms.group]
        if estimator._given_groups is not None:
            column = Column(column.name, estimator._given_groups)
        sample = replace(sample, grouping=Grouping.learn(column, kept))
        _check_random(estimator, sample)
    if groups is not None:
        enough = ENOUGH_CLUSTERS.get(estimator.covariance, 2)
        _check_clusters(sample.n_clusters, enough, for_limits=estimator.alpha != "auto")
    return terms, with_strata(sample, strata, kept) if terms.strata else sample


def _check_random(estimator: Any, sample: Sample) -> None:
    """Refuse what a fit with random effects leaves out."""
    assert sample.grouping is not None
    instead = "Drop it, or drop random and pass the groups as clusters."
    refused = {
        "scale": bool(sample.roles.scale),
        "alpha='auto'": estimator.alpha == "auto",
        "l1_ratio": bool(estimator.alpha and estimator.l1_ratio),
        "covariance='sandwich'": estimator.covariance == "sandwich",
        "sampling weights, which are any that are not whole numbers": not sample.counted,
    }
    if sample.clusters is not None:
        raise ValueError(
            "random cannot be combined with clusters. Choose one: random for effects within a "
            "group and for its own predictions, or clusters for effects on the population."
        )
    if sample.response.entry is not None:
        raise ValueError(
            "random cannot be combined with delayed entry, under which the groups that are seen "
            "are not a fair sample of all. Drop random, and pass the groups as clusters."
        )
    for name, used in refused.items():
        if used:
            raise ValueError(f"random cannot be combined with {name}. {instead}")
    sample.grouping.check(sample.weights, dense(sample.X[:, sample.roles.slope]))


def _check_clusters(count: int, enough: int, for_limits: bool) -> None:
    """Those of ``alpha="auto"`` only make its folds."""
    if count == 1:
        raise ValueError(
            f"clusters has only one value. The sandwich needs several: {enough} or more."
        )
    if for_limits and count < enough:
        warnings.warn(
            f"With only {count} clusters limits and tests are unreliable. The sandwich needs "
            f"{enough} or more; a few groups are better made columns of X, or strata.",
            UserWarning,
            stacklevel=7,
        )
