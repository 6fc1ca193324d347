"""Sums that are taken at few nodes, against the same sums over every row and level."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp

from sktransform import CPMRegressor, interval_censored, metrics, probabilistic_index
from sktransform._distribution import given, windows
from sktransform._distribution.mixture import Mixture

pytestmark = pytest.mark.filterwarnings("ignore:Row .* lies far outside")
N = 5000
rng = np.random.default_rng(0)
X = np.c_[rng.normal(size=(N, 2)), np.arange(N) // 10]
Z = X[:, 0] + rng.logistic(size=N) * np.exp(0.3 * X[:, 1]) + rng.normal(size=N)[np.arange(N) // 10]
Y = np.exp(Z / 4)


def predicted(model, rows=slice(N), y=Y):
    """The rows of a fit to the first ``len(y)``, as members of new groups."""
    width = 2 if model.random is None else 3
    model.fit(X[: len(y), :width], y)
    return model.predict_distribution(np.c_[X[rows, :2], np.full(N, -1)[rows]][:, :width])


@pytest.mark.parametrize("link", ["probit", "cauchit"])
def test_a_skeleton_stands_for_all_levels_of_a_varying_h(link):
    dist = predicted(
        CPMRegressor(link, varying=[0, 1]), np.r_[X[:, :2].argmin(0), X[:, :2].argmax(0)]
    )
    y, dy = dist.levels[:-1], np.diff(dist.levels)
    assert next(dist._law.batches(dist._index)).quadrature().cost < 0.7 * len(y)
    sf, cut = dist[:, None].sf(y), dist.levels[3000]
    assert_allclose(dist.mean(), y[0] + sf @ dy, rtol=1e-10)
    assert_allclose(dist.mean(upper=cut), y[0] + sf @ (dy * (y < cut)), rtol=1e-10)
    squares = (sf - (y < cut)) ** 2
    assert_allclose(dist._law.crps(dist._index, cut), squares @ dy, rtol=1e-9)
    restricted = metrics.crps(np.full(4, cut), dist, upper=cut)
    assert_allclose(restricted, np.mean(squares @ (dy * (y < cut))), rtol=1e-9)


@pytest.mark.parametrize(
    "roles", [{}, {"scale": 1}, {"varying": 1}, {"random": 2}, {"covariance": "sandwich"}], ids=str
)
def test_limits_after_given_are_those_of_the_sum_over_levels(roles, monkeypatch):
    monkeypatch.setattr(given, "STARTS_AT_ONCE", 2)
    dist = predicted(CPMRegressor("cloglog", **roles), slice(5), Y[:300])
    start = np.r_[0.0, np.quantile(Y[:300], [0.5, 0.1, 0.5, 0.95])]
    later, covariance = dist.given(above=start), dist._model.covariance
    edges = np.union1d(dist.levels, start)
    rows, k = np.divmod(np.arange(5 * (len(edges) - 1)), len(edges) - 1)
    by_level = later._law.cdf_gradient(rows, (edges[k] + edges[k + 1]) / 2)

    def error(weights):
        gradient = by_level.sums(sparse.csr_array(weights))
        found = covariance.covariances(gradient.by_theta.toarray().T)
        return covariance.errors_from(found, gradient.by_coef)

    areas = (rows == np.arange(5)[:, None]) * np.diff(edges)[k]
    assert_allclose(later.mean_ci().se, error(areas), rtol=1e-7)
    assert_allclose(later.average().mean_ci().se, error(areas.mean(axis=0)[None]), rtol=1e-7)
    at = 1.0 * (rows == np.arange(5)[:, None]) * (k == 295)
    assert_allclose(later.sf_ci(edges[295]).se, error(at), rtol=1e-7, atol=1e-14)


def test_an_average_of_survivors_can_be_conditioned_again():
    survivors = predicted(CPMRegressor(), slice(1), Y[:300]).given(above=1.2)
    for start in 1.0, 1.5:
        found, expected = survivors.average().given(above=start), survivors[0].given(above=start)
        assert_allclose(found.mean_ci()[:2], expected.mean_ci()[:2], rtol=1e-7)


def test_the_spread_within_intervals_counts_only_those_above_the_start():
    low = np.floor(8 * Z[:300]) / 8
    dist = predicted(CPMRegressor("probit"), slice(200), interval_censored(low, low + 1 / 8))
    later = dist.given(above=np.resize([-2.0, 0.0, 5.0], 200))
    mass, middles = later.level_probabilities(), dist.levels - 1 / 16
    assert_allclose(later.var(), mass @ middles**2 - (mass @ middles) ** 2 + 1 / 768, rtol=1e-7)


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_a_condensed_average_is_precise_in_both_tails(link, Model):
    dist = predicted(Model(link), y=Y[:300])
    y, rows = (
        np.quantile(Y[:300], [0, 0.01, 0.5, 0.99]) * [[1.0], [0.3], [3.0]],
        dist[:, None, None],
    )
    for name in "logcdf", "logsf":
        expected = logsumexp(getattr(rows, name)(y), axis=0) - np.log(N)
        assert_allclose(getattr(dist.average(), name)(y), expected, rtol=1e-9, atol=1e-9)
    each = dist._law.cdf_gradient(np.arange(N), np.full(N, y[0, 2]))
    found = dist.average()._law.cdf_gradient(np.zeros(1, int), y[0, 2:3])
    assert_allclose(found.by_coef[0], each.by_coef.mean(axis=0), rtol=1e-8)
    assert_allclose(found.by_theta.toarray()[0], each.by_theta.mean(axis=0), rtol=1e-8)


def test_neighbourhoods_change_no_answer(monkeypatch):
    x, y = X[:300, :2], 100 * X[:300, 0] + Z[:300]
    model = CPMRegressor(scale=1).fit(x, y)
    dist = model.predict_distribution(x)

    def results():
        index = probabilistic_index(model, x, x + 0.1, average=True)
        return np.r_[index[:2], metrics.crps(y, dist, upper=50), dist.given(above=y - 20).std()]

    monkeypatch.setattr(windows, "FEW_TERMS", 1000)
    assert len(list(dist._law.neighbours(dist._index))) > 3
    found = results()
    monkeypatch.setattr(windows, "WIDTH", np.inf)
    assert_allclose(found, results(), rtol=1e-7, atol=1e-9)


def test_many_pairs_of_new_groups_are_as_each_alone():
    model = CPMRegressor(random=2).fit(X[:200], Y[:200].round(1))
    many, few = (probabilistic_index(model, X[:1], X[:n]) for n in (400, 3))
    assert_allclose(many.estimate[:3], few.estimate, atol=1e-9)
    assert_allclose(many.se[1:3], few.se[1:3], rtol=1e-3)


@pytest.mark.parametrize("roles", [{}, {"varying": 1}], ids=str)
def test_two_shifts_stand_for_the_gradients_of_all(Model, roles):
    law = predicted(Model(random=2, **roles), slice(4), Y[:200])._law
    index, y = np.array([3, 0, 0, 1]), np.array([0.5, 1.0, 2.0, -np.inf])
    found, expected = law.cdf_gradient(index, y), Mixture.cdf_gradient(law, index, y)
    assert_allclose(found.by_coef, expected.by_coef, rtol=1e-10, atol=1e-15)
    assert_allclose(found.by_theta.toarray(), expected.by_theta.toarray(), rtol=1e-10, atol=1e-15)


def test_gradients_that_fill_their_space_keep_their_variances():
    covariance = CPMRegressor().fit(X[:2000, :2], Y[:2000])._model.covariance
    k, nodes = np.arange(1999), np.linspace(0, 1, 300)
    basis = sparse.csr_array((np.ones(len(k)), (k, k * len(nodes) // len(k))))
    covariances = covariance.covariances_in(basis, 1e-9)
    for centers in np.linspace(0, 1, 1600).reshape(8, -1) ** 3:
        f = 1 / (1 + (100 * (nodes[:, None] - centers)) ** 2)
        assert_allclose(covariances(f)[:, 0], covariance.covariances(basis @ f)[:, 0], rtol=1e-7)
