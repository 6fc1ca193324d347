"""The results of tests on one or more degrees of freedom."""

from typing import NamedTuple

from scipy.special import chdtrc

from .reference import NORMAL, Reference

#: Degrees of freedom this close to a whole number are that number.
WHOLE_DF = 1e-3


class ChiSquareTest(NamedTuple):
    """A statistic, its degrees of freedom and its p-value.

    ``df`` is a whole number, except for the penalised slopes of a default MLT's varying columns.
    """

    statistic: float
    df: float
    pvalue: float

    @classmethod
    def of(cls, statistic: float, df: float) -> ChiSquareTest:
        df = round(df) if abs(df - round(df)) < WHOLE_DF else float(df)
        return cls(float(statistic), df, float(chdtrc(df, statistic)))

    def __str__(self) -> str:
        return f"χ² = {self.statistic:.4g} on {round(self.df, 1)} df, p = {self.pvalue:.3g}"


class HotellingTest(ChiSquareTest):
    """A Wald statistic T² whose covariance is itself uncertain, with a p-value from F.

    For G equal clusters that is nearly the F of T² (G − df) / (df (G − 1)) on df and G − df.
    """

    _reference: Reference = NORMAL

    @classmethod
    def over(cls, reference: Reference, statistic: float, df: float) -> ChiSquareTest:
        plain = ChiSquareTest.of(statistic, df)
        if reference == NORMAL:
            return plain
        test = cls(plain.statistic, plain.df, reference.joint_pvalue(statistic, df))
        test._reference = reference
        return test

    def __str__(self) -> str:
        return super().__str__().replace("χ²", "T²")


def reference_of(test: ChiSquareTest) -> Reference:
    return test._reference if isinstance(test, HotellingTest) else NORMAL
