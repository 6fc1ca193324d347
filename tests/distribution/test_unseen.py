"""What the limits of a mean allow for values beyond those of the sample."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit

from sktransform import CPMRegressor, MLTRegressor, censored, contrast

CRITICAL, ROWS = stats.norm.ppf(0.975), np.array([[0.0], [1.0]])


def draw(rng, n):
    x = np.arange(n)[:, None] % 2
    return x, x[:, 0] + rng.normal(size=n)


def widening(found):
    """Of the lower and the upper limit, against symmetric ones."""
    sides = found.estimate - found.low, found.high - found.estimate
    return np.array(sides) / (CRITICAL * found.se)


def test_the_mean_of_a_log_normal_y_and_its_contrast_are_covered(rng):
    truth, covered, by_delta = np.exp(2 + 2 * ROWS[:, 0]), [], []
    for _ in range(80):
        x, z = draw(rng, 100)
        model = CPMRegressor("probit").fit(x, np.exp(2 * z))
        mean, gap = (
            model.predict_distribution([[1]]).mean_ci(),
            contrast(model, [[0]], [[1]], "mean"),
        )
        covered.append([mean.low < truth[1] < mean.high, gap.low < np.diff(truth) < gap.high])
        by_delta.append(
            np.abs(np.log(mean.estimate / truth[1])) < CRITICAL * mean.se / mean.estimate
        )
    assert np.mean(by_delta) < 0.82
    assert np.mean(covered, axis=0).min() > 0.86


@pytest.mark.parametrize(("shape", "most"), [(lambda z: z, 1.02), (np.tanh, 1 + 1e-9)])
def test_a_light_or_bounded_tail_keeps_the_delta_method(Model, rng, shape, most):
    x, z = draw(rng, 5000)
    found = widening(Model("probit").fit(x, shape(z)).predict_distribution(ROWS).mean_ci())
    assert 1 - 1e-9 < found.min() <= found.max() < most


def test_a_skewed_tail_moves_its_own_limit_on_either_side(Model, rng):
    x, z = draw(rng, 200)
    right, left = (
        widening(
            Model("probit").fit(x, sign * (np.exp(z) - 5)).predict_distribution([[1]]).mean_ci()
        )
        for sign in (1, -1)
    )
    assert right[0] < 1.01 < 1.05 < right[1]
    assert_allclose(left[::-1], right, rtol=0.01)


def test_a_stated_tail_and_a_mean_within_the_data_get_no_allowance(rng):
    x, z = draw(rng, 200)
    y = np.exp(z)
    weibull = MLTRegressor("cloglog", 1, warp="log").fit(x, censored(y.clip(max=2), event=y < 2))
    mean, se, _, high = weibull.predict_distribution(ROWS).mean_ci()
    assert_allclose(np.log(high / mean), CRITICAL * se / mean)
    mean, se, _, high = CPMRegressor().fit(x, y).predict_distribution(ROWS).mean_ci(upper=5)
    assert_allclose(logit(high / 5) - logit(mean / 5), CRITICAL * se / (mean * (1 - mean / 5)))


def test_rows_share_their_tail_unless_their_strata_differ(Model, rng):
    x, z = draw(rng, 200)
    y = np.exp(z - x[:, 0]) - 5
    same = contrast(Model().fit(x, y), ROWS, ROWS, "mean")
    assert_allclose([same.low, same.high], 0, atol=1e-7)
    assert widening(contrast(Model(strata=0).fit(x, y), ROWS[:1], ROWS[1:], "mean")).min() > 1.02


def test_survivors_have_more_of_the_outermost_mass(rng):
    x, z = draw(rng, 200)
    y = np.exp(z) - 5
    dist = CPMRegressor().fit(0 * x, y).predict_distribution([[0]])
    assert widening(dist.given(above=-2).mean_ci())[1] > widening(dist.mean_ci())[1] > 1.1


@pytest.mark.parametrize("sign", [1, -1])
def test_the_limits_of_a_mean_stop_at_a_floor_or_a_ceiling(Model, sign):
    x, y = np.arange(40)[:, None] % 2, sign * (np.arange(40) > 3)
    dist = Model().fit(x, y).predict_distribution(ROWS)
    for found in dist.mean_ci(), dist.average().mean_ci(0.999):
        outer = sign * (found.high if sign > 0 else found.low)
        assert (sign * found.estimate + CRITICAL * found.se > 0.99).all()
        assert ((sign * found.estimate < outer) & (outer < 1)).all()
