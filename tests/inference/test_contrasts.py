"""Contrasts and averaged indices, against known values and against refits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    censored,
    contrast,
    probabilistic_index,
    ustats,
)

N = 120
rng = np.random.default_rng(1)
X = np.c_[np.arange(N) % 2, rng.normal(size=N), rng.integers(2, size=N)]
Y = np.exp((X @ [1, 1.5, 0.5] + rng.logistic(size=N)) / 4)
FEW = np.digitize(Y, [0.8, 1.2, 1.7]) ** 1.5
X0, X1 = (np.c_[np.full(N, arm), X[:, 1:]] for arm in (0, 1))
WEIGHTS, CLUSTERS = rng.uniform(0.5, 2, N), np.arange(N) // 12
QUANTITIES = [("shift", None), ("mean", None), ("mean", 1.5), ("cdf", 1.1), ("quantile", 0.4)]


def test_two_levels_give_a_standardised_logistic_regression():
    y, ones = Y > 1.2, np.ones((N, 1))
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    p, p0, p1 = (fit.predict_proba(rows)[:, 1] for rows in (X, X0, X1))
    covariance = np.linalg.inv(np.c_[ones, X].T * p * (1 - p) @ np.c_[ones, X])
    g0, g1 = (own * (1 - own) @ np.c_[ones, rows] / N for own, rows in ((p0, X0), (p1, X1)))

    def error(a, b):
        gradient = b * g1 - a * g0
        return np.sqrt(gradient @ covariance @ gradient + np.var(b * p1 - a * p0, ddof=1) / N)

    model, gap, ratio = CPMRegressor().fit(X, 1 * y), np.mean(p1 - p0), p1.mean() / p0.mean()
    se, log_se = error(1, 1), error(1 / p0.mean(), 1 / p1.mean())
    for quantity in ("sf", 0), ("mean", None):
        found = contrast(model, X0, X1, *quantity, average=True)
        assert_allclose(found, [gap, se, *stats.norm(gap, se).interval(0.95)], rtol=1e-6)
        assert_allclose(found.pvalue, 2 * stats.norm.sf(gap / se), rtol=1e-6)
        found = contrast(model, X0, X1, *quantity, average=True, ratio=True)
        limits = stats.lognorm(log_se, scale=ratio).interval(0.95)
        assert_allclose(found, [ratio, ratio * log_se, *limits], rtol=1e-6)
    index = probabilistic_index(model, X0, X1, average=True)
    assert_allclose(index[:2], [0.5 + gap / 2, se / 2], rtol=1e-6)


SMOOTH = {"order": 2, "warp": "log"}


@pytest.mark.filterwarnings("ignore:With only 3 clusters")
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (CPMRegressor("cloglog", scale=1), Y),
        (CPMRegressor(strata=2), Y),
        (CPMRegressor(varying=0), FEW),
        (MLTRegressor("probit", scale=0, strata=2, **SMOOTH), Y),
        (MLTRegressor(varying=0, **SMOOTH), Y),
        (ProbabilisticIndexModel("probit"), Y),
    ],
)
def test_errors_are_what_each_cluster_moves(model, y):
    """The plain sandwich sums the squares of an estimate's slopes in the clusters' weights."""
    model, clusters = clone(model).set_params(covariance="sandwich"), np.arange(N) // 40
    pairwise, smooth = isinstance(model, ProbabilisticIndexModel), isinstance(model, MLTRegressor)

    def results(fitted, weights):
        own = {"average": True, "sample_weight": weights, "clusters": clusters}
        asked = QUANTITIES[: 1 if pairwise else 5 if smooth else 4]
        found = [contrast(fitted, X0, X1, *quantity, **own) for quantity in asked]
        found += [contrast(fitted, X0, X1, *q, ratio=True, **own) for q in asked[2:]]
        return np.array([*found, probabilistic_index(fitted, X0, X1, **own)])

    fitted = clone(model).fit(X, y, WEIGHTS, clusters)
    estimate, se = results(fitted, WEIGHTS).T[:2]
    moved = [WEIGHTS * (1 + 1e-4 * (clusters == k)) for k in range(3)]
    by_rows = [(results(fitted, w)[:, 0] - estimate) / 1e-4 for w in moved]
    by_fit = [
        (results(clone(model).fit(X, y, w, clusters), WEIGHTS)[:, 0] - estimate) / 1e-4
        for w in moved
    ]
    expected = np.sqrt(np.square(by_fit).sum(axis=0) + np.square(by_rows).sum(axis=0) * 3 / 2)
    # The index model's sandwich takes out what each pair adds by itself.
    assert_allclose(se, expected, rtol=0.05 if pairwise else 1e-3)


def test_row_by_row_is_an_average_of_single_rows(Model):
    model = Model(scale=1, strata=2).fit(X, Y)
    first, second = (model.predict_distribution(rows) for rows in (X[:1], X[1:4]))
    for of, at, value in [
        ("mean", None, lambda d: d.mean()),
        ("mean", 1.5, lambda d: d.mean(1.5)),
        ("sf", 1.1, lambda d: d.sf(1.1)),
        ("quantile", 0.4, lambda d: d.ppf(0.4)),
    ]:
        found = contrast(model, X[:1], X[1:4], of, at)
        assert_allclose(found.estimate, value(second) - value(first))
        assert_allclose(np.array(found)[:, 2], contrast(model, X[:1], X[3:4], of, at, True), 1e-6)
        ratio = contrast(model, X[:1], X[1:4], of, at, ratio=True)
        assert_allclose(ratio.estimate, value(second) / value(first))
        assert_allclose(contrast(model, X[1:4], X[:1], of, at, ratio=True).low, 1 / ratio.high)
    same = contrast(model, X[:2], X[:2], "mean")
    assert_allclose([*same, same.pvalue], np.outer([0, 0, 0, 0, 1], [1, 1]), atol=1e-7)
    assert contrast(model, X[:1], X[1:4], "cdf", [[1], [2]]).low.shape == (2, 3)


@pytest.mark.parametrize(
    ("model", "latent"),
    [
        (CPMRegressor(strata=2, scale=1), False),
        (CPMRegressor(), True),
        (MLTRegressor("loglog"), False),
        (ProbabilisticIndexModel(), False),
    ],
)
def test_the_averaged_index_is_the_mean_over_all_pairs(model, latent):
    model, (i, j) = clone(model).fit(X, Y), np.indices((30, 20)).reshape(2, -1)
    pairs = probabilistic_index(model, X0[i], X1[j], latent).estimate
    found = probabilistic_index(model, X0[:30], X1[:20], latent, average=True)
    assert_allclose(found.estimate, pairs.mean(), atol=3e-5)


def test_the_averaged_index_of_many_levels():
    x = rng.normal(size=(6000, 1))
    y = np.maximum(x[:, 0] + rng.logistic(size=6000), -1)
    model = CPMRegressor().fit(x, y)
    one, other = (model.predict_distribution(x + k).average().pmf(np.unique(y)) for k in (0, 1))
    found = probabilistic_index(model, x, x + 1, average=True)
    assert_allclose(found.estimate, other @ (one.cumsum() - one / 2), atol=1e-6)


def all_averages(model, first, second, **own):
    found = [contrast(model, first, second, *q, average=True, **own) for q in QUANTITIES]
    return [*found, probabilistic_index(model, first, second, average=True, **own)]


def test_counts_are_copies_and_the_fit_lends_them_to_its_own_rows(Model):
    counts = rng.integers(3, size=N)
    rows = np.repeat(np.arange(N), counts)
    expected = all_averages(Model().fit(X[rows], Y[rows]), X0[rows], X1[rows])
    model = Model(weight_type="counts").fit(X, Y, counts)
    assert_allclose(all_averages(model, X0, X1), expected, rtol=1e-4)
    found = all_averages(model, X0[::-1], X1[::-1], sample_weight=counts[::-1])
    assert_allclose(found, expected, rtol=1e-4)
    with pytest.warns(UserWarning, match="not its rows in its order"):
        contrast(model, X0[::-1], X1[::-1], "mean", average=True)


def test_clusters_of_copies_add_nothing():
    rows, model = np.repeat(np.arange(N), 3), CPMRegressor(covariance="sandwich")
    expected = all_averages(model.fit(X, Y), X0, X1)
    pipeline = make_pipeline(StandardScaler(), model)
    pipeline.fit(X[rows], Y[rows], cpmregressor__clusters=rows)
    assert_allclose(all_averages(pipeline, X0[rows], X1[rows]), expected, rtol=1e-6)


def test_different_numbers_of_rows_are_independent_samples():
    model = CPMRegressor().fit(X, Y)
    one, other = X[:50], X[50:]
    gap = other.mean(axis=0) - one.mean(axis=0)
    variance = gap @ model.coef_cov_ @ gap + sum(
        stats.sem(x @ model.coef_) ** 2 for x in (one, other)
    )
    assert_allclose(
        contrast(model, one, other, average=True)[:2], [gap @ model.coef_, variance**0.5]
    )


def test_a_step_quantile_has_about_the_limits_of_a_smooth_one():
    x = np.c_[np.arange(20_000) % 2, rng.normal(size=20_000)]
    y = x @ [1, 1] + rng.logistic(size=len(x))
    arms = x * [0, 1], x * [0, 1] + [1, 0]
    steps, smooth = (
        contrast(model.fit(x, y), *arms, "quantile", [0.3, 0.5], average=True)
        for model in (CPMRegressor(), MLTRegressor(order=6, warp="identity"))
    )
    assert_allclose(steps.estimate, 1, atol=0.1)
    assert_allclose(steps.high - steps.low, smooth.high - smooth.low, rtol=0.3)


def test_a_quantile_of_few_levels_can_move_by_a_whole_step():
    model, q = CPMRegressor().fit(X, np.round(3 * Y)), np.linspace(0.2, 0.8, 13)
    found = contrast(model, X0, X1, "quantile", q, average=True)
    one, other = (model.predict_distribution(x).average().ppf_ci(q) for x in (X0, X1))
    can_fall = (other.low < other.estimate) | (one.high > one.estimate)
    assert can_fall.any()
    assert (found.low <= found.estimate - 1)[can_fall].all()
    assert np.isnan(found.pvalue[found.low == found.estimate - 1]).all()


def test_limits_cover_all_places_of_hidden_mass():
    model = CPMRegressor("cloglog").fit(X, censored(Y.clip(np.sort(Y)[9], 1.6), event=Y < 1.6))
    within, beyond = (contrast(model, X0, X1, "mean", at, average=True) for at in (1.5, 3))
    assert_allclose(within.high - within.low, 2 * 1.959964 * within.se, rtol=1e-6)
    assert beyond.low < beyond.estimate - 3 * beyond.se
    assert beyond.high > beyond.estimate + 3 * beyond.se
    assert contrast(model, X0, X1, "mean", average=True).high == np.inf
    hidden = contrast(model, X0, X1, "quantile", 0.99, average=True)
    assert np.isnan(hidden.estimate)

    visible = contrast(CPMRegressor().fit(X, Y), X0, X1, "mean", average=True)
    model = CPMRegressor().fit(X, censored(Y.clip(0.9), left=Y < 0.9))
    found = contrast(model, X0, X1, "mean", average=True)
    assert found.low < visible.low < visible.high < found.high


def test_p_values_agree_with_the_limits():
    model = CPMRegressor().fit(X, Y, clusters=CLUSTERS)
    for call, null in [
        (lambda **k: contrast(model, X0[:1], X1[:1], **k).exp(), 1),
        (lambda **k: contrast(model, X0, X1, "cdf", 1, True, True, **k), 1),
        (lambda **k: probabilistic_index(model, X0[:1], X1[:1], **k), 0.5),
        (lambda **k: probabilistic_index(model, X0, X1, average=True, **k), 0.5),
        (lambda **k: ustats.mann_whitney(Y[::2], Y[1::2], **k), 0.5),
        (lambda **k: ustats.kendall_tau_a(X[:, 2], Y, **k), 0),
    ]:
        limits = call(confidence_level=1 - call().pvalue.item())[2:]
        assert np.abs(np.subtract(limits, null)).min() < 1e-8
    assert_allclose(contrast(model, X0[:1], X1[:1]).pvalue, model.summary()["p"][0])


def test_an_estimate_as_a_frame():
    model = CPMRegressor().fit(X, Y)
    shift = pickle.loads(pickle.dumps(contrast(model, X[:1], X[1:3])))
    frame = shift.exp().to_frame()
    assert list(frame) == ["estimate", "se", "low", "high", "p"]
    assert_allclose(frame[["low", "p"]].T, [np.exp(shift.low), shift.pvalue])
    assert_allclose(frame["se"], np.exp(shift.estimate) * shift.se)
    grid = model.predict_distribution(X[:2])[:, None].cdf_ci([1, 2, 3])
    assert np.isnan(grid.pvalue).all()
    assert grid.to_frame().loc[1, 2].tolist() == np.array(grid)[:, 1, 2].tolist()
    assert contrast(model, X0, X1, average=True).to_frame().shape == (1, 5)


def test_labels():
    names = np.array(["low", "middle", "high"])
    y = pd.Categorical(names[np.digitize(Y, [0.9, 1.5])], names, ordered=True)
    model = CPMRegressor().fit(X, y)
    h = model.transformation("middle")
    expected = np.mean(expit(h - X1 @ model.coef_) - expit(h - X0 @ model.coef_))
    assert_allclose(contrast(model, X0, X1, "cdf", "middle", average=True).estimate, expected)
    with pytest.raises(ValueError, match="no meaning for ordered labels"):
        contrast(model, X0, X1, "quantile", 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"of": "median"}, "of must be"),
        ({"ratio": True}, "neither at nor ratio"),
        ({"of": "sf"}, "needs a value of y"),
        ({"of": "sf", "at": [1, 2]}, "at has shape"),
        ({"of": "sf", "at": np.nan}, "at contains NaN"),
        ({"of": "mean", "at": [1, 2]}, "single number"),
        ({"of": "quantile", "at": 50}, "between 0 and 1"),
        ({"of": "quantile", "at": 1}, "strictly"),
        ({"clusters": CLUSTERS}, "average=True"),
        ({"average": True, "sample_weight": CLUSTERS}, "weight_type"),
        ({"average": True, "sample_weight": [0.5, 1]}, "sample_weight"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        contrast(CPMRegressor().fit(X, Y), X0, X1, **arguments)


def test_many_pairs_have_the_limits_of_a_few():
    x = np.c_[rng.normal(size=(1500, 2)), np.arange(1500) % 3]
    model = CPMRegressor(strata=2).fit(x, x[:, 0] + x[:, 1] + rng.logistic(size=1500))
    other = np.c_[x[:, :2] + [0.5, 0], np.arange(1500) % 2]
    for quantity, rtol in (("mean", None), 1e-6), (("quantile", 0.5), 0.03):
        _, _, low, high = np.array(contrast(model, x, other, *quantity))[:, :4]
        few = [contrast(model, x[[k]], other[[k]], *quantity, average=True) for k in range(4)]
        assert_allclose(high - low, [own.high - own.low for own in few], rtol=rtol)
    # At the centre of X, the means of two strata share next to no error.
    se = contrast(model, [[0, 0, 0]], [[0, 0, 2]], "mean").se
    alone = model.predict_distribution([[0, 0, 0], [0, 0, 2]]).mean_ci().se
    assert_allclose(se, np.hypot(*alone), rtol=0.01)


def test_an_average_over_strata_alone_keeps_the_weights_of_the_fit(rng):
    """No column of the matrix is left to show that these are the training rows."""
    X = np.c_[rng.integers(2, size=120), np.arange(120) % 2]
    y, weights = np.exp((X[:, 0] + rng.logistic(size=120)) / 3) * 9.0 ** X[:, 1], 0.1 + X[:, 1]
    model = CPMRegressor(strata=[1]).fit(X, y, weights)
    control, treated = X * [0, 1], X * [0, 1] + [1, 0]
    gain = np.average(model.predict(treated) - model.predict(control), weights=weights)
    assert_allclose(contrast(model, control, treated, "mean", average=True).estimate, gain)


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(
    "model", [CPMRegressor(), MLTRegressor(scale=1), ProbabilisticIndexModel()], ids=str
)
def test_rows_do_not_differ_from_themselves(model, average):
    found = probabilistic_index(clone(model).fit(X, Y), X[:9], X[:9], average=average)
    assert_allclose(found.pvalue, 1.0)
