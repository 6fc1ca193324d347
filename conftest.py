"""For the tests and the examples in docstrings alike."""

import os
import sys

import pytest


def pytest_xdist_setupnodes():
    """With a worker on each core, the threads of BLAS and LightGBM would wait for each other."""
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def _close_figures():
    """matplotlib warns when more than twenty are open."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
