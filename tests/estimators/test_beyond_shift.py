"""Strata, varying effects, scale and offsets."""

import json
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from reference_cases import DATA, FOLDER, NEW_X, RESPONSES, X
from scipy import optimize, sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    contrast,
    diagnostics,
    metrics,
    probabilistic_index,
    wald_test,
)

CLM = json.loads((FOLDER / "ordinal.json").read_text())["cases"]
TEXT = X.assign(x1=np.where(X.x1 == 1, "treated", "control"))


@pytest.mark.parametrize("case", CLM, ids=lambda case: str(case["arguments"]))
def test_matches_clm(case):
    model = CPMRegressor(**case["arguments"]).fit(X, DATA.y_ordinal)
    table = model.summary().to_frame()
    assert_allclose(model.log_likelihood_, case["loglik"], atol=1e-7)
    assert model.summary().likelihood_ratio.df == case["df"] - (8 if model.strata else 4)
    for ours, theirs in [
        (table.coef[list(case["coef"])], list(case["coef"].values())),
        (table.se[list(case["se"])], list(case["se"].values())),
        (getattr(model, "scale_coef_", []), case["scale_coef"]),
        (getattr(model, "scale_coef_se_", []), case["scale_se"]),
        (model.predict_distribution(NEW_X).level_probabilities(), case["probabilities"]),
    ]:
        assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("response", RESPONSES)
def test_strata_alone_are_separate_fits(Model, response):
    y, column = np.asarray(RESPONSES[response]), TEXT[["x1"]]
    model, total = Model(strata="x1").fit(column, y), 0
    assert model.strata_ == ["control", "treated"]
    for label in model.strata_:
        rows = (column.x1 == label).to_numpy()
        alone = Model().fit(np.ones((rows.sum(), 1)), y[rows])
        ours, theirs = (
            model.predict_distribution(column[rows][:1]),
            alone.predict_distribution([[1]]),
        )
        assert_allclose(ours.mean_ci(), theirs.mean_ci(), rtol=1e-6)
        assert_allclose(ours.ppf_ci(0.37), theirs.ppf_ci(0.37), rtol=1e-6)
        assert_allclose(
            model.transformation(4, column[rows][:1]), alone.transformation(4), 1e-6, 1e-8
        )
        total += alone.log_likelihood_
    assert_allclose(model.log_likelihood_, total)


def test_strata_in_any_container(Model):
    expected = Model(strata="x1").fit(X, DATA.y)
    assert (expected.coef_[0], np.isnan(expected.coef_se_[0])) == (0, True)
    for table in [
        TEXT,
        TEXT.astype({"x1": "category"}).set_index(X.index[::-1]),
        pl.DataFrame({name: column.tolist() for name, column in TEXT.items()}),
        TEXT.to_numpy(),
        TEXT.to_numpy().tolist(),
        sparse.coo_array(X),
    ]:
        assert_allclose(Model(strata=[0]).fit(table, DATA.y).predict(table), expected.predict(X))


def test_several_strata_columns_are_crossed(Model):
    table = TEXT.assign(high=X.x3 > 0)
    model = Model(strata=["x1", "high"]).fit(table, DATA.y)
    assert model.strata_ == list(product(["control", "treated"], [False, True]))
    single = X.assign(x1=2 * X.x1 + (X.x3 > 0))
    assert_allclose(model.predict(table), Model(strata="x1").fit(single, DATA.y).predict(single))


def test_order_one_probit_with_a_scale_is_heteroscedastic_regression():
    def loss(p):
        return (
            -stats.norm(p[0] + X @ p[1:4], np.exp(p[4] + X[["x1", "x2"]] @ p[5:]))
            .logpdf(DATA.y)
            .sum()
        )

    best = optimize.minimize(loss, np.r_[4, np.zeros(6)], jac="3-point")
    model = MLTRegressor("probit", 1, warp="identity", scale=["x1", "x2"]).fit(X, DATA.y)
    assert_allclose(model.log_likelihood_, -best.fun, rtol=1e-10)
    assert_allclose(
        np.r_[model.coef_, model.scale_coef_],
        np.r_[best.x[1:4] / np.exp(best.x[4]), best.x[5:]],
        1e-5,
    )
    dist, sigma = model.predict_distribution(X), np.exp(best.x[4] + X[["x1", "x2"]] @ best.x[5:])
    assert_allclose([dist.mean(), dist.std()], [best.x[0] + X @ best.x[1:4], sigma], 1e-5, 1e-5)
    z = (model.transformation(DATA.y) - dist.linear_predictor) / np.exp(
        X[["x1", "x2"]] @ model.scale_coef_
    )
    assert_allclose(dist.cdf(DATA.y), stats.norm.cdf(z))


