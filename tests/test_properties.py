import pytest

from benchmarks.random_problems import check_problem


@pytest.mark.parametrize("seed", [*range(300), 345, 371, 448, 484, 3386, 5823, 8856, 9163, 9476])
def test_random_problem(seed):
    """``check_problem`` asserts that the fit ends as the data say it must, and what then holds."""
    check_problem(seed)
