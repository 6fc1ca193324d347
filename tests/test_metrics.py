import numpy as np
import pytest
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose
from reference_cases import DATA, RESPONSES, X

from sktransform import CPMRegressor, MLTRegressor, censored, interval_censored, metrics


def test_the_score_is_the_log_probability_of_each_bin(Model, data):
    X, y = data
    model = Model().fit(X[:200], y[:200])
    dist, edges = model.predict_distribution(X), np.r_[-np.inf, model.bin_edges_, np.inf]
    assert (np.histogram(y[:200], edges)[0] == np.full(50, 4)).all()
    k = np.searchsorted(edges, y)
    assert_allclose(model.score(X, y), np.log(dist.cdf(edges[k]) - dist.cdf(edges[k - 1])).mean())
    assert metrics.interval_log_likelihood(y, dist, edges) == model.score(X, y)


def test_a_censored_row_counts_every_bin_that_it_overlaps(Model):
    dist = Model().fit(X, DATA.y).predict_distribution(X[:3])
    y = interval_censored([2.5, 3, None], [4, None, 2.1])
    expected = np.log(dist.cdf([4, np.inf, 3]) - dist.cdf([2, 3, -np.inf])).mean()
    assert_allclose(metrics.interval_log_likelihood(y, dist, [2, 3, 4]), expected)


def test_a_bin_without_mass_counts_as_half_a_row():
    dist = CPMRegressor().fit(X, DATA.y_ordinal).predict_distribution(X[:1])
    assert_allclose(metrics.interval_log_likelihood([1.5], dist, [1.2, 1.8]), -np.log(600))


@pytest.mark.parametrize("response", ["y", "y_floor", "left", "right", "interval"])
def test_log_density_is_the_training_likelihood(response):
    ties = "auto" if response == "y_floor" else "exact"
    model = MLTRegressor(ties=ties).fit(X, RESPONSES[response])
    density = metrics.log_density(RESPONSES[response], model.predict_distribution(X))
    assert_allclose(density * len(X), model.log_likelihood_, rtol=1e-9)


def test_concordance_is_harrells():
    time, event, rounded = DATA.y_right.round(), 1 - DATA.is_right, X.round()
    y = censored(time, event=event)
    dist = CPMRegressor().fit(rounded, y).predict_distribution(rounded)
    assert_allclose(
        metrics.concordance(y, dist), concordance_index(time, dist.linear_predictor, event)
    )


@pytest.mark.parametrize("metric", [metrics.crps, metrics.log_density, metrics.concordance])
def test_weights_are_copies(metric):
    dist, rows = (
        MLTRegressor().fit(X, DATA.y).predict_distribution(X),
        X.index.repeat(DATA.weight - 1),
    )
    assert_allclose(metric(DATA.y, dist, DATA.weight - 1), metric(DATA.y[rows], dist[rows]))
