"""Habits from R and from other packages get a message that says what to write."""

import pytest
from grouped_data import visits

from sktransform import CPMRegressor, contrast

X, y = visits(8)


def test_a_name_in_place_of_values():
    with pytest.raises(ValueError, match=r"clusters takes one value a row.*X\['id'\]"):
        CPMRegressor(formula="time").fit(X, y, clusters="id")


def test_values_in_place_of_a_name():
    with pytest.raises(ValueError, match="name or position of a column"):
        CPMRegressor(formula="time", random=X.id).fit(X, y)


def test_new_rows_without_their_groups():
    with pytest.raises(ValueError, match="give 'id' as None"):
        CPMRegressor(formula="time", random="id").fit(X, y).predict(X[["time"]])


@pytest.mark.parametrize("rows", [{"time": 1}, [{"time": 1}], X.iloc[0]])
def test_a_record_in_place_of_a_frame(rows):
    with pytest.raises(ValueError, match="into a data frame"):
        CPMRegressor(formula="time").fit(X, y).predict(rows)


def test_one_estimate_prints_as_plain_numbers():
    model = CPMRegressor(formula="time").fit(X, y)
    found = contrast(model, X, X.assign(time=9), average=True)
    assert repr(found).startswith(f"Estimate(estimate={found.estimate:.4g}, se={found.se:.4g}, ")
