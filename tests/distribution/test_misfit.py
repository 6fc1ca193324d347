"""What the bands of a default MLT allow for a warp that was fitted to the data."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from sktransform import MLTRegressor, contrast

#: No mass of the first row lies at a value in question, so a contrast has the second's own error.
FAR, ROW = [[50]], [[1]]


def fit(rng, shape, n):
    x = np.arange(n)[:, None] % 2
    return MLTRegressor("probit").fit(x, shape(x[:, 0] + rng.normal(size=n)))


def test_quantiles_are_covered_near_a_cusp_that_h_cannot_follow(rng):
    q, covered, by_delta = np.linspace(0.05, 0.35, 7), [], []
    truth = (1 + stats.norm.ppf(q)) ** 3
    for _ in range(40):
        model = fit(rng, lambda z: z**3, 100)
        limits = model.predict_distribution(ROW).ppf_ci(q)
        covered.append((limits.low < truth) & (truth < limits.high))
        plain = contrast(model, FAR, ROW, "cdf", truth)
        z = stats.norm.ppf(plain.estimate)
        by_delta.append(np.abs(z - stats.norm.ppf(q)) < 1.96 * plain.se / stats.norm.pdf(z))
    assert np.mean(covered) > max(0.92, np.mean(by_delta) + 0.03)


def test_all_limits_have_the_same_band(rng):
    dist, y = fit(rng, lambda z: z**3, 300).predict_distribution(ROW), np.array([-0.01, 0.01, 1.0])
    assert_allclose(dist.average().cdf_ci(y), dist.cdf_ci(y), rtol=1e-6)
    limits = dist.ppf_ci(0.2)
    assert_allclose([dist.cdf_ci(limits.low).high, dist.cdf_ci(limits.high).low], 0.2, rtol=1e-6)


def test_a_plain_warp_keeps_the_delta_method(rng):
    model = fit(rng, np.exp, 300)
    band = model.predict_distribution(ROW).cdf_ci([1, 3])
    assert_allclose(band.se, contrast(model, FAR, ROW, "cdf", [1, 3]).se, rtol=1e-6)


def test_a_limit_is_finite_if_the_band_crosses_at_the_end_of_the_sample(rng):
    crossed = 0
    for _ in range(40):
        model = fit(rng, lambda z: z + 3 * np.tanh(2 * z), 20)
        dist, last = model.predict_distribution(ROW), model._model.baselines[0].h.span[1]
        if dist.cdf_ci(last).low > 0.5:
            crossed += 1
            assert dist.ppf_ci(0.5).high < np.inf
    assert crossed > 30
