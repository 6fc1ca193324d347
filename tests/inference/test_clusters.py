"""The sandwich with few clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    contrast,
    diagnostics,
    probabilistic_index,
    wald_test,
)
from sktransform._inference.left_out import left_out_moves
from sktransform._inference.working import WorkingPredictor

every_model = pytest.mark.parametrize(
    "Estimator", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel]
)


def trial(rng, n_clusters=10, size=20):
    """Three treated clinics, a column of the clinic, and two of the row. None has an effect."""
    clinic = np.repeat(np.arange(n_clusters), size)
    X = np.c_[clinic < 3, rng.normal(size=n_clusters)[clinic], rng.normal(size=(len(clinic), 2))]
    return X, rng.normal(size=n_clusters)[clinic] / 2 + rng.normal(size=len(clinic)), clinic


def jackknife(model, X, y, clinic, statistic):
    whole = statistic(model.fit(X, y))
    others = [statistic(model.fit(X[clinic != g], y[clinic != g])) for g in np.unique(clinic)]
    return np.linalg.norm(others - whole, axis=0)


def test_moves_are_those_of_least_squares_without_each_cluster(rng):
    X, weights, penalty = rng.normal(size=(90, 4)), rng.random(90), np.diag([0, 0, 1, 5.0])
    clusters, stratum, y = rng.integers(7, size=90), rng.integers(3, size=90), rng.normal(size=90)
    Z = np.c_[X, np.eye(3)[stratum]]

    def step(w, residual):
        return Z @ np.linalg.solve((Z.T * w) @ Z + np.pad(penalty, (0, 3)), (w * residual) @ Z)

    whole = step(weights, y)
    without = np.choose(clusters, [step(weights * (clusters != g), y) for g in range(7)])
    predictor = WorkingPredictor.of(X, penalty, weights, stratum)
    moves = left_out_moves(predictor, weights * (y - whole), clusters)
    assert_allclose(moves, whole - without, atol=1e-4)


@every_model
def test_errors_are_near_those_of_refits_without_each_cluster(Estimator, rng):
    X, y, clinic = trial(rng, size=40)
    refitted = jackknife(Estimator("probit"), X, y, clinic, lambda fit: fit.coef_)
    assert_allclose(Estimator("probit").fit(X, y, clusters=clinic).coef_se_, refitted, rtol=0.12)
    plain = Estimator("probit", covariance="sandwich").fit(X, y, clusters=clinic)
    assert plain.coef_se_[0] < 0.75 * refitted[0]


@pytest.mark.parametrize("roles", [{}, {"scale": [0]}, {"strata": [4]}], ids=str)
def test_so_are_the_errors_of_a_mean(Model, roles, rng):
    X, y, clinic = trial(rng, 12, 40)
    X = np.c_[X, clinic % 3 * ("strata" in roles)]
    model = Model("probit", **roles)
    refitted = jackknife(model, X, y, clinic, lambda fit: fit.predict(X[::160]))
    mean = model.fit(X, y, clusters=clinic).predict_distribution(X[::160]).mean_ci()
    assert_allclose(mean.se, refitted, rtol=0.15)


def test_true_nulls_are_rejected_about_one_time_in_twenty(rng):
    p = []
    for _ in range(600):
        X, y, clinic = trial(rng)
        model = CPMRegressor().fit(X, y, clusters=clinic)
        p.append([*model.summary()["p"], wald_test(model, [0, 1, 2]).pvalue])
    rates = np.mean(np.array(p) < 0.05, axis=0)
    assert ((rates > 0.02) & (rates < 0.075)).all(), rates


@every_model
def test_limits_and_tests_use_t_and_f(Estimator, rng):
    X, y, clinic = trial(rng)
    model = Estimator("probit").fit(X, y, clusters=clinic)
    table, zero, one = model.summary(), np.zeros((1, 4)), np.eye(4)[:1]
    t = stats.t(table["df"], 0, table["se_factor"])
    assert "corrected for leverage" in str(table)
    assert max(table["df"][:2]) < 6 < min(table["df"][2:]) <= 9
    assert_allclose(table["high"], model.coef_ + t.ppf(0.975) * model.coef_se_)
    assert_allclose(table["p"], 2 * t.sf(np.abs(table["z"])))
    assert_allclose(wald_test(model, 0).pvalue, table["p"][0])
    assert_allclose(contrast(model, zero, one).high, table["high"][0])
    pairwise = Estimator is ProbabilisticIndexModel
    index = probabilistic_index(model, zero, one, latent=not pairwise)
    assert_allclose(index.high, stats.norm.cdf(table["high"][0] / (1 if pairwise else 2**0.5)))

    statistic = model.coef_ @ np.linalg.solve(model.coef_cov_, model.coef_)
    test = wald_test(model, [0, 1, 2, 3])
    assert_allclose(test[:2], [statistic, 4])
    assert test.pvalue > stats.chi2(4).sf(statistic)
    assert str(test).startswith("T² = ")

    plain = Estimator(covariance="sandwich").fit(X, y, clusters=clinic).summary()
    assert_allclose(plain["p"], 2 * stats.norm.sf(np.abs(plain["z"])))


def test_a_varying_effect_uses_t(rng):
    X, y, clinic = trial(rng)
    model = MLTRegressor(order=2, varying=[2]).fit(X, y, clusters=clinic)
    t = stats.t(model.summary()["df"][2], 0, model.summary()["se_factor"][2])
    effect = diagnostics.varying_effect(model, 2, 0.0)
    assert_allclose(effect.high, effect.estimate + t.ppf(0.975) * effect.se)


@every_model
@pytest.mark.parametrize("covariance", ["auto", "sandwich"])
def test_a_test_with_as_many_df_as_clusters_is_refused(Estimator, covariance, rng):
    X, y, clinic = rng.normal(size=(200, 10)), rng.normal(size=200), np.arange(200) % 10
    model = Estimator(covariance=covariance).fit(X, y, clusters=clinic)
    with pytest.raises(ValueError, match="10 df needs more clusters"):
        wald_test(model, "x*")
    if Estimator is not ProbabilisticIndexModel:
        p = diagnostics.shift_test(model, X, y, clusters=clinic)["p"]
        assert np.isnan(p).tolist() == [False] * 10 + [True]


def test_the_shift_test_keeps_its_level(rng):
    X, y, _ = trial(rng)
    model, p = CPMRegressor("probit").fit(X[:, 1:], y), []
    for _ in range(1000):
        X, y, clinic = trial(rng)
        p.append(diagnostics.shift_test(model, X[:, 1:], y, clusters=clinic)["p"])
    rates = np.mean(np.array(p) < 0.05, axis=0)
    assert ((rates > 0.02) & (rates < 0.075)).all(), rates


def test_a_column_for_each_cluster_is_as_good_as_centring_within_them(rng):
    X, y, clinic = trial(rng)
    x = X[:, 2].reshape(10, 20)
    centred = (x - x.mean(axis=1, keepdims=True)).reshape(-1, 1)
    model = MLTRegressor("probit", 1, warp="identity")
    errors = [
        model.fit(columns, y, clusters=clinic).coef_se_[0] / model.coef_[0]
        for columns in (np.c_[X[:, 2], np.eye(10)[clinic]], centred)
    ]
    assert_allclose(*errors, rtol=0.05)


def test_without_clusters_the_sandwich_is_by_row(Model, data, rng):
    (X, y), model = data, Model(covariance="sandwich", weight_type="counts")
    by_row = model.fit(X, y, clusters=np.arange(300)).coef_cov_
    assert_allclose(model.fit(X, y).coef_cov_, by_row)
    assert "sandwich, by row" in str(model.summary())
    counts = rng.integers(1, 4, size=300)
    copied = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).coef_cov_
    assert_allclose(model.fit(X, y, counts).coef_cov_, copied, rtol=1e-5)