def test_a_scale_column_far_from_zero(Model):
    far = X.assign(x2=X.x2 + 2000)
    assert_allclose(
        Model(scale="x2").fit(far, DATA.y).predict(far), Model(scale="x2").fit(X, DATA.y).predict(X)
    )


def test_an_offset_reaches_predictions_and_scores(Model):
    # The automatic warp depends a little on xβ, so it would differ between the two fits.
    Model = partial(Model, warp="log") if Model is MLTRegressor else Model
    free = Model().fit(X, DATA.y)
    table = X.assign(x2=X.x2 * free.coef_[1])
    fixed = Model(offset="x2").fit(table, DATA.y)
    assert_allclose(fixed.coef_, [free.coef_[0], 1, free.coef_[2]])
    assert_allclose(fixed.predict(table), free.predict(X))
    assert_allclose(fixed.score(table, DATA.y), free.score(X, DATA.y))
    assert fixed.summary().names == ["x1", "x3"]
    assert "Offset: x2" in str(fixed.summary())


@pytest.mark.parametrize("response", RESPONSES)
def test_all_roles_together_with_weights_and_clusters(response, rng):
    table, y = TEXT.assign(exposure=rng.normal(size=300) / 5), np.asarray(RESPONSES[response])
    model = MLTRegressor(order=3, strata="x1", varying="x2", scale="x3", offset="exposure")
    rows = X.index.repeat(DATA.weight)
    copied = model.fit(table.iloc[rows], y[rows], clusters=DATA.cluster[rows]).predict_distribution(
        table[:9]
    )
    weighted = model.fit(table, y, DATA.weight, DATA.cluster).predict_distribution(table[:9])
    assert_allclose(weighted.mean_ci(), copied.mean_ci(), rtol=1e-5)
    assert_allclose(weighted.ppf_ci(0.5), copied.ppf_ci(0.5), rtol=1e-5)


@pytest.mark.parametrize(
    "roles", [{"varying": ["x2", "x3"]}, {"varying": "x2", "scale": "x3"}], ids=str
)
def test_distributions_stay_valid_outside_the_training_range(Model, roles):
    y = DATA.y_ordinal if Model is CPMRegressor else DATA.y
    far = pd.DataFrame(product([0], [-9, 0.3, 9], [-2, 2]), columns=X.columns)
    dist = Model("probit", **roles).fit(X, y).predict_distribution(far)
    assert (np.diff(dist[:, None].cdf(np.linspace(-5, 60, 2000))) >= -1e-15).all()
    z = np.linspace(-9, 9, 100_001)
    values, mass = (
        dist[:, None].ppf(stats.norm.cdf(z).clip(1e-15, 1 - 1e-15)),
        stats.norm.pdf(z) * (z[1] - z[0]),
    )
    assert_allclose(dist.mean(), values @ mass, rtol=2e-4)
    assert_allclose(dist.mean(upper=3.5), np.minimum(values, 3.5) @ mass, rtol=2e-4)
    crps = 2 * ((values - 3.5) * ((values > 3.5) - stats.norm.cdf(z))) @ mass
    assert_allclose(metrics.crps([3.5] * 6, dist), crps.mean(), rtol=2e-4)


