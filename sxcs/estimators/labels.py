"""Learning labels from a table: each label is an action."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from ..compaction.description import DecisionList
from ..compaction.list_search import ListSearch, as_rule_set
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
from ..running.progress import Watch
from ..search.fitted import fitted_product, fitted_sum
from ..search.repair import Repair
from .learning import Learned, Task, Wishes

REWARD = 1000.0
ROUND = 400  # Trials between looks at what the rules still get wrong.
PATIENCE = 1200  # Trials without a better list after which a run with no set budget ends,
MOST_TRIALS = 6000  # and the most that it takes.
CLASSIC_TRIALS = 20_000
RESHAPES = 4  # Tries at a new shape for each rule of the final list, in each sweep.
Draft = list[tuple[Condition, int]]  # A list's rules, apart from any numbering of clauses.


def load_labels(controller: Controller, inputs: Inputs, labels: Array, weights: Array) -> None:
    """Remember a table or a sample of it. A heavier row is remembered more often."""
    memory = controller.memory
    rows, evidence = resample(weights, memory.limit, controller.rng)
    values = np.array([inputs.columns[variable.name][rows] for variable in memory.variables])
    memory.remember_all(values, REWARD * (np.arange(len(memory.payoffs))[:, None] == labels[rows]))
    controller.statistics.weigh(evidence, evidence)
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


class Labels(Task):
    """The right label pays, and the rules are a decision list."""

    def __init__(
        self,
        controller: Controller,
        starts: Sequence[Sequence[Rule]],
        watch: Watch,
        wishes: Wishes,
        labels: Sequence[Label],
    ) -> None:
        super().__init__(controller, starts, watch, wishes)
        self.labels, self.usual_budget = labels, MOST_TRIALS if self.guided else CLASSIC_TRIALS
        self.answers = self.memory.payoffs[:, : self.memory.size].argmax(axis=0).tolist()
        self.drafts = [_enter(controller, rules, labels) for rules in starts if rules]
        self.best_at, self.best_cost = 0, math.inf

    def begin_round(self, done: int) -> int:
        if not self.guided:
            return 5 * ROUND + done // 8
        return max(min(ROUND, 2 * self.memory.size), done // 8)

    def action_for(self, slot: int) -> int:
        """Repair aims at the trial's payoff, and only rules for the right label are wanted."""
        return (
            self.answers[slot] if self.guided else self.controller.rng.randrange(len(self.labels))
        )

    def compact(self, done: int) -> bool:
        controller, memory = self.controller, self.memory
        self.search = search = ListSearch(
            Repair(memory, controller.representation),
            pack(memory.payoffs == REWARD, memory.clauses.truth.shape[1]),
            controller.candidates(),
            controller.rng,
            self.wishes.max_rules,
            evidence=controller.statistics.objective.hit_weight,
        )
        self.found = found = search.run(map(search.revive, self.drafts), defaults=0)
        self.drafts, errors = [search.draft(found)], search.wrong(found)
        self.hard_rows = members(errors).tolist() if self.guided else []
        self.score = 1 - count(errors) / memory.size
        if search.cost(found) < 0.99 * self.best_cost:
            self.best_at, self.best_cost = done, search.cost(found)
        return done - self.best_at >= max(min(PATIENCE, 4 * memory.size), self.best_at / 2)

    def finish(self) -> Learned:
        found = _finish(self.search, self.found)
        rules = as_rule_set(found, self.search, self.labels, self.wishes.target)
        return Learned(rules, [rules])


def _finish(search: ListSearch, found: DecisionList) -> DecisionList:
    finalists = [search.run([found])]
    for fit in (fitted_sum, fitted_product) if search.repair.can_sum else ():
        fitted = search.grow_fitted(fit)
        finalists += [fitted, search.refine(fitted)]
    finalists.append(search.refine(min(finalists, key=search.cost), RESHAPES))
    return steadiest(finalists, search)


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
