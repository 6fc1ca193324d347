from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sktransform.ustats import kendall_tau_a, mann_whitney, u_statistic


def wins(a, b):
    return np.sign(a - b) / 2 + 0.5


@pytest.fixture(params=[8, 0], ids=["continuous", "tied"])
def pair(request, rng):
    x = rng.normal(size=400)
    return np.round([x + 0.5, x + rng.normal(size=400)], request.param)


def test_mann_whitney_has_the_finite_sample_variance(pair):
    x, y = pair[0, :30], pair[1, 30:80]
    result, g = mann_whitney(x, y), wins(x[:, None], y)
    assert_allclose(result.estimate, stats.mannwhitneyu(x, y).statistic / 1500)
    assert_allclose(1500 * result.se**2, 49 * g.mean(1).var() + 29 * g.mean(0).var() + g.var())
    mirror = mann_whitney(y, x)
    assert_allclose([result.low, result.high], [1 - mirror.high, 1 - mirror.low])


def test_two_samples_have_the_projection_of_each(pair):
    x, y = pair[0, :300], pair[1]
    result, g = u_statistic(wins, x, y, degree=(1, 1)), wins(x[:, None], y)
    assert_allclose(result.estimate, g.mean())
    assert_allclose(result.se, np.hypot(stats.sem(g.mean(0)), stats.sem(g.mean(1))))


def test_kendall_is_the_u_statistic_of_its_kernel(pair):
    direct = u_statistic(lambda a, b: np.sign(a - b).prod(axis=1), pair.T)
    result = kendall_tau_a(*pair)
    assert_allclose(result[:2], direct[:2], rtol=1e-12)
    margin = stats.norm.ppf(0.975) * result.se / (1 - result.estimate**2)
    assert_allclose(np.arctanh(result[2:]), np.arctanh(result.estimate) + np.r_[-margin, margin])


def test_kendall_without_ties_is_scipys(rng):
    x, y = rng.normal(size=(2, 5000))
    assert_allclose(kendall_tau_a(x, x + y).estimate, stats.kendalltau(x, x + y).statistic)


def test_limits_at_the_ends_of_the_range():
    least = 0.025 ** (1 / 3)
    assert_allclose(mann_whitney([5, 6, 7], [1, 2, 3, 4]), [1, 0, least, 1])
    assert_allclose(mann_whitney([1, 2, 3, 4], [5, 6, 7]), [0, 0, 0, 1 - least])
    assert_allclose(kendall_tau_a(range(7), range(7)), [1, 0, 2 * least - 1, 1])
    assert_allclose(mann_whitney([0.3, 0.1 + 0.2, 1], [0.3, 0.3, 1]).estimate, 0.5)
    assert 0 < mann_whitney([3, 6, 7], [1, 2, 4]).low < mann_whitney([3, 6, 7], [1, 2, 4]).high < 1


def test_labels_keep_their_order(rng):
    codes = rng.integers(3, size=(2, 50))
    labels = [pd.Categorical.from_codes(c, ["low", "mid", "high"], ordered=True) for c in codes]
    assert mann_whitney(*labels) == mann_whitney(*codes)
    assert kendall_tau_a(labels[0], codes[1]) == kendall_tau_a(*codes)
    with pytest.raises(ValueError, match="same ordered labels"):
        mann_whitney(labels[0], codes[1])


def test_mean_variance_and_covariance(rng):
    n = 2000
    x, y = rng.exponential(size=(2, n))
    assert_allclose(u_statistic(lambda a: a, x, degree=1)[:2], [x.mean(), stats.sem(x)])
    variance = u_statistic(lambda a, b: (a - b) ** 2 / 2, x)
    assert_allclose(variance.estimate, x.var(ddof=1))
    exact = ((n - 1) * stats.moment(x, 4) - (n - 3) * x.var() ** 2) / (n * (n - 1))
    assert_allclose(variance.se**2, exact, rtol=5 / n)  # the projection is right to order 1 / n
    covariance = u_statistic(lambda a, b: (a - b).prod(axis=1) / 2, pd.DataFrame({0: x, 1: y}))
    assert_allclose(covariance.estimate, np.cov(x, y)[0, 1])


@pytest.mark.parametrize("degree", [3, 5, 11])
def test_any_degree_equals_the_loop_over_subsets(degree, rng):
    x, subsets = rng.normal(size=12), np.array(list(combinations(range(12), degree)))
    ranges = np.ptp(x[subsets], axis=1)
    projection = [ranges[(subsets == i).any(axis=1)].mean() for i in range(12)]
    result = u_statistic(lambda *values: np.ptp(values, axis=0), x, degree=degree)
    assert_allclose(result[:2], [ranges.mean(), degree * stats.sem(projection)])


FIVE = np.arange(5.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: u_statistic(None, np.zeros(20_000)), "past the limit of 100,000,000"),
        (lambda: u_statistic(None, np.zeros(10**6), degree=500_000), "past the limit"),
        (lambda: u_statistic(np.subtract, FIVE), "order of its arguments"),
        (lambda: u_statistic(lambda a, b: np.sum(a * b), FIVE), "one number for each subset"),
        (lambda: u_statistic(np.add, [1, 2, np.nan]), "NaN"),
        (lambda: u_statistic(np.add, FIVE, FIVE, degree=(2, 1)), "two with degree"),
        (lambda: u_statistic(np.add, FIVE, degree=0), "degree must be"),
        (lambda: u_statistic(np.add, [1, 2]), "more rows than the degree"),
        (lambda: mann_whitney([1, np.nan], FIVE), "x holds NaN or infinity at row 1"),
        (lambda: mann_whitney(FIVE, []), "2 values in y"),
        (lambda: mann_whitney(FIVE, FIVE, 95), "confidence_level"),
        (lambda: kendall_tau_a(FIVE, FIVE[:4]), "y has 4 rows"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
