"""Limits, tests, tables and plots of fits with random effects."""

import numpy as np
import pytest
from grouped_data import visits
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import chi2, norm

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    anova,
    contrast,
    diagnostics,
    effects,
    likelihood_ratio_test,
    plots,
    probabilistic_index,
    summary,
)


@pytest.fixture(scope="module")
def normal():
    """A linear mixed model, and its marginal normal law by another route."""
    X, y = visits(sd=4.0, slope=1.5)
    y = np.log(y)
    model = MLTRegressor("probit", 1, warp="identity", random={"id": "time"}, covariance="model")
    model.fit(X, y)
    start, rise = model.transformation(0.0), np.diff(model.transformation([0.0, 1.0]))[0]
    top = np.r_[start, rise, model.coef_[:2], model.random_sd_, model.random_correlation_]
    Z, treated = np.c_[np.ones(4), np.arange(4)], (X["arm"] == "treated").to_numpy()

    def covariance(p):
        return np.eye(4) + Z @ (np.outer(p[4:6], p[4:6]) * [[1, p[6]], [p[6], 1]]) @ Z.T

    def log_likelihood(p):
        r = (p[0] + p[1] * y - p[2] * X["time"].to_numpy() - p[3] * treated).reshape(-1, 4)
        squares = np.sum(r.T * np.linalg.solve(covariance(p), r.T))
        return 120 * np.log(p[1]) - 15 * np.linalg.slogdet(covariance(p))[1] - squares / 2

    hessian = differences(lambda p: differences(log_likelihood, p), top)
    return model, X, top, covariance, log_likelihood, np.linalg.inv(-hessian)


def differences(f, p, step=1e-4):
    return np.array([f(p + e) - f(p - e) for e in step * np.eye(len(p))]) / (2 * step)


def test_limits_for_new_groups_allow_for_the_error_of_the_variances(normal):
    model, X, top, covariance, _, errors = normal
    control, treated = (X[3:4].assign(arm=arm) for arm in ("control", "treated"))

    def check(found, f):
        gradient = differences(f, top)
        assert_allclose(found.estimate, f(top), atol=1e-4)
        assert_allclose(found.se, np.sqrt(gradient @ errors @ gradient), rtol=1e-3)

    def cdf(p, arm):
        return norm.cdf((p[0] + p[1] * 1.5 - 3 * p[2] - arm * p[3]) / covariance(p)[3, 3] ** 0.5)

    dist = model.predict_distribution(control.assign(id=None))
    check(dist.cdf_ci(1.5), lambda p: cdf(p, 0))
    check(dist.mean_ci(), lambda p: (3 * p[2] - p[0]) / p[1])
    check(contrast(model, control, treated), lambda p: p[3])
    check(contrast(model, control, treated, "cdf", 1.5), lambda p: cdf(p, 1) - cdf(p, 0))
    check(
        probabilistic_index(model, control, treated),
        lambda p: norm.cdf(p[3] / np.sqrt(2 * covariance(p)[3, 3])),
    )


def test_profiles_are_those_of_the_normal_likelihood(normal):
    model, _, top, _, log_likelihood, errors = normal
    found = summary(model, method="profile")
    limits = {3: found["high"][1], 4: found.random["low"][0], 5: found.random["high"][1]}
    bounds = [(None, None), (0.1, None), *[(None, None)] * 4, (-1, 1)]
    for j, limit in limits.items():
        held = [*bounds[:j], (limit, limit), *bounds[j + 1 :]]
        best = minimize(lambda p: -log_likelihood(p), top, bounds=held)
        assert 2 * (log_likelihood(top) + best.fun) == pytest.approx(3.8415, abs=5e-3)
    reach = 1.96 * np.sqrt(errors[6, 6]) / (1 - top[6] ** 2)
    assert found.random["high"][2] == pytest.approx(np.tanh(np.arctanh(top[6]) + reach), abs=1e-3)


def test_marginal_effects_treat_a_group_as_one_unit():
    X, y = visits(sd=3.0)
    X["age"] = np.random.default_rng(0).normal(size=30).repeat(4)
    model = CPMRegressor(random="id").fit(X, y * np.exp(X["age"]))
    sides = [X.assign(arm=arm) for arm in ("control", "treated")]
    found = contrast(model, *sides, "sf", 2.0, average=True)
    new = [model.predict_distribution(side.assign(id=None)).sf(2.0).mean() for side in sides]
    assert_allclose(found.estimate, new[1] - new[0])
    assert_allclose(found, contrast(model, *sides, "sf", 2.0, average=True, clusters=X["id"]))
    assert found.se > contrast(model, *sides, "sf", 2.0, average=True, clusters=range(120)).se


