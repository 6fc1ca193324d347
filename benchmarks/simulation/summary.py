"""Reduce the replications of a scenario to means with Monte Carlo errors."""

import numpy as np
import pandas as pd

UNKNOWN = (np.nan,) * 3


def summarise(scenario, records):
    """A row for each method and quantity.

    ``failed`` counts the replications without a fit. They count against ``coverage``, whose
    denominator is always ``replications``. ``estimate``, ``bias`` and ``mse`` are means over
    the others. ``gap`` is the mean difference from the first method on the same samples, which
    is far more precise than a difference of two biases. ``_se`` marks a Monte Carlo error.
    """

    def columns(method, quantity):
        return np.array([(record[method] or {}).get(quantity, UNKNOWN) for record in records]).T

    rows, first = [], scenario.methods[0]
    fitted = {m: np.array([record[m] is not None for record in records]) for m in scenario.methods}
    for method, ok in fitted.items():
        for quantity in records[ok.argmax()][method] or ["none"]:
            truth, estimate, covered = columns(method, quantity)
            error, gap = (estimate - truth)[ok], estimate - columns(first, quantity)[1]
            rows.append(
                {
                    "scenario": scenario.name,
                    "n": scenario.n,
                    "method": method,
                    "quantity": quantity,
                    "replications": len(records),
                    "failed": np.count_nonzero(~ok),
                    "estimate": pd.Series(estimate[ok]).mean(skipna=False),
                    **average("bias", error),
                    **average("mse", error**2),
                    **average("gap", gap[ok & fitted[first]]),
                    "coverage": np.where(ok, covered, 0).mean(),
                }
            )
    return pd.DataFrame(rows)


def average(name, values):
    values = pd.Series(values)
    return {name: values.mean(skipna=False), f"{name}_se": values.sem(skipna=False)}
