"""Units, and the soundness of types: nothing that an operator makes is ill typed."""

import pickle
import random
import subprocess
import sys
import warnings
from functools import partial

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from deap import gp
from random_rules import assert_exports_agree

import sxcs
from sxcs.conditions.language import Language, Limits
from sxcs.data.columns import infer_variables
from sxcs.primitives import (
    DATES,
    DEFAULT,
    FUNCTIONS,
    PLACES,
    TEXT,
    Boolean,
    Category,
    Number,
    Quantity,
    Text,
    Variable,
    basic,
    primitive,
)
from sxcs.primitives.errors import InputError
from sxcs.primitives.tree import Tree, clauses_of
from sxcs.primitives.types import ordered
from sxcs.primitives.units import unit_type
from sxcs.rules.rule import Rule


class Money(Number):
    pass


UNITS = {"mass": "kg", "tare": "kg", "grams": "g", "litres": "l", "side": "dm", "price": "EUR"}
VARIABLES = [
    *(Variable(name, unit_type(unit)) for name, unit in UNITS.items()),
    Variable("rate", unit_type("EUR/kg")),
    Variable("cost", Money),
    Variable("plain"),
]


@pytest.mark.parametrize(
    ("text", "sound"),
    [
        ("mass / litres > 0.2", True),
        ("mass * rate + 3 > price", True),
        ("side * side * side > litres", True),
        ("sqrt(litres / side) > side", True),
        ("square(side) * side > litres", True),
        ("log(mass / tare) > plain", True),
        ("plain * mass > tare", True),
        ("cost / mass * tare > cost", True),
        ("2 / rate * price > mass", True),
        ("mass + price > 1", False),
        ("mass + grams > 1", False),
        ("mass > litres", False),
        ("mass > plain", False),
        ("mass * tare > mass", False),
        ("log(mass) > 1", False),
        ("cost / mass > rate", False),
    ],
)
def test_products_and_ratios_derive_their_units(text, sound):
    condition = sxcs.RuleSet.parse(f"if {text} then y = 1\nelse y = 0", VARIABLES)[0].condition
    assert Language(VARIABLES, [*DEFAULT, *FUNCTIONS], Limits()).admits(condition) == sound


@pytest.mark.parametrize(
    ("one", "other"),
    [("N", "kg*m/s^2"), ("m²", "m**2"), ("kW h", "kJ h/s"), ("1/s", "Hz"), ("rad", "1")],
)
def test_one_unit_is_one_type(one, other):
    assert unit_type(one) is unit_type(other)


@pytest.mark.parametrize("unit", ["", "kg+m", "kg/m*s", "((", "m^9^9", 5])
def test_a_bad_unit_is_refused(unit):
    with pytest.raises(InputError, match="unit"):
        unit_type(unit)


def test_made_types_are_the_same_in_another_process():
    kinds = [unit_type("km/h"), ordered(["v1.0", "v2.0"])]
    check = (
        "import pickle, sys; from sxcs.primitives.types import made; "
        "assert all(made(k.recipe) is k for k in pickle.load(sys.stdin.buffer))"
    )
    subprocess.run([sys.executable, "-c", check], input=cloudpickle.dumps(kinds), check=True)
    assert pickle.loads(pickle.dumps(kinds)) == kinds


def mixed_table(rng, rows=150):
    def gapped(values):
        return pd.Series(values).mask(rng.random(rows) < 0.05)

    start = np.datetime64("2023-12-01T00:00:00")
    words = ["red", "Blue,", "it's", "green", "x1"]
    return pd.DataFrame(
        {
            **{name: gapped(rng.integers(1, 40, rows) / 4) for name in "abcd"},
            "flag": rng.random(rows) < 0.5,
            "colour": gapped(rng.choice(words, rows)),
            "zone": pd.Categorical(rng.integers(4, size=rows)),
            "grade": pd.Categorical(gapped(rng.choice([*"SML"], rows)), [*"SML"], ordered=True),
            "notes": gapped([" ".join(rng.choice(words, 4)) for _ in range(rows)]),
            "label": [f"{rng.choice(words)}-{row}" for row in range(rows)],
            "sent": gapped(start + rng.integers(10**7, size=rows)),
            "due": start + rng.integers(10**7, size=rows),
            "lat": rng.uniform(50, 52, rows),
            "lon": rng.uniform(-1, 1, rows),
        }
    )


