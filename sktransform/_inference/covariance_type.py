"""Which covariance a sample calls for, and the distributions of its limits and tests."""

from dataclasses import dataclass

import numpy as np

from .._data.sample import Sample
from .._numerics.arrays import Array
from .chi_square import ChiSquareTest, HotellingTest
from .estimate import critical_value
from .reference import NORMAL, Directions, Reference, WorkingModel

AMBIGUOUS = (
    "sample_weight holds whole numbers, which may be counts of rows or sampling weights, and "
    "limits and tests differ greatly between the two. Fit with weight_type='counts' if weight 3 "
    "means three observed rows, or with weight_type='sampling' for survey weights."
)


@dataclass(frozen=True)
class CovarianceType:
    sandwich: bool
    #: Whether the sandwich is corrected for few clusters.
    corrected: bool
    n_clusters: int
    description: str
    #: Why there can be no limits or tests.
    refusal: str | None
    #: Whether each contrast gets degrees of freedom of its own, and from what once that is fitted.
    own_df: bool = False
    working: WorkingModel | None = None

    @classmethod
    def of(cls, sample: Sample, covariance: str, has_likelihood: bool = True) -> CovarianceType:
        """``covariance`` is the estimators' argument."""
        count, weights = sample.n_clusters, sample.weights
        sandwich = bool(count) or not (sample.counted and has_likelihood)
        if sandwich and covariance == "model":
            raise ValueError(
                "covariance='model' does not hold with clusters or sampling weights. Use 'auto', "
                "or 'sandwich' for normal limits."
            )
        sandwich |= covariance == "sandwich"
        own_df = covariance == "auto" and (sandwich or sample.grouping is not None)
        corrected = bool(count) and covariance == "auto"
        weighted = not count and bool((weights != 1).any())
        text = f"sandwich, by {'cluster' if count else 'row'}" if sandwich else "model-based"
        if corrected:
            text += ", corrected for leverage"
        elif weighted and sample.counted:
            text += f", with weights as counts ({weights.sum():,.0f} in all)"
        elif weighted:
            text += ", with sampling weights"
        ambiguous = weighted and sample.counted and sample.weight_type == "auto"
        return cls(sandwich, corrected, count, text, AMBIGUOUS if ambiguous else None, own_df)

    @property
    def df(self) -> float:
        """The most that a contrast can have."""
        return self.n_clusters - 1 if self.corrected else np.inf

    def check(self) -> None:
        """Raise a ``ValueError`` if limits and tests must be refused."""
        if self.refusal:
            raise ValueError(self.refusal)

    def critical_value(self, confidence_level: float) -> float:
        self.check()
        return critical_value(confidence_level, self.df)

    @property
    def df_differ(self) -> bool:
        """Whether ``reference`` depends on the directions. If not, it is t on ``df``."""
        return self.working is not None and self.working.matters

    def reference(self, directions: Directions) -> Reference:
        """Of each of these quantities, which may be NaN where the data cannot tell."""
        if self.working is None:
            return Reference(self.df)
        return self.working.each(directions._replace(by_coef=np.nan_to_num(directions.by_coef)))

    def can_test(self, df: int) -> bool:
        """The clusters' scores sum to 0, so they span one dimension fewer than their number."""
        return not 0 < self.n_clusters <= df

    def joint_reference(self, df: float, by_coef: Array | None) -> Reference:
        """Of df contrasts. Without their directions, all clusters count alike."""
        if self.working is None or by_coef is None:
            if not self.corrected:
                return NORMAL
            return Reference(self.n_clusters - df, (self.df / (self.n_clusters - df)) ** 0.5)
        if (reference := self.working.joint(by_coef, df)) is None:
            units = "clusters" if self.n_clusters else "rows"
            raise ValueError(
                f"A test on {df} df needs more {units} than that, and too few of them inform these "
                "coefficients. Test fewer, or merge rare levels."
            )
        return reference

    def test(self, statistic: float, df: int, by_coef: Array | None = None) -> ChiSquareTest:
        """The test of a Wald statistic."""
        return HotellingTest.over(self.joint_reference(df, by_coef), statistic, df)
