"""Rubin's rules, for estimates and tests from multiple imputations."""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from .._numerics.arrays import Array
from .chi_square import ChiSquareTest, reference_of
from .parameters import Parameters
from .reference import MOST_DF, Reference


def rubin(
    values: Array, errors: Array, references: list[Reference]
) -> tuple[Array, Reference, Array]:
    """From a row for each imputation: the standard errors, their t, and the fraction missing."""
    errors = np.array([se * own.factor for se, own in zip(errors, references, strict=True)])
    complete_df = np.array([own.df for own in references]).mean(axis=0)
    m = len(values)
    between = (1 + 1 / m) * values.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    share = between / np.where(total > 0, total, np.nan)
    observed_df = (1 - 2 / (complete_df + 3)) * complete_df * (1 - share)
    with np.errstate(divide="ignore"):
        df = 1 / (share**2 / (m - 1) + 1 / observed_df)
    return np.sqrt(total), Reference(df), share + (1 - share) * 2 / (df + 3)


def pooled_test(every: list[Parameters], chosen: Array) -> ChiSquareTest:
    """D₁ of Li, Raghunathan and Rubin, times its df: Wald's statistic over 1 + r.

    r = (1 + 1/m) tr(B W⁻¹) / df is the mean relative increase in variance, for the covariances B
    between the m imputations and W within them.
    """
    m, first = len(every), every[0]
    values = np.array([own.coefficients.values for own in every])
    within = np.hstack([own.coefficients.factor for own in every]) / np.sqrt(m)

    def test(these: Array) -> ChiSquareTest:
        coefficients = replace(first.coefficients, values=these, factor=within)
        return replace(first, coefficients=coefficients).test(chosen)

    statistic, df, _ = test(values.mean(axis=0))
    spread = sum(test(gap).statistic for gap in values - values.mean(axis=0)) / (m - 1)
    references = [reference_of(own.test(chosen)) for own in every]
    complete_df, factor = np.array([(own.df, own.factor**2) for own in references]).mean(axis=0)
    r, t = (1 + 1 / m) * spread / (df * factor), df * (m - 1)
    with np.errstate(divide="ignore", over="ignore"):
        inverse = np.reciprocal(np.float64(r))
        if t > 4:
            imputed_df = 4 + (t - 4) * (1 + (1 - 2 / t) * inverse) ** 2
        else:
            imputed_df = t * (1 + 1 / df) / 2 * (1 + inverse) ** 2
    # With nothing missing, what follows is the test of one fit.
    shrunk, rest = statistic / (1 + r), 1 / (1 / imputed_df + 1 / complete_df + 1 / MOST_DF)
    return ChiSquareTest(shrunk, df, float(fdtrc(df, rest, shrunk / (df * factor))))