@pytest.mark.parametrize(
    "roles", [{}, {"scale": "x2"}, {"varying": "x2"}, {"varying": "x1"}], ids=str
)
@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_many_rows_at_once_get_what_they_get_alone(Model, link, roles, rng):
    y = DATA.y_ordinal if Model is CPMRegressor and "varying" in roles else DATA.y
    model = Model(link, **roles).fit(X, y)
    rows = X.sample(6000, replace=True, random_state=0).assign(x3=rng.normal(size=6000))
    rows["x2"] += rng.normal(size=6000) / 10
    rows.iloc[0, 2], upper = 30, rng.choice(y, 6000)

    def outputs(count):
        dist = model.predict_distribution(rows[:count])
        index = probabilistic_index(model, X[:1], rows[:count])
        every = [*dist.mean_ci(), dist.std(), dist.mean(upper[:count]), index.estimate]
        crps = metrics.crps(upper[:count], dist, np.arange(count) < 30)
        return np.array(every)[:, :30], crps, index.se[:30]

    many, few = outputs(6000), outputs(30)
    assert_allclose(many[0][-1], few[0][-1], atol=3e-5)
    assert_allclose(many[0][:-1], few[0][:-1], rtol=1e-7, atol=1e-7)
    assert_allclose(many[1], few[1], rtol=1e-9)
    assert_allclose(many[2], few[2], rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("roles", [{}, {"scale": "x2"}], ids=str)
def test_a_huge_tail_leaves_the_restricted_means_of_many_rows_precise(Model, roles):
    y = np.where(DATA.y == DATA.y.max(), 1e12, DATA.y) if Model is CPMRegressor else DATA.y
    rows = X.sample(2000, replace=True, random_state=0).assign(x3=np.linspace(-9, 9, 2000))
    dist = Model("cauchit", **roles).fit(X, y).predict_distribution(rows)
    upper = np.where(np.arange(2000) % 100 == 1, 1e11, 5.0)
    assert_allclose(dist.mean(upper)[::100], dist[::100].mean(5.0), rtol=1e-8)


def test_varying_with_levels_that_one_group_never_reaches(Model, rng):
    x = np.c_[rng.integers(2, size=200), rng.normal(size=200)]
    counts = rng.poisson(np.exp(0.3 + x @ [0.7, 0.3]))
    varying, shift = Model(varying=0).fit(x, counts), Model().fit(x, counts)
    assert varying.log_likelihood_ > shift.log_likelihood_
    assert varying.coef_se_[0] < 1.5 * shift.coef_se_[0]
    if Model is CPMRegressor:
        assert_allclose(varying.coef_[1], Model(strata=0).fit(x, counts).coef_[1], rtol=1e-6)


def test_tests_do_not_depend_on_a_distant_origin_of_the_scale(Model):
    far = Model(scale="x2").fit(X.assign(x2=X.x2 + 2000), DATA.y)
    centered = Model(scale="x2").fit(X.assign(x2=X.x2 - X.x2.mean()), DATA.y)
    assert_allclose(far.summary()["p"], centered.summary()["p"], rtol=1e-6)
    assert_allclose(wald_test(far, "scale: *").pvalue, far.summary()["p"][-1])
    assert_allclose(wald_test(far, "x?"), wald_test(centered, "x?"), rtol=1e-6)
    assert_allclose(contrast(far, X[:1], X), contrast(centered, X[:1], X), rtol=1e-6)


def test_a_varying_effect_does_not_depend_on_a_distant_origin_of_the_scale():
    model, ys = MLTRegressor(order=3, scale="x2", varying="x3"), DATA.y.quantile([0.2, 0.8])
    far, centered = (
        diagnostics.varying_effect(model.fit(X.assign(x2=x2), DATA.y), "x3", ys)
        for x2 in (X.x2 + 2000, X.x2 - X.x2.mean())
    )
    assert_allclose(far, centered, rtol=1e-6)


def test_an_offset_needs_a_scale_that_is_near_zero(Model):
    with pytest.raises(ValueError, match="Centre them"):
        Model(scale="x2", offset="x3").fit(X.assign(x2=X.x2 + 2000), DATA.y)
    assert Model(scale="x2", offset="x3").fit(X.assign(x2=X.x2 + 10), DATA.y).converged_


def test_small_strata(Model):
    with pytest.warns(UserWarning, match="20 strata have 15 rows"):
        Model(strata="x1").fit(X.assign(x1=X.index % 20), DATA.y)
    with pytest.raises(ValueError, match="60 strata have 5 rows"):
        Model(strata="x1").fit(X.assign(x1=DATA.cluster), DATA.y)
    with pytest.raises(ValueError, match="19 strata have 4 rows"):
        Model(strata="x1").fit(X.assign(x1=X.index % 19)[:76], DATA.y[:76])
    with pytest.warns(UserWarning, match="8 strata have 10 rows"):
        Model(strata="x1").fit(X.assign(x1=X.index % 8)[:80], DATA.y[:80])


def test_dates_as_strata_and_a_stratum_without_weight(Model):
    dated = X.assign(x1=pd.to_datetime((2020 + X.index % 3).astype(str), format="%Y"))
    kept = X.index % 3 > 0
    model = Model(strata="x1").fit(dated, DATA.y, kept)
    assert [date.year for date in model.strata_] == [2021, 2022]
    in_seconds = dated.astype({"x1": "datetime64[s]"})
    assert_allclose(model.score(in_seconds, DATA.y, kept), model.score(dated[kept], DATA.y[kept]))


def test_concordance_sees_the_strata(Model):
    dist = Model(strata="x1").fit(X[["x1"]], DATA.y).predict_distribution(X[["x1"]])
    shifted = Model().fit(X[["x1"]], DATA.y).predict_distribution(X[["x1"]])
    assert metrics.concordance(DATA.y, dist) == metrics.concordance(DATA.y, shifted) > 0.55


def test_errors(Model):
    model = Model(strata="x1").fit(TEXT, DATA.y)
    encoder = make_column_transformer((OneHotEncoder(), ["x1"]), remainder="passthrough")
    for call, message in [
        (lambda: model.predict(TEXT.assign(x1="placebo")), "Stratum 'placebo' was not in"),
        (lambda: model.predict(TEXT.assign(x1=None)), "missing value at row 0"),
        (lambda: model.predict(TEXT[["x2", "x1", "x3"]]), "same order"),
        (lambda: model.transformation(3), "pass X"),
        (lambda: contrast(model, TEXT[:1], TEXT), "different strata"),
        (lambda: Model(strata="x1").fit(X.assign(x1=X.index < 1), DATA.y), "1 sample.*in stratum"),
        (lambda: wald_test(model, "x1"), "no estimate to test"),
        (lambda: Model(offset=1).fit(X.set_axis([1, 2, 3], axis=1), DATA.y), "could be a position"),
        (lambda: Model(strata="x1", varying="x1").fit(X, DATA.y), "both strata and varying"),
        (lambda: Model(scale=[3]).fit(X, DATA.y), "names column 3, but X has 3"),
        (lambda: make_pipeline(encoder, Model(scale="age")).fit(TEXT, DATA.y), "set_output"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("seed", range(5))
def test_a_varying_group_may_have_no_row_in_the_top_levels(seed):
    """With nothing else in X, each group's CDF is its own empirical one."""
    rng, levels = np.random.default_rng(seed), np.arange(12)
    group = np.arange(200) % 2
    y = rng.integers(np.where(group, 6, 12))
    model = CPMRegressor(varying=[0]).fit(group[:, None], y)
    assert model.converged_
    for own in 0, 1:
        expected = (y[group == own, None] <= levels).mean(axis=0)
        dist = model.predict_distribution([[own]])
        assert_allclose(dist.cdf(levels), expected, atol=1e-6)
        assert_allclose(dist.mean_ci().se, y[group == own].std() / 10, rtol=1e-4)


@pytest.mark.parametrize(
    ("labels", "message"), [(["a", " "], "missing value at row 1"), (["Male", "male "], "in case")]
)
def test_strata_are_read_as_a_factor_is(Model, labels, message, data):
    frame = pd.DataFrame({"x": data[0][:, 0], "s": labels * 150})
    with pytest.raises(ValueError, match=message):
        Model(strata="s").fit(frame, data[1])


def test_blank_clusters_are_missing(data):
    with pytest.raises(ValueError, match="clusters has a missing value at row 0"):
        CPMRegressor().fit(*data, clusters=["", *"abcdefghijklmn"] * 20)
