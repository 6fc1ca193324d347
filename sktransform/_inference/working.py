"""The linear working model of one predictor: its columns, and a level for each stratum.

Its rows have the fit's information, and the levels stand for h.
"""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array, pseudo_inverse, weighted_product
from .._numerics.floats import REMOTE
from .sums import group_sums

#: The share of the information that stands in for none, so that it can be divided by.
LEAST_INFORMATION = 1e-12
#: A cluster with a column of its own has leverage 1 there, and a score that is all rounding.
MAX_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True)
class WorkingPredictor:
    #: Centred in each stratum, which parts the coefficients from the levels.
    X: Array
    #: Of each row. The information is positive, and holds the row's weight.
    stratum: Array
    information: Array
    #: Of each stratum: the information on its level, and the mean of its columns.
    totals: Array
    centers: Array
    #: The information on the coefficients, and the inverse of that with their penalty.
    gram: Array
    bread: Array

    @classmethod
    def of(cls, X: Array, penalty: Array, information: Array, stratum: Array) -> WorkingPredictor:
        information, stratum = positive_information(information), stratum.astype(np.intp)
        totals = np.bincount(stratum, information)
        centers = group_sums(information / totals[stratum], stratum) @ X
        X = X - centers[stratum]
        gram = weighted_product(X, information, X)
        return cls(X, stratum, information, totals, centers, gram, pseudo_inverse(gram + penalty))


def positive_information(information: Array) -> Array:
    """Where the likelihood is not concave a row counts for next to nothing, and the total stays."""
    positive = np.maximum(information, LEAST_INFORMATION * np.abs(information).mean() + 1 / REMOTE)
    return positive * max(information.sum() / positive.sum(), LEAST_INFORMATION)
