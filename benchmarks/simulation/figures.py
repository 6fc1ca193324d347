"""The paper's Figures 1 to 5, from our results."""

import numpy as np
from matplotlib.figure import Figure

from . import outcomes
from .methods import METHODS
from .population import Population
from .scenarios import LEVELS, SIZES

STYLES = {
    "CPM": {"color": "black", "marker": "o"},
    "MLT 5": {"color": "#E69F00", "marker": "v"},
    "MLT 10": {"color": "#D55E00", "marker": "^"},
    "MLT 10 censored": {"color": "#009E73", "marker": "D"},
    "default MLT": {"color": "#0072B2", "marker": "s"},
}
TITLES = {"bias": "bias", "mse": "MSE", "coverage": "coverage", "gap": "minus the CPM's"}
OF_BETA = [
    ("β", "bias"),
    ("β", "mse"),
    ("β", "coverage"),
    ("log-likelihood", "gap"),
    ("score", "gap"),
]
TRANSFORMATIONS = {
    "χ²₅ quantile of Φ(z)": outcomes.chi_square,
    "z": outcomes.identity,
    "exp(z)": np.exp,
    "logistic quantile of Φ(z)": outcomes.logistic,
}


def canvas(rows, columns):
    figure = Figure(figsize=(max(2.5 * columns, 9), 2.1 * rows + 0.7), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def with_legend(figure):
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure


def transformations(n):
    """Figure 1: each true h, and the MLTs fitted to one large sample."""
    figure, axes = canvas(2, len(TRANSFORMATIONS))
    z = np.linspace(-2.5, 3.5, 400)
    for (top, bottom), (name, H) in zip(axes.T, TRANSFORMATIONS.items(), strict=True):
        sample = Population(H=H).draw(np.random.default_rng(0), n)
        top.plot(H(z), z, color="0.75", linewidth=5, label="true h")
        bottom.axhline(0, color="0.75")
        for method in ("MLT 5", "MLT 10", "default MLT"):
            h = METHODS[method](sample, "probit").transformation(H(z))
            top.plot(H(z), h, color=STYLES[method]["color"], linewidth=1, label=method)
            bottom.plot(z, h - z, color=STYLES[method]["color"])
        top.set(title=name, xlabel="y", ylabel="h(y)", ylim=(-3, 4))
        bottom.set(xlabel="true h", ylabel="fitted − true", ylim=(-0.6, 0.6))
        top.title.set_fontsize(9)
    return with_legend(figure)


def panel(ax, results, quantity, statistic):
    """One statistic against n, with a line for each method."""
    if statistic != "mse":
        ax.axhline(0.95 if statistic == "coverage" else 0, color="0.75", linewidth=1)
    for method, rows in results[results.quantity == quantity].groupby("method", sort=False):
        ax.plot(rows.n, rows[statistic], label=method, fillstyle="none", lw=1, **STYLES[method])
    if statistic == "coverage":  # a narrower axis would magnify Monte Carlo noise
        ax.set_ylim(min(0.92, ax.get_ylim()[0]), max(0.97, ax.get_ylim()[1]))
    ax.set(xscale="log", yscale="log" if statistic == "mse" else "linear")
    ax.set_xticks(SIZES, ["50", "100", "500", "1000"], fontsize=8)
    ax.set_xticks([], minor=True)
    ax.tick_params(axis="y", which="both", labelsize=8)
    ax.set_title(f"{quantity}: {TITLES[statistic]}", fontsize=9)


def grid(results, layout):
    """``layout`` has a (scenario, panels) for each row of the figure."""
    figure, axes = canvas(len(layout), len(layout[0][1]))
    for row, (scenario, panels) in zip(axes, layout, strict=True):
        row[0].set_ylabel(scenario)
        for ax, (quantity, statistic) in zip(row, panels, strict=True):
            panel(ax, results[results.scenario == scenario], quantity, statistic)
    figure.supxlabel("n", fontsize=10)
    return with_legend(figure)


def draw(results, folder, quick=False):
    quantities = ["β", "mean x=1", "median x=1", "CDF x=1"]
    primary = [("primary", [(q, s) for q in quantities]) for s in ("bias", "mse", "coverage")]
    layouts = [
        primary,
        [(scenario, OF_BETA) for scenario in ("Z independent", "Z dependent")],
        [("detection limit", OF_BETA)],
        [(f"{k} categories", OF_BETA) for k in LEVELS],
    ]
    figures = [transformations(500 if quick else 100_000), *(grid(results, x) for x in layouts)]
    for number, figure in enumerate(figures, start=1):
        figure.savefig(folder / f"paper-figure-{number}.png", dpi=80)
