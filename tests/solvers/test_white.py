"""Steps by conjugate gradients end where exact steps do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from sktransform import CPMRegressor, censored, interval_censored
from sktransform._fitting import routes
from sktransform._predictors import mostly_zero
from sktransform._solvers import white


@pytest.mark.parametrize("options", [{}, {"link": "cauchit"}, {"scale": 0, "offset": 1}])
@pytest.mark.parametrize("kind", ["exact", "intervals", "entry"])
def test_many_columns_give_the_fit_of_exact_steps(Model, options, kind, rng, monkeypatch):
    X = rng.normal(size=(400, 30))
    y = np.exp((X[:, :3].sum(axis=1) + rng.logistic(size=400)) / 3)
    if kind == "intervals":
        y = interval_censored(y * rng.uniform(0.7, 1, 400), y)
    if kind == "entry":
        y = censored(y, event=np.arange(400) % 5 > 0, entry=y * (np.arange(400) % 2) / 2)
    expected = Model(**options).fit(X, y)
    monkeypatch.setattr(white, "MUCH_WORK", 0)
    monkeypatch.setattr(white, "MANY_WITH_BOUNDS", 30)
    found = Model(**options).fit(X, y)
    assert found.converged_
    assert not np.array_equal(found.coef_, expected.coef_)  # it took other steps
    assert_allclose(found.coef_, expected.coef_, atol=1e-6)
    assert_allclose(found.coef_se_, expected.coef_se_, rtol=1e-5)


def test_exact_steps_name_a_column_that_separates(rng, monkeypatch):
    X, y = rng.normal(size=(300, 30)), rng.integers(3, size=300)
    X[:, 7] = (y == 2) & (np.arange(300) < 20)
    with pytest.warns(ConvergenceWarning, match="x7"):
        expected = CPMRegressor().fit(X, y).coef_
    monkeypatch.setattr(white, "MUCH_WORK", 0)
    with pytest.warns(ConvergenceWarning, match="x7"):
        assert_array_equal(CPMRegressor().fit(X, y).coef_, expected)


@pytest.mark.parametrize("roles", [{}, {"strata": 0, "scale": 1, "offset": 2}])
def test_a_factor_climbs_alike_on_columns_that_are_not_white(Model, roles, rng, monkeypatch):
    levels = np.eye(40)[np.arange(600) % 40]  # their sum is constant
    X = np.c_[np.arange(600) % 7 < 3, rng.normal(size=(600, 2)), levels]
    y = X[:, 2] + levels @ rng.normal(size=40) + rng.logistic(size=600)
    weights = rng.uniform(0.5, 2, 600)
    expected = Model(**roles).fit(X, y, weights)
    monkeypatch.setattr(routes, "MUCH_WORK", 0)
    monkeypatch.delattr(routes, "with_dense_columns")
    monkeypatch.setattr(mostly_zero, "QUICKER", 0)
    found = Model(**roles).fit(X, y, weights)
    assert_allclose(found.coef_, expected.coef_, atol=1e-5)
    assert_allclose(found.coef_se_, expected.coef_se_, rtol=1e-5)
