"""Markdown tables of each study's results. A figure outside its target is marked."""

import numpy as np
import pandas as pd

from .scenarios import HIDDEN, SMALL_SAMPLES

MISSED = "**missed**"
#: Two runs agree if they differ by at most this many standard errors of the difference.
AGREEMENT = 3
#: What 95% limits should cover, by the words in a scenario's name that tell its design.
COVERAGE_TARGETS = {
    "clusters of five": (0.93, 0.965),
    "clusters of 20": (0.925, 0.98),
    "survey weights": (0.93, 0.965),
    "simple": (0.935, 0.965),
}
PLAIN_METHODS = ("CPM", "default MLT")
#: In small samples, the least share of the default MLT's limits that should cover, or be finite.
SMALL_TARGETS = {"β": 0.91, "median": 0.91, "finite": 0.99}
#: Limits that cover every place of a hidden mass may cover too often, but from this many rows no
#: less than this. With fewer, some samples have no maximum, and those count as misses.
HIDDEN_ROWS, HIDDEN_TARGET = 100, 0.925
#: Its density is infinite at 0, which no smooth h can follow. Only its β has a target.
SINGULAR = "z³"

#: The paper's Table 1: bias, MSE and coverage of β, by n and method.
PUBLISHED = {
    (50, "CPM"): (0.0465, 0.1077, 0.9400),
    (50, "MLT 10"): (0.0457, 0.1068, 0.9412),
    (50, "linear"): (0.0003, 0.0824, 0.9399),
    (100, "CPM"): (0.0192, 0.0491, 0.9448),
    (100, "MLT 10"): (0.0183, 0.0487, 0.9456),
    (100, "linear"): (-0.0039, 0.0403, 0.9463),
    (500, "CPM"): (0.0045, 0.0090, 0.9532),
    (500, "MLT 10"): (0.0043, 0.0090, 0.9537),
    (500, "linear"): (0.0002, 0.0080, 0.9526),
    (1000, "CPM"): (0.0024, 0.0046, 0.9492),
    (1000, "MLT 10"): (0.0022, 0.0046, 0.9498),
    (1000, "linear"): (0.0001, 0.0040, 0.9518),
}
#: The paper's Table 2: seconds in R, by n.
PUBLISHED_SECONDS = {
    "CPM": {50: 0.0349, 100: 0.0261, 500: 0.2909, 1000: 0.8703, 10_000: 63.7773},
    "MLT 5": {50: 0.1326, 100: 0.1360, 500: 0.2318, 1000: 0.3995, 10_000: 2.8190},
    "MLT 10": {50: 0.1729, 100: 0.1844, 500: 0.3121, 1000: 0.4416, 10_000: 4.0533},
}


def mark(text, met):
    return text if met else f"{text} {MISSED}"


def markdown(results, rows, cell):
    """A table with a line for each value of ``rows``. ``cell(result)`` gives {heading: text}."""
    lines = {}
    for result in results.itertuples():
        key = {name: str(getattr(result, name)) for name in rows}
        lines.setdefault(tuple(key.values()), key).update(cell(result))
    table = pd.DataFrame(lines.values()).fillna("")
    cells = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def scale(results):
    def cell(r):
        exempt = r.scenario == SINGULAR
        if r.quantity == "log density":
            return {"log density": mark(f"{r.bias:+.3f}", abs(r.bias) <= 0.03 or exempt)}
        if r.quantity == "score":  # with few levels the two models are one, up to rounding
            return {"score": mark(f"{r.gap:+z.4f} ± {r.gap_se:.4f}", r.gap >= -1e-9 or exempt)}
        relative = r.gap / (r.estimate - r.gap)
        if r.method == "MLT 10":
            return {"β₂ of the paper's MLT": f"{relative:+z.1%}"}
        heading = "β₁" if r.quantity == "β" else "β₂"
        return {heading: mark(f"{relative:+z.2%}", abs(relative) <= 0.01)}

    def shortfall(r):
        return {f"n = {r.n:,}": f"{-r.bias:.3f} ({-r.median_error:.3f})"}

    default = results.query("method == 'default MLT'")
    densities = default.query("quantity == 'log density'")
    default = default.query("n == 1000 or quantity == 'score'")
    textbook = results.query("method == 'MLT 10' and quantity == 'γ1'")
    yield markdown(pd.concat([default, textbook]), ["scenario"], cell)
    yield markdown(densities.sort_values("n", kind="stable"), ["scenario"], shortfall)


def signal(results):
    def cell(r):
        if r.quantity == "RMSE":
            relative = r.gap / (r.estimate - r.gap)
            return {"RMSE": mark(f"{relative:+z.2%}", relative <= 0.05)}
        relative = r.bias / (r.estimate - r.bias)
        return {
            "bias of β": mark(f"{relative:+z.2%}", abs(relative) <= 0.02),
            "coverage": mark(f"{r.coverage:.0%}", r.coverage >= 0.9),
        }

    yield markdown(results.query("method == 'default MLT'"), ["scenario"], cell)


