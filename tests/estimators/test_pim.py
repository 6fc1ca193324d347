import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference_cases import RESPONSES, assert_close, cases
from reference_cases import X as REFERENCE_X
from scipy.special import expit
from scipy.stats import mannwhitneyu, somersd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sktransform import (
    ProbabilisticIndexModel,
    censored,
    contrast,
    predict_distribution,
    probabilistic_index,
    summary,
    wald_test,
)

PIM = ProbabilisticIndexModel


@pytest.fixture(params=["logit", "probit", "identity"])
def link(request):
    return request.param


def assert_same_fit(one, other, tolerance=1e-7):
    assert_allclose(one.coef_, other.coef_, rtol=tolerance)
    assert_allclose(one.coef_se_, other.coef_se_, rtol=tolerance)


# Some of the checks fit data that have no finite solution.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([PIM(), PIM("probit"), PIM("identity")])
def test_common_check(estimator, check):
    check(estimator)


@cases("coef", models=("pim",))
def test_agrees_with_r(case):
    model = PIM(case["link"]).fit(REFERENCE_X, RESPONSES[case["response"]])
    assert_close(model.coef_, case["coef"], case)
    if "se" in case:
        assert_close(model.coef_se_, case["se"], case)


def test_identity_link_is_least_squares_with_the_sandwich_over_shared_rows(data):
    X, y = data[0][:40], data[1][:40].round()
    i, j = np.triu_indices(40, 1)
    Z, target = X[j] - X[i], np.sign(y[j] - y[i]) / 2
    coef = np.linalg.lstsq(Z, target)[0]
    influence = (target - Z @ coef)[:, None] * Z @ np.linalg.inv(Z.T @ Z)
    share = sum(one[:, None] == other for one in (i, j) for other in (i, j)) > 0
    model = PIM("identity").fit(X, y)
    assert_allclose(model.coef_, coef, rtol=1e-10)
    assert_allclose(model.coef_cov_, influence.T @ share @ influence, rtol=1e-9)


def test_penalty_is_that_of_logistic_regression_on_all_pairs(data):
    X, y = data[0][:60], data[1][:60]
    i, j = np.triu_indices(60, 1)
    peer = LogisticRegression(C=1 / (0.1 * 60**2 / 2), fit_intercept=False, tol=1e-12)
    peer.fit(X[j] - X[i], y[j] > y[i])
    assert_allclose(PIM(alpha=0.1).fit(X, y).coef_, peer.coef_[0], rtol=1e-6)


def test_one_binary_column_reproduces_mann_whitney(link, rng):
    group = rng.random(250) < 0.3
    y = np.round(group + rng.normal(size=250))
    index = probabilistic_index(PIM(link).fit(group[:, None], y), [[0]], [[1]])
    wins = np.sign(y[group, None] - y[~group]) / 2 + 0.5
    assert_allclose(index.estimate, mannwhitneyu(y[group], y[~group]).statistic / wins.size)
    error = wins - wins.mean()
    meat = np.sum(error.sum(0) ** 2) + np.sum(error.sum(1) ** 2) - np.sum(error**2)
    assert_allclose(index.se, np.sqrt(meat) / wins.size, rtol=1e-7)


def test_only_the_order_of_y_counts(data, rng):
    X, y = data[0], data[1].round().clip(0, 3)
    model, rows = PIM().fit(X, y), rng.permutation(len(y))
    labels = pd.Categorical.from_codes(y.astype(int), list("dbcae"), ordered=True)
    labelled = PIM().fit(X, labels)
    assert_same_fit(labelled, model)
    assert_same_fit(PIM().fit(X[rows], 1e9 + y[rows] ** 3), model)
    assert_allclose(labelled.score(X, labels), (1 + somersd(y, X @ model.coef_).statistic) / 2)
    assert_allclose(model.predict(X), X @ model.coef_)


def test_weights_are_copies_or_else_have_no_scale(link, data, rng):
    (X, y), counts = data, rng.integers(4, size=300)
    weighted = PIM(link, weight_type="counts").fit(X, y, counts)
    assert_same_fit(weighted, PIM(link).fit(X.repeat(counts, axis=0), y.repeat(counts)))
    assert_same_fit(PIM(link).fit(X, y, np.full(300, 0.01)), PIM(link).fit(X, y))
    assert_allclose(PIM(link).fit(X, y, counts / 7).coef_, weighted.coef_)


