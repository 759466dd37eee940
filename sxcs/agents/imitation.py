"""The greedy policy of a population, as a short list of best actions."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from ..compaction.description import DecisionList
from ..compaction.list_search import ListSearch, as_rule_set
from ..engine.controller import Controller
from ..memory.bitsets import pack
from ..memory.memory import Memory
from ..primitives.types import Array
from ..rules.rule import Label
from ..rules.ruleset import RuleSet
from ..search.fitted import fitted_sum
from ..search.repair import Repair

SUM_TRIES = 3


def compact_policy(
    controller: Controller, actions: Sequence[Label], max_rules: int | None = None
) -> RuleSet:
    """Rules that choose a best action on every remembered input. The controller is unchanged."""
    remembered = controller.memory
    if not remembered.size:
        return RuleSet((), actions[0], remembered.variables, "action")
    predictions = np.nan_to_num(controller.predictions(remembered.inputs()), nan=-1e300)
    highest = predictions.max(axis=1, keepdims=True)
    slack, exact = controller.statistics.error_threshold, True
    if controller.statistics.sequential:
        # Far from a reward, a wasted step costs much less than the error threshold.
        slack = np.minimum(slack, (1 - controller.parameters.discount) * np.abs(highest) / 8)
        exact = controller.statistics.trials > 2 * remembered.arrivals
    best = predictions >= highest - slack
    values = remembered.values[:, : remembered.size]
    return imitate(controller, values, best.T, actions, max_rules, exact)


def imitate(
    controller: Controller,
    values: Array,
    right: Array,
    actions: Sequence[Label],
    max_rules: int | None = None,
    exact: bool = True,
    shakes: int = 0,
    owners: Sequence[int] | None = None,
) -> RuleSet:
    """A list that picks one of the `right` (actions, rows) on `values` (variables, rows).

    Where `actions` are not the controller's, `owners` gives the controller's action within each.
    """
    search = _search(controller, values, right, max_rules, exact, owners)
    found = search.run()
    return as_rule_set(_shaken(search, found, shakes), search, actions, "action")


def lists(
    controller: Controller,
    values: Array,
    right: Array,
    actions: Sequence[Label],
    lengths: Sequence[int],
) -> Iterator[RuleSet]:
    """Rough imitations: some of fitted sums, and one within each of some lengths."""
    search = _search(controller, values, right, max(lengths), exact=False)
    for _ in range(SUM_TRIES * search.repair.can_sum):
        yield as_rule_set(search.grow_fitted(fitted_sum), search, actions, "action")
    for search.max_rules in lengths:
        yield as_rule_set(search.run(defaults=1), search, actions, "action")


def _shaken(search: ListSearch, found: DecisionList, shakes: int) -> DecisionList:
    """Again and again, knock out a few rules, let the search mend the list, and keep the better."""
    for _ in range(shakes * (len(found.entries) > 2)):
        kept = [entry for entry in found.entries if search.rng.random() < 0.7]
        rival = search.refine(found._replace(entries=tuple(kept)))
        found = min(rival, found, key=search.cost)
    return found


def _search(
    controller: Controller,
    values: Array,
    right: Array,
    max_rules: int | None,
    exact: bool,
    owners: Sequence[int] | None = None,
) -> ListSearch:
    pool = controller.candidates()
    if owners is not None:
        actions = len(controller.memory.payoffs)
        pool = [(c, i) for c, a in pool for i, owner in enumerate(owners) if owner == a % actions]
    representation = controller.representation
    memory = Memory(representation.language, len(right), max(values.shape[1], 64))
    memory.vocabulary.update(controller.memory.vocabulary)
    memory.remember_all(values, right.astype(float))
    memory.clauses.encode(representation.stock(memory.inputs()))
    return ListSearch(
        Repair(memory, representation),
        pack(right, memory.clauses.truth.shape[1]),
        pool,
        Random(0),
        max_rules,
        exact,
    )
