"""Files as people save them read like a clean one, or are refused with the cause and the cure."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sxcs.cli.reading.layout import Layout
from sxcs.cli.reading.tables import Table
from sxcs.primitives import Boolean, Category, Variable
from sxcs.primitives.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = """\
code,price,colour,ok,label
007,1250.5,café,true,None
012,,none,false,none
100,-0.125,,true,007
"""
EXPECTED = {
    "code": ["007", "012", "100"],
    "price": [1250.5, None, -0.125],
    "colour": ["café", "none", None],
    "ok": [True, False, True],
    "label": ["None", "none", "007"],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def table(tmp_path):
    def table(content, name="table.csv", **layout):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Table(path, Layout(**layout))

    return table


def values(frame):
    return {name: [None if pd.isna(v) else v for v in cells] for name, cells in frame.items()}


def contents(table):
    table.keep_labelled("label")
    return values(table.features(["label"], []).assign(label=table.target("label", None)[0]))


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        (CLEAN, {}),
        (CLEAN.encode("utf-8-sig"), {}),
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace("\n", "\n\n") + ",,,,\n", {}),
        (CLEAN.replace("\n", ",\n"), {}),
        (CLEAN.replace(",", " , "), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",,", ",?,"), {}),
        (CLEAN.replace(",,", ",NA,"), {}),
        (CLEAN.replace(",,", ",-999,"), {"missing": "-999"}),
        (CLEAN.replace("é", "e\u0301").replace("-", "\u2212").replace("true", "TRUE"), {}),
        (CLEAN.replace("1250.5", '"1,250.5"'), {}),
        ("Sales, by colour\n\n" + CLEAN + "Total,1250.375,,,\n", {}),
        ("a,b,c,d,e\n" + CLEAN, {"header_row": 2}),
        (CLEAN.replace("100,", "code,price,colour,ok,label\n100,"), {}),
        (CLEAN + "200,1,red,true,?\n", {}),
        (EUROPEAN, {}),
        ("sep=;\n" + EUROPEAN.replace("1250", "1.250"), {}),
        (EUROPEAN.replace("1250", "1\xa0250"), {}),
        (CLEAN.replace(",", ":"), {"separator": ":"}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_a_file_as_saved_reads_like_a_clean_one(table, content, layout):
    assert contents(table(content, **layout)) == EXPECTED


def test_parquet(table):
    assert contents(table(pd.DataFrame(EXPECTED).to_parquet(), "table.parquet")) == EXPECTED


def test_a_parquet_target_of_decimals_is_a_quantity(table):
    prices = pd.DataFrame({"y": [Decimal("1.5"), Decimal("2.25"), Decimal(3)]})
    y, regress = table(prices.to_parquet(), "table.parquet").target("y", None)
    assert (y.tolist(), regress) == ([1.5, 2.25, 3], True)


def test_workbook(table):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="openpyxl") as writer:
        pd.DataFrame().to_excel(writer, sheet_name="cover")
        pd.DataFrame(EXPECTED).to_excel(writer, sheet_name="data", startrow=2, index=False)
    for decimal in (None, ","):
        assert contents(table(book.getvalue(), "t.XLSX", sheet="data", decimal=decimal)) == EXPECTED
    for sheet in (None, "absent"):
        with pytest.raises(InputError, match="--sheet"):
            table(book.getvalue(), "t.xlsx", sheet=sheet)


def test_numbers_are_read_to_the_last_bit(table):
    numbers = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    text = "x,label\n" + "".join(f"{number!r},a\n" for number in numbers.tolist())
    assert contents(table(text))["x"] == numbers.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,label\n", "no rows"),
        ("x,x,label\n1,2,a\n", "more than one column is called 'x'"),
        ("x,label\n1,a\n2,b,c\n", "row 3 has 'c'"),
        ('x,label\n1,"a\n2,b\n', "quotes"),
        ("x,label\n1,a\n2,b\nabout 3,a\n", "row 4 has 'about 3'.*--categorical"),
        ("x,label\n1,a\n2,b\ninf,a\n", "row 4 has 'inf'"),
        ("x,label\n$1,a\n$2,b\n$3,a\n", r"row 2 has '\$1'"),
        ("x;label\n1.234;a\n12;b\n", "'1.234' in row 2.*--decimal"),
        ('x,label\n"1,234",a\n12,b\n', "--decimal"),
        ('x,label\n"1,2",a\n"2,3",b\n', "--decimal"),
        ("x,label\n1,\n", "missing in every row"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_a_doubtful_file_is_refused(table, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        contents(table(content))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.xls"])
def test_a_file_of_the_wrong_kind_is_refused(table, name):
    with pytest.raises(InputError, match=name):
        table(CLEAN, name)


def test_what_settles_a_decimal_mark(table):
    text = "x;label\n1.234;a\n12;b\n"
    assert contents(table(text, decimal="."))["x"] == [1.234, 12]
    assert contents(table(text, decimal=","))["x"] == [1234, 12]
    assert contents(table("x;y;label\n1.234;0,5;a\n"))["x"] == [1234]
    assert contents(table("x;y;label\n1.234;0.5;a\n"))["x"] == [1.234]
    assert contents(table("x,label\n1.234,a\n"))["x"] == [1.234]


def test_digits_among_recurring_words_are_categories(table):
    with pytest.warns(UserWarning, match="'doors' as categories"):
        doors = contents(table("doors,label\n" + "2,a\n4,a\n5more,b\n" * 4))["doors"]
    assert doors[:3] == ["2", "4", "5more"]


def test_named_categories_keep_their_spelling(table):
    X = table("a,b\n1,1.1\n2,1.10\n").features([], ["a", "b"])
    assert values(X) == {"a": [1, 2], "b": ["1.1", "1.10"]}


@pytest.mark.parametrize(
    ("cells", "regress"),
    [("0 1", False), ("1 2 3 " * 3, False), ("0.5 1.5 2 " * 3, True), ("10 25 31 47", True)],
)
def test_a_few_whole_numbers_are_classes(table, cells, regress):
    rows = table("y\n" + "\n".join(cells.split()))
    y, guess = rows.target("y", None)
    assert (y.tolist(), guess) == ([float(cell) for cell in cells.split()], regress)
    assert rows.target("y", not regress)[1] is not regress


def test_inputs_have_their_training_types(table):
    variables = [
        Variable("code", Category, categories=["007", "100"]),
        Variable("region", Category, categories=[" EU", "NA"]),
        Variable("size"),
        Variable("ok", Boolean),
    ]
    rows = table("OK,size,Region,code,other\nTRUE,007,NA,100,x\n0,?,EU,7,y\n")
    with pytest.warns(UserWarning, match="'code' holds '7', which the model has not seen"):
        X = rows.inputs(variables)
    assert values(X) == {
        "code": ["100", "7"],
        "region": ["NA", " EU"],
        "size": [7, None],
        "ok": [True, False],
    }
    with pytest.raises(InputError, match="'other' should hold numbers, but row 2 has 'x'"):
        rows.inputs([Variable("other")])


def test_true_answers_are_read_as_the_models_labels(table):
    rows = table("y,z\n1.0,TRUE\n2,false\n3,false\n")
    assert rows.truth("y", [1, 2]).tolist() == [1, 2, 3]
    assert rows.truth("y", ["1", "2"]).tolist() == ["1.0", "2", "3"]
    assert rows.truth("z", [True, False]).tolist() == [True, False, False]


def test_a_row_that_ends_early_is_noted(table, recwarn):
    table("Title\n\n" + CLEAN + "200,1,red,true,\nTotal,1251\n")
    assert not any("too few" in str(note.message) for note in recwarn)
    with pytest.warns(UserWarning, match="too few cells in row 5;"):
        table(CLEAN + "200,red,true,007\n")