def test_copies_within_a_cluster_add_no_information(data):
    X, y = data
    plain = PIM().fit(X, y)
    assert_same_fit(PIM(covariance="sandwich").fit(X, y, clusters=np.arange(300)), plain)
    tripled = PIM().fit(X.repeat(3, axis=0), y.repeat(3), clusters=np.arange(900) // 3)
    assert_same_fit(tripled, PIM().fit(X, y, clusters=np.arange(300)), 0.01)
    assert "300 clusters" in str(tripled.summary())


def test_redundant_and_badly_scaled_columns(link, data):
    X, y = data
    plain = PIM(link).fit(X, y)
    wide = np.c_[X * [1e6, 1e-6, 1], X[:, 2], np.full(300, 7.0)]
    model = PIM(link).fit(wide, y)
    assert_allclose(contrast(model, wide[:1], wide[1:5]), contrast(plain, X[:1], X[1:5]), 1e-7)
    assert np.isnan(model.coef_se_).tolist() == [False, False, True, True, True]
    assert_allclose(wald_test(model, [2, 3]), wald_test(plain, 2), rtol=1e-6)
    assert PIM(link).fit(np.ones((300, 1)), y).coef_.tolist() == [0.0]


@pytest.mark.parametrize("link", ["logit", "probit"])
class TestWithoutASolution:
    def test_a_column_that_orders_y(self, link, data):
        frame = pd.DataFrame(data[0], columns=["a", "b", "c"])
        with pytest.warns(ConvergenceWarning, match="solution: 'b' can.*alpha"):
            model = PIM(link).fit(frame, np.exp(frame.b))
        assert not model.converged_
        assert "Not converged" in str(model.summary())
        assert model.score(frame, frame.b) == 1
        assert PIM(link, alpha=0.01).fit(frame, frame.b).converged_

    def test_a_category_above_all_others_leaves_the_rest_right(self, link, data):
        X, y = data
        top = y > np.sort(y)[-2]
        with pytest.warns(ConvergenceWarning, match="solution: 'x3' can"):
            model = PIM(link).fit(np.c_[X, top], y)
        rest = PIM(link).fit(X[~top], y[~top])
        assert_allclose(model.coef_[:3], rest.coef_, rtol=1e-6)
        assert_allclose(model.coef_se_[:3], rest.coef_se_, rtol=0.02)

    def test_ties_or_an_outlier_are_no_separation(self, link, data):
        X, y = data
        assert PIM(link).fit(X, X[:, 0] > 0).converged_
        far = PIM(link).fit(np.r_[X, [[1e4, 0, 0]]], np.r_[y, 1e4])
        assert_same_fit(far, PIM(link).fit(X, y), 1e-6)
        for outcome in 0, 1e4:
            assert PIM(link).fit(np.r_[X, [[1e8, 0, 0]]], np.r_[y, outcome]).converged_


def test_more_columns_than_rows(link, rng):
    X, y = rng.normal(size=(20, 30)), rng.normal(size=20)
    with pytest.warns(ConvergenceWarning, match="p ≥ n"):
        assert np.isfinite(PIM(link).fit(X, y).predict(X)).all()
    assert PIM(link, alpha=0.1).fit(X, y).converged_


def test_iteration_limit_and_progress(data, capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not PIM(max_iter=1, verbose=1).fit(*data).converged_
    assert "iteration 1" in capsys.readouterr().out
    assert PIM(tol=0).fit(*data).converged_


def test_an_indefinite_sandwich_is_replaced_and_said_to_be(data):
    X, y = data
    model = PIM().fit(np.c_[X, np.arange(300) == 0], y)
    assert (model.coef_se_ > 0).all()
    assert "counted twice" in str(model.summary())


def test_tables_and_indices_through_a_pipeline(data):
    frame, y = pd.DataFrame(data[0], columns=["a", "b", "c"]), data[1]
    pipeline = make_pipeline(StandardScaler(), PIM()).fit(frame, y)
    table = summary(pipeline)
    assert table.names == ["a", "b", "c"]
    assert_allclose(table["win_odds"], np.exp(pipeline[-1].coef_))
    gap = contrast(PIM().fit(frame, y), frame[:1], frame[1:4])
    index = probabilistic_index(pipeline, frame[:1], frame[1:4])
    assert_allclose([index.estimate, index.low], expit([gap.estimate, gap.low]), rtol=1e-7)
    linear = PIM("identity").fit(frame, y)
    assert probabilistic_index(linear, frame[:1], frame[:1] + 100).high.tolist() == [1.0]
    with pytest.raises(ValueError, match="no latent scale"):
        probabilistic_index(pipeline, frame, frame, latent=True)
    with pytest.raises(TypeError, match=r"CalibratedRegressorCV, alone.*got ProbabilisticIndex"):
        predict_distribution(pipeline, frame)
    with pytest.raises(TypeError, match="or ProbabilisticIndexModel, alone"):
        summary(StandardScaler())


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (PIM(), censored([1, 2, 3, 4], event=[1, 1, 0, 1]), "censored, first at row 2.*every pair"),
        (PIM(), [0.3, 0.3, 0.3, 0.3], "y is constant"),
        (PIM(), list("abcd"), "no order"),
        (PIM("cloglog"), [1, 2, 3, 4], "link must be one of 'logit', 'probit', 'identity'"),
        (PIM(alpha=-1), [1, 2, 3, 4], "alpha must be"),
    ],
)
def test_errors_name_the_cause(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[1], [3], [2], [4]], y)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("levels", [2, 40])
def test_counts_have_the_limits_of_copies(levels, clustered, rng):
    # With two levels, only the copies are many enough to be summed by interpolation.
    X, y, counts = rng.normal(size=(40, 2)), np.arange(40) % levels, rng.integers(1, 4, 40)

    def table(rows, weights):
        model = ProbabilisticIndexModel(weight_type="counts")
        model.fit(X[rows], y[rows], weights, clusters=rows // 4 if clustered else None)
        return model.summary().to_frame()

    rows = np.arange(40)
    assert_allclose(table(rows, counts), table(rows.repeat(counts), None), rtol=1e-4)
