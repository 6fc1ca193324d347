"""Another regressor's predictions, which are on the scale of y, as columns of η."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from .._numerics.arrays import Array
from .._numerics.floats import ALLOWANCE

#: The normal scores at which the predictions' quantiles are joined.
SCORES = np.linspace(-2.5, 2.5, 21)
SHARES = ndtr(SCORES) - ALLOWANCE


@dataclass(frozen=True)
class Reshaping:
    """Three rising functions of a prediction: itself, its log and its normal score.

    The first suits errors that add, the second errors that multiply, and the third a y of any
    other shape. Any sum of them with positive weights keeps the predictions' order.
    """

    knots: Array
    scores: Array
    #: The least prediction, if all are positive. Below it the log goes on as a straight line.
    least: float | None

    @classmethod
    def learn(cls, predictions: Array, weights: Array) -> Reshaping:
        quantiles = np.quantile(predictions, SHARES, weights=weights, method="inverted_cdf")
        knots, own = np.unique(quantiles, return_inverse=True)
        scores, least = np.bincount(own, SCORES) / np.bincount(own), float(predictions.min())
        return cls(knots, scores, least if least > 0 else None)

    def columns(self, predictions: Array) -> Array:
        columns = [predictions, np.interp(predictions, self.knots, self.scores)]
        if self.least is not None:
            ratio = predictions / self.least
            columns.append(np.log(np.maximum(ratio, 1)) + np.minimum(ratio, 1))
        return np.column_stack(columns)
