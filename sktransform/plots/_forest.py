"""Estimates with their limits, one below another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._functions.effects import effects
from .._inference.table import Table
from ._display import MOST_TICKS, Curve, Display

#: The inches for each labelled row of a new figure.
_ROW_HEIGHT = 0.26
#: How far below the last table each one that is drawn on the same axes lies, in rows.
_DODGE = 0.2
#: For an axis of more than so many decades, the ticks in each that leave their labels apart.
#: A shorter axis gets the ticks of a linear one.
_LOG_TICKS = {3: (1,), 1: (1, 2, 5), 0.4: (1, 1.5, 2, 3, 5, 7)}


@dataclass(repr=False)
class ForestDisplay(Display):
    """The rows of a table with their limits: ratios on a log axis, or else coefficients.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> ForestDisplay.from_estimator(CPMRegressor().fit(X, y), X)
    <ForestDisplay: 'odds ratio' of 10 rows>
    """

    log: bool = False

    @classmethod
    def from_estimator(
        cls,
        fitted: Any,
        X: Any,
        *,
        at: Mapping[Any, Any] | None = None,
        name: str | None = None,
        confidence_level: float = 0.95,
        ax: Any = None,
        **line_kw: Any,
    ) -> Self:
        """Draw the table of ``effects``.

        Parameters
        ----------
        fitted, X, at, confidence_level
            As in ``effects``.
        name : str, optional
            For the legend.
        ax : matplotlib Axes, optional
            Where to draw. By default, on a new figure.
        **line_kw
            For matplotlib's ``plot``.
        """
        table = effects(fitted, X, at=at, confidence_level=confidence_level)
        return cls.from_table(table, name=name, ax=ax, **line_kw)

    @classmethod
    def from_table(
        cls,
        table: Table,
        *,
        ratio: bool = True,
        sort: bool | None = None,
        name: str | None = None,
        ax: Any = None,
        **line_kw: Any,
    ) -> Self:
        """Draw a table of ``effects``, ``summary`` or ``pool``, or ``random_effects_``.

        Any ``Table`` serves whose first column is an estimate, and which has ``low`` and ``high``.
        An infinite limit runs to the edge.

        Parameters
        ----------
        table : Table
        ratio : bool, default=True
            Whether to draw the table's ratios, if every row has one.
        sort : bool, optional
            Whether to order the rows by their estimates; by default if there are too many to label.
        name : str, optional
            For the legend.
        ax : matplotlib Axes, optional
            Where to draw. By default, on a new figure.
        **line_kw
            For matplotlib's ``plot``.
        """
        if not isinstance(table, Table) or not {"low", "high"} <= table.columns.keys():
            raise TypeError(
                "from_table needs a Table with the columns low and high, such as that of effects."
            )
        titles = list(table.columns)
        keys = [titles[0], "low", "high"]
        if ratio and "ratio_low" in titles:
            of_ratio = [titles[titles.index("ratio_low") - 1], "ratio_low", "ratio_high"]
            has_ratio = ~np.isnan(table["ratio_low"]) | np.isnan(table["low"])
            keys = of_ratio if has_ratio.all() else keys
        sort = len(table.names) > MOST_TICKS if sort is None else sort
        order = np.argsort(-table[keys[0]]) if sort else np.arange(len(table.names))
        estimate, low, high = (table[key][order] for key in keys)
        log, rows = keys[1] != "low", np.arange(len(order), dtype=float)
        guide = Curve(np.full(2, float(log)), np.array([-0.5, len(rows) - 0.5]), "guide")
        names = [table.names[k] for k in order]
        label = "shift" if keys[0] == "coef" else keys[0].replace("_", " ")
        curves = [Curve(estimate, rows, "forest", name, (low, high)), guide]
        return cls(curves, label, "", None, names, table.caption, log).plot(ax, **line_kw)

    def __repr__(self) -> str:
        return f"<ForestDisplay: {self.xlabel!r} of {len(self.curves[0].x)} rows>"

    def plot(self, ax: Any = None, **line_kw: Any) -> Self:
        """Draw on ``ax``, or on a new figure. ``line_kw`` goes to matplotlib's ``plot``."""
        earlier = 0 if ax is None else len(ax.collections)
        super().plot(ax, **line_kw)
        from matplotlib.ticker import AutoLocator, LogLocator, NullFormatter, StrMethodFormatter

        curve, marks, axes = self.curves[0], self.lines_[0], self.ax_
        assert curve.band is not None
        if ax is None:
            self.figure_.set_figheight(1.4 + _ROW_HEIGHT * min(len(curve.y), MOST_TICKS))
        marks.set_ydata(rows := curve.y + _DODGE * earlier)
        # An estimate with an infinite limit is arbitrary, and must not set the range.
        band = np.array(curve.band)
        shown = np.isfinite(band) & ((band > 0) | (not self.log))
        values = np.r_[band[shown], self.curves[1].x[:1], axes.get_xlim() if earlier else []]
        scaled = np.log(values) if self.log else values
        edges = np.array([scaled.min(), scaled.max()]) + np.array([-0.05, 0.05]) * (
            np.ptp(scaled) or 1.0
        )
        if self.log:
            axes.set_xscale("log")
            decades, edges = np.ptp(edges) / np.log(10), np.exp(edges)
            fitting = (LogLocator(subs=own) for least, own in _LOG_TICKS.items() if decades > least)
            axes.xaxis.set_major_locator(next(fitting, AutoLocator()))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
        thinning = min(MOST_TICKS / len(rows), 1.0) ** 0.5  # so that many rows stay apart
        marks.set_markersize(thinning * marks.get_markersize())
        axes.hlines(rows, *np.clip(band, *edges), color=marks.get_color(), lw=1.5 * thinning**2)
        axes.set(xlim=edges, ylim=(len(rows) - 0.5, -0.5))
        return self
