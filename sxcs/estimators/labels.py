"""Learning labels from a table: its rows are the memory, and each trial replays one."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from ..agents.imitation import as_rule_set, candidates
from ..compaction.description import DecisionList
from ..compaction.list_search import ListSearch
from ..compaction.margins import steadiest
from ..conditions.base import Condition
from ..engine.controller import Controller
from ..engine.transfer import localised
from ..memory.bitsets import count, members, pack
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.tree import clauses_of
from ..primitives.types import Array
from ..rules.rule import Label, Rule
from ..rules.ruleset import RuleSet
from ..running.progress import Watch, gentle_interrupt
from ..search.fitted import fitted_product, fitted_sum
from ..search.objective import CAUTION, CAUTION_PER_BIT, Objective
from ..search.repair import Repair

REWARD = 1000.0
ROUND = 400  # Trials between looks at what the rules still get wrong.
FOCUS = 0.4  # The share of trials that go to those rows.
PATIENCE = 1200  # Trials without a better list after which a run with no set budget ends,
MOST_TRIALS = 6000  # and the most that it takes.
CLASSIC_TRIALS = 20_000
RESHAPES = 4  # Tries at a new shape for each rule of the final list, in each sweep.
Draft = list[tuple[Condition, int]]  # A list's rules, apart from any numbering of clauses.


def memorise(controller: Controller, inputs: Inputs, labels: Array, weights: Array) -> None:
    """Remember a table or a sample of it. A heavier row is remembered more often."""
    memory = controller.memory
    rows, evidence = resample(weights, memory.limit, controller.rng)
    values = np.array([inputs.columns[variable.name][rows] for variable in memory.variables])
    memory.remember_all(values, REWARD * (np.arange(len(memory.payoffs))[:, None] == labels[rows]))
    controller.statistics.objective = Objective(CAUTION, CAUTION_PER_BIT, evidence, evidence)
    controller.stock.restock()


def resample(weights: Array, limit: int, rng: Random) -> tuple[Array, float]:
    """Rows in proportion to their weights, and what each is worth given the repeats."""
    wanted = weights / weights[weights > 0].min()
    wanted *= min(1.0, min(limit, 8 * len(weights)) / wanted.sum())
    # Shuffled, so that an even stride cannot fall in step with the table's own order.
    order = np.random.default_rng(rng.getrandbits(64)).permutation(len(weights))
    ends = np.floor(np.cumsum(wanted[order]) + rng.uniform(0.01, 0.99)).astype(int)
    copies = np.diff(np.minimum(ends, limit), prepend=0)
    return np.sort(np.repeat(order, copies)), float(copies.sum() / (copies @ copies))


def study(
    controller: Controller,
    starts: Sequence[Sequence[Rule]],
    watch: Watch,
    target: str,
    labels: Sequence[Label],
    max_rules: int | None,
) -> RuleSet:
    """Run trials, then compact. `starts` are lists of rules to begin from."""
    memory, guided = controller.memory, controller.parameters.repair
    drafts = [_enter(controller, rules, labels) for rules in starts if rules]
    patience = math.inf
    if watch.budget is None:
        watch.budget = MOST_TRIALS if guided else CLASSIC_TRIALS
        patience = min(PATIENCE, 4 * memory.size) if guided else math.inf
    wrong: list[int] = []
    done, best_at, best_cost = 0, 0, math.inf
    with gentle_interrupt(watch):
        while True:
            length = (
                max(min(ROUND, 2 * memory.size), done // 8) if guided else 5 * ROUND + done // 8
            )
            done += _replay(controller, min(length, watch.budget - done), wrong, watch)
            search = _list_search(controller, max_rules)
            found = search.run(map(search.revive, drafts), defaults=0)
            drafts, errors = [search.draft(found)], search.wrong(found)
            wrong = members(errors).tolist() if guided else []
            if search.cost(found) < 0.99 * best_cost:
                best_at, best_cost = done, search.cost(found)
            stop = watch.report(done, len(controller.population), 1 - count(errors) / memory.size)
            if not stop and done - best_at >= max(patience, best_at / 2):
                watch.stopped_by = "no better rules"
            if watch.out_of_time() or done >= watch.budget:
                return as_rule_set(_finish(search, found), search, labels, target)


def _finish(search: ListSearch, found: DecisionList) -> DecisionList:
    finalists = [search.run([found])]
    for fit in (fitted_sum, fitted_product) if search.repair.can_sum else ():
        fitted = search.grow_fitted(fit)
        finalists += [fitted, search.refine(fitted)]
    finalists.append(search.refine(min(finalists, key=search.cost), RESHAPES))
    return steadiest(finalists, search)


def _replay(controller: Controller, trials: int, wrong: list[int], watch: Watch) -> int:
    memory, rng = controller.memory, controller.rng
    answers = memory.payoffs[:, : memory.size].argmax(axis=0).tolist()
    for done in range(trials):
        if done and watch.out_of_time():
            return done
        slot = rng.choice(wrong) if wrong and rng.random() < FOCUS else rng.randrange(memory.size)
        # Repair aims at the trial's payoff, and only rules for the right label are wanted.
        guided = controller.parameters.repair
        controller.replay(slot, answers[slot] if guided else rng.randrange(len(memory.payoffs)))
    return trials


def _enter(controller: Controller, rules: Sequence[Rule], labels: Sequence[Label]) -> Draft:
    """Put a user's rules into the population, where they are scored like any others."""
    actions = {str(label): action for action, label in enumerate(labels)}
    actions |= {label: action for action, label in enumerate(labels)}  # type: ignore[misc]
    draft = []
    for rule in rules:
        action = actions.get(rule.outcome, actions.get(str(rule.outcome)))  # type: ignore[arg-type]
        if action is None:
            raise InputError(f"the rule {rule} names no class; the classes are {list(labels)}")
        draft.append((localised(clauses_of(rule.condition), controller), action))
        controller.discovery.adopt(*draft[-1], controller.time)
    return draft


def _list_search(controller: Controller, max_rules: int | None) -> ListSearch:
    memory = controller.memory
    return ListSearch(
        Repair(memory, controller.representation),
        pack(memory.payoffs == REWARD, memory.clauses.truth.shape[1]),
        candidates(controller),
        controller.rng,
        max_rules,
        evidence=controller.statistics.objective.hit_weight,
    )