@pytest.mark.parametrize("roles", [{}, {"strata": "arm"}, {"varying": "arm"}], ids=str)
def test_the_index_of_each_pair_is_that_of_two_averages(Model, roles):
    X, y = visits(n_groups=16)
    model = Model(random="id", **roles).fit(X, y)
    found = np.array(probabilistic_index(model, X[:1], X[3:5]))
    for k in 0, 1:
        alone = probabilistic_index(model, X[:1], X[3 + k : 4 + k], average=True)
        assert_allclose(found[:, k], alone, atol=1e-5)


def test_likelihood_ratios_allow_for_the_boundary():
    X, y = visits(slope=0.5)
    none, intercept, slope = (
        CPMRegressor(formula="time + arm", random=own, covariance="model").fit(X, y)
        for own in (None, "id", {"id": "time"})
    )
    assert_allclose(likelihood_ratio_test(none, intercept), intercept.summary().random_test)
    statistic, df, p = likelihood_ratio_test(intercept, slope)
    assert (df, p) == (2, pytest.approx(chi2.sf(statistic, [1, 2]).mean()))
    null = CPMRegressor(formula="1", random="id").fit(X, y)
    statistic, df, p = likelihood_ratio_test(null, intercept)
    assert (df, p) == (2, pytest.approx(chi2.sf(statistic, 2)))
    assert_allclose(intercept.summary().likelihood_ratio.statistic, statistic)
    other = CPMRegressor(formula="time + arm", random="id").fit(X.assign(id=np.arange(120) // 8), y)
    for large in none, other:
        with pytest.raises(ValueError, match="not nested"):
            likelihood_ratio_test(null, large)


def test_varying_effects_are_found_within_groups(Model, rng):
    X, _ = visits(n_groups=100)
    late = (X["time"] > 1).to_numpy()
    latent = 1.5 * rng.normal(size=100).repeat(4) + rng.logistic(size=400)
    y = np.where(late, 0.5, 1) * latent  # so the late rows' coefficient at y is −y
    X, y = X[["id"]].assign(late=1.0 * late), np.ceil(y).clip(-2, 3)
    shift, varying = (Model(random="id", varying=own).fit(X, y) for own in (None, "late"))
    assert likelihood_ratio_test(shift, varying).pvalue < 1e-4
    effect = diagnostics.varying_effect(varying, "late", [-1, 1])
    assert (np.abs(effect.estimate - [1, -1]) < 2.5 * effect.se).all()
    assert varying.random_sd_ == pytest.approx(1.5, abs=0.3)
    assert np.isfinite(varying.predict_distribution(X[:4].assign(id=None)).mean_ci().se).all()


def test_no_partial_residuals_of_a_random_slope(normal):
    with pytest.raises(ValueError, match="'time' has a random slope"):
        plots.ResidualDisplay.from_estimator(*normal[:2], visits()[1], "time", partial=True)


def test_tables_and_plots_leave_the_groups_out():
    X, y = visits()
    model = MLTRegressor(random="id").fit(X, y)
    z = model.summary()["z"]
    assert_allclose(anova(model)["statistic"][:2], z**2)
    assert [name.split(":")[0] for name in effects(model, X).names] == ["time", "arm"]
    assert_allclose(diagnostics.score_residuals(model, X, y).sum(axis=0), 0, atol=1e-2)

    curve = plots.EffectDisplay.from_estimator(model, X, "time").curves[0]
    assert_allclose(curve.y[0], model.predict(X[:1].assign(id=None)))
    with pytest.raises(ValueError, match="ForestDisplay"):
        plots.EffectDisplay.from_estimator(model, X, "time", by="id")
    points = plots.QQDisplay.from_estimator(model, X, y).curves[0]
    assert points.y.std() == pytest.approx(1, abs=0.08)
    forest = plots.ForestDisplay.from_table(model.random_effects_, sort=True)
    best = model.random_effects_.names[model.random_effects_["estimate"].argmax()]
    assert best in [label.get_text() for label in forest.ax_.get_yticklabels()]
