"""Model files with a learner part."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from generated import loans, python

import sxcs
from sxcs.primitives import DEFAULT, Number, primitive

FIXTURE = Path(__file__).parents[1] / "fixtures" / "classifier-version-1.json"
X, y = loans(80)


def small(**arguments):
    settings = {"trials": 60, "parameters": {"population_size": 20}, "random_state": 0}
    return sxcs.SXCSClassifier(**settings | arguments)


def population(model):
    return model.population_.drop(columns="tree")


def test_version_1_always_loads_and_goes_on_learning():
    model = sxcs.load(FIXTURE)
    assert list(model.classes_) == ["grant", "refuse", "review"]
    assert list(model.feature_names_in_) == list(X) and len(model.population_) > 2
    assert model.score(X, y) == 1 and model.predict_proba(X).max(axis=1).min() > 0.8
    assert model.partial_fit(*loans(seed=1)).score(*loans(seed=2)) > 0.95


@pytest.mark.parametrize(
    "arguments",
    [
        {"class_weight": {"refuse": 2.5}, "categorical": np.array(["years in job"])},
        {"preset": "classic", "conditions": "messy", "parameters": None, "trials": 500},
    ],
)
def test_saving_between_two_calls_changes_nothing(arguments, tmp_path):
    model = small(**arguments).fit(*loans(noise=0.2))
    model.save(tmp_path / "model.json")
    loaded = sxcs.load(tmp_path / "model.json")
    assert repr(loaded.rules_) == repr(model.rules_) and loaded.curve_.equals(model.curve_)
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    for each in (model, loaded):
        each.partial_fit(*loans(seed=1, noise=0.2))
    assert repr(loaded.rules_) == repr(model.rules_)
    assert population(loaded).equals(population(model))


def test_changed_columns_are_an_error_and_not_a_restart():
    model = sxcs.load(FIXTURE).set_params(warm_start=True)
    for learn in (model.fit, model.partial_fit):
        with pytest.raises(sxcs.InputError, match="no column 'debt'"):
            learn(X.drop(columns="debt"), y)
        with pytest.raises(sxcs.InputError, match="'age' is new"):
            learn(X.assign(age=1), y)


def test_only_the_full_file_holds_training_rows(tmp_path):
    table = X.assign(debt=X.debt.replace(X.debt[0], 31.4159))
    model = small().fit(table, y)
    model.save(tmp_path / "full.json")
    model.rules_.save(tmp_path / "rules.json")
    assert "31.4159" in (tmp_path / "full.json").read_text()
    assert "31.4159" not in (tmp_path / "rules.json").read_text()
    assert sxcs.load(tmp_path / "rules.json") == model.rules_


def test_primitives_of_every_make_are_asked_for_by_name(tmp_path):
    source = """
import functools, numpy as np, sxcs
from sxcs.primitives import *
def logged(function):
    return functools.wraps(function)(lambda *values: function(*values))
@primitive
def units(a: Number) -> Number: return a % 10
@primitive
@logged
def tens(a: Number) -> Number: return a // 10
odd = primitive(lambda a: a % 2 == 1, name="odd", args=[float], returns=bool)
"""
    own = {}
    exec(source, own)
    mine = [own["units"], own["tens"], own["odd"]]
    model = small(primitives=[*DEFAULT, *mine], trials=300).fit(X, X.debt % 2)
    assert "odd(debt)" in repr(model.rules_)
    path = tmp_path / "model.json"
    path.write_text("an older file")
    model.save(path)
    with pytest.raises(sxcs.InputError, match="primitives of your own: odd"):
        sxcs.load(path)
    with pytest.raises(sxcs.InputError, match="primitives of your own: units, tens"):
        sxcs.load(path, mine[2:])
    code = source + "print(sxcs.load('model.json', [units, tens, odd]).rules_)"
    assert python(code, tmp_path).strip() == repr(model.rules_)


def test_a_type_of_ones_own_survives(tmp_path):
    class Money(Number):
        columns, constants = ("income", "debt"), (0, 100)

    @primitive
    def spare(a: Money, b: Money) -> Money:
        return np.maximum(a - b, 0)

    model = small(primitives=[*DEFAULT, spare]).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = sxcs.load(tmp_path / "model.json", [spare])
    assert population(loaded.partial_fit(X, y)).equals(population(model.partial_fit(X, y)))


def places(value, path=()):
    """The ways to each part of a document, with only the ends of a list."""
    if isinstance(value, dict):
        keys = list(value)
    else:
        keys = sorted({0, len(value) - 1}) if isinstance(value, list) and value else []
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


DAMAGE = ["remove", None, "text", -1, 10**9, 0.5, [], {}, [[1]]]


def damaged(path, damage):
    document = json.loads(FIXTURE.read_text())
    holder = document["learner"]
    for key in path[:-1]:
        holder = holder[key]
    if damage == "remove":
        del holder[path[-1]]
    else:
        holder[path[-1]] = damage
    return json.dumps(document)


def test_a_damaged_learner_is_refused_or_still_works(tmp_path):
    rng, file, refused = Random(0), tmp_path / "model.json", 0
    for path in rng.sample(list(places(json.loads(FIXTURE.read_text())["learner"])), 120):
        file.write_text(damaged(path, rng.choice(DAMAGE)))
        try:
            model = sxcs.load(file)
        except sxcs.InputError as error:
            assert "model.json is damaged" in str(error), path
            refused += 1
        else:
            assert model.predict_proba(X).shape == (len(X), 3), path
            assert len(model.population_), path
    assert refused > 40
