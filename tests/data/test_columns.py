"""Typing a table's columns, and encoding rows with those types."""

import datetime
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from sxcs.data.coding import Coding
from sxcs.data.columns import encode, infer_variables
from sxcs.primitives import Boolean, Category, Date, Latitude, Longitude, Number, Text, Variable
from sxcs.primitives.errors import InputError

NAN = np.nan


class Angle(Number):
    columns = ("heading",)


def types_of(X, *arguments):
    with warnings.catch_warnings(action="error"):
        return {variable.name: variable.ret for variable in infer_variables(X, *arguments)}


def same(values, expected):
    np.testing.assert_array_equal(values, np.array(expected, dtype=float), strict=True)


def test_types_follow_the_columns():
    X = pd.DataFrame(
        {
            "flag": [True, False, True],
            "maybe": [True, None, False],
            "count": pd.array([3, None, 1], dtype="Int64"),
            "marked": ["1.5", "?", "2"],
            "colour": ["red", None, "blue"],
            "digits": ["1", "2", "3"],
            "level": pd.Categorical(["low", "high", "low"], ["low", "high", "unused"]),
            "heading": [10.0, 350.0, NAN],
        }
    )
    flag, maybe, count, marked, colour, digits, level, heading = infer_variables(X, types=[Angle])
    assert (flag.ret, maybe.ret, heading.ret) == (Boolean, Boolean, Angle)
    assert (count.bounds, marked.bounds, heading.bounds) == ((1, 3), (1.5, 2), (10, 350))
    assert colour.categories == ("blue", "red")
    assert digits.categories == ("1", "2", "3")
    assert level.categories == ("high", "low")
    assert flag.gaps


def test_none_beside_numbers_is_a_category():
    (children,) = infer_variables(pd.DataFrame({"children": ["none", "1", "2"]}))
    assert children.categories == ("1", "2", "none")


@pytest.mark.parametrize("categorical", [["b"], "b", [1], [-1], np.array([1])])
def test_categorical_by_name_or_position(categorical):
    a, b = infer_variables(pd.DataFrame({"a": [1, 2, 3], "b": [3, NAN, 1]}), categorical)
    assert (a.ret, b.ret, b.categories) == (Number, Category, (1.0, 3.0))


def test_arrays_and_lists():
    assert types_of(np.eye(2), "all") == {"x0": Category, "x1": Category}
    mixed = [[1, "a", True], [2.5, "b", False]]
    assert types_of(mixed) == {"x0": Number, "x1": Category, "x2": Boolean}
    assert types_of(np.array([["1", "007"], ["2.5", "8"]])) == {"x0": Number, "x1": Category}


def test_columns_that_could_only_memorise_are_left_out_by_name():
    rows = np.arange(60)
    X = pd.DataFrame(
        {
            "customer_id": rows * 7,
            "email": [f"user{row}@example.org" for row in rows],
            "seen": pd.date_range("2024-01-01", periods=60),
            "born": [f"{1 + row % 3}/2/2001" for row in rows],
            "blank": NAN,
            "age": rows,
        }
    )
    with pytest.warns(UserWarning, match="customer_id.*email.*seen.*born.*blank"):
        assert [variable.name for variable in infer_variables(X)] == ["age"]
    assert types_of(X[["email"]], ["email"]) == {"email": Category}
    with pytest.raises(InputError, match=r"no column can be used.*email"):
        infer_variables(X[["email"]])


def test_no_false_alarms():
    rows = np.arange(60)
    X = pd.DataFrame(
        {
            "year": 1960 + rows,
            "paid": rows * 13,
            "store_id": rows % 4,
            "index": rows / 7,
            "ages": ["10-14", "15-19"] * 30,
            "version": ["1.2.10", "1.3.11"] * 30,
        }
    )
    assert list(types_of(X)) == list(X)
    assert types_of(pd.DataFrame({"animal": list("abcdefgh")})) == {"animal": Category}


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "more than one column is called 'a'"),
        (pd.DataFrame({"a": [1]}), {"categorical": ["b"]}, "categorical names 'b'"),
        (pd.DataFrame({"a": [1]}), {"categorical": [4]}, "categorical names 4"),
        (pd.DataFrame({"a": [1]}), {"types": [Angle]}, "Angle names 'heading'"),
        (pd.DataFrame({"heading": ["N"]}), {"types": [Angle]}, "should hold numbers"),
        (pd.DataFrame({"heading": [1]}), {"types": [Angle], "categorical": [0]}, "both"),
        (pd.DataFrame({"a": [1, np.inf]}), {}, "'a' holds infinity in row 2"),
        (np.array([[1j]]), {}, "Complex"),
        (np.empty((0, 3)), {}, "empty"),
        (np.arange(3), {}, r"shape \(3,\)"),
        ([[1, 2], [3]], {}, "shape"),
    ],
)
def test_bad_tables(X, options, message):
    with pytest.raises(InputError, match=message):
        infer_variables(X, **options)


VARIABLES = (
    Variable("size"),
    Variable("doors", Category, categories=["2", "5more"]),
    Variable("open", Boolean),
    Variable("grade", Category, categories=[1, 2]),
)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(
            {
                "extra": 0,
                "grade": ["2", None],
                "open": ["TRUE", None],
                "doors": [2, NAN],
                "size": ["1.5", "?"],
            }
        ),
        [{"size": 1.5, "doors": "2", "open": True, "grade": 2}, {}],
        np.array([[1.5, 2, 1, 2], [NAN] * 4]),
        [[1.5, "2", True, 2], [None] * 4],
    ],
)
def test_columns_are_read_with_their_training_types(X):
    inputs = encode(X, VARIABLES)
    for name, value in {"size": 1.5, "doors": 0, "open": 1, "grade": 2}.items():
        same(inputs.columns[name], [value, NAN])
    assert (inputs.rows, inputs.vocabulary) == (2, {"2": 0, "5more": 1})


