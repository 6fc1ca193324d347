"""Every standard error against the delta method done densely, by finite differences."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference_cases import DATA, NEW_X, RESPONSES, X
from scipy import stats
from scipy.optimize._numdiff import approx_derivative

from sktransform import CPMRegressor, MLTRegressor, censored, interval_censored, probabilistic_index
from sktransform._numerics.arrays import runs

ROWS = slice(90)
ROLES = [{}, {"scale": "x2"}, {"strata": "x1", "offset": "x3"}, {"varying": ["x1", "x2"]}]


def quantities(model):
    dist = model.predict_distribution(NEW_X)
    index = probabilistic_index(model, NEW_X, NEW_X.iloc[[1, 2, 0]])
    return dist.cdf_ci(3), dist.mean_ci(), dist.mean_ci(upper=4.5), index


def dense_covariance(fit, clusters):
    """The inverse of a finite-difference Hessian, or the sandwich around it."""
    problem, solution = fit.training.problem, fit.maximum
    face = problem.likelihood.design.face(solution.theta)
    size, best = len(face.theta), np.r_[face.theta, solution.coef]

    def point(parameters):
        return problem.at(parameters[:size][face.place], parameters[size:])

    def gradient(parameters):
        at = point(parameters)
        return np.concatenate(
            problem.gradient(at, problem.likelihood.derivatives(at.rows), face.design)
        )

    hessian = approx_derivative(gradient, best, abs_step=1e-6)
    inverse = np.linalg.pinv(-(hessian + hessian.T) / 2, rcond=1e-8)
    if clusters is None:
        return best, size, inverse
    scores = approx_derivative(
        lambda parameters: point(parameters).rows.log_likelihood, best, abs_step=1e-6
    )
    sums = (
        pd.DataFrame(scores)
        .groupby(clusters.to_numpy()[fit.training.outcome.rows])
        .sum()
        .to_numpy()
    )
    return best, size, inverse @ sums.T @ sums @ inverse


def with_theta(fitted, theta):
    """The same internal model, at other parameters of h."""
    baselines = []
    sizes = [len(b.parameters if b.mixing else b.h.coefficients) for b in fitted.baselines]
    for baseline, own in zip(fitted.baselines, runs(sizes), strict=True):
        if baseline.mixing:
            baselines.append(replace(baseline, parameters=theta[own]))
        else:
            field = "thresholds" if baseline.h.discrete else "theta"
            baselines.append(replace(baseline, h=replace(baseline.h, **{field: theta[own]})))
    return replace(fitted, baselines=baselines)


@pytest.mark.parametrize("clusters", [None, DATA.cluster[ROWS]], ids=["plain", "clustered"])
@pytest.mark.parametrize("roles", ROLES, ids=str)
@pytest.mark.parametrize("response", ["y_floor", "interval"])
def test_standard_errors(Model, response, roles, clusters):
    if Model is CPMRegressor and "varying" in roles:
        y = np.digitize(DATA.y[ROWS], [3, 5]) * 2.0 + (response == "interval")
    else:
        y = RESPONSES[response][ROWS]
        y = y if response == "interval" else np.round(y * 2) / 2
    model = Model("probit", **roles, **({"order": 2} if Model is MLTRegressor else {}))
    model.set_params(covariance="auto" if clusters is None else "sandwich")
    best, size, covariance = dense_covariance(model._fit(X[ROWS], y, None, clusters), clusters)
    # A fitted warp's misfit is no part of the delta method.
    exact = [
        replace(own, h=replace(own.h, misfit=None)) if own.h.misfit else own
        for own in model._model.baselines
    ]
    model._model = replace(model._model, baselines=exact)
    fitted, errors = model._model, np.concatenate([found.se for found in quantities(model)])

    def estimates(parameters):
        model._model = with_theta(fitted, parameters[:size])
        model._predictor = model._predictor.with_coefficients(parameters[size:])
        model._estimates = replace(model._estimates, values=model._predictor.beta)
        return np.concatenate([found.estimate for found in quantities(model)])

    jacobian = approx_derivative(estimates, best, method="2-point", abs_step=1e-6)
    assert_allclose(errors, np.sqrt(np.diag(jacobian @ covariance @ jacobian.T)), 1e-3, 1e-7)


@pytest.mark.parametrize("roles", ROLES[:3], ids=str)
def test_many_rows_get_the_limits_that_few_rows_get(Model, roles, rng):
    many = pd.DataFrame(rng.normal(size=(3000, 3)), columns=X.columns).assign(
        x1=np.arange(3000) % 2
    )
    y = np.exp(many.sum(axis=1) / 3 + rng.normal(size=3000) / 2)
    model = Model(**roles).fit(many, y, clusters=np.arange(3000) // 3)
    dist = model.predict_distribution(many)
    assert_allclose(np.array(dist.mean_ci())[:, :4], dist[:4].mean_ci(), rtol=1e-7)
    assert_allclose(np.array(dist.ppf_ci(0.3))[:, :4], dist[:4].ppf_ci(0.3), rtol=1e-9)


def test_merged_steps_barely_change_the_index(rng):
    x = rng.normal(size=(6000, 1))
    model = CPMRegressor().fit(x, np.maximum(x[:, 0] + rng.logistic(size=6000), -2))
    many, few = probabilistic_index(model, [[0]], x), probabilistic_index(model, [[0]], x[:5])
    assert_allclose(np.array(many)[:, :5], few, atol=3e-5)


def test_the_index_is_the_sum_over_pairs_of_levels(link):
    for model in CPMRegressor(link), CPMRegressor(link, strata="x1", scale="x2"):
        mass = model.fit(X, DATA.y_floor).predict_distribution(NEW_X).level_probabilities()
        expected = (mass.cumsum(axis=1)[0] - mass[0] / 2) @ mass.T
        assert_allclose(probabilistic_index(model, NEW_X[:1], NEW_X).estimate, expected, atol=1e-12)


@pytest.mark.parametrize("roles", ROLES, ids=str)
@pytest.mark.parametrize("response", ["y", "y_floor"])
def test_the_mlt_index_is_a_mean_over_quantiles(response, roles):
    model = MLTRegressor(order=4, **roles).fit(X, RESPONSES[response])
    dist = model.predict_distribution(NEW_X)
    y = dist[1].ppf(np.arange(0.5, 20_000) / 20_000)
    expected = np.mean(dist[0].cdf(y) - dist[0].pmf(y) / 2)
    assert_allclose(probabilistic_index(model, NEW_X[:1], NEW_X[1:2]).estimate, expected, atol=5e-5)


def test_the_latent_index(link):
    model = CPMRegressor(link).fit(X[["x2"]].to_numpy(), DATA.y_ordinal)
    x = np.array([[-3.0], [0], [0.01], [1]])
    F, q = model._model.baselines[0].link, np.arange(0.5, 200_000) / 200_000
    found = probabilistic_index(model, [[0]], x, latent=True)
    assert_allclose(found.estimate, F.cdf(F.ppf(q) + x * model.coef_).mean(axis=1), atol=1e-7)
    slope = F.pdf(F.ppf(q) + x * model.coef_).mean(axis=1)
    assert_allclose(found.se, slope * np.abs(x[:, 0]) * model.coef_se_, rtol=1e-5)


def test_the_latent_index_with_a_scale():
    model = CPMRegressor("probit", scale="x2").fit(X, DATA.y_ordinal)
    shift, variance = NEW_X @ model.coef_, np.exp(2 * NEW_X.x2 * model.scale_coef_)
    expected = stats.norm.cdf((shift - shift[0]) / np.sqrt(variance + variance[0]))
    assert_allclose(
        probabilistic_index(model, NEW_X[:1], NEW_X, True).estimate, expected, atol=3e-5
    )


@pytest.mark.parametrize("roles", ROLES, ids=str)
def test_mlt_quantile_limits_invert_the_band(roles):
    dist = MLTRegressor(order=4, **roles).fit(X, DATA.y).predict_distribution(NEW_X)
    _, se, low, high = dist.ppf_ci(0.7, confidence_level=0.9)
    assert np.isnan(se).all()
    assert_allclose([dist.cdf_ci(low, 0.9).high, dist.cdf_ci(high, 0.9).low], 0.7)
    assert_allclose(dist.sf_ci(low, 0.9).low, 0.3)


def test_limits_at_a_floor_and_beyond_the_data(Model):
    dist = Model().fit(X, DATA.y_floor).predict_distribution(NEW_X)
    assert [values[2] for values in dist.ppf_ci(0.3)[::3]] == [0, 0]
    assert np.array(dist[0].cdf_ci(-1)).tolist() == [0, 0, 0, 0]
    late = CPMRegressor().fit(X, censored(np.minimum(DATA.y, 6), right=DATA.y > 6))
    assert late.predict_distribution(NEW_X).ppf_ci(0.5).high[1] == np.inf


def test_many_thresholds_with_intervals_get_close_errors(rng):
    z, width = rng.normal(size=2500), rng.random(2500) * (np.arange(2500) % 2)
    model = CPMRegressor().fit(np.ones((2500, 1)), interval_censored(z - width, z + width))
    covariance = model._model.covariance
    k = np.arange(3, len(model.thresholds_), 97)
    exact = covariance.covariances(np.eye(len(model.thresholds_))[:, k])
    assert len(model.thresholds_) > 1024
    assert_allclose(np.sqrt(covariance.threshold_covariances[k]), np.sqrt(exact), rtol=0.01)
