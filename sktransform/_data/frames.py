"""The one reader of data frames and series: pandas, polars and pyarrow, through narwhals."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow, is_pandas_dataframe, is_pandas_series
from scipy import sparse

from .._numerics.arrays import Array


@dataclass(frozen=True)
class Column:
    """One column of any library, in NumPy.

    A categorical has ``categories``, in their declared order. Its ``data`` are positions among
    them, with −1 for a missing value. Plain text may be held so too, but is not ``declared``. For
    any other column, ``data`` are the values.
    """

    name: Any
    data: Array
    categories: Array | None = None
    ordered: bool = False
    declared: bool = False

    @property
    def values(self) -> Array:
        if self.categories is None:
            return self.data
        if (self.data >= 0).all():
            return self.categories[self.data]
        return np.append(self.categories.astype(object), [np.nan])[self.data]


def is_frame(X: Any) -> bool:
    """Whether X is a data frame. A lazy one is refused."""
    return isinstance(_wrap(X), nw.DataFrame)


def column_names(X: Any) -> list[Any]:
    """A frame's own names, which in pandas need not be text, or else x0, x1, …"""
    if isinstance(frame := _wrap(X), nw.DataFrame):
        return frame.columns
    return [f"x{j}" for j in range(np.shape(X)[1])]


def read_columns(X: Any) -> list[Column]:
    """The columns of a frame, a matrix or a list of rows."""
    if isinstance(frame := _wrap(X), nw.DataFrame):
        return [_column(series) for series in frame.iter_columns()]
    X = as_matrix(X)
    return [Column(name, values) for name, values in zip(column_names(X), X.T, strict=True)]


def read_new_columns(X: Any) -> list[Column]:
    """The same for a fitted model, which needs the values and not what their dtype declares.

    A single row is read whole, which is faster than by column in all libraries but pyarrow.
    """
    frame = _wrap(X)
    if not isinstance(frame, nw.DataFrame) or len(frame) != 1 or frame.implementation.is_pyarrow():
        return read_columns(X)
    cells = np.fromiter(frame.row(0), object)[:, None]
    return [Column(name, cell) for name, cell in zip(frame.columns, cells, strict=True)]


def read_series(values: Any) -> Column | None:
    """A series, or the only column of a frame. Anything else is None."""
    wrapped = _wrap(values)
    if isinstance(wrapped, nw.DataFrame) and wrapped.shape[1] == 1:
        wrapped = wrapped[:, 0]
    return _column(wrapped) if isinstance(wrapped, nw.Series) else None


def as_array(values: Any) -> Array:
    """Any container as an array of the same shape."""
    if is_frame(values):
        return np.column_stack([column.values for column in read_columns(values)])
    column = read_series(values)
    return np.asanyarray(values) if column is None else column.values


def as_matrix(X: Any) -> Array:
    """An X that is not a frame, as a dense array. In a list, numbers beside text stay numbers."""
    if sparse.issparse(X):
        return X.toarray()
    matrix = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if matrix.ndim != 2:
        named = hasattr(X, "keys") or (matrix.size and hasattr(matrix.flat[0], "keys"))
        raise ValueError(
            f"X must have rows and columns; got shape {matrix.shape}. Reshape your data"
            + (" into a data frame, as with pandas.DataFrame([row])." if named else ".")
        )
    return matrix


def take_rows(data: Any, rows: Array) -> Any:
    """These rows by position, in the same library, so that labels keep their order."""
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    wrapped = _wrap(data)
    return data[rows] if wrapped is None else wrapped[rows].to_native()


def take_cells(X: Any, rows: list[Array]) -> Any:
    """A table like X, whose column j is taken from ``rows[j]``."""
    if not isinstance(frame := _wrap(X), nw.DataFrame):
        return as_matrix(X)[np.transpose(rows), np.arange(len(rows))]
    # Without the index, by which pandas would align the columns again.
    parts = [nw.maybe_reset_index(frame[chosen, j : j + 1]) for j, chosen in enumerate(rows)]
    return nw.concat(parts, how="horizontal").to_native()


