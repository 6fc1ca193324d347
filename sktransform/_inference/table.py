"""A small table that prints well, shows in notebooks and converts to pandas."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from .._numerics.arrays import Array


class Table:
    """Named rows of numbers, with lines of text before and after.

    ``table["coef"]`` is a column, ``table.names`` the row names, and ``table.to_frame()`` the
    whole as a pandas ``DataFrame``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor, anova
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> table = anova(CPMRegressor().fit(X[["bmi", "bp"]], y))
    >>> table.names, table["df"]
    (['bmi', 'bp', '(all)'], array([1., 1., 2.]))
    """

    #: What a plot of the table must state.
    caption = ""

    def __init__(
        self,
        names: Sequence[str],
        columns: Mapping[str, Array],
        header: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self.names, self.columns = [str(name) for name in names], dict(columns)
        self.header, self.notes = list(header), list(notes)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def to_frame(self) -> Any:
        """The table as a pandas ``DataFrame``."""
        import pandas as pd

        return pd.DataFrame(self.columns, index=self.names)

    def _cells(self) -> list[list[str]]:
        columns = [[name, *map(_format, values)] for name, values in self.columns.items()]
        return [list(row) for row in zip(["", *self.names], *columns, strict=True)]

    def __repr__(self) -> str:
        cells = self._cells()
        first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)])
            for row in cells
        ]
        parts = self.header, [line.rstrip() for line in lines], self.notes
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            rest = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells[1:])
            return f"<tr><th>{escape(cells[0])}</th>{rest}</tr>"

        def text(lines: list[str]) -> str:
            return f"<p>{'<br>'.join(map(escape, lines))}</p>"

        head, *body = self._cells()
        rows = "".join(row(cells, "td") for cells in body)
        table = f"<table><thead>{row(head, 'th')}</thead><tbody>{rows}</tbody></table>"
        # These classes keep notebooks from reading dollar signs in a name as mathematics.
        content = text(self.header) + table + text(self.notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def _format(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.2f}" if 100 <= abs(value) < 1e9 else f"{value:.4g}"
