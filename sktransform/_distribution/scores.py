"""How well each row's distribution predicts its outcome."""

import numpy as np

from .._data.ranks import resolution
from .._data.response import Response
from .._numerics.arrays import Array
from .distribution import Distribution
from .quadrature import Quadrature


def binned_log_likelihood(dist: Distribution, response: Response, edges: Array) -> Array:
    """The log probability of the bins (edge, next edge] that each row overlaps.

    Bins without fitted mass count as probability 1 / (2n), half a training row.
    """
    h = dist._model.h
    heights = np.concatenate([[-np.inf], h.at(edges), [np.inf]])
    slack = resolution(edges, h.span[1] - h.span[0])
    first, censored = np.searchsorted(edges + slack, response.upper), ~response.exact
    end = first + 1
    first[censored] = np.searchsorted(edges - slack, response.lower[censored], side="right")
    by_row = dist._log_mass(heights[first], heights[end])
    return np.where(by_row == -np.inf, -np.log(2 * dist._model.n), by_row)


def log_density(dist: Distribution, response: Response) -> Array:
    """The log density, or the log probability of a censored row, a floor or a ceiling."""
    lower, upper = dist._model.h.enclosing(response)
    density = dist.logpdf(response.upper if dist._model.labels is None else dist.levels[0])
    return np.where(response.exact & (lower == upper), density, dist._log_mass(lower, upper))


def crps(dist: Distribution, response: Response) -> Array:
    """The continuous ranked probability score."""
    if not response.exact.all():
        raise ValueError(
            "CRPS has no meaning for a censored y, whose distance from a prediction is unknown. "
            "Use score, interval_log_likelihood or concordance."
        )
    infinite = min(dist._model.tail_indices) <= 0.5
    return dist._integrate(Quadrature.crps, response.upper) + (np.inf if infinite else 0.0)
