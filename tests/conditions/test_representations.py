"""Covering, crossover and mutation in each representation."""

import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import gp

import sxcs
from sxcs.memory.memory import RememberedInput
from sxcs.primitives import DEFAULT, Boolean, Category, Variable, primitive
from sxcs.primitives.deap_export import to_deap
from sxcs.primitives.tree import conjoin
from sxcs.problems import make


@primitive
def multiple_of(value: float, divisor: int) -> bool:
    return value % divisor == 0


NUMBERS = [Variable("x", bounds=(0, 9)), Variable("y", bounds=(0, 9)), Variable("z")]
TEXTS = [Variable(name, Category, categories=list("abcd")) for name in ("s", "t", "u")]
BITS = [Variable(name, Boolean) for name in ("p", "q", "r")]
CASES = {
    "custom": ("tree", NUMBERS + BITS, [*DEFAULT, multiple_of], 10_000),
    "numeric": ("tree", NUMBERS, DEFAULT, 10_000),
    "text": ("tree", TEXTS, DEFAULT, 10_000),
    "messy": ("messy", NUMBERS + TEXTS + BITS, DEFAULT, 1_000),
    "ternary": ("ternary", TEXTS + BITS, DEFAULT, 1_000),
    "interval": ("interval", NUMBERS + BITS, DEFAULT, 1_000),
    "unordered": ("unordered", NUMBERS + BITS, DEFAULT, 1_000),
}


def observation(variables, rng):
    sizes = [{Boolean: 2, Category: 4}.get(variable.ret, 10) for variable in variables]
    return [np.nan if rng.random() < 0.1 else rng.randrange(size) for size in sizes]


@pytest.mark.parametrize("case", CASES)
def test_covering_matches_and_variation_keeps_to_types_and_limits(case):
    conditions, variables, primitives, generations = CASES[case]
    limits = {"max_clauses": 4, "max_depth": 3, "max_size": 13, "mutation_rate": 0.2}
    agent = sxcs.XCS(variables, 2, conditions=conditions, primitives=primitives, **limits)
    rng, memory, syntax = (
        random.Random(0),
        agent._controller.memory,
        agent._controller.representation,
    )
    for _ in range(60):
        memory.remember(memory.encode(observation(variables, rng)))
    agent._controller.stock.restock()
    pool, seen = [()] * 20, set()
    for generation in range(generations):
        now = RememberedInput(memory, rng.randrange(memory.size))
        if generation % 4 == 0:
            child = syntax.cover(now, rng)
            assert memory.inputs().holds(conjoin(child))[now.slot]
        else:
            child = syntax.mutate(syntax.cross(*rng.sample(pool, 2), rng)[0], now, rng)
        pool[rng.randrange(len(pool))] = child
        assert len(child) <= 4 and len(conjoin(child)) <= 13
        for clause in set(child) - seen:
            assert clause.depth <= 3
            assert syntax.language.admits(clause) and syntax.language.speaks(clause)
        seen.update(child)
    assert len(seen) > 15
    assert any(multiple_of in clause for clause in seen) == (case == "custom")


def test_splicing_never_leaves_two_genes_for_one_variable():
    agent = sxcs.XCS(TEXTS + BITS, 2, conditions="messy")
    rng, memory, messy = (
        random.Random(0),
        agent._controller.memory,
        agent._controller.representation,
    )
    lengths = set()
    for _ in range(200):
        slots = [memory.remember(memory.encode(observation(TEXTS + BITS, rng))) for _ in "ab"]
        for child in messy.cross(
            *[messy.cover(RememberedInput(memory, s), rng) for s in slots], rng
        ):
            assert len({gene.variables for gene in child}) == len(child)
            lengths.add(len(child))
    assert lengths == set(range(7))


@pytest.mark.parametrize("preset", ["default", "classic"])
@pytest.mark.parametrize("conditions", ["tree", "messy", "ternary", "interval", "unordered"])
def test_each_representation_learns_exports_and_resumes(conditions, preset, tmp_path):
    numeric = conditions in ("interval", "unordered")
    problem = make("real-multiplexer-3" if numeric else "multiplexer-6")
    settings = {"conditions": conditions, "preset": preset, "generality": 0 if numeric else 0.33}
    agent = sxcs.XCS.for_problem(problem, random_state=0, **settings)
    agent.train(problem, 5_000, callback=lambda progress: numeric and progress.score > 0.93)
    X, y = problem.table(300, seed=9)
    rules, module = agent.rules(), {}
    assert (rules.predict(X) == y).mean() >= (0.85 if numeric else 1)
    exec(rules.export("python"), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == list(rules.predict(X))

    agent.save(tmp_path / "agent.json")
    twin = sxcs.load(tmp_path / "agent.json")
    for each in agent, twin:
        each.train(problem, 100, until_solved=False)
    assert twin.classifiers().drop(columns="tree").equals(agent.classifiers().drop(columns="tree"))


def mixed_table(rows, seed):
    rng = np.random.default_rng(seed)
    size = np.where(rng.random(rows) < 0.2, np.nan, rng.integers(0, 10, rows))
    X = pd.DataFrame({"size": size, "colour": rng.choice(["red", "green", "blue"], rows)})
    return X, np.isnan(size) | ((size > 4) & (X["colour"] == "red"))


@pytest.mark.parametrize("preset", ["default", "classic"])
def test_messy_genes_learn_numbers_text_and_gaps(preset):
    model = sxcs.SXCSClassifier(conditions="messy", preset=preset, trials=2_000, random_state=0)
    assert model.fit(*mixed_table(300, 0)).score(*mixed_table(300, 1)) > 0.97


@pytest.mark.parametrize(("conditions", "column"), [("ternary", "size"), ("interval", "colour")])
def test_a_column_that_cannot_be_expressed_is_named(conditions, column):
    with pytest.raises(sxcs.InputError, match=f"{conditions} conditions cannot test '{column}'"):
        sxcs.SXCSClassifier(conditions=conditions).fit(*mixed_table(50, 0))


@pytest.mark.parametrize("conditions", ["messy", "tree"])
def test_an_inherited_population_goes_on_to_use_new_sensors(conditions):
    settings = {"conditions": conditions, "preset": "classic", "random_state": 0}
    small = sxcs.XCS.for_problem("multiplexer-3", **settings)
    small.train("multiplexer-3", 500, until_solved=False)
    large = sxcs.XCS.for_problem("multiplexer-6", **settings)
    large.inherit(small)
    assert set(large.classifiers()["condition"]) == set(small.classifiers()["condition"])
    assert large.train("multiplexer-6").solved


@pytest.mark.parametrize("name", ["multiplexer-6", "balance-scale", "monks-1"])
def test_a_users_deap_operators_breed_within_the_limits(name):
    problem, calls = make(name), []
    pset = to_deap(DEFAULT, problem.variables)

    def crossover(a, b):
        calls.append("crossover")
        return gp.cxOnePoint(a, b)

    def mutation(tree):
        calls.append("mutation")
        return gp.mutUniform(tree, partial(gp.genGrow, min_=0, max_=2), pset)

    random.seed(0)
    settings = {"preset": "classic", "max_size": 20, "random_state": 0}
    agent = sxcs.XCS.for_problem(problem, crossover=crossover, mutation=mutation, **settings)
    agent.train(problem, 600, until_solved=False)
    assert set(calls) == {"crossover", "mutation"}
    assert agent.classifiers()["size"].max() <= 20
    with pytest.raises(sxcs.InputError, match="needs tree conditions"):
        sxcs.XCS.for_problem(problem, conditions="messy", mutation=mutation)
