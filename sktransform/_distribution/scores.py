"""How well each row's distribution predicts its outcome."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._data.ranks import resolution
from .._data.response import Response, read_response
from .._numerics.arrays import Array
from .batch import Batch
from .distribution import LARGE_PIECE, Distribution
from .moments import where_finite
from .quadrature import Quadrature


def read_outcomes(y: Any, dist: Distribution) -> Response:
    """One outcome for each distribution."""
    if not isinstance(dist, Distribution):
        raise TypeError(f"dist must come from predict_distribution; got {type(dist).__name__}.")
    if len(dist.shape) != 1:
        raise ValueError(f"dist must have one distribution a row; got shape {dist.shape}.")
    return read_response(y, dist._model.labels, len(dist))


def by_row(f: Callable[[Batch, Response], Array], dist: Distribution, response: Response) -> Array:
    rows = np.arange(len(response))
    return dist._each(lambda batch, own: f(batch, response[own]), rows, piece=LARGE_PIECE)


def binned_log_likelihood(dist: Distribution, response: Response, edges: Array) -> Array:
    """The log probability of the bins (edge, next edge] that each row overlaps.

    Bins without fitted mass count as probability 1 / (2n), half a training row.
    """
    low, high = dist._model.strata[0].h.span
    slack, cuts = resolution(edges, high - low), np.r_[-np.inf, edges, np.inf]
    first, censored = np.searchsorted(edges + slack, response.upper), ~response.exact
    end = first + 1
    first[censored] = np.searchsorted(edges - slack, response.lower[censored], side="right")

    def log_mass(batch: Batch, first: Array, end: Array) -> Array:
        if batch.varying is not None:
            return batch.log_mass(batch.h.at(cuts[first]), batch.h.at(cuts[end]))
        heights = batch.h.at(cuts)
        return batch.log_mass(heights[first], heights[end])

    result = dist._each(log_mass, first, end)
    return np.where(result == -np.inf, -np.log(2 * dist._model.n), result)


def log_density(batch: Batch, response: Response) -> Array:
    """The log density, or the log probability of a censored row, a floor or a ceiling."""
    density, (lower, upper) = batch.log_density(response.upper), batch.h.enclosing(response)
    return np.where(response.exact & (lower == upper), density, batch.log_mass(lower, upper))


def crps(batch: Batch, response: Response) -> Array:
    """The continuous ranked probability score."""
    if not response.exact.all():
        raise ValueError(
            "CRPS has no meaning for a censored y, whose distance from a prediction is unknown. "
            "Use score, interval_log_likelihood or concordance."
        )
    integral = partial(Quadrature.crps, y=response.upper)
    return where_finite(batch, False, np.logical_or(*batch.heavy_tails(0.5)), integral)


def probability_range(batch: Batch, response: Response) -> Array:
    """The probability below what is known of each row, and that up to its top: two columns."""
    lower, upper = batch.h.enclosing(batch.h.widen_ties(response))
    return np.c_[batch.link.cdf(batch.z(lower)), batch.link.cdf(batch.z(upper))]


def ranking(dist: Distribution) -> Array:
    """Numbers that order the rows as their medians do, with ties broken by the shift."""
    if dist._model.one_h:
        return dist.linear_predictor
    medians = dist._each(lambda batch: batch.h.inverse(batch.height(batch.link.ppf(np.array(0.5)))))
    coarse, fine = (np.unique(v, return_inverse=True)[1] for v in (medians, dist.linear_predictor))
    return coarse * len(fine) + fine
