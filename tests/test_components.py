"""A user's own selection, deletion, fitness, credit and representation."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest

import sxcs
from sxcs import InputError
from sxcs.components import Credit, Fitness, Tree, check_representation
from sxcs.conditions import SYNTAXES
from sxcs.problems import make

EXAMPLES = Path(__file__).parents[1] / "examples" / "components"
UniformStrings = runpy.run_path(EXAMPLES / "uniform_strings.py")["UniformStrings"]
PROBLEM = "multiplexer-6"


def trained(trials=400, seed=0, **own):
    agent = sxcs.XCS.for_problem(
        PROBLEM, **{"preset": "classic", "population_size": 100, "random_state": seed} | own
    )
    agent.train(PROBLEM, trials, until_solved=False, compact=False)
    return agent


def same(a, b):
    return a.classifiers().drop(columns="tree").equals(b.classifiers().drop(columns="tree"))


def wheel(niche, rng):
    return int(
        niche["fitness"].cumsum().searchsorted(rng.random() * niche["fitness"].sum(), "right")
    )


def by_size(population):
    return population["niche_size"] * population["numerosity"]


class Threshold(Fitness):
    def accuracy(self, rules, error_threshold):
        return np.where(rules["error"] < error_threshold, 1, 1e-3)


class Means(Credit):
    def update(self, rules, trial, setting):
        for rule in trial.action_set:
            rules["experience"][rule] += 1
            rate = max(setting.parameters.learning_rate, 1 / rules["experience"][rule])
            miss = trial.payoff - rules["prediction"][rule]
            rules["error"][rule] += rate * (abs(miss) - rules["error"][rule])
            rules["prediction"][rule] += rate * miss


OWN = {
    "selection": lambda niche, rng: int(niche["fitness"].argmax()),
    "deletion": lambda population: population["numerosity"],
    "fitness": Threshold(),
    "credit": Means(),
    "conditions": UniformStrings,
}


@pytest.mark.parametrize(
    ("role", "name", "own"),
    [
        ("selection", "roulette", wheel),
        ("deletion", "size", by_size),
        ("credit", "widrow-hoff", Means()),
    ],
)
def test_a_shipped_scheme_written_again_by_a_user_learns_the_same(role, name, own):
    assert same(trained(**{role: name}), trained(**{role: own}))


@pytest.mark.parametrize("role", ["selection", "deletion", "fitness", "conditions"])
def test_a_component_steers_learning(role):
    assert not same(trained(), trained(**{role: OWN[role]}))


def test_all_five_together_learn_a_problem():
    scores = [
        trained(1500, seed, population_size=400, **OWN).evaluate(PROBLEM) for seed in range(3)
    ]
    assert np.mean([score.value for score in scores]) > 0.8  # Chance is 0.5.


@pytest.mark.parametrize("role", OWN)
def test_a_file_names_a_component_and_load_asks_for_it(role, tmp_path):
    agent, path = trained(100, **{role: OWN[role]}), tmp_path / "agent.json"
    agent.save(path)
    with pytest.raises(InputError, match=rf"your own {role} .*{role}=\.\.\."):
        sxcs.load(path)
    loaded = sxcs.load(path, **{role: OWN[role]})
    for each in (agent, loaded):
        each.train(PROBLEM, 100, until_solved=False, compact=False)
    assert same(agent, loaded)


def test_an_operator_is_not_dropped_in_silence(tmp_path):
    def importance(row):
        return 4 if row[0] else 1

    agent, path = trained(100, importance=importance), tmp_path / "agent.json"
    agent.save(path)
    with pytest.warns(UserWarning, match="your own importance"):
        without = sxcs.load(path)
    loaded = sxcs.load(path, importance=importance)
    for each in (agent, loaded, without):
        each.train(PROBLEM, 100, until_solved=False, compact=False)
    assert same(agent, loaded) and not same(agent, without)
    with pytest.raises(InputError, match="no selection of your own"):
        sxcs.load(path, importance=importance, selection=wheel)


def test_an_estimator_takes_components_and_saves_their_names(tmp_path):
    X, y = make(PROBLEM).table(200, 0)
    own = {"conditions": UniformStrings, "parameters": {"selection": wheel}}
    model = sxcs.SXCSClassifier(trials=200, random_state=0, **own).fit(X, y)
    model.save(tmp_path / "model.json")
    with pytest.raises(InputError, match=r"conditions \(UniformStrings\), selection \(wheel\)"):
        sxcs.load(tmp_path / "model.json")
    loaded = sxcs.load(tmp_path / "model.json", conditions=UniformStrings, selection=wheel)
    assert loaded.partial_fit(X, y).rules_ == model.partial_fit(X, y).rules_


def past_the_end(niche, rng):
    return len(niche)


def negative(population):
    return -population["numerosity"]


class OneNumber(Fitness):
    def accuracy(self, rules, error_threshold):
        return 1.0


class Meddler(Credit):
    def update(self, rules, trial, setting):
        rules["action"][trial.action_set] = 99


class Blind(UniformStrings):
    def cover(self, situation, rng):
        return (Tree(self.language.variables[0]),)


class Greedy(UniformStrings):
    def mutate(self, condition, situation, rng):
        return tuple(filter(None, (self.test(v, situation, rng) for v in self.language.variables)))


class Restless(UniformStrings):
    def cross(self, a, b, rng):
        return super().cross(a, b, random.Random())


@pytest.mark.parametrize(
    ("role", "broken", "name"),
    [
        ("selection", past_the_end, "past_the_end"),
        ("deletion", negative, "negative"),
        ("fitness", OneNumber(), "OneNumber"),
        ("credit", Meddler(), "Meddler"),
        ("conditions", Blind, "Blind"),
        ("fitness", wheel, "an object with `accuracy`"),
        ("selection", 3, "or a function"),
    ],
)
def test_a_broken_contract_is_named(role, broken, name):
    with pytest.raises(InputError, match=name):
        trained(**{role: broken})


@pytest.mark.parametrize("representation", [*SYNTAXES.values(), UniformStrings])
def test_the_checker_passes_sound_representations(representation):
    assert check_representation(representation) is None


@pytest.mark.parametrize(
    ("broken", "cause"), [(Blind, "matches"), (Greedy, "max_clauses"), (Restless, "repeat")]
)
def test_the_checker_finds_each_kind_of_fault(broken, cause):
    with pytest.raises(InputError, match=f"{broken.__name__}.*{cause}"):
        check_representation(broken)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_solves_its_problem(path):
    assert runpy.run_path(path)["main"]().solved
