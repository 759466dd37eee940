"""Dates, text, places and order: what each test means, in the model and in every export."""

import numpy as np
import pandas as pd
import pytest
from random_rules import assert_exports_agree
from typer.testing import CliRunner

import sxcs
from sxcs.cli import app
from sxcs.conditions.language import Language, Limits
from sxcs.memory.memory import Memory
from sxcs.primitives import DATES, DEFAULT, PLACES, TEXT, Text, Variable
from sxcs.primitives.errors import InputError
from sxcs.primitives.tree import Tree

RNG = np.random.default_rng(0)
ROWS = 120
EDGES = ["2024-02-29 23:59:59", "2024-03-01 00:00:00", "1969-12-31 23:00:00", "1900-02-28 12:00:00"]
NOTES = [
    "Fragile!",
    "not\tFRAGILE",
    "nonfragile",
    "fragile_",
    "fragileé",
    "ÜBER all",
    "it's 5%",
    None,
]
TIMES = np.datetime64("1950-01-01T00:00:00") + RNG.integers(3 * 10**9, size=ROWS - 5)
X = pd.DataFrame(
    {
        "sent": pd.to_datetime([*EDGES, None, *map(str, TIMES)], format="ISO8601"),
        "due": np.datetime64("2000-01-01T00:00:00") + RNG.integers(10**8, size=ROWS),
        "notes": NOTES * (ROWS // len(NOTES)),
        "lat": [-48.8566, *RNG.uniform(-90, 90, ROWS - 1)],
        "lon": [-177.6478, *RNG.uniform(-180, 180, ROWS - 1)],
        "grade": pd.Categorical(RNG.choice([*"SML", None], ROWS), [*"SML"], ordered=True),
        "x": RNG.normal(0, 400, ROWS),
    }
)
NOTE = X.notes.fillna("")
MEANINGS = {
    'weekday(sent) == "Thu"': X.sent.dt.day_name() == "Thursday",
    'weekday(sent) > "Fri"': X.sent.dt.day_of_week > 4,
    'month(sent) <= "Feb"': X.sent.dt.month <= 2,
    'month(sent) == "Dec"': X.sent.dt.month == 12,
    "hour(sent) > 20": X.sent.dt.hour > 20,
    "days_between(sent, due) > 400": (X.due.dt.normalize() - X.sent.dt.normalize()).dt.days > 400,
    'sent < "2024-03-01"': X.sent < "2024-03-01",
    'sent >= "1969-12-31 23:00:00"': X.sent >= "1969-12-31 23:00",
    "sent > due": X.sent > X.due,
    'contains_word(notes, "fragile")': NOTE.isin(["Fragile!", "not\tFRAGILE", "fragile_"]),
    'not contains_word(notes, "s")': X.notes.notna() & (NOTE != "it's 5%"),
    'starts_with(notes, "fragile")': NOTE.str.startswith("fragile"),
    'ends_with(notes, "5%")': NOTE == "it's 5%",
    'ends_with(notes, "é")': NOTE == "fragileé",
    "length(notes) == 8": NOTE.str.len() == 8,
    'grade > "S"': X.grade > "S",
    'grade != "M"': X.grade.isin(["S", "L"]),
    "exp(x) > 2": (X.x > np.log(2)) & (X.x < 709.78),
    "sin(x) > square(cos(x))": np.sin(X.x) > np.cos(X.x) ** 2,
}


def rule(test):
    return sxcs.RuleSet.parse(f"if {test} then y = 1\nelse y = 0", table=X)


@pytest.mark.parametrize("test", MEANINGS)
def test_meaning(test, tmp_path):
    rules = rule(test)
    assert f"if {test} then" in repr(rules)
    assert 0 < MEANINGS[test].sum() < ROWS and (rules.predict(X) == MEANINGS[test]).all()
    rules.save(tmp_path / "rules.json")
    assert (sxcs.load(tmp_path / "rules.json").predict(X) == MEANINGS[test]).all()
    assert_exports_agree(rules, X, tmp_path)


def test_capitals_beyond_ascii():
    rules = rule('contains_word(notes, "über")')
    assert (rules.predict(X) == (NOTE == "ÜBER all")).all()
    assert_exports_agree(rules, X)
    with pytest.raises(InputError, match="ASCII"):
        rules.export("c")


def test_kilometres(tmp_path):
    assert PLACES[0](51.5074, -0.1278, 48.8566, 2.3522) == pytest.approx(343.6, abs=0.1)
    rules = rule("km_between(lat, lon, 48.8566, 2.3522) > 9000")
    assert rules.predict(X)[0] == 1  # The antipodes.
    assert_exports_agree(rules, X, tmp_path)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ('weekday(sent) == "Funday"', "'Mon', 'Tue'"),
        ('sent > "March"', "date"),
        ("sent + 1 > due", "sent is a date"),
        ('contains_word(notes, "Fragile")', "lower case"),
        ("km_between(lon, lat, 1, 2) > 3 and km_between(lat, lon, 1, 2) > 3", "itude"),
    ],
)
def test_a_senseless_test_is_refused(test, message):
    with pytest.raises(InputError, match=message):
        rule(test)


