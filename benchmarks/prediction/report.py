"""The results as Markdown tables, with a row for each model and a column for each data set."""

import numpy as np

from .data import DATA
from .models import MODELS


def figure(value):
    """Four significant digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 999.95 else f"{value:#.4g}"


def crps_cell(result, rivals):
    """Bold if within two standard errors of the lowest, by differences paired on rows."""
    excess = result["crps"] - min((rival["crps"] for rival in rivals), key=np.mean)
    text = figure(result["crps"].mean())
    return f"**{text}**" if excess.mean() <= 2 * excess.std() / np.sqrt(len(excess)) else text


def interval_cell(result, rivals):
    return f"{result['covered'].mean():.0%}, {figure(result['width'].mean())}"


def time_cell(result, rivals):
    return f"{result['seconds'].mean():.2f}"


TABLES = {"CRPS": crps_cell, "coverage, width": interval_cell, "seconds a fold": time_cell}


def tables(results):
    """``results`` maps a data set to a mapping from a model to its result."""
    data = [name for name in DATA if name in results]
    lines = []
    for title, cell in TABLES.items():
        rows = [[title, *data], ["---"] + ["---:"] * len(data)]
        for model in MODELS:
            cells = [
                cell(results[name][model], results[name].values()) if model in results[name] else ""
                for name in data
            ]
            rows += [[model, *cells]] if any(cells) else []
        lines.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(lines)
