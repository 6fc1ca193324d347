"""alpha="auto", against known truths."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.model_selection import KFold, TimeSeriesSplit

import sktransform as skt
from sktransform import CPMRegressor, MLTRegressor
from sktransform.plots import CDFDisplay, EffectDisplay, PathDisplay


def coverage(model, X, y):
    low, high = model.predict_interval(X, 0.9).T
    return np.mean((low <= y) & (y <= high))


def test_intervals_cover_with_more_columns_than_rows(Model, rng):
    X = rng.normal(size=(2100, 200))
    y = np.exp((X[:, :3].sum(axis=1) * 2 + rng.logistic(size=2100)) / 4)
    model = Model(alpha="auto", l1_ratio=1.0, cv=3).fit(X[:100], y[:100])
    assert 0.85 < coverage(model, X[100:], y[100:]) < 0.97
    assert set(np.argsort(-model.coef_)[:3]) == {0, 1, 2}
    fixed = Model(alpha=model.alpha_, l1_ratio=1.0).fit(X[:100], y[:100]).coef_
    assert_allclose(model.coef_ / model.coef_[0], fixed / fixed[0], atol=1e-6)
    with pytest.raises(ValueError, match="alpha='auto' is for prediction"):
        model.summary()
    assert_array_equal(pickle.loads(pickle.dumps(skt.compact(model))).predict(X), model.predict(X))


def test_as_many_columns_as_rows_do_not_make_the_final_fit_interpolate():
    """In this sample the folds gain all the way down to 1e-10, whose fit covers 37%."""
    rng = np.random.default_rng(132)
    X = rng.normal(size=(400, 100))
    signal = X @ rng.normal(size=100)
    y = np.exp(0.7 * (0.95**0.5 * signal / signal.std() + 0.05**0.5 * rng.normal(size=400)))
    model = MLTRegressor(alpha="auto").fit(X[:100], y[:100])
    assert np.corrcoef(X[100:] @ model.coef_, signal[100:])[0, 1] > 0.7
    assert coverage(model, X[100:], y[100:]) > 0.85


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
@pytest.mark.parametrize("hidden", ["in small units", "in a small difference"])
def test_the_search_reaches_a_hidden_signal(hidden, l1_ratio, rng):
    X, signal = rng.normal(size=(200, 4)), rng.normal(size=200)
    X[:, 0] = signal / 1e4 if hidden == "in small units" else X[:, 1] + signal / 300
    y = 2 * signal + X[:, 2] + rng.logistic(size=200)
    model = CPMRegressor(alpha="auto", l1_ratio=l1_ratio, cv=2).fit(X, y)
    assert np.corrcoef(X @ model.coef_, 2 * signal + X[:, 2])[0, 1] > 0.97


def test_the_units_of_x_only_scale_alpha(data):
    X, y = data
    one, other = (CPMRegressor(alpha="auto", cv=2).fit(own, y) for own in (X, 1e3 * X + 5e3))
    assert_allclose(other.alpha_, 1e6 * one.alpha_)
    assert_allclose(other.predict(1e3 * sparse.csr_array(X + 5)), one.predict(X), rtol=1e-6)


def test_noise_is_left_out_and_an_unpenalised_column_keeps_its_effect(rng):
    X = rng.normal(size=(80, 100))
    y = X[:, 0] + rng.logistic(size=80)
    model = CPMRegressor(alpha="auto", penalty_factor={"x0": 0}, cv=3).fit(X, y)
    assert_array_equal(model.coef_[1:], 0)
    alone = CPMRegressor().fit(X[:, :1], y).coef_[0]
    assert_allclose(model.coef_[0], alone * np.exp(-3 / 80), rtol=1e-4)  # the last stage's widening
    own = model.transformation(y[:3]) - X[:3] @ model.coef_
    assert_allclose(model.predict_distribution(X[:3]).cdf(y[:3]), stats.logistic.cdf(own))


def test_every_role_gives_the_true_distribution(Model, rng):
    n = 1500
    X = pd.DataFrame(rng.normal(3, 1, (n, 3)), columns=["a", "b", "known"])
    X = X.assign(site=rng.choice(["u", "v"], n), spread=rng.integers(2, size=n))
    center, scale = X.a - X.b + X.known + 3 * (X.site == "v"), np.exp(0.5 * X.spread)
    y = center + scale * rng.normal(size=n)
    model = Model("probit", alpha="auto", cv=2, strata="site", offset="known", scale="spread")
    model.fit(X, skt.censored(y, right=y > 99), rng.uniform(1, 2, n))
    assert_allclose(model.coef_, [1, -1, 1, 0, 0], atol=0.15)
    assert_allclose(model.scale_coef_, 0.5, atol=0.1)
    found = model.predict_distribution(X).cdf(y)
    assert np.abs(found - stats.norm.cdf(y, center, scale)).mean() < 0.025


def test_a_varying_column_has_its_own_distribution(rng):
    group, x = np.arange(600) % 2, rng.normal(size=600)
    y = np.digitize(x + rng.logistic(size=600) * (1 + 2 * group), [-2, 0, 2])
    X = np.c_[group + 1, x]
    plain, auto = (CPMRegressor(varying=[0], alpha=own, cv=2).fit(X, y) for own in (0, "auto"))
    assert_allclose(*(own.predict_distribution(X).cdf(0) for own in (auto, plain)), atol=0.01)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_clusters_stay_together(rng):
    """Each cluster's rows are copies, which would predict each other."""
    clusters = np.arange(120) // 4
    X, y = rng.normal(size=(30, 60))[clusters], rng.normal(size=30)[clusters]
    model = CPMRegressor(alpha="auto", cv=3)
    assert not model.fit(X, y, clusters=clusters).coef_.any()
    with pytest.raises(ValueError, match="both sides"):
        model.set_params(cv=KFold(3, shuffle=True, random_state=0)).fit(X, y, clusters=clusters)


