"""Bartlett's correction of a likelihood ratio, for what a CPM's thresholds take from the errors.

Where neighbours in y lie about an error apart, the thresholds follow single rows, as the columns
of a crowded linear model do. As there, errors look smaller by the mean leverage of a row, and the
statistic is too large by 1 / (1 − leverage).
"""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from .._fitting.training import Fit
from .estimate import ChiSquareTest

#: Below this leverage a 5% test rejects at most 6.3%, and keeps the p-value that rms gives it.
NEGLIGIBLE_LEVERAGE = 0.1
#: Thresholds this far apart share a probe of the trace. Under a leverage that matters they have
#: next to no rows in common.
PROBES = 32


class BartlettTest(ChiSquareTest):
    """The plain statistic, whose p-value is that of the corrected one."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"{super().__str__()} with Bartlett's correction"


def corrected(test: ChiSquareTest, reduced: Fit) -> ChiSquareTest:
    """The leverage is that of the ``reduced`` fit, which holds under the null."""
    if (share := leverage(reduced)) <= NEGLIGIBLE_LEVERAGE:
        return test
    pvalue = chdtrc(test.df, test.statistic * max(1 - share, 0.0))
    return BartlettTest(test.statistic, test.df, float(pvalue))


def leverage(fit: Fit) -> float:
    """The share of the information on the rows' shifts that θ takes: tr(B A⁻¹ Bᵀ) / tr D."""
    step, weights = fit.step, fit.training.outcome.likelihood.weights
    design, rows = step.face.design, sparse.eye_array(len(weights), format="csc")
    cross = design.gather_by(np.sqrt(weights) * step.derivatives.cross[0], rows)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], design.size)
    turns = np.arange(design.size) % PROBES
    probes = (signs * (turns == turn) for turn in range(min(PROBES, design.size)))
    taken = sum((cross @ v) @ (cross @ step.information.block.solve(v)) for v in probes)
    return float(taken / (weights @ step.derivatives.predictor_information[0, 0]))