def random_domain(rng):
    """Some shipped sets, and primitives of random signatures over a user's own types."""
    label = type("Label", (Category,), {"columns": ["label"]})
    angle = type("Angle", (Number,), {"columns": ["c"], "constants": (0, 10)})
    step = type("Step", (Number,), {"constants": [2, 3]})
    kinds = [label, angle, step, Number, Quantity, Boolean, Text]

    def define(number):
        args = [kinds[at] for at in rng.integers(len(kinds), size=rng.integers(1, 3))]
        returns = [Number, angle, Boolean][rng.integers(3)]
        worded = [issubclass(kind, Category) for kind in args]

        def function(*columns):
            sizes = (
                np.vectorize(len)(c) if w else c + 0.0 for c, w in zip(columns, worded, strict=True)
            )
            total = sum(sizes)
            return total > 7 if returns is Boolean else total

        def spelled(size, one):
            terms = [
                f"{size}({{{at}}})"
                if w
                else one.format(f"{{{at}}}")
                if kind is Boolean
                else f"{{{at}}}"
                for at, (kind, w) in enumerate(zip(args, worded, strict=True))
            ]
            return " + ".join(terms) + (" > 7" if returns is Boolean else "")

        spellings = {
            "python": spelled("len", "int({})"),
            "sql": spelled("LENGTH", "CAST({} AS INT)"),
        }
        return primitive(function, name=f"own{number}", args=args, returns=returns, **spellings)

    sets = [each for each in (DATES, TEXT, PLACES, FUNCTIONS) if rng.random() < 0.6]
    return [DEFAULT, label, angle, *sets, *map(define, range(4))]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_learned_is_well_typed_and_can_be_printed_saved_and_exported(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X, domain = mixed_table(rng), random_domain(rng)
    given = {"primitives": domain, "units": {"a": "kg", "b": "l"} if seed % 2 else None}
    # The labels tempt the learner to cut a text's code, and to add what does not add up.
    y = (X.label.rank() + 10 * (X.a + X.c + X.sent.dt.day_of_week) > 200) ^ (X.grade > "S")
    operators = {}
    if seed % 4 > 1:
        random.seed(seed)
        grow = partial(gp.genGrow, min_=0, max_=2)
        mutation = partial(gp.mutUniform, expr=grow, pset=sxcs.to_deap(X, **given))
        operators = {"crossover": gp.cxOnePoint, "mutation": mutation}
    model = sxcs.SXCSClassifier(trials=80, random_state=seed, **given, **operators).fit(X, y)

    trees = list(dict.fromkeys([*model.rules_.trees, *model.population_.tree]))
    own = [item for item in domain if not isinstance(item, tuple)]
    language = Language(model.rules_.variables, sxcs.arguments.unpack(domain)[0], Limits())
    assert all(language.type_of(c) is Boolean for tree in trees for c in clauses_of(tree))
    model.save(tmp_path / "model.json")
    assert sxcs.load(tmp_path / "model.json", primitives=own).rules_ == model.rules_
    for tree in sorted(trees, key=len)[-8:]:
        rules = sxcs.RuleSet((Rule(tree, 1),), 0, language.variables)
        again = sxcs.RuleSet.parse(repr(rules), rules.variables, primitives=own)
        assert (again.predict(X) == rules.predict(X)).all(), rules
        assert_exports_agree(rules, X.astype({"zone": int}))


@pytest.mark.parametrize(
    "tree",
    [
        lambda v: Tree(basic.greater, v["notes"], 600),
        lambda v: Tree(basic.equal, v["colour"], 1),
        lambda v: Tree(basic.equal, v["zone"], "red"),
        lambda v: Tree(basic.equal, v["zone"], v["colour"]),
        lambda v: Tree(basic.greater, v["a"], True),
        lambda v: Tree(basic.is_in, v["a"], (1.0, 2.0)),
        lambda v: Tree(basic.greater, v["sent"], v["grade"]),
        lambda v: Tree(basic.greater, Tree(basic.add, v["sent"], v["due"]), 1),
        lambda v: Tree(basic.greater, Tree(basic.multiply, v["lat"], v["a"]), 1),
        lambda v: Tree(basic.greater, Tree(PLACES[0], v["lon"], v["lat"], 1, 2), 1),
        lambda v: Tree(basic.greater, Tree(PLACES[0], v["lat"], 1, 2, v["lon"]), 1),
        lambda v: Tree(TEXT[0], v["zone"], "red"),
        lambda v: Tree(TEXT[0], v["notes"], v["colour"]),
        lambda v: Tree(TEXT[0], v["notes"], "a.*"),
    ],
)
def test_nonsense_is_ill_typed(tree):
    primitives, types = sxcs.arguments.unpack([DEFAULT, DATES, TEXT, PLACES])
    variables = infer_variables(mixed_table(np.random.default_rng(0)), (), types)
    language = Language(variables, primitives, Limits())
    assert language.type_of(tree({variable.name: variable for variable in variables})) is None


class Stamp(Text):
    columns = ["stamp"]  # noqa: RUF012


def test_a_primitive_is_probed_with_values_of_its_own_type():
    def hours(form, texts):
        return pd.to_datetime(texts, format=form).hour.to_numpy()

    define = partial(primitive, name="hours", returns=Number)
    define(partial(hours, "ISO8601"), args=[str])
    with pytest.raises(InputError, match="`columns` or `examples`"):
        define(partial(hours, "%Hh%M"), args=[str])
    define(partial(hours, "%Hh%M"), args=[type("Clock", (Text,), {"examples": ["09h30"]})])

    own = define(partial(hours, "%Hh%M"), args=[Stamp])
    X = pd.DataFrame({"stamp": [f"{row % 24:02}h{row % 59:02}" for row in range(200)]})
    model = sxcs.SXCSClassifier(primitives=[DEFAULT, own], trials=50, random_state=0)
    with warnings.catch_warnings(action="error"):
        assert "hours(stamp)" in repr(model.fit(X, X.index % 24 > 16).rules_)
    assert model.primitive_use_ == {"hours": "used"}
    with pytest.warns(UserWarning, match="hours is left out: on column 'stamp'"):
        model.fit(X.assign(stamp="noon", row=X.index % 24), X.index % 24 > 16)
    assert model.primitive_use_["hours"].startswith("never usable")


def test_a_type_draws_its_constants_from_the_data():
    class Host(Text):
        @staticmethod
        def found_in(address):
            return address.split("@")[1:]

    @primitive
    def mail_at(address: Text, host: Host) -> bool:
        return np.array([a.endswith(f"@{h}") for a, h in zip(address, host, strict=True)])

    X = pd.DataFrame({"mail": [f"user{row}@host{row % 9}.org" for row in range(200)]})
    model = sxcs.SXCSClassifier(primitives=[DEFAULT, mail_at], trials=50, random_state=0)
    assert 'mail_at(mail, "host4.org")' in repr(model.fit(X, X.index % 9 == 4).rules_)


def test_a_users_own_primitive_may_have_the_name_of_a_shipped_one():
    cos = primitive(lambda a: np.cos(np.radians(a)), name="cos", args=[float], returns=float)
    language = Language(VARIABLES, [*DEFAULT, *FUNCTIONS, cos], Limits())
    assert [each for each in language.primitives if each.name == "cos"] == [cos]
