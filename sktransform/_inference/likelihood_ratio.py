"""The p-values of a likelihood ratio, where plain χ² would be wrong."""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from .._fitting.training import Fit
from .._numerics.arrays import Array
from .chi_square import ChiSquareTest
from .covariance_type import CovarianceType

#: A statistic below this is that of an estimate on the boundary.
ZERO_STATISTIC = 1e-6
#: Below this leverage a 5% test rejects at most 6.3%, and keeps the p-value that rms gives it.
NEGLIGIBLE_LEVERAGE = 0.1
#: Thresholds this far apart share a probe of the trace. Under a leverage that matters they have
#: next to no rows in common.
PROBES = 32


class BoundaryTest(ChiSquareTest):
    """A likelihood ratio that tests a variance of 0, which is the least that it can be.

    Its p-value is the mean of those of χ² on df and on df − 1 (Stram and Lee). For two random
    effects at once, that is conservative.
    """

    __slots__ = ()

    @classmethod
    def of(cls, statistic: float, df: float) -> BoundaryTest:
        statistic, df, p = ChiSquareTest.of(statistic, df)
        if statistic < ZERO_STATISTIC:
            return cls(0.0, df, 1.0)
        return cls(statistic, df, (p + (float(chdtrc(df - 1, statistic)) if df > 1 else 0.0)) / 2)

    def __str__(self) -> str:
        return f"{super().__str__()}, allowing for the boundary"


class FewGroupsTest(ChiSquareTest):
    """A likelihood ratio, with the p-value of the Wald statistic that goes with it."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"{super().__str__()}, allowing for the number of groups"


def for_few_groups(test: ChiSquareTest, kind: CovarianceType, by_coef: Array) -> ChiSquareTest:
    """A likelihood ratio that tests these directions of the larger fit's coefficients."""
    if kind.sandwich or kind.working is None:
        return test
    t = kind.joint_reference(test.df, by_coef)
    pvalue = t.joint_pvalue(float(t.as_wald(test.statistic)), test.df)
    return FewGroupsTest(test.statistic, test.df, pvalue)


class BartlettTest(ChiSquareTest):
    """The plain statistic, whose p-value is that of the corrected one."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"{super().__str__()} with Bartlett's correction"


def for_thresholds(test: ChiSquareTest, reduced: Fit) -> ChiSquareTest:
    """Bartlett's correction, for what a CPM's thresholds take from the errors.

    Where neighbours in y lie about an error apart, the thresholds follow single rows, as the
    columns of a crowded linear model do. As there, errors look smaller by the mean leverage of a
    row, and the statistic is too large by 1 / (1 − leverage). That is the leverage of the
    ``reduced`` fit, which holds under the null.
    """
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
