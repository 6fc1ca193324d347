"""Results on disk: one CSV for each study, brought up to date after each scenario."""

from pathlib import Path

import pandas as pd

from .run import simulate

RESULTS = Path(__file__).parent / "results"


def update(path, scenarios, resume=False, **options):
    """Run scenarios into a file and read it back. ``resume`` skips those that it already holds."""
    tables = dict(iter(pd.read_csv(path).groupby(["scenario", "n"]))) if path.exists() else {}
    keys = [(scenario.name, scenario.n) for scenario in scenarios]
    for key, scenario in zip(keys, scenarios, strict=True):
        if resume and key in tables and tables[key].replications.iloc[0] == scenario.replications:
            continue
        tables[key] = simulate([scenario], **options)
        pd.concat(tables[k] for k in keys if k in tables).to_csv(
            path, index=False, float_format="%.4g"
        )
    return pd.read_csv(path)
