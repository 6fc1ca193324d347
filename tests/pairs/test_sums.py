"""The fast sums equal the direct sums over all pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, log_ndtr
from scipy.stats import norm

from sktransform._numerics.arrays import chunks
from sktransform._pairs import pieces
from sktransform._pairs.links import PAIR_LINKS
from sktransform._pairs.sums import Pairs


def terms(link, d):
    if link == "logit":
        return np.array([log_expit(d), expit(-d), expit(d) * expit(-d)])
    if link == "identity":
        return np.array([-((0.5 - d) ** 2) / 2, 0.5 - d, np.ones_like(d)])
    ratio = np.exp(norm.logpdf(d) - log_ndtr(d))
    # Far below 0, ratio + d cancels. Laplace's continued fraction gives it directly.
    x, excess = np.maximum(-d, 10), 0
    for k in range(20, 0, -1):
        excess = k / (x + excess)
    ratio, excess = np.where(d < -10, [excess - d, excess], [ratio, ratio + d])
    return np.array([log_ndtr(d), ratio, ratio * excess])


def direct(link, X, level, w, coef):
    i, j = np.triu_indices(len(X), 1)
    Z, tied, weight = X[j] - X[i], level[i] == level[j], w[i] * w[j]
    found = terms(link, Z @ coef)
    found[:, tied] = (found[:, tied] + terms(link, -Z[tied] @ coef) * [[1], [-1], [1]]) / 2
    f, score, curvature = found
    U, by_row = score[:, None] * Z, np.zeros(X.shape)
    np.add.at(by_row, i, w[j, None] * U)
    np.add.at(by_row, j, w[i, None] * U)
    value = weight @ (f - tied * terms(link, 0.0)[0])
    return value, weight @ U, (Z.T * weight * curvature) @ Z, by_row, (U.T * weight**2) @ U


OUTCOMES = {
    "continuous": lambda y: y,
    "two levels": lambda y: y > 0,
    "floor": lambda y: np.maximum(y, np.quantile(y, 0.7)),
    "levels of all sizes": lambda y: np.round(6 * y / y.std()),
}


@pytest.mark.parametrize("link", PAIR_LINKS)
@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("design", ["plain", "strong", "outliers", "cut often"])
def test_sums_equal_brute_force(link, outcome, design, rng, monkeypatch):
    X, w = rng.normal(size=(500, 3)), rng.uniform(0.5, 2, 500)
    coef = np.array([1.0, -0.5, 0.25]) * (40 if design == "strong" else 1)
    y = OUTCOMES[outcome](X @ coef + rng.logistic(size=500))
    if design == "outliers":
        X[:4, 0] = 40, -40, 300, 301
    if design == "cut often":
        monkeypatch.setattr(pieces, "MAX_ROWS", 128)
        monkeypatch.setattr(pieces, "chunks", lambda n, width, _: chunks(n, width, 1 << 11))
    order = np.argsort(y)
    X, level = X[order], np.unique(y, return_inverse=True)[1][order]

    pairs = Pairs(PAIR_LINKS[link], X, level, w)
    fast = *pairs.objective(coef), *pairs.scores(coef, w**2)
    for ours, expected in zip(fast, direct(link, X, level, w, coef), strict=True):
        assert_allclose(ours, expected, rtol=0, atol=1e-9 * np.abs(expected).max())
