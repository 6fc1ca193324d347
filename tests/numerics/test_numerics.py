import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit

from sktransform._numerics.boxes import over_points
from sktransform._numerics.dominance import sum_smaller_before
from sktransform._numerics.panels import Panels
from sktransform._numerics.roots import find_roots


def test_panels_interpolate_crowds_and_keep_outliers(rng):
    points = np.r_[rng.normal(size=2000) * 3, 1e7, -50, -50]
    panels = Panels.over(points, 1.0)
    assert len(panels.nodes) < 300
    assert_allclose(panels.matrix() @ expit(panels.nodes), expit(points), atol=1e-12)
    assert_allclose(panels.matrix() @ panels.nodes, points, rtol=1e-12, atol=1e-12)


def test_sum_smaller_before_equals_the_double_loop(rng):
    ranks, weights = rng.integers(40, size=300), rng.random(300)
    expected = np.tril(ranks < ranks[:, None], -1) @ weights
    assert_allclose(sum_smaller_before(ranks, weights), expected, atol=1e-12)


def test_roots_also_where_the_slope_vanishes():
    goal = np.array([0.0, 1e-6, 0.5, 1.0])
    roots = find_roots(lambda x, i: x**5 - goal[i], np.zeros(4), np.ones(4), -goal, 1 - goal)
    assert_allclose(roots**5, goal, atol=1e-12)


def test_boxes_reproduce_a_function_from_few_points(rng):
    points, asked = np.c_[rng.normal(size=50_000), np.ones(50_000), rng.random(50_000)], []
    points[0, 0], pick = 1e6, rng.integers(2, size=50_000)

    def f(points):
        asked.append(len(points))
        return np.tanh(np.outer(points[:, 0] * np.exp(points[:, 2] - points[:, 1]), [1, 2]))

    found, picked = over_points(f, points, 1), over_points(f, points, 1, pick)
    assert sum(asked) < 20_000
    assert_allclose(found, f(points), atol=1e-10)
    assert_allclose(picked, found[np.arange(50_000), pick], atol=1e-14)
