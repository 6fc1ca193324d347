import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from reference_cases import DATA, RESPONSES, X
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sktransform import CPMRegressor, MLTRegressor, censored, interval_censored, metrics


def test_the_score_is_the_log_probability_of_each_bin(Model, data):
    X, y = data
    model = Model().fit(X[:200], y[:200])
    dist, edges = model.predict_distribution(X), np.r_[-np.inf, model.bin_edges_, np.inf]
    assert (np.histogram(y[:200], edges)[0] == np.full(50, 4)).all()
    k = np.searchsorted(edges, y)
    assert_allclose(model.score(X, y), np.log(dist.cdf(edges[k]) - dist.cdf(edges[k - 1])).mean())
    assert metrics.interval_log_likelihood(y, dist, edges) == model.score(X, y)


def test_a_censored_row_counts_its_share_of_inner_bins_and_all_of_outer_ones(Model):
    dist = Model().fit(X, DATA.y).predict_distribution(X[:1])
    F2, F3, F4 = dist[0].cdf([2, 3, 4])
    for lower, upper, expected in [
        (2.5, 4, F4 - (F2 + F3) / 2),
        (3, None, 1 - F3),
        (None, 2.1, F2 + 0.1 * (F3 - F2)),
        (3.25, 3.5, (F4 - F3) / 4),
        (1, 3, F3),
        (9, None, 1 - F4),
        (3.5, 9, 1 - (F3 + F4) / 2),
    ]:
        y = interval_censored([lower], [upper])
        assert_allclose(metrics.interval_log_likelihood(y, dist, [2, 3, 4]), np.log(expected))
        assert metrics.interval_log_likelihood(y, dist, []) == 0


def test_a_bin_without_mass_counts_as_half_a_row():
    dist = CPMRegressor().fit(X, DATA.y_ordinal).predict_distribution(X[:1])
    assert_allclose(metrics.interval_log_likelihood([1.5], dist, [1.2, 1.8]), -np.log(600))
    half = interval_censored([1.2], [1.5])
    assert_allclose(metrics.interval_log_likelihood(half, dist, [1.2, 1.8]), -np.log(1200))


@pytest.mark.parametrize("response", ["y", "y_floor", "left", "right", "interval"])
def test_log_density_is_the_training_likelihood(response):
    ties = "auto" if response == "y_floor" else "exact"
    model = MLTRegressor(ties=ties).fit(X, RESPONSES[response])
    density = metrics.log_density(RESPONSES[response], model.predict_distribution(X))
    assert_allclose(density * len(X), model.log_likelihood_, rtol=1e-9)


def test_concordance_is_harrells(lifelines):
    time, event, rounded = DATA.y_right.round(), 1 - DATA.is_right, X.round()
    y = censored(time, event=event)
    dist = CPMRegressor().fit(rounded, y).predict_distribution(rounded)
    assert_allclose(
        metrics.concordance(y, dist),
        lifelines.utils.concordance_index(time, dist.linear_predictor, event),
    )


@pytest.mark.parametrize("metric", [metrics.crps, metrics.log_density, metrics.concordance])
def test_weights_are_copies(metric):
    dist, rows = (
        MLTRegressor().fit(X, DATA.y).predict_distribution(X),
        X.index.repeat(DATA.weight - 1),
    )
    assert_allclose(metric(DATA.y, dist, DATA.weight - 1), metric(DATA.y[rows], dist[rows]))


def test_the_crps_scorer_takes_requests_as_scikit_learns_do():
    scorer, weights = clone(metrics.neg_crps_scorer, safe=False), DATA.weight.to_numpy()
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        scorer.set_score_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        model = CPMRegressor().set_fit_request(sample_weight=False)

        def scores(**params):
            return cross_val_score(model, X, DATA.y, scoring=scorer, cv=2, params=params)

        plain, weighted = scores(), scores(sample_weight=weights)
        assert not np.allclose(plain, weighted)
        assert scorer.set_score_request(sample_weight="costs") is scorer
        assert_allclose(scores(costs=weights), weighted)
        with pytest.raises(ValueError, match="alias"):
            scorer.set_score_request(sample_weight=3)
        model.set_fit_request(sample_weight=True)
        scorer.set_score_request(sample_weight=False)
        assert_allclose(scores(sample_weight=np.ones(len(X))), plain)


def test_crps_by_row_is_each_rows_own(Model, data):
    X, y = data
    dist = Model().fit(X, y).predict_distribution(X[:3])
    alone = [metrics.crps(y[[k]], dist[[k]]) for k in range(3)]
    assert_allclose(metrics.crps(y[:3], dist, average=False), alone, rtol=1e-6)


@pytest.mark.parametrize(
    "scorer",
    [
        metrics.neg_crps_scorer,
        metrics.concordance_scorer,
        metrics.neg_brier_scorer(3),
        metrics.neg_restricted_crps_scorer(3),
    ],
    ids=repr,
)
def test_a_scorer_lets_a_row_without_weight_be_in_any_stratum(Model, scorer):
    rows, kept = X.assign(x1=X.index % 3), X.index % 3 > 0
    model = make_pipeline(Model(strata="x1")).fit(rows[kept], DATA.y[kept])
    assert_allclose(scorer(model, rows, DATA.y, kept), scorer(model, rows[kept], DATA.y[kept]))
    with pytest.raises(ValueError, match="Stratum 0 was not in"):
        scorer(model, rows, DATA.y)
