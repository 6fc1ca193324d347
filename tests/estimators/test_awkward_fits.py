"""Data with no maximum, extreme data, and data that are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from sktransform import MLTRegressor, censored, interval_censored


def assert_finite_output(model, X, y):
    assert np.isfinite(model.coef_).all()
    assert np.isfinite(model.predict_interval(X)).all()
    assert np.isfinite(model.score(X, y))
    assert model.link == "cauchit" or np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize("levels", [2, 4, None])
def test_a_column_that_orders_y(Model, link, data, levels):
    X = pd.DataFrame(data[0], columns=["age", "leak", "dose"])
    y = np.exp(X.leak) if levels is None else pd.qcut(X.leak, levels, labels=False)
    with pytest.warns(ConvergenceWarning, match="no .*maximum.*'leak'.*alpha"):
        model = Model(link).fit(X, y)
    assert not model.converged_
    assert_finite_output(model, X, y)
    assert Model(link, alpha=0.01).fit(X, y).converged_


def test_more_columns_than_rows(Model, link, rng):
    X, y = rng.normal(size=(20, 30)), rng.normal(size=20)
    with pytest.warns(ConvergenceWarning, match="p ≥ n.*alpha"):
        assert_finite_output(Model(link).fit(X, y), X, y)
    assert Model(link, alpha=0.1).fit(X, y).converged_


def test_many_strata_of_two_by_two_tables_have_a_maximum(Model):
    # Each stratum has the table 2, 1, 1, 2, whose odds ratio is 4.
    X = np.c_[np.tile([0, 0, 0, 1, 1, 1], 5), np.arange(5).repeat(6)]
    model = Model(strata=1).fit(X, np.tile([0, 0, 1, 0, 1, 1], 5))
    assert model.converged_
    assert_allclose(model.coef_[0], np.log(4))


def test_a_rare_category_at_the_floor(Model, link, data):
    X, y = data
    rare = np.arange(len(y)) < 4
    y = np.where(rare | (y < 0.8), 0, y)
    # The automatic warp would differ between the two fits, since it sees the rare rows.
    fixed = {"warp": "log"} if Model is MLTRegressor else {}
    with pytest.warns(ConvergenceWarning, match="coefficients of 'x3' grow"):
        model = Model(link, **fixed).fit(np.c_[X, rare], y)
    without = Model(link, **fixed).fit(X[~rare], y[~rare])
    assert_allclose(model.coef_[:3], without.coef_, rtol=1e-5)


def test_the_iteration_limit(Model, data):
    with pytest.warns(ConvergenceWarning, match="1 iterations.*max_iter"):
        model = Model(max_iter=1).fit(*data)
    assert (model.converged_, model.n_iter_) == (False, 1)


def test_ninety_percent_zeros(Model, link, data):
    X, y = data
    y = np.where(y > np.quantile(y, 0.9), y, 0)
    model = Model(link).fit(X, y)
    assert model.converged_
    assert model.predict_quantiles(X, [0, 0.01]).min() == 0
    assert abs(model.predict_distribution(X).pmf(0).mean() - 0.9) < 0.02


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_row_forty_deviations_out(Model, link, data, sign):
    X, y = data
    far = np.vstack([[40 * sign, 0, 0], X[1:]])
    assert_finite_output(Model(link).fit(far, y), far, y)
    model = Model(link).fit(X, y)
    assert_finite_output(model, far, y)
    dist = model.predict_distribution(far)[0]
    assert np.isfinite([dist.logsf(1.0), dist.logcdf(1.0)]).all()
    assert_allclose(dist.sf(1.0), np.exp(dist.logsf(1.0)), rtol=1e-10)


def test_an_effect_of_many_rows_goes_on_for_ever(Model, data):
    model, far = Model().fit(*data), 1e6 * data[0][:5]
    assert_allclose(model.predict_distribution(far).linear_predictor, far @ model.coef_)


def test_values_that_training_lacked_score_finitely(Model, link, data):
    X, y = data
    assert np.isfinite(Model(link).fit(X, y).score(X[:2], [-1e9, 1e9]))
    assert np.isfinite(Model(link).fit(X, np.round(y) * 2).score(X[:3], [-1, 1, 99]))


def test_a_positive_coefficient_raises_y(Model, link, data):
    model = Model(link, point="median").fit(*data)
    assert (np.sign(model.coef_) == [1, -1, 1]).all()
    assert (np.diff(model.predict([[-1, 0, 0], [0, 0, 0], [1, 0, 0]])) > 0).all()


X4, Y4 = np.array([[0.0], [2], [1], [3]]), np.array([1.0, 2, 4, 3])


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (X4, np.ones(4), None, "y is constant"),
        (X4, Y4, [1, 0, 0, 0], "only 1 sample"),
        (X4[:1], Y4[:1], None, "only 1 sample"),
        (X4 * [[1], [np.nan], [1], [1]], Y4, None, "X contains NaN"),
        (X4 * 1e200, Y4, None, "overflow"),
        (X4, [1, 2, np.nan, 3], None, "y contains NaN at row 2"),
        (X4, [1, 2, None, 3], None, "y contains NaN at row 2"),
        (X4, [1, np.inf, 2, 3], None, "y contains infinity at row 1"),
        (X4, np.ma.masked_equal(Y4, 4), None, "masked"),
        (X4, Y4[:3], None, "y has 3 rows"),
        (X4, Y4, [1, -1, 1, 1], "not negative; got -1.0 at row 1"),
        (X4, np.c_[Y4, Y4], None, "2 columns.*interval_censored"),
        (X4, list("abab"), None, "no order.*Categorical"),
        (X4, pd.Categorical(list("abab")), None, "no order.*Categorical"),
        (X4, pd.Categorical(["a", "b", None, "a"], ordered=True), None, "missing label"),
        (X4, censored(Y4, event=[0] * 4), None, "Every row of y is right-censored"),
        (X4, censored(Y4, left=[True] * 4), None, "Every row of y is left-censored"),
        (X4, interval_censored(-Y4, Y4), None, "could all be one value"),
        (sparse.csr_array((100_000, 4_000)), np.arange(100_000), None, "limit is 250,000,000"),
        (sparse.csr_array((4, 6_000)), Y4, None, "limit of 5,000"),
    ],
)
def test_bad_data_name_their_cause(Model, X, y, weights, message):
    model = Model()
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)
    with pytest.raises(NotFittedError):
        model.predict(X4)


@pytest.mark.parametrize(
    "argument",
    [
        {"link": "log"},
        {"alpha": -1},
        {"point": 50},
        {"max_iter": 0},
        {"tol": np.nan},
        {"order": 0},
        {"order": 2.5},
        {"warp": None},
        {"ties": "efron"},
        {"support": (2, 1)},
        {"support": (100, 200)},
    ],
    ids=str,
)
def test_bad_arguments_are_named(argument, data):
    with pytest.raises(ValueError, match=next(iter(argument))):
        MLTRegressor(**argument).fit(*data)


def test_too_many_parameters_are_refused(rng):
    with pytest.raises(ValueError, match=r"1,400 parameters.*limit of 1,200"):
        MLTRegressor(varying=range(70)).fit(rng.normal(size=(200, 70)), rng.normal(size=200))


def test_verbose_reports_each_step(Model, data, capsys):
    model = Model(verbose=1).fit(*data)
    assert capsys.readouterr().out.count("Newton decrement") == model.n_iter_


DAYS = np.arange(4).astype("m8[D]").astype("m8[ms]")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (DAYS, "dates or durations"),
        (DAYS + np.datetime64("2020-01-01"), "dates or durations"),
        (list("1212"), "text such as"),
        ([1.0, 2.0, None, 3.0], "NaN or infinity at row 2"),
    ],
)
def test_a_column_that_is_not_numbers_is_named(Model, frame, column, fault):
    for others in {}, {"dose": X4[:, 0]}:
        with pytest.raises(ValueError, match=f"Column 'visit' of X .*{fault}"):
            Model().fit(frame(others | {"visit": column}), Y4)


def test_dates_in_an_array_are_refused(Model):
    with pytest.raises(ValueError, match="dates or durations"):
        Model().fit(DAYS[:, None], Y4)


@pytest.mark.parametrize("series", [pl.Series, lambda y: pd.Series(list(y))], ids=["pl", "pd"])
def test_a_censored_y_in_a_series(Model, data, series):
    X, y = data[0], censored(data[1], right=data[1] > 2)
    assert_allclose(Model().fit(X, series(y)).coef_, Model().fit(X, y).coef_)


def test_a_handful_of_clusters(Model, data):
    with pytest.warns(UserWarning, match="only 3 clusters"):
        Model().fit(*data, clusters=np.arange(300) % 3)


def test_reordered_columns_are_refused(Model, data):
    X = pd.DataFrame(data[0], columns=list("abc"))
    with pytest.raises(ValueError, match="same order"):
        Model().fit(X, data[1]).predict(X[list("cab")])


@pytest.mark.parametrize("scale", [None, 1])
def test_a_penalised_constant_column_is_no_separation(Model, data, scale):
    X, y = np.c_[np.ones(300), data[0][:, 0] * bool(scale)], data[1]
    model = Model(alpha=0.1, scale=scale).fit(X, y)
    assert model.converged_
    assert model.coef_[0] == 0
