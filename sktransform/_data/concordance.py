"""Agreement between a ranking and the order of the response."""

import numpy as np

from .._numerics.arrays import Array
from .._numerics.dominance import sum_smaller_before
from .ranks import Ranks
from .response import Response


def harrell_c(scores: Array, response: Response, weights: Array) -> float:
    """The share of pairs with a known order that ``scores`` has right; a tie counts a half."""
    ranks, n = Ranks.of(response), len(scores)
    # Sweep up the y axis. A row joins where it stops, and where it starts it is compared with
    # all that have joined.
    sweep = np.argsort(np.r_[2 * ranks.stop, 2 * ranks.start + 1])
    joining, compared = np.r_[weights, np.zeros(n)][sweep], np.r_[np.zeros(n), weights][sweep]
    pairs = compared @ np.cumsum(joining)
    if pairs == 0:
        raise ValueError("No two rows of y have a known order, so there is no concordance.")
    rank = np.unique(scores, return_inverse=True)[1][sweep % n]
    balance = sum_smaller_before(rank, joining) - sum_smaller_before(rank.max() - rank, joining)
    return float(0.5 + 0.5 * (compared @ balance) / pairs)
