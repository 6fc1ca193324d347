"""Every library's frames and series give the same result."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktransform import BoostedRegressor, CPMRegressor, ProbabilisticIndexModel, bootstrap, censored
from sktransform._data.frames import read_columns, take_cells
from sktransform.ustats import mann_whitney


def dictionary(codes, categories, ordered=True):
    return pa.DictionaryArray.from_arrays(pa.array(codes), pa.array(categories), ordered=ordered)


def test_a_frame_is_its_array(Frame, Model, data):
    X, y = np.c_[data[0][:, 0], data[0][:, 1] > 0, data[0][:, 2].round()], data[1]
    frame = Frame({"a": X[:, 0], "b": X[:, 1] == 1, "c": X[:, 2].astype(int)})
    rest = Frame({"y": y, "event": y < 3, "w": np.linspace(1, 2, 300), "id": np.arange(300) // 3})
    model = Model().fit(frame, censored(rest["y"], event=rest["event"]), rest["w"], rest["id"])
    plain = Model().fit(X, censored(y, event=y < 3), np.linspace(1, 2, 300), np.arange(300) // 3)
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    assert_allclose(model.coef_cov_, plain.coef_cov_)
    assert_allclose(model.predict(frame), plain.predict(X))
    assert_allclose(model.predict(frame[:1]), plain.predict(X[:1]))


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt128])
def test_integers_wider_than_numpys(dtype, data):
    x, y, group = np.int64(10 + data[0][:, 0]), np.int64(10 * data[1]), np.arange(300) // 10
    labels = pl.Series([2**100 + k for k in group.tolist()], dtype=dtype)  # one value as floats
    frame = pl.DataFrame({"x": x}, schema={"x": dtype})
    model = CPMRegressor().fit(frame, pl.Series(y, dtype=dtype), clusters=labels)
    plain = CPMRegressor().fit(x[:, None], y, clusters=group)
    assert_allclose(model.coef_cov_, plain.coef_cov_)
    assert_allclose(model.predict(frame), plain.predict(x[:, None]))


def test_text_strata(Frame, data):
    (X, y), site = data, ["north", "south"] * 150
    model = CPMRegressor(strata="site").fit(Frame({"site": site, "a": X[:, 0]}), y)
    assert model.strata_ == ["north", "south"]
    assert_allclose(model.coef_, CPMRegressor(strata=0).fit(np.c_[[0, 1] * 150, X[:, 0]], y).coef_)


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["x", "y"], "must hold numbers"),
        (np.array(["2020-01-01"] * 2, "M8[ns]"), "(holds dates|must hold numbers)"),
        (np.array([1, 2], "m8[ns]"), "(holds dates|must hold numbers)"),
        ([None, 1.0], "holds NaN or infinity at row 0"),
    ],
)
def test_a_bad_column_is_named(Frame, values, message, rows, data):
    model = CPMRegressor().fit(Frame({"a": data[0][:, 0], "b": data[0][:, 1]}), data[1])
    with pytest.raises(ValueError, match=f"Column 'b' of X {message}"):
        model.predict(Frame({"a": [1.0, 2.0], "b": values})[:rows])


@pytest.mark.parametrize(
    "hold",
    [
        lambda coded: coded,
        lambda coded: pa.chunked_array([coded[:100], coded[100:]]),
        lambda coded: pd.Series(coded, dtype=pd.ArrowDtype(coded.type)),
        lambda coded: pd.CategoricalIndex(coded.to_pandas()),
    ],
)
def test_an_ordered_dictionary_has_its_declared_order(hold, data):
    X, codes = data[0], data[1].clip(0, 2).astype(int)
    y = hold(dictionary(codes, [2, 1, 0]))
    for Model in CPMRegressor, ProbabilisticIndexModel:
        assert_allclose(Model().fit(X, y).coef_, Model().fit(X, codes).coef_)
    assert_array_equal(CPMRegressor().fit(X, y).levels_, [2, 1, 0])
    assert mann_whitney(y[:99], y[99:]) == mann_whitney(codes[:99], codes[99:])


@pytest.mark.parametrize(("ordered", "message"), [(True, "missing label"), (False, "NaN at row 2")])
def test_a_null_in_a_dictionary_is_missing(ordered, message):
    y = pa.chunked_array([dictionary([0, 1, None, 2], [2, 1, 0], ordered)])
    with pytest.raises(ValueError, match=message):
        CPMRegressor().fit(np.eye(4), y)


def test_chunks_with_their_own_dictionaries():
    chunks = [dictionary([0, 1], ["a", "b"], False), dictionary([0, 1], ["c", "a"], False)]
    [column] = read_columns(pa.table({"g": pa.chunked_array(chunks)}))
    assert column.values.tolist() == ["a", "b", "c", "a"]


def test_a_lazy_frame_is_refused(data):
    (X, y), lazy = data, pl.LazyFrame(data[0])
    for call in [
        lambda: CPMRegressor().fit(lazy, y),
        lambda: CPMRegressor(strata=0).fit(lazy, y),
        lambda: CPMRegressor().fit(X, pl.LazyFrame({"y": y})),
        lambda: CPMRegressor().fit(X, y).predict(lazy),
        lambda: bootstrap(CPMRegressor(), lazy, y),
    ]:
        with pytest.raises(TypeError, match=r"lazy LazyFrame.*collect\(\)"):
            call()


def test_cells_are_taken_by_position(Frame):
    frame = Frame({"a": [1, 2, 3], "b": ["x", "y", "z"]})
    taken = take_cells(frame, [np.array([2, 2]), np.array([1, 0])])
    assert type(taken) is type(frame)
    assert [column.values.tolist() for column in read_columns(taken)] == [[3, 3], ["y", "x"]]


@pytest.mark.parametrize("Estimator", [CPMRegressor, BoostedRegressor])
def test_an_index_that_arrow_kept_is_no_covariate(Estimator, rng):
    frame = pd.DataFrame({"x": rng.normal(size=100)}).query("x > 0")
    with pytest.raises(ValueError, match=r"__index_level_0__.*pandas index"):
        Estimator().fit(pa.Table.from_pandas(frame), rng.normal(frame.x))
