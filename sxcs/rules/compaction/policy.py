"""The greedy policy of a population, as a short list of best actions."""

from collections.abc import Sequence
from random import Random

import numpy as np

from ...conditions.base import Condition
from ...engine.clauses import pack
from ...engine.controller import Controller
from ...engine.memory import Memory
from ...engine.repair import Repair
from ...primitives.types import Array
from ..rule import Label, Rule
from ..ruleset import RuleSet
from .search import DecisionList, ListSearch
from .tidy import tidy


def compact_policy(
    controller: Controller, actions: Sequence[Label], max_rules: int | None = None
) -> RuleSet:
    """Rules that choose a best action on every remembered input. The controller is left as it is."""
    remembered = controller.memory
    predictions = np.nan_to_num(controller.predictions(remembered.inputs()), nan=-np.inf)
    best = predictions >= predictions.max(axis=1, keepdims=True) - controller.judge.error_threshold
    return imitate(controller, remembered.values[:, : remembered.size], best.T, actions, max_rules)


def imitate(
    controller: Controller,
    values: Array,
    right: Array,
    actions: Sequence[Label],
    max_rules: int | None = None,
    exact: bool = True,
) -> RuleSet:
    """A list that picks one of the `right` (actions, rows) on `values` (variables, rows)."""
    representation = controller.representation
    memory = Memory(representation.language, len(actions), max(values.shape[1], 64))
    memory.vocabulary.update(controller.memory.vocabulary)
    memory.remember_all(values, right.astype(float))
    memory.clauses.encode(representation.stock(memory.inputs()))
    search = ListSearch(
        Repair(memory, representation),
        pack(right, memory.clauses.truth.shape[1]),
        candidates(controller),
        Random(0),
        max_rules,
        exact,
    )
    return as_rule_set(search.run(), search, actions, "action")


def candidates(controller: Controller) -> list[tuple[Condition, int]]:
    population = controller.population
    return [(population.conditions[r], population.keys[r][0]) for r in population.living().tolist()]


def as_rule_set(
    found: DecisionList, search: ListSearch, labels: Sequence[Label], target: str
) -> RuleSet:
    language = search.repair.language
    conditions = [search.clauses.decode(entry.numbers) for entry in found.entries]
    trees = tidy(conditions, search.repair.memory.inputs(), language)
    rules = [Rule(tree, labels[e.action]) for tree, e in zip(trees, found.entries, strict=True)]
    return RuleSet(tuple(rules), labels[found.default], language.variables, target)
