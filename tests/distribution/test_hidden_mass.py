"""What a CPM says of the mass whose place censoring hides."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning

from sktransform import CPMRegressor, censored, interval_censored

MIRRORS = {"logit": "logit", "probit": "probit", "cloglog": "loglog", "loglog": "cloglog"}
ROWS = np.array([[-1.5, 0], [0, 1], [1.5, 0]])
ROLES = [{}, {"scale": [1]}, {"strata": [1]}, {"varying": [1]}]


@pytest.fixture
def times(rng):
    """Exponential with the mean exp(x), and a useless second column."""
    X = np.c_[rng.normal(size=1000), np.arange(1000) % 2]
    return X, rng.exponential(np.exp(X[:, 0]))


@pytest.mark.parametrize("link", MIRRORS)
@pytest.mark.parametrize("limits", [[-0.5], [-1.0, 0.0, 0.5]], ids=["one", "three"])
def test_left_mirrors_right(link, limits, rng):
    X = rng.normal(size=(200, 2))
    y, limit = X[:, 0] + rng.normal(size=200), rng.choice(limits, 200)
    recorded, hidden = np.maximum(y, limit), y < limit
    left = CPMRegressor(link).fit(X, censored(recorded, left=hidden))
    right = CPMRegressor(MIRRORS[link]).fit(X, censored(-recorded, right=hidden))
    assert_array_equal(left.levels_, -right.levels_[::-1])
    left, right = (model.predict_distribution(ROWS)[:, None] for model in (left, right))

    def assert_mirrored(a, b):
        assert_allclose(a, [-b.estimate, b.se, -b.high, -b.low], atol=1e-6)

    at, q = np.array([-30, -1.01, -0.51, 0.3, 30]), np.array([0.001, 0.1, 0.5, 0.999])
    assert_allclose(left.cdf_ci(at), right.sf_ci(-at), atol=1e-6)
    assert_mirrored(left.ppf_ci(q), right.ppf_ci(1 - q))
    assert_mirrored(left.mean_ci(), right.mean_ci())
    assert_allclose(left.var(), right.var(), rtol=1e-6)
    assert_allclose(left.level_probabilities().sum(axis=-1), 1)
    assert left.ppf(0.1)[0] == left.mean_ci().low[0] == -np.inf
    assert not np.any(left.cdf_ci(-np.inf))
    assert np.isfinite(left.mean()).all()


def test_below_a_detection_limit(times):
    X, y = times
    model = CPMRegressor("cloglog").fit(X, censored(np.maximum(y, 1), left=y < 1))
    dist, truth = model.predict_distribution(ROWS)[1], stats.expon()
    assert dist.median() == dist.ppf(0.5, interpolate=True) == 0
    median = dist.ppf_ci(0.5)
    assert (median.low, median.high) == (0, 1)
    assert dist.cdf(0) == dist.cdf(0.9) == dist.cdf(1)
    assert dist.cdf_ci(0.9)[2:] == (0, dist.cdf_ci(1).high)
    assert dist.cdf_ci(1).low < truth.cdf(1) < dist.cdf_ci(1).high
    assert dist.cdf_ci(-0.1) == (0, 0, 0, 0)
    mean = dist.mean_ci()
    assert mean.estimate == pytest.approx(1 + np.exp(-1), abs=3 * mean.se)  # E max(Y, 1)
    assert 0 < mean.low < 2 * np.exp(-1) < mean.estimate < mean.high < 1.6  # with it all at 0
    assert dist.mean_ci(upper=0.5).high == dist.mean(upper=0.5) == 0.5
    assert 0 < dist.mean_ci(upper=0.5).low < truth.cdf(0.5)


@pytest.mark.parametrize("roles", ROLES, ids=str)
def test_past_the_follow_up(times, roles):
    X, y = times
    y = np.ceil(y * 10) / 10
    model = CPMRegressor("cloglog", **roles).fit(X, censored(np.minimum(y, 1.05), event=y < 1.05))
    dist, grid = model.predict_distribution(ROWS), np.arange(0.005, 3, 0.01)
    areas = dist[:, None].sf(grid).cumsum(axis=1) / 100
    assert_allclose(dist[:, None].mean(upper=[0.5, 1.05, 3]), areas[:, [49, 104, 299]])
    assert_allclose(dist.mean(), areas[:, 104])
    assert_allclose(model.predict(ROWS), areas[:, 104])
    assert (dist.mean(upper=np.inf) == np.inf).all()

    at_end, late = dist.sf_ci(1.05), dist.sf_ci(30)
    assert (at_end.low[1:] > 0.2).all()
    assert_array_equal(late, at_end._replace(low=np.zeros(3)))
    restricted, longer = dist.mean_ci(upper=1.05), dist.mean_ci(upper=3)
    assert_allclose(dist.mean_ci(), restricted._replace(high=np.full(3, np.inf)))
    assert_allclose(longer.low, restricted.low)
    assert (longer.estimate < longer.high).all()
    assert (longer.high <= 3).all()


def test_the_restricted_mean_is_that_of_kaplan_and_meier():
    y = censored([1, 2, 3, 4, 5], event=[1, 0, 1, 1, 0])
    dist = CPMRegressor().fit(np.ones((5, 1)), y).predict_distribution([[1]])[0]
    assert dist.mean(upper=10) == pytest.approx(1 + 2 * 4 / 5 + 8 / 15 + 6 * 4 / 15)


@pytest.mark.parametrize("roles", ROLES, ids=str)
def test_moments_spread_an_intervals_mass(times, roles):
    X, y = times
    lower = np.minimum(np.floor(y), 4)
    upper = np.where(lower == 4, 9, lower + 1)
    exact = (lower == 2) & (X[:, 0] > 0)  # a value that is also the end of an interval
    lower[exact] = 3
    model = CPMRegressor(**roles).fit(X, interval_censored(lower, upper))
    dist = model.predict_distribution(ROWS)
    assert dist.levels.tolist() == [1, 2, 3, 4, 9]
    u = np.arange(0.5, 2000) / 2000
    points = np.array([u, 1 + u, 3 + 0 * u, 3 + u, 4 + 5 * u])

    def expectation(g):
        return dist.level_probabilities() @ g(points).mean(axis=1)

    assert_allclose(dist.mean(), expectation(lambda y: y))
    assert_allclose(dist.var() + dist.mean() ** 2, expectation(np.square), rtol=1e-6)
    for cap in -1, 0.25, 1.75, 2.5, 3, 6, 20:
        assert_allclose(dist.mean(upper=cap), expectation(lambda y, c=cap: np.minimum(y, c)))


def test_limits_cover_the_truth_between_visits(times):
    X, y = times
    model = CPMRegressor("cloglog").fit(X, interval_censored(np.floor(y), np.floor(y) + 1))
    dist, truth = model.predict_distribution(ROWS), stats.expon(scale=np.exp(ROWS[:, 0]))
    assert dist.mean()[1] == pytest.approx(1, abs=0.15)
    for found, expected in [
        (dist.mean_ci(), truth.mean()),
        (dist.cdf_ci(0.5), truth.cdf(0.5)),
        (dist.cdf_ci(1.5), truth.cdf(1.5)),
        (dist.ppf_ci(0.5), truth.median()),
        (dist.ppf_ci(0.5, interpolate=True), truth.median()),
    ]:
        assert ((found.low <= expected) & (expected <= found.high)).all()
    assert_array_equal(dist.cdf_ci(1.5)[2:], [dist.cdf_ci(1).low, dist.cdf_ci(2).high])


def test_a_quantile_limit_beyond_the_data_is_the_end_of_the_support(rng):
    X, y = np.ones((20, 1)), rng.normal(size=20)
    for values, bottom in (y, -np.inf), (np.exp(y), 0):
        dist = CPMRegressor().fit(X, values).predict_distribution(X)[0]
        for interpolate in False, True:
            low, high = dist.ppf_ci([0.1, 0.5, 0.9], interpolate)[2:]
            assert (low[0], high[2]) == (bottom, np.inf)
            assert values.min() < low[1] < high[1] < values.max()


def test_quantile_limits_stay_within_a_floor_a_ceiling_and_the_labels():
    X, scores = np.ones((30, 1)), np.repeat([1, 2, 3], 10)
    low, high = CPMRegressor().fit(X, scores).predict_distribution(X)[0].ppf_ci([0.1, 0.9])[2:]
    assert (low[0], high[1]) == (1, 3)
    labels = pd.Categorical(["b", *["c"] * 28, "d"], list("abcde"), ordered=True)
    low, high = CPMRegressor().fit(X, labels).predict_distribution(X)[0].ppf_ci([0.05, 0.95])[2:]
    assert (low[0], high[1]) == ("a", "e")


def test_limits_of_the_90th_percentile_cover_at_20_rows(rng):
    X, covered = np.repeat([[0.0], [1.0]], 10, axis=0), []
    for _ in range(200):
        model = CPMRegressor().fit(X, X[:, 0] + rng.logistic(size=20))
        found = model.predict_distribution([[1]]).ppf_ci(0.9)
        covered.append(found.low <= 1 + np.log(9) <= found.high)
    assert np.mean(covered) > 0.91


def test_the_mean_of_a_y_that_is_never_negative_has_limits_on_the_log_scale(Model, rng):
    X = rng.normal(size=(30, 1))
    y, critical = np.exp(X[:, 0] + 2 * rng.normal(size=30)), stats.norm.ppf(0.975)
    for values in y, np.where(y < 1, 0, y):
        mean, se, low, _ = Model().fit(X, values).predict_distribution(X).mean_ci()
        assert (mean < critical * se).any()
        assert (low > 0).all()


@pytest.mark.parametrize(("floor", "ceiling"), [(0.3, 3), (-1, 1)])
def test_a_mean_between_two_bounds_has_limits_on_the_logit_scale(Model, floor, ceiling, rng):
    X = rng.normal(size=(60, 1))
    y = (X[:, 0] + 2 * rng.normal(size=60)).clip(floor, ceiling)
    mean, se, *limits = Model().fit(X, y).predict_distribution(X).mean_ci()
    share, width = (mean - floor) / (ceiling - floor), ceiling - floor
    reach = stats.norm.ppf([[0.025], [0.975]]) * se / width / (share * (1 - share))
    assert_allclose(limits, floor + width * expit(logit(share) + reach))


@pytest.mark.parametrize("low", [0, 1, -7])
def test_the_mean_of_a_binary_y_has_the_limits_of_its_probability(low, rng):
    X = rng.normal(size=(40, 1))
    y = low + (2 * X[:, 0] + rng.logistic(size=40) > 0)
    dist = CPMRegressor().fit(X, y).predict_distribution(X)
    mean, chance = dist.mean_ci(), dist.sf_ci(low)
    assert_allclose([mean.low - low, mean.high - low], [chance.low, chance.high], atol=1e-12)


@pytest.mark.parametrize("max_iter", [1, 2, 3])
def test_an_unfinished_fit_of_intervals_has_limits_or_refuses_them(times, max_iter, rng):
    X, y = times
    y = interval_censored(y * rng.random(1000), y + rng.random(1000))
    with pytest.warns(ConvergenceWarning):
        dist = CPMRegressor(max_iter=max_iter).fit(X, y).predict_distribution(ROWS)
    for call in dist.mean_ci, lambda: dist.cdf_ci(50), lambda: dist.ppf_ci(0.9):
        try:
            outcome = "limits" if np.isfinite(call().low).all() else "no limits"
        except ValueError as error:
            outcome = str(error)
        assert outcome == "limits" or "max_iter" in outcome