def learned(X, y, *sets):
    model = sxcs.SXCSClassifier(primitives=[DEFAULT, *sets], trials=60, random_state=0)
    return model.fit(X, y)


def test_ordered_categories_compare_by_their_order():
    def grades(letters):
        return pd.DataFrame({"grade": pd.Categorical(letters, [*"ABCDEFGHIJ"], ordered=True)})

    seen = grades([*"ABCDEFGHJ"] * 20)
    model = learned(seen, np.where(seen.grade > "E", "refuse", "lend"))
    assert '"E"' in repr(model.rules_) and model.rules_.size == 3
    assert model.predict(grades(["I", "E"])).tolist() == ["refuse", "lend"]


def test_a_cut_falls_on_the_roundest_date():
    days = pd.DataFrame({"day": pd.date_range("2023-01-03 07:00", periods=300, freq="61h")})
    assert '"2024-03-01" then' in repr(learned(days, days.day >= "2024-03-01", DATES).rules_)


def test_two_columns_of_dates_and_two_positions():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        rng.uniform(50, 52, (300, 4)), columns=["a_lat", "b_lat", "b_lon", "a_lon"]
    )
    far = PLACES[0](*table[["a_lat", "a_lon", "b_lat", "b_lon"]].to_numpy().T) > 100
    assert "km_between(a_lat, a_lon, b_lat, b_lon)" in repr(learned(table, far, PLACES).rules_)
    sent = X.due.dt.normalize()
    table = pd.DataFrame({"sent": sent, "came": sent + pd.to_timedelta(X.index % 9, "D")})
    assert "days_between(" in repr(learned(table, X.index % 9 > 5, DATES).rules_)


def test_a_set_with_nothing_to_work_on_says_so():
    with pytest.warns(UserWarning, match="TEXT is left out: it needs a column of text"):
        learned(X[["x"]], X.x > 0, TEXT)


def test_a_word_that_no_cell_equals_is_found_in_inputs_that_arrive_one_by_one():
    notes = Variable("notes", Text, categories=["handle with care", "ring twice"])
    memory = Memory(Language([notes], [*DEFAULT, *TEXT], Limits()), actions=2, limit=10)
    clause = memory.clauses.number(Tree(TEXT[0], notes, "care"))
    slots = [memory.remember(memory.encode([position])) for position in (0, 1)]
    assert [memory.clauses.holds(clause, slot) for slot in slots] == [True, False]


def test_flags_describe_a_domain(tmp_path):
    table = X.assign(y=(X.grade > "S") & (X.sent.dt.day_of_week < 3))[["sent", "grade", "x", "y"]]
    table.to_csv(tmp_path / "t.csv", index=False)

    def fit(flags):
        command = ["fit", str(tmp_path / "t.csv"), "--target", "y", "--trials", "20"]
        return CliRunner().invoke(app, [*command, *flags.split()], catch_exceptions=False).output

    output = fit("--with dates --order grade=S,M,L --units x=kg")
    assert 'order of grade is "S", "M", "L"' in output and "# weekday: used" in output
    assert "which DATES or --with dates would use" in fit("")
    assert "--with takes dates, text, places" in fit("--with colours")
    assert "--order leaves out 'L'" in fit("--order grade=S,M")
    assert "cannot read the unit 'kg+m'" in fit("--units x=kg+m")
