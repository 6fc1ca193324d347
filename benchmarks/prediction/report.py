"""The results as Markdown tables, with a row for each data set and a column for each model."""

import numpy as np
from scipy.stats import gmean

from .data import CENSORED, OBSERVED
from .models import PEERS
from .validation import MODELS


def figure(value):
    """Four significant digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 999.95 else f"{value:#.4g}"


def crps_cell(result, rivals):
    """Bold if within two standard errors of the lowest, by differences paired on rows."""
    excess = result["loss"] - min((rival["loss"] for rival in rivals), key=np.mean)
    text = figure(result["loss"].mean())
    return f"**{text}**" if excess.mean() <= 2 * excess.std() / np.sqrt(len(excess)) else text


def table(title, cells, format_cell, summary=None):
    """``cells`` maps a data set to a value for each model. ``summary`` is (name, function)."""
    models = [model for model in MODELS if any(model in row for row in cells.values())]
    if summary:
        complete = [model for model in models if all(model in row for row in cells.values())]
        last = {model: summary[1]([row[model] for row in cells.values()]) for model in complete}
        cells = cells | {summary[0]: last}
    rows = [[title, *models], ["---"] + ["---:"] * len(models)]
    for name, row in cells.items():
        rows.append([name, *(format_cell(row[model]) if model in row else "" for model in models)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def each(results, names, value):
    """``value(result, rivals)`` of each model on these data sets."""
    return {
        name: {model: value(result, results[name]) for model, result in results[name].items()}
        for name in names
    }


def over_best_peer(result, rivals):
    peers = [rivals[peer]["loss"].mean() for peer in PEERS if peer in rivals]
    return result["loss"].mean() / min(peers)


def tables(results):
    """``results`` maps a data set to a mapping from a model to its result."""
    observed, censored = (
        [name for name in kind if name in results] for kind in (OBSERVED, CENSORED)
    )

    def means(key, names):
        return each(results, names, lambda result, _: result[key].mean())

    with_peers = [name for name in observed if any(peer in results[name] for peer in PEERS)]
    ratios = each(results, with_peers, over_best_peer)
    crps = each(results, observed, lambda result, rivals: crps_cell(result, rivals.values()))
    parts = []
    if with_peers:
        mean = "geometric mean", gmean
        parts.append(table("CRPS over the best peer's", ratios, "{:.3f}".format, mean))
    if observed:
        parts += [
            table("CRPS", crps, str),
            table("coverage", means("covered", observed), "{:.1%}".format),
            table("width", means("width", observed), figure),
            table("seconds a fold", means("seconds", observed), "{:.2f}".format, ("total", sum)),
        ]
    if censored:
        parts += [
            table("Brier score", means("loss", censored), "{:.4f}".format, ("mean", np.mean)),
            table("seconds a fold", means("seconds", censored), "{:.2f}".format, ("total", sum)),
        ]
    return "\n\n".join(parts)
