"""Fits that must be warned of or refused, and their neighbours that must not."""

import re
import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    censored,
    likelihood_ratio_test,
)

pytestmark = pytest.mark.filterwarnings("error:Too many columns")


@pytest.mark.parametrize("Estimator", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel])
def test_too_many_columns(Estimator, rng):
    X, y = rng.normal(size=(150, 100)), rng.normal(size=150)
    with pytest.warns(UserWarning, match="100 coefficients for 150 rows.*alpha='auto'"):
        model = Estimator().fit(X, y)
    assert "Too many columns" in str(model.summary())
    for quiet in Estimator(alpha=1).fit(X, y), Estimator().fit(np.tile(X[:, :25], 2), y):
        assert "Too many columns" not in str(quiet.summary())


def test_censoring_few_levels_and_uneven_weights_leave_fewer_rows(Model, rng):
    X, y = rng.normal(size=(1000, 30)), rng.exponential(size=1000)
    end = np.sort(y)[40]
    for outcome, weights, worth in [
        (y < end, None, 115),
        (censored(np.minimum(y, end), event=y < end), None, 115),
        (y, np.where(np.arange(1000) < 100, 1, 1e-4), 100),
    ]:
        with pytest.warns(UserWarning, match=f"1,000 rows, which .* worth {worth}"):
            Model().fit(X, outcome, weights)
    assert Model().fit(X, y > 1).converged_


def test_intervals_cover_four_times_in_five_where_the_warning_begins(Model, rng):
    covered = []
    for _ in range(20):
        X = rng.normal(size=(651, 30))
        y = X[:, 0] + rng.normal(size=651)
        low, high = Model("probit").fit(X[:151], y[:151]).predict_interval(X[151:]).T
        covered.append((low <= y[151:]) & (y[151:] <= high))
    assert 0.76 < np.mean(covered) < 0.84


@pytest.mark.parametrize("rank", [30, 40, 46, 48, 50])
def test_more_columns_than_rows_never_pass_in_silence(Model, rank, rng):
    X = rng.normal(size=(50, rank)) @ rng.normal(size=(rank, 100))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Model().fit(X, rng.normal(size=50))
    assert [bool(re.search("alpha( > 0|='auto')", str(own.message))) for own in caught] == [True]


def test_a_likelihood_ratio_needs_converged_fits(Model, data):
    X, y = data
    with pytest.warns(ConvergenceWarning):
        stopped = Model(max_iter=1).fit(X[:, :2], y)
    assert stopped.summary().likelihood_ratio is None
    for pair in (Model().fit(X[:, :1], y), stopped), (stopped, Model().fit(X, y)):
        with pytest.raises(ValueError, match="two converged fits"):
            likelihood_ratio_test(*pair)


def test_a_column_must_order_every_stratum_the_same_way_to_separate(Model, rng):
    x, site = np.tile(rng.normal(size=50), 2), np.repeat([0, 1], 50)
    model = Model("probit", strata=[1]).fit(np.c_[x, site], np.where(site, -x, x))
    assert model.converged_
    assert abs(model.coef_[0]) < 1e-3  # by symmetry
    with pytest.warns(ConvergenceWarning, match="orders y perfectly"):
        model.fit(np.c_[x, site], -x)


def test_thousands_of_smooth_strata_are_refused_before_any_fit(rng, monkeypatch):
    monkeypatch.delattr("sktransform._estimators.regressor.fit")
    site = np.arange(25_000)[:, None] % 5000
    with pytest.raises(ValueError, match=r"5,000 strata.*CPMRegressor"):
        MLTRegressor(strata=[0]).fit(site, rng.normal(size=25_000))


def test_an_offset_in_wild_units_is_named(Model, rng):
    X = rng.normal(size=(200, 2))
    with pytest.raises(ValueError, match=r"offset spans .* check its units"):
        Model("cloglog", offset=0).fit(X * [300, 1], np.log(rng.exponential(size=200)))


@pytest.mark.parametrize("link", ["cloglog", "loglog"])
def test_an_offset_that_dwarfs_the_error_is_fitted(Model, link, rng):
    X = rng.normal(size=(200, 2)) * [100, 1]
    error = np.log(rng.exponential(size=200)) * (1 if link == "cloglog" else -1)
    model = Model(link, offset=0).fit(X, X.sum(axis=1) + error)
    assert model.converged_
    assert abs(model.coef_[1] - 1) < 3 * model.coef_se_[1] < 1


def test_a_maximum_far_out_in_the_tails_is_reached():
    """Two rows out of order make the first coefficient finite, and two far rows the second."""
    x = [0.09, -0.11, 0.008, -4.4, 4.66, -1.1, -0.23, 2.53, -0.38, 0.35, 0.44, 0.2]
    X, y = np.c_[x, np.arange(12) < 3], np.array([0, 1, 1, 2, 0, 2, 2, 1, 2, 1, 2, 2])
    assert CPMRegressor("loglog").fit(X, y).converged_
    y[9] = 2
    with pytest.warns(ConvergenceWarning, match="separation"):
        CPMRegressor("loglog").fit(X, y)