def test_the_vocabulary_is_shared_and_grows():
    variables = infer_variables(pd.DataFrame({"a": ["y", "x"], "b": ["z", "y"]}))
    inputs = encode(pd.DataFrame({"a": ["new", "y"], "b": ["new", "x"]}), variables)
    assert list(inputs.vocabulary) == ["x", "y", "z", "new"]
    same(inputs.columns["a"], [3, 1])
    same(inputs.columns["b"], [3, 0])
    later = encode({"a": "newer", "b": "new"}, variables, inputs.vocabulary)
    same([later.columns["a"][0], later.columns["b"][0]], [4, 3])
    assert later.vocabulary is inputs.vocabulary


def test_floats_are_not_copied_and_the_table_is_not_changed():
    X = np.random.default_rng(0).random((50, 3))
    assert np.shares_memory(encode(X, infer_variables(X)).columns["x1"], X)
    frame = pd.DataFrame(X)
    column = encode(frame, infer_variables(frame)).columns["x1"]
    assert np.shares_memory(column, frame[1].to_numpy())
    assert list(frame.columns) == [0, 1, 2]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(4), r"\(rows, 4\).*\(4,\)"),
        (np.ones((2, 3)), r"\(rows, 4\).*\(2, 3\)"),
        (pd.DataFrame({"size": [1]}), "no column 'doors', 'open', 'grade'"),
        ([["big", "2", True, 1]], "'size' should hold numbers, but row 1 has 'big'"),
        ([[1, "2", 7, 1]], "'open' should hold true or false"),
        ([[np.inf, "2", True, 1]], "infinity"),
    ],
)
def test_bad_rows(X, message):
    with pytest.raises(InputError, match=message):
        encode(X, VARIABLES)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*range(399), "unknown"], "row 400 has 'unknown'"),
        (["5", "(11.00)", "(3.50)"], r"row 2 has '\(11.00\)'"),
        (["USD 12", "EUR 7"], "row 1 has 'USD 12'"),
        (["12-", "4"], "row 1 has '12-'"),
        (["1.1", "1.10", "?"], "both '1.1' and '1.10'"),
        (["Red", "red"], "'Red' and 'red'"),
    ],
)
def test_a_column_that_is_not_what_it_seems_is_named(cells, message):
    with pytest.warns(UserWarning) as notices:
        infer_variables(pd.DataFrame({"owed": cells, "other": 1}))
    assert re.search(message, str(notices[0].message)) and "'owed'" in str(notices[0].message)


@pytest.mark.parametrize(
    ("known", "given"), [([0.1, 0.2], np.float32([0.1, 0.2])), (["007", "012"], [7, 12])]
)
def test_a_category_that_changed_its_type_is_named(known, given):
    variable = Variable("code", Category, categories=known)
    with pytest.warns(UserWarning, match="'code'.*does not match the category"):
        encode(pd.DataFrame({"code": given}), [variable])
    with warnings.catch_warnings(action="error"):
        encode(pd.DataFrame({"code": [*known, 5]}), [variable])


def test_the_notice_names_the_set_that_would_use_a_column():
    X = pd.DataFrame(
        {
            "sent": pd.date_range("2024-01-01", periods=30).astype(str),
            "note": [f"note {row}" for row in range(30)],
            "born": "03/04/2001",
            "size": 1.5,
        }
    )
    with pytest.warns(UserWarning, match="sent.*DATES.*note.*TEXT.*born.*--date-format"):
        infer_variables(X)
    assert types_of(X[["sent", "note"]], (), [Date, Text]) == {"sent": Date, "note": Text}


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime(["1969-12-31 23:30:00.9", None]),
        pd.to_datetime(["1969-12-31 23:30", None]).tz_localize("Asia/Tokyo"),
        [" 1969-12-31T23:30:00.9-05:00", "NA"],
        [datetime.datetime(1969, 12, 31, 23, 30), None],
    ],
)
def test_a_timestamp_is_the_clock_that_it_shows(cells):
    same(encode(pd.DataFrame({"t": cells}), [Variable("t", Date)]).columns["t"], [-1800, NAN])


def test_ordered_categories_are_ranks():
    X = pd.DataFrame({"size": pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)})
    variables = infer_variables(X)
    with pytest.warns(UserWarning, match="'XL', with no place"):
        same(encode({"size": ["M", "L", "XL"]}, variables).columns["size"], [2, 3, NAN])
    assert types_of(X, ["size"]) == {"size": Category}


def test_coordinates_are_known_by_name_and_cannot_be_swapped():
    X = pd.DataFrame({"homeLat": [35.7], "homeLng": [139.7], "lat_ms": [250.0], "y": 1, "x": 2})
    kinds = types_of(X, (), [Latitude], {"y": "latitude", "x": "longitude"})
    assert list(kinds.values()) == [Latitude, Longitude, Number, Latitude, Longitude]
    assert set(types_of(X).values()) == {Number}
    with pytest.raises(InputError, match=r"'homeLat'.*139\.7.*swapped"):
        infer_variables(X.assign(homeLat=139.7, homeLng=35.7), (), [Latitude])


def test_observations_are_the_inverse_of_values():
    coding, rows = Coding(VARIABLES), np.array([[0.5, 1, 1, 0], [NAN, NAN, 0, 1]])
    same(coding.observations(coding.values(rows)), rows)