def test_rows_without_weight_tiny_strata_and_folds_in_time(data):
    X, y = data
    X = np.c_[X, np.arange(300) >= 298]
    model = MLTRegressor(alpha="auto", strata=[3], cv=2)
    expected = model.fit(X[10:], y[10:]).coef_
    assert_allclose(model.fit(X, y, np.arange(300) >= 10).coef_, expected, rtol=1e-6)
    assert_allclose(model.set_params(cv=TimeSeriesSplit(2)).fit(X, y).coef_, expected, atol=0.2)
    with pytest.raises(ValueError, match="tests a row of stratum"):
        model.fit(X[::-1], y[::-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": "cv"}, "or 'auto'"),
        ({"alpha": "auto", "cv": 1}, "cv must be"),
        ({"alpha": "auto", "random": 0}, "random cannot be combined with alpha='auto'"),
        ({"alpha": 1, "l1_ratio": 1, "random": 0}, "random cannot be combined with l1_ratio"),
    ],
)
def test_refusals(arguments, message, data):
    with pytest.raises(ValueError, match=message):
        CPMRegressor(**arguments).fit(data[0].round(), data[1])


def test_the_path_display_names_the_largest_and_marks_alpha(rng):
    plt = pytest.importorskip("matplotlib.pyplot")
    X = rng.normal(size=(60, 30))
    y = 4 * X[:, 7] + rng.logistic(size=60)
    model = CPMRegressor(alpha="auto", l1_ratio=1.0, cv=2).fit(X, y)
    display = PathDisplay.from_estimator(model, X, y, alphas=6, eps=0.02)
    legend = [text.get_text() for text in display.ax_.get_legend().get_texts()]
    assert (len(legend), legend[0]) == (10, "x7")
    assert display.lines_[-1].get_xdata()[0] == model.alpha_
    plt.close(display.figure_)


def test_plots_draw_a_fit_that_has_no_limits(data):
    plt = pytest.importorskip("matplotlib.pyplot")
    X, y = data
    model, ax = MLTRegressor(alpha=0.01, l1_ratio=1.0).fit(X, y), plt.subplots()[1]
    [curve] = CDFDisplay.from_estimator(model, X[:1], ax=ax).curves
    assert_allclose(curve.y, model.predict_distribution(X[:1]).cdf(curve.x))
    assert (np.diff(EffectDisplay.from_estimator(model, X, 0, ax=ax).curves[0].y) > 0).all()
    plt.close(ax.figure)


def test_a_few_clusters_make_folds_without_a_warning_about_limits(data):
    X, y = (own[:90] for own in data)
    with warnings.catch_warnings(action="error"):
        model = CPMRegressor(alpha="auto").fit(X, y, clusters=np.arange(90) % 3)
    assert model.coef_[0] > 0.5
