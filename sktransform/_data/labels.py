"""Ordered labels, which the model sees as their positions 0, 1, 2, …"""

from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .vectors import is_missing


def declared_labels(y: Any) -> Array | None:
    """The categories of an ordered pandas ``Categorical`` or a polars ``Enum``, else None."""
    dtypes: list[Any] = list(y.dtypes) if hasattr(y, "columns") else [getattr(y, "dtype", None)]
    if len(dtypes) == 1 and (
        getattr(dtypes[0], "ordered", False) or type(dtypes[0]).__name__ == "Enum"
    ):
        return np.array(dtypes[0].categories)
    return None


def as_objects(y: Any) -> Array:
    """Labels as an array. pandas would build a new ``Interval`` for every row of ``pd.cut``."""
    coded = getattr(y, "array", y)
    if not hasattr(coded, "codes"):
        return np.asanyarray(y)
    return np.append(np.asarray(coded.categories, dtype=object), [np.nan])[coded.codes]


def positions(values: Any, labels: Array) -> Array:
    """The position of each value among ``labels``, as a float."""
    lookup = {label: position for position, label in enumerate(labels.tolist())}
    values = np.asarray(values, dtype=object)
    try:
        return np.array([lookup[value] for value in values.flat], float).reshape(values.shape)
    except KeyError as error:
        if is_missing(error.args[0]):
            raise ValueError("y holds a missing label (NaN). Drop those rows.") from None
        raise ValueError(f"{error.args[0]!r} is not one of the labels {labels.tolist()}.") from None
