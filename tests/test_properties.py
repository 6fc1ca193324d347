import pytest

from benchmarks.random_problems import check_problem


@pytest.mark.parametrize("seed", range(300))
def test_random_problem(seed):
    assert check_problem(seed) in ("converged", "no maximum", "refused")
