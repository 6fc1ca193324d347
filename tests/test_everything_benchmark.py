"""The benchmark of every call leaves out none."""

import inspect
import re
from pathlib import Path

import sktransform
from sktransform import CPMRegressor, Distribution, diagnostics, metrics, plots, ustats


def test_every_public_call_is_timed():
    files = (Path(__file__).parents[1] / "benchmarks").glob("every_*.py")
    named = set(re.findall(r"\w+", "".join(path.read_text(encoding="utf-8") for path in files)))
    calls = set(plots.__all__)
    for owner in sktransform, diagnostics, metrics, ustats, Distribution, CPMRegressor:
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if function.__module__.startswith("sktransform") and name[0] != "_":
                calls |= {name} & set(getattr(owner, "__all__", [name]))
    # A scorer is one metric of ``predict_distribution``.
    assert {name for name in calls - named if not name.endswith("_scorer")} == set()
