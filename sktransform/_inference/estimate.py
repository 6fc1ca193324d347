"""Results with confidence limits."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._numerics.arrays import Array
from .._numerics.floats import ALLOWANCE
from .reference import NORMAL, Reference


class _Fields(NamedTuple):
    estimate: Array
    se: Array
    low: Array
    high: Array


class Estimate(_Fields):
    """An ``estimate`` with its ``se`` and its confidence limits ``low`` and ``high``, of one shape.

    ``se`` is NaN where the limits come from inverting a band. All but ``estimate`` are NaN where
    the data cannot identify the quantity.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor, contrast
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> shift = contrast(CPMRegressor().fit(X[:, [0]], y), [[50]], [[55], [60]])
    >>> estimate, se, low, high = shift
    >>> shift.exp().to_frame().round(4)
       estimate      se     low    high       p
    0    1.1276  0.0348  1.0615  1.1979  0.0001
    1    1.2715  0.0784  1.1267  1.4349  0.0001
    """

    #: How many standard errors the estimate lies from no effect, and the distribution of that.
    _statistic: Array | float = np.nan
    _reference: Reference = NORMAL

    def __repr__(self) -> str:
        fields = (
            f"{name}={values:.4g}" if np.ndim(values) == 0 else f"{name}={values!r}"
            for name, values in self._asdict().items()
        )
        return f"Estimate({', '.join(fields)})"

    @property
    def pvalue(self) -> Array:
        """Of the two-sided test of no effect: a difference of 0, a ratio of 1 or an index of 1/2.

        It is below 0.05 where 95% limits leave that value out. It is NaN for an estimate that
        compares nothing, such as that of ``mean_ci``.
        """
        return self._reference.pvalue(self._statistic + np.zeros(np.shape(self.estimate)))

    @np.errstate(over="ignore", invalid="ignore")
    def exp(self) -> Estimate:
        """exp of the estimate and its limits, with the same ``pvalue``.

        For a contrast of shifts under the logit link that is the odds ratio of a larger y. Under
        cloglog it is the hazard ratio of X1 to X2.
        """
        return mapped(self, np.exp, np.exp(self.estimate))

    def to_frame(self) -> Any:
        """A pandas ``DataFrame`` with a row for each entry, and ``p`` if there is a test."""
        import pandas as pd

        columns, shape = self._asdict(), np.shape(self.estimate)
        if not np.isnan(pvalue := self.pvalue).all():
            columns["p"] = pvalue
        index = pd.MultiIndex.from_product(list(map(range, shape))) if len(shape) > 1 else None
        return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()}, index)


def critical_value(confidence_level: float, df: float = np.inf) -> float:
    """How many standard errors a two-sided limit lies from its estimate: a quantile of t."""
    return float(Reference(df).critical(confidence_level))


def with_test(
    result: Estimate, statistic: Array | float, reference: Reference = NORMAL
) -> Estimate:
    """With the ``pvalue`` of a t statistic."""
    result = Estimate(*result)
    result._statistic, result._reference = statistic, reference
    return result


def wald(estimate: Array, se: Array, critical: Array | float) -> Estimate:
    """Symmetric limits."""
    return Estimate(estimate, se, estimate - critical * se, estimate + critical * se)


@np.errstate(divide="ignore", invalid="ignore")
def wald_effect(
    estimate: Array, se: Array, confidence_level: float, reference: Reference
) -> Estimate:
    """Symmetric limits, and a test against 0."""
    result = wald(estimate, se, reference.critical(confidence_level))
    return with_test(result, np.where((estimate == 0) & (se == 0), 0.0, estimate / se), reference)


def mapped(inner: Estimate, f: Callable[[Array], Array], slope: Array) -> Estimate:
    """An increasing f of an estimate. Its limits are f of the limits, so they stay in f's range."""
    result = Estimate(f(inner.estimate), slope * inner.se, f(inner.low), f(inner.high))
    return with_test(result, inner._statistic, inner._reference)


def probability_limits(
    p: Array, se: Array, confidence_level: float, reference: Reference = NORMAL
) -> Estimate:
    """Limits formed on the logit scale, so that they stay inside [0, 1], and a test against 1/2."""
    # Equal rows have a standard error of 0, beside which any rounding would be significant.
    p = np.where(np.abs(p - 0.5) < ALLOWANCE, 0.5, p)[()]
    slope = p * (1 - p)
    inner = wald_effect(
        logit(p), se / np.where(slope > 0, slope, np.inf), confidence_level, reference
    )
    statistic = np.where(slope > 0, inner._statistic, np.nan)
    return with_test(Estimate(p, se, expit(inner.low), expit(inner.high)), statistic, reference)
