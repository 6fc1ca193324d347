import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sktransform import CPMRegressor, MLTRegressor, metrics

OUTCOMES = {
    "skewed": lambda z: np.exp(2 * z),
    "heavy tails": lambda z: stats.t(2).ppf(stats.norm.cdf(z)),
    "half zero": lambda z: np.where(z > 0, np.exp(z), 0),
    "five levels": lambda z: np.digitize(z, [-1, 0, 0.5, 2]),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_coefficients_follow_the_cpm_on_any_scale(outcome, rng):
    X = rng.normal(size=(2000, 1))
    y = OUTCOMES[outcome](X[:, 0] + rng.normal(size=2000))
    mlt, cpm = MLTRegressor("probit").fit(X, y), CPMRegressor("probit").fit(X, y)
    assert_allclose(mlt.coef_, cpm.coef_, rtol=0.01)
    assert_allclose(mlt.bin_edges_, cpm.bin_edges_)


def test_a_positive_outcome_stays_positive(data, link):
    X, y = data
    assert MLTRegressor(link).fit(X, y).predict_quantiles(10 * X, [1e-12, 0.01]).min() > 0


def test_a_single_zero_keeps_predictions_from_going_negative(data):
    X, y = data
    assert MLTRegressor().fit(X, y - y.min()).predict_quantiles(3 * X, 1e-4).min() == 0


def test_a_floor_and_a_ceiling_are_atoms(data):
    X, y = data
    dist = MLTRegressor().fit(X, np.clip(y, 0.7, 1.5)).predict_distribution(X)
    assert_allclose(dist.pmf(0.7).mean(), np.mean(y <= 0.7), atol=0.01)
    assert_allclose(dist.pmf(1.5).mean(), np.mean(y >= 1.5), atol=0.01)
    assert (dist.cdf(0.699) == 0).all()
    assert (dist.sf(1.5) == 0).all()
    assert np.isfinite(metrics.log_density(np.clip(y, 0.7 + 1e-9, 1.5 - 1e-9), dist))


def test_the_order_is_capped(data):
    X, y = data
    model = MLTRegressor().fit(X, np.digitize(y, [0.7, 1, 1.5]))
    assert model.order_ == len(model.bernstein_coef_) - 1 == 2
    model = MLTRegressor(order=50).fit(X, y)
    assert (model.order_, model.support_, model.converged_) == (50, (y.min(), y.max()), True)


def test_a_fixed_warp_is_straight_beyond_the_support(data):
    model = MLTRegressor(warp="log", support=(0.5, 2)).fit(*data)
    assert_allclose(np.diff(model.transformation([2, 4, 8, 16]), 2), 0, atol=1e-10)
    assert_allclose(model.transformation([0.5, 2]), model.bernstein_coef_[[0, -1]])


def test_the_log_warp_needs_a_positive_y(data):
    with pytest.raises(ValueError, match="needs a positive y"):
        MLTRegressor(warp="log").fit(data[0], data[1] - 1)


def test_cauchit_has_no_mean(data):
    model = MLTRegressor("cauchit").fit(*data)
    assert (model.predict_distribution(data[0]).mean() == np.inf).all()
    with pytest.raises(ValueError, match='point="median"'):
        model.predict(data[0])