def coverage(results):
    small, hidden = (results.scenario.isin(list(names)) for names in (SMALL_SAMPLES, HIDDEN))
    yield from by_design(results[~small & ~hidden])
    if small.any():
        yield small_samples(results[small])
    if hidden.any():
        yield hidden_mass(results[hidden])


def worse_row(results):
    """Of a quantity's two rows, x = 0 and x = 1, the one that is covered less often."""
    results = results.assign(quantity=results.quantity.str.replace(r" x=\d", "", regex=True))
    groups = results.groupby(["scenario", "n", "method", "quantity"], sort=False)
    return results.loc[groups.coverage.idxmin()]


def small_samples(results):
    def cell(r):
        least = SMALL_TARGETS.get(r.quantity, 0) if r.method == "default MLT" else 0
        return {r.quantity: mark(f"{r.coverage:.1%}", r.coverage >= least)}

    return markdown(worse_row(results), ["scenario", "n", "method"], cell)


def hidden_mass(results):
    def cell(r):
        met = r.coverage >= HIDDEN_TARGET or r.n < HIDDEN_ROWS
        return {r.quantity: mark(f"{r.coverage:.1%}", met)}

    return markdown(worse_row(results), ["scenario", "n"], cell)


def by_design(results):
    def cell(r):
        low, high = COVERAGE_TARGETS[r.design]
        met = (low <= r.coverage <= high) != ignores_design(r)
        return {r.method: mark(f"{r.coverage:.1%}", met or r.method == "CPM plain sandwich")}

    def ignores_design(r):
        """Such a method is shown to fall short."""
        return r.method == "CPM counts" or (r.design != "simple" and r.method in PLAIN_METHODS)

    designs = [next((d for d in COVERAGE_TARGETS if d in s), "simple") for s in results.scenario]
    for design, own in results.assign(design=designs).groupby("design", sort=False):
        yield markdown(own, ["scenario", "quantity"] if design == "simple" else ["scenario"], cell)


def shift(results):
    def cell(r):
        met = 0.935 <= r.coverage <= 0.965
        return {r.quantity: mark(f"{1 - r.coverage:.1%}", met)}

    yield markdown(results, ["scenario", "method"], cell)


def ratio(results):
    def cell(r):
        met = 0.93 <= r.coverage <= 0.97
        return {r.method: mark(f"{1 - r.coverage:.1%}", met)}

    yield markdown(results, ["scenario", "n"], cell)


def table_1(results):
    def cell(r):
        ours = (r.bias, r.mse, r.coverage)
        errors = (r.bias_se, r.mse_se, np.sqrt(r.coverage * (1 - r.coverage) / r.replications))
        published, cells = PUBLISHED.get((r.n, r.method)), {}
        for k, name in enumerate(["bias", "MSE", "coverage"]):
            cells[name] = f"{ours[k]:z.4f} ± {errors[k]:.4f}"
            if published:  # taken to have our Monte Carlo error
                agrees = abs(ours[k] - published[k]) <= AGREEMENT * 2**0.5 * errors[k]
                cells[f"paper's {name}"] = mark(f"{published[k]:.4f}", agrees)
        return cells

    return markdown(results.query("scenario == 'Table 1'"), ["n", "method"], cell)


def paper(results):
    yield table_1(results)
    yield markdown(
        results.query("quantity == 'β' and n == 1000 and scenario != 'Table 1'"),
        ["scenario"],
        lambda r: (
            {r.method: f"{r.bias:+z.3f} ({r.coverage:.0%})"} if "linear" not in r.method else {}
        ),
    )


def timing(results):
    def cell(r):
        theirs = PUBLISHED_SECONDS.get(r.method)
        beside = f" ({1000 * theirs[r.n]:,.0f})" if theirs else ""
        return {r.method: f"{1000 * r.estimate:.1f}{beside}"}

    yield markdown(results, ["n"], cell)


def failures(results):
    """A sentence on the fits that failed."""
    runs = results.drop_duplicates(["scenario", "n", "method"])
    where = [
        f" {r.method}, {r.scenario}, n = {r.n}: {r.failed}." for r in runs.itertuples() if r.failed
    ]
    return f"Failed: {runs.failed.sum():,} of {runs.replications.sum():,} fits." + "".join(where)


TABLES = {
    "scale": scale,
    "signal": signal,
    "coverage": coverage,
    "ratio": ratio,
    "ranks": coverage,
    "shift": shift,
    "paper": paper,
    "timing": timing,
}


def report(study, results):
    """The paragraphs that the manual shows for a study."""
    return [*TABLES[study](results), failures(results)]
