"""Any y that users pass, as a pair of bounds for each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from .._numerics.arrays import Array
from .censoring import BOUNDS, BOUNDS_WITH_ENTRY, censored, check_bounds, check_entry
from .frames import as_array
from .labels import declared_labels, positions
from .vectors import as_outcomes, as_vector, first_row


@dataclass(frozen=True)
class Response:
    """Y lies in (lower, upper], or in (lower, upper) where ``below``. Equal ends are exact."""

    lower: Array
    upper: Array
    below: Array
    #: With delayed entry, each row is in the data only because Y exceeds this.
    entry: Array | None = None

    @classmethod
    def of_values(cls, values: Array) -> Response:
        return cls(values, values, np.zeros(len(values), bool))

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, rows: Array) -> Response:
        entry = None if self.entry is None else self.entry[rows]
        return Response(self.lower[rows], self.upper[rows], self.below[rows], entry)

    @property
    def exact(self) -> Array:
        return self.lower == self.upper


def read_response(y: Any, labels: Array | None, n_rows: int) -> Response:
    """Read ``y`` for a model of these ordered ``labels``, or of numbers if they are None."""
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")
    values = as_array(y)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            f"y has {values.shape[1]} columns, but the model has one outcome. If they are bounds, "
            "pass interval_censored(lower, upper); for times, censored(time, event=status)."
        )
    if values.ndim == 2 and values.dtype.names is None:
        column_or_1d(np.zeros(values.shape), warn=True)  # scikit-learn's warning about a column
    values = as_vector(values, "y", n_rows)
    if values.dtype == object and all(isinstance(value, np.void) for value in values):
        values = np.array(list(values))  # a censored y that a Series has taken apart

    if labels is not None:
        return Response.of_values(positions(values, labels))
    if declared_labels(y) is not None:
        raise ValueError("y holds ordered labels, but the model was fitted to numbers.")
    if values.dtype.names is not None:
        return _read_structured(values)
    if values.dtype.kind in "OUST" and any(isinstance(value, str | bytes) for value in values):
        raise ValueError(
            "y holds text, which has no order. For ordered labels pass "
            "pandas.Categorical(y, categories=[...], ordered=True) or a polars Enum; "
            "for numbers and limits such as '<0.5', pass censored(y)."
        )
    numbers = as_outcomes(values, "y")
    if not np.isfinite(numbers).all():
        row = first_row(~np.isfinite(numbers))
        kind = "NaN" if np.isnan(numbers[row]) else "infinity"
        raise ValueError(f"Input y contains {kind} at row {row}. Drop or fill in that row.")
    return Response.of_values(numbers)


def _read_structured(y: Array) -> Response:
    names = y.dtype.names or ()
    if len(names) == 2 and y.dtype[0].kind == "b":  # scikit-survival's (event, time)
        y = censored(y[names[1]], event=y[names[0]])
    elif y.dtype not in (BOUNDS, BOUNDS_WITH_ENTRY):
        raise ValueError(
            f"y is a structured array with the fields {names}. Build it with censored, "
            "interval_censored or scikit-survival's Surv."
        )
    response = Response(y["lower"].copy(), y["upper"].copy(), y["below"].copy())
    check_bounds(response.lower, response.upper)
    if "entry" not in names or (y["entry"] == -np.inf).all():
        return response
    check_entry(response.lower, response.upper, y["entry"])
    return replace(response, entry=y["entry"].copy())
