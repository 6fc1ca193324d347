"""Starting values: least squares on normal scores."""

import numpy as np
from scipy.special import ndtri

from .._numerics.arrays import Array
from .likelihood import Likelihood, Point


def starting_point(likelihood: Likelihood, cdf: Array, index: Array) -> Point:
    """``cdf`` is the marginal CDF at the cuts between cells, and ``index`` each row's two cuts."""
    link, share = likelihood.link, likelihood.weights / likelihood.n
    normal = ndtri(cdf)
    density, below = np.exp(-0.5 * normal**2)[index] / np.sqrt(2 * np.pi), cdf[index]
    scores = (density[0] - density[1]) / (below[1] - below[0])  # the mean over the row's interval

    # X is white, so this is the regression. Ties and censoring shrink it by the scores' variance.
    slopes = (share * scores) @ likelihood.X
    variance = (share * scores) @ scores
    unexplained = max(1 - slopes @ slopes / variance, 1e-4)
    coef = link.spread * slopes / (variance * np.sqrt(unexplained))

    # The quantiles of xβ + ε: exact if xβ is constant, or is normal and dwarfs ε.
    error, signal = link.ppf(cdf[1:-1]) - link.center, coef @ coef
    blend = (link.spread * error + signal * normal[1:-1]) / np.sqrt(link.spread**2 + signal)
    theta = likelihood.design.start(link.center + blend, cdf[1:-1])

    # In a doubly exponential tail Newton gains only 1 in z a step, so no row may start deep.
    for halvings in range(40):
        point = likelihood.at(theta / 2**halvings, coef / 2**halvings)
        if not link.doubly_exponential or point.by_row.min() > -max(likelihood.n, 100):
            break
    return point
