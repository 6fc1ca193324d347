"""Each contrast's own t and F, against cases where they are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    anova,
    contrast,
    effects,
    likelihood_ratio_test,
    pool,
    probabilistic_index,
    wald_test,
)


def normal(**arguments):
    """The linear model, in which all rows have the same information."""
    return MLTRegressor("probit", 1, warp="identity", **arguments)


def effective_number(Z, contrast, clusters, weights=1.0):
    influence = weights * (Z @ np.linalg.solve((Z.T * weights) @ Z, contrast))
    shares = np.bincount(clusters, influence**2)
    return shares.sum() ** 2 / np.sum(shares**2)


def multiple_on_link_scale(cdf):
    z = stats.norm.ppf(cdf.estimate)
    return (stats.norm.ppf(cdf.high) - z) * stats.norm.pdf(z) / cdf.se


def multiple(limits):
    return (limits.high - limits.estimate) / limits.se


@pytest.mark.parametrize(("sd", "at_zero"), [(1.0, False), (0.0, True)])
def test_balanced_groups_give_the_analysis_of_their_means(sd, at_zero):
    rng, g = np.random.default_rng(2), np.arange(9).repeat(8)
    X = pd.DataFrame({"arm": np.array(list("abc"))[g % 3], "g": g})
    y = sd * rng.normal(size=9)[g] + rng.normal(size=72) + 0.4 * (g % 3)
    model, means = normal(random="g").fit(X, y), y.reshape(3, 3, 8).mean(axis=2).T
    assert (model.random_sd_[0] == 0) == at_zero
    se = np.sqrt(means.var(axis=1, ddof=1).mean() * 2 / 3)
    p = 2 * stats.t(6).sf(np.abs(means[1:].mean(axis=1) - means[0].mean()) / se)

    table = model.summary(method="profile")
    assert_allclose(table["df"][:2], 6)
    assert_allclose(table["p"][:2], p, rtol=0.1)
    reduced = normal(formula="1", random="g").fit(X, y)
    for test in likelihood_ratio_test(reduced, model), table.likelihood_ratio:
        assert test.pvalue == pytest.approx(stats.f_oneway(*means).pvalue, rel=0.1)
    # Wald's errors also hold that of h's slope, which an analysis of variance does not need.
    slope = np.diff(model.transformation([0.0, 1.0]))
    table = model.summary()
    of_slope = model.coef_[:2] ** 2 / (2 * (72 if at_zero else 63))
    in_units_of_y = np.sqrt(table["se"][:2] ** 2 - of_slope) / slope
    assert_allclose(in_units_of_y * table["se_factor"][:2], se, rtol=1e-3)


def test_a_standard_deviation_has_the_limits_of_its_mean_square(rng):
    g = np.arange(6).repeat(200)
    X, y = np.c_[g % 2, g], rng.normal(size=6)[g] + rng.normal(size=1200)
    model, means = normal(random=1).fit(X, y), y.reshape(3, 2, 200).mean(axis=2)
    squares = np.sum((means - means.mean(axis=0)) ** 2)
    slope, found = np.diff(model.transformation([0.0, 1.0])), model.summary().random
    expected = np.sqrt(slope**2 * squares / stats.chi2(4).ppf([0.975, 0.025]) - 1 / 200)
    assert_allclose([found["low"][0], found["high"][0]], expected, rtol=0.01)


def test_the_plain_tests_remain_and_columns_within_groups_lose_nothing(rng):
    g = np.arange(6).repeat(10)
    X, y = np.c_[g % 2, np.arange(60) % 10, g], 3 * rng.normal(size=6)[g] + rng.normal(size=60)
    default, plain = (normal(random=2, covariance=own).fit(X, y) for own in ("auto", "model"))
    assert_allclose(default.coef_cov_, plain.coef_cov_)
    table, normal_table = default.summary(), plain.summary()
    assert_allclose(normal_table["p"], 2 * stats.norm.sf(np.abs(table["z"])))
    assert_allclose(table["df"], [4, np.inf])
    assert_allclose(table["se_factor"], [1.5**0.5, 1])
    assert_allclose(anova(default)["p"][:2], table["p"])
    assert_allclose(effects(default, X)["p"], table["p"])
    with pytest.raises(ValueError, match="covariance='model' does not hold with clusters"):
        normal(covariance="model").fit(X, y, clusters=np.arange(60) // 2)


@pytest.mark.parametrize("weighted", [False, True])
def test_clusters_count_by_their_shares_of_the_variance(weighted, rng):
    g = np.arange(12).repeat(rng.integers(8, 20, size=12))
    X, weights = np.c_[g < 3, rng.normal(size=len(g)), g % 2], 1 + weighted * rng.random(12)[g]
    model = normal(strata=2).fit(X, rng.normal(size=len(g)), weights, clusters=g)
    Z = np.c_[X, 1 - X[:, 2]]
    expected = [effective_number(Z, row, g, weights) for row in np.eye(4)[:2]]
    assert_allclose(model.summary()["df"], expected, rtol=0.02)
    rows = model._coefficients.kind.reference(model._directions(model._read(X[::20])))
    expected = [effective_number(Z, row, g, weights) for row in Z[::20]]
    assert_allclose(rows.df, expected, rtol=0.05)
    found = multiple_on_link_scale(model.predict_distribution(X[::20]).cdf_ci(0.0))
    assert_allclose(found, rows.critical(0.95), rtol=0.005)


def test_equal_clusters_give_hotelling_s_test(rng):
    X, g = np.tile(rng.normal(size=(20, 3)), (10, 1)), np.arange(10).repeat(20)
    statistic, _, p = wald_test(normal().fit(X, rng.normal(size=200), clusters=g), [0, 1, 2])
    assert p == pytest.approx(stats.f(3, 7).sf(statistic * 7 / 27 / 0.9**0.5))


@pytest.mark.parametrize("Estimator", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel])
def test_three_treated_clusters_count_as_few_everywhere(Estimator, rng):
    g = np.arange(30).repeat(8)
    X, y = np.c_[g < 3, rng.normal(size=240)], rng.normal(size=240)
    fits = [Estimator("probit").fit(X, y, clusters=g) for _ in range(2)]
    model, table = fits[0], fits[0].summary()
    assert table["df"][0] == pytest.approx(1 / (0.9**2 / 3 + 0.1**2 / 27), rel=0.05)
    assert table["df"][1] > 15
    assert table["se_factor"][0] == pytest.approx((1 - 0.9 * 0.3) ** 0.25, rel=0.01)
    t, sides = stats.t(table["df"][0], 0, table["se_factor"][0]), (X * [0, 1], X * [0, 1] + [1, 0])
    assert anova(model)["p"][0] == pytest.approx(table["p"][0])
    assert effects(model, X)["p"][0] == pytest.approx(table["p"][0])
    assert pool(fits)["df"][0] < table["df"][0]
    assert multiple(contrast(model, *sides, average=True)) == pytest.approx(t.ppf(0.975))
    index = probabilistic_index(model, *sides, average=True)
    assert index.pvalue == pytest.approx(table["p"][0], rel=0.05)
    if Estimator is not ProbabilisticIndexModel:
        assert_allclose(multiple(contrast(model, *sides, "sf", 0.0)), t.ppf(0.975))
        dist = model.predict_distribution([[1, 0], [0, 0]])
        found = multiple_on_link_scale(dist.cdf_ci(0.0))
        assert_allclose(found, stats.t([3, 27], 0, [0.73**0.25, 1]).ppf(0.975), rtol=0.02)
        for limits in lambda d: d.cdf_ci([[0], [1]]), lambda d: d.ppf_ci([[0.3], [0.6]]):
            assert_allclose(limits(dist).high[:, 1:], limits(dist[1:]).high)


def test_a_test_that_rests_on_too_few_clusters_is_refused(rng):
    g = np.arange(30).repeat(20)
    X = np.c_[(g < 2)[:, None] * rng.normal(size=(600, 4))]
    with pytest.raises(ValueError, match="4 df needs more clusters"):
        wald_test(CPMRegressor().fit(X, rng.normal(size=600), clusters=g), "x*")


def test_without_clusters_each_row_or_copy_is_one(rng):
    X, y = np.c_[np.arange(80) < 3, rng.normal(size=80)], rng.normal(size=80)
    counts, model = rng.integers(1, 3, size=80), ProbabilisticIndexModel(weight_type="counts")
    copied = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).summary().to_frame()
    # Copies also form tied pairs with each other, which add a little to their information.
    assert_allclose(model.fit(X, y, counts).summary().to_frame(), copied, rtol=1e-3)
    table = normal(weight_type="sampling").fit(X[:, :1], y).summary()
    assert table["df"] == pytest.approx(3.2, abs=0.1)
    assert table["se_factor"] == pytest.approx(1.2, abs=0.02)