def with_names(X: Any, names: list[str]) -> Any:
    """A frame with these columns in this order. One that X lacks is 0."""
    frame = _wrap(X)
    present = set(frame.columns)
    frame = frame.with_columns([nw.lit(0).alias(name) for name in names if name not in present])
    place = {name: j for j, name in enumerate(frame.columns)}
    return frame[:, [place[name] for name in names]].to_native()


def series_name(values: Any) -> str | None:
    """The name of a series, or of the one that a censored y was made from, if that is text."""
    if isinstance(values, np.ndarray):
        return (values.dtype.metadata or {}).get("name")
    name = None if (column := read_series(values)) is None else column.name
    return name if isinstance(name, str) and name else None


def with_numbers(X: Any, columns: dict[int, Array]) -> Any:
    """A table like X, with these floats in place of the columns at these positions."""
    if not isinstance(frame := _wrap(X), nw.DataFrame):
        matrix = as_matrix(X)
        matrix = matrix.astype(float if matrix.dtype.kind in "biuf" else object)
        for j, values in columns.items():
            matrix[:, j] = values
        return matrix
    names, backend = frame.columns, frame.implementation
    new = [nw.new_series(names[j], np.array(x), backend=backend) for j, x in columns.items()]
    return frame.with_columns(new).to_native()


def check_same_index(**arguments: Any) -> None:
    """Refuse pandas arguments that position and index would pair differently."""
    indexes = [
        (name, value.index)
        for name, value in arguments.items()
        if is_pandas_series(value) or is_pandas_dataframe(value)
    ]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if len(index) == len(first) and not index.equals(first):
            row = next((k for k in range(len(index)) if str(index[k]) != str(first[k])), 0)
            raise ValueError(
                f"{first_name} and {name} have different indexes: row {row} is {first[row]} in one "
                f"and {index[row]} in the other. Take both from one data frame, or pass "
                f"{name}.to_numpy() to pair them by position."
            )


def _wrap(data: Any) -> Any:
    """A narwhals frame or series, or None for anything else."""
    if data is None or isinstance(data, np.ndarray | list | tuple):
        return None
    # narwhals knows these libraries' series, but not their bare arrays.
    if (pd := get_pandas()) and isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        data = pd.Series(data)
    elif (pa := get_pyarrow()) and isinstance(data, pa.Array):
        data = pa.chunked_array([data])
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(
            f"Got a lazy {type(data).__name__}, whose rows are not computed yet. Compute them "
            "first: .collect() in polars, .compute() in Dask."
        )
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def _column(series: Any) -> Column:
    """narwhals has no codes for categoricals, so those come from each library."""
    name, dtype, native = series.name, series.dtype, series.to_native()
    declared = isinstance(dtype, nw.Categorical | nw.Enum)
    if series.implementation.is_polars() and (declared or isinstance(dtype, nw.String)):
        # Only an Enum lists its categories. Those of a Categorical are shared between columns.
        ordered = isinstance(dtype, nw.Enum)
        if not ordered:
            text = series.cast(nw.String)
            found = text.drop_nulls().unique().sort().to_list()
            series = text.cast(nw.Enum(found or [""]))  # an Enum needs a category
        codes = series.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
        categories = np.array(series.dtype.categories, dtype=object)
        return Column(name, codes, categories, ordered, declared)
    if isinstance(dtype, nw.Int128 | nw.UInt128):  # NumPy has none, and floats would merge labels
        return Column(name, np.array(series.to_list(), dtype=object))
    if not declared:
        return Column(name, series.to_numpy())
    if series.implementation.is_pandas_like() and native.dtype.name == "category":
        coded = native.array
        return Column(name, coded.codes, np.array(coded.categories), coded.ordered, declared)
    coded = series.to_arrow()
    coded = coded.combine_chunks() if hasattr(coded, "chunks") else coded
    codes = coded.indices.cast("int64").fill_null(-1).to_numpy()
    return Column(name, codes, np.array(coded.dictionary), coded.type.ordered, declared)
