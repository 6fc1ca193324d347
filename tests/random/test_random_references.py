"""Random effects against R's ordinal and lme4, and against integration by brute force."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from sktransform import CPMRegressor, MLTRegressor, interval_censored
from sktransform._links import LINKS

R = json.loads((Path(__file__).parent.parent / "reference" / "random.json").read_text())
ORDINAL = [(name, fit) for name in ("wine", "soup") for fit in R[name]["fits"]]


def table(name):
    data = pd.DataFrame(R[name]["data"])
    return data.drop(columns="y"), data["y"]


@pytest.mark.parametrize(("name", "r"), ORDINAL, ids=[f"{n}-{r['link']}" for n, r in ORDINAL])
def test_equals_clmm(name, r):
    X, y = table(name)
    model = CPMRegressor(r["link"], random="group").fit(X, y)
    assert_allclose(model.coef_[:2], r["coef"], atol=1e-3)
    assert_allclose(model.coef_se_[:2], r["se"], atol=1e-3)
    assert_allclose(model.thresholds_, r["thresholds"], atol=1e-3)
    assert_allclose(model.random_sd_, [r["sd"]], atol=1e-3)
    assert_allclose(model.log_likelihood_, r["log_likelihood"], atol=1e-3)


def test_summary_equals_ordinal():
    X, y = table("wine")
    found = CPMRegressor(random="group", covariance="model").fit(X, y).summary()
    sd = np.r_[R["wine"]["fits"][0]["sd"], R["wine"]["sd_limits"]]
    assert found.random.names == ["SD of intercept", "intraclass correlation"]
    assert_allclose(found.random.to_frame(), [sd, sd**2 / (sd**2 + np.pi**2 / 3)], atol=1e-3)
    # clm's log-likelihood is −86.4919, and half of χ²'s tail beyond 9.919 is 0.000818.
    assert_allclose(found.random_test, [9.919, 1, 0.000818], rtol=1e-3)
    assert found.aic == pytest.approx(177.065, abs=1e-3)
    assert "conditional on group" in str(found)
    assert "9 groups" in str(found)


@pytest.mark.parametrize(("case", "random"), [("intercept", "group"), ("slope", {"group": "days"})])
def test_a_straight_probit_mlt_equals_lmer(case, random):
    (X, y), r = table("sleepstudy"), R["sleepstudy"][case]
    model = MLTRegressor("probit", 1, warp="identity", random=random).fit(X, y)
    start, sigma = model.transformation(0.0), 1 / np.diff(model.transformation([0.0, 1.0]))[0]
    assert_allclose(model.log_likelihood_, r["log_likelihood"], atol=1e-6)
    assert_allclose([-start * sigma, model.coef_[0] * sigma], r["coef"], rtol=1e-6)
    assert_allclose(sigma, r["sigma"], rtol=1e-6)
    assert_allclose(model.random_sd_ * sigma, r["sd"], rtol=1e-5)
    assert_allclose(model.random_correlation_, r["correlation"] or np.nan, atol=1e-5)
    effects = model.random_effects_
    assert_allclose(effects["estimate"] * sigma, np.ravel(r["effects"], "F"), atol=1e-4)
    assert_allclose(effects["se"] * sigma, np.ravel(r["effect_se"]), rtol=1e-5)
    assert_allclose(model.predict(X), r["fitted"], rtol=1e-6)


def censored_groups(rng, link, size, sd, slope=0.0, n_groups=25):
    g = np.repeat(np.arange(n_groups), size)
    X = pd.DataFrame({"t": rng.uniform(0, 2, len(g)), "g": g})
    effects = rng.normal(size=(2, n_groups))[:, g]
    y = X["t"] * (1 + slope * effects[1]) + sd * effects[0] + LINKS[link].ppf(rng.random(len(g)))
    lower, upper = np.floor(np.clip(y, -4, 5)), np.floor(np.clip(y, -4, 5)) + rng.integers(1, 3)
    return X, np.where(lower == -4, -np.inf, lower), np.where(lower == 5, np.inf, upper)


def on_a_grid(model, X, lower, upper):
    """An even grid of both effects, and each group's log density of its rows and those."""
    two = len(model.random_sd_) == 2
    u = np.linspace(-7, 7, 61 if two else 701)
    u = np.reshape(np.meshgrid(u, u if two else [0.0]), (2, -1))
    sd, r = np.resize(model.random_sd_, 2), np.nan_to_num(model.random_correlation_)
    b = sd[0] * u[0], two * sd[1] * (r * u[0] + np.sqrt(1 - r**2) * u[1])
    t = X["t"].to_numpy()[:, None]
    shift = t * model.coef_[0] + b[0] + t * b[1]
    ends = [model.transformation(end).clip(-1e9, 1e9)[:, None] - shift for end in (lower, upper)]
    rows = LINKS[model.link].log_mass(*ends)
    prior = -(u**2).sum(axis=0) / 2
    return b, np.add.reduceat(rows, np.unique(X["g"], return_index=True)[1]) + prior - logsumexp(
        prior
    )


def check_by_brute_force(model, X, lower, upper):
    model.fit(X, interval_censored(lower, upper))
    b, joint = on_a_grid(model, X, lower, upper)
    assert model.converged_
    assert_allclose(model.log_likelihood_, logsumexp(joint, axis=1).sum(), atol=2e-3)

    new, link = pd.DataFrame({"t": 1.5, "g": np.arange(len(joint) + 1)}), LINKS[model.link]
    cdf = link.cdf(model.transformation(2.0) - 1.5 * model.coef_[0] - b[0] - 1.5 * b[1])
    prior = on_a_grid(model, X[:1], np.array([-np.inf]), np.array([np.inf]))[1]
    joint = np.vstack([joint, prior])
    expected = np.exp(joint - logsumexp(joint, axis=1, keepdims=True)) @ cdf
    found = model.predict_distribution(new).cdf(2.0)
    assert_allclose(found[:-1], expected[:-1], atol=5e-4)
    assert_allclose(found[-1], expected[-1], atol=1e-5)


def test_censored_rows_equal_brute_force(Model, link, rng):
    check_by_brute_force(Model(link, random="g"), *censored_groups(rng, link, 4, 1.5))


def test_pairs_with_a_large_variance_get_enough_nodes(Model, rng):
    data = censored_groups(rng, "probit", 2, 5.0, n_groups=60)
    check_by_brute_force(model := Model("probit", random="g"), *data)
    assert model.random_sd_[0] > 3.5


def test_a_slope_equals_brute_force(Model, rng):
    data = censored_groups(rng, "logit", 6, 1.5, slope=1.5, n_groups=15)
    check_by_brute_force(model := Model(random={"g": "t"}), *data)
    assert model.random_sd_[1] > 0.5
