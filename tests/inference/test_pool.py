"""Rubin's rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_cases import DATA, X
from scipy import stats

from sktransform import CPMRegressor, MLTRegressor, ProbabilisticIndexModel, anova, effects, pool


def imputed(k):
    noise = np.random.default_rng(k).normal(size=300)
    return X.assign(x2=X.x2.where(X.index % 3 > 0, noise))


@pytest.mark.parametrize("clusters", [None, np.arange(300) % 15])
@pytest.mark.parametrize("Linear", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel])
def test_rubin_s_rules(Linear, clusters):
    fits = [Linear().fit(imputed(k), DATA.y, clusters=clusters) for k in range(4)]
    tables = [own.summary().columns for own in fits]
    coef = np.array([own["coef"] for own in tables])
    se = np.array([own["se"] * own.get("se_factor", 1) for own in tables])
    within, between = np.mean(se**2, axis=0), 1.25 * coef.var(axis=0, ddof=1)
    df = 3 * (1 + within / between) ** 2
    if "df" in tables[0]:
        whole = np.mean([own["df"] for own in tables], axis=0)
        df = 1 / (1 / df + 1 / ((1 - 2 / (whole + 3)) * whole * within / (within + between)))
    table, t = pool(fits, 0.9), stats.t(df, coef.mean(axis=0), np.sqrt(within + between))
    assert_allclose([table["low"], table["high"]], t.interval(0.9))
    assert_allclose(table["p"], 2 * np.minimum(t.cdf(0), t.sf(0)))
    assert_allclose(table["fmi"], (between / within + 2 / (df + 3)) / (between / within + 1))


def test_equal_fits_pool_to_their_own_table():
    fits = [CPMRegressor(scale="x1").fit(X, DATA.y) for _ in range(2)]
    own = fits[0].summary().to_frame()
    assert_allclose(pool(fits).to_frame()[own.columns], own)


def test_coefficients_that_mean_different_things_are_refused():
    def fits(formula):
        return [CPMRegressor(formula=formula).fit(imputed(k), DATA.y) for k in range(2)]

    assert len(pool(fits("rcs(x2, [-1, 0, 1]) + rcs(x3, 3)")).names) == 4
    model = CPMRegressor().fit(X, DATA.y)
    for given, message in [
        (fits("rcs(x2, 3)"), r"rcs\(x2, 3\) has learned .*knots.* Write those numbers"),
        ([model, model], "each an object of its own"),
        ([model], "two fits or more"),
        ([model, CPMRegressor("probit").fit(X, DATA.y)], "probit link"),
        ([model, *fits("x1 + x2")], "differ in their coefficients: .'x3'."),
    ]:
        with pytest.raises(ValueError, match=message):
            pool(given)


@pytest.mark.parametrize("m", [3, 8])
def test_a_pooled_test_is_d1(m):
    fits = [CPMRegressor().fit(imputed(k), DATA.y) for k in range(m)]
    coef, within = np.array([own.coef_ for own in fits]), np.mean([f.coef_cov_ for f in fits], 0)
    r, t = (1 + 1 / m) * np.trace(np.linalg.solve(within, np.cov(coef.T))) / 3, 3 * (m - 1)
    d1 = coef.mean(axis=0) @ np.linalg.solve(within, coef.mean(axis=0)) / (3 * (1 + r))
    p = stats.f(3, 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2).sf(d1)
    table = anova(fits)
    assert_allclose(table.to_frame().loc["(all)"], [3 * d1, 3, p], rtol=1e-4)
    assert_allclose(table["statistic"][:3], pool(fits)["z"] ** 2)
    if m == 3:
        assert_allclose(table["p"][:3], pool(fits)["p"], rtol=1e-4)


@pytest.mark.parametrize("clusters", [None, np.arange(300) % 15])
@pytest.mark.parametrize("formula", [None, "x1 + x2"])
def test_equal_fits_have_their_own_tests(clusters, formula):
    fits = [CPMRegressor(formula=formula).fit(X, DATA.y, clusters=clusters) for _ in range(2)]
    assert_allclose(anova(fits).to_frame(), anova(fits[0]).to_frame(), rtol=1e-4)


def test_effects_pool_whatever_the_knots():
    fits = [CPMRegressor(formula="rcs(x2, 3) + x1").fit(imputed(k), DATA.y) for k in range(3)]
    coef, se = (np.array([effects(own, X)[key] for own in fits]) for key in ("coef", "se"))
    total = np.mean(se**2, axis=0) + 4 / 3 * coef.var(axis=0, ddof=1)
    table = effects(fits, X)
    assert_allclose([table["coef"], table["se"] ** 2], [coef.mean(axis=0), total])
