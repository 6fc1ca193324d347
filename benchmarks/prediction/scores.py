"""Scores of predicted quantiles, the one form of prediction that every model can give."""

import numpy as np

# The midpoints of 50 equal cells of probability. They include 0.05 and 0.95.
LEVELS = np.arange(1, 100, 2) / 100


def crps(y, quantiles):
    """For each row, twice the integral of the pinball loss over levels, by the midpoint rule."""
    error = y[:, None] - quantiles
    return 2 * np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(axis=1)


def by_row(y, quantiles):
    """The CRPS, whether the central 90% interval covers y, and that interval's width."""
    low, high = quantiles[:, np.isin(LEVELS, [0.05, 0.95])].T
    return {"crps": crps(y, quantiles), "covered": (low <= y) & (y <= high), "width": high - low}
