"""Learning labels from a table: its rows are the memory, and each trial replays one."""

import os
from collections.abc import Sequence
from random import Random

import numpy as np

from ..conditions.base import Condition
from ..engine.bit_kernels import Objective
from ..engine.clauses import count, members, pack
from ..engine.controller import Controller
from ..engine.judge import CAUTION, CAUTION_PER_BIT
from ..engine.repair import Repair
from ..primitives.inputs import Inputs
from ..primitives.types import Array
from ..rules.compaction.policy import candidates
from ..rules.compaction.search import DecisionList, ListSearch
from .interrupts import gentle_interrupt
from .progress import Watch

REWARD = 1000.0
ROUND = int(os.environ.get("RD", 400))  # Trials between looks at what the rules still get wrong.
FOCUS = float(os.environ.get("FO", 0.4))  # The share of trials that go to those rows.
Draft = tuple[
    list[tuple[Condition, int]], int
]  # A list's rules and default, apart from any memory.


def memorise(controller: Controller, inputs: Inputs, labels: Array, weights: Array) -> None:
    """Remember a table or a sample of it. A heavier row is remembered more often."""
    memory = controller.memory
    rows, evidence = resample(weights, memory.limit, controller.rng)
    values = np.array([inputs.columns[variable.name][rows] for variable in memory.variables])
    memory.remember_all(values, REWARD * (np.arange(len(memory.payoffs))[:, None] == labels[rows]))
    controller.judge.objective = Objective(CAUTION, CAUTION_PER_BIT, evidence, evidence)
    controller.housekeeping.restock()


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
    controller: Controller, watch: Watch, max_rules: int | None, drafts: Sequence[Draft] = ()
) -> tuple[DecisionList, ListSearch]:
    """Run trials until the budget is spent or the rules stop changing; give the best list."""
    memory, rng = controller.memory, controller.rng
    labels = memory.payoffs[:, : memory.size].argmax(axis=0).tolist()
    guided = controller.parameters.repair
    wrong: list[int] = []
    done = 0
    with gentle_interrupt(watch):
        while True:
            length = max(ROUND, done // 8) if guided else max(ROUND, watch.budget // 10)
            for _ in range(min(length, watch.budget - done)):
                focus = wrong and rng.random() < FOCUS
                slot = rng.choice(wrong) if focus else rng.randrange(memory.size)
                # Repair aims at the trial's payoff, and only rules for the right label are wanted.
                controller.replay(
                    slot, labels[slot] if guided else rng.randrange(len(memory.payoffs))
                )
                done += 1
                if watch.out_of_time():
                    break
            search = list_search(controller, max_rules)
            starts = [revive(draft, search) for draft in drafts]
            found = search.run(starts, defaults=0)
            drafts = [draft_of(found, search)]
            errors = search.wrong(found)
            wrong = members(errors).tolist() if guided else []
            score = 1 - int(count(errors)) / memory.size
            if watch.report(done, len(controller.population), score) or done >= watch.budget:
                return search.refine(
                    search.run([found]), reshapes=int(os.environ.get("RS", 0))
                ), search


def list_search(controller: Controller, max_rules: int | None) -> ListSearch:
    memory = controller.memory
    return ListSearch(
        Repair(memory, controller.representation),
        pack(memory.payoffs == REWARD, memory.clauses.truth.shape[1]),
        candidates(controller),
        controller.rng,
        max_rules,
        evidence=controller.judge.objective.hit_weight,
    )


def draft_of(found: DecisionList, search: ListSearch) -> Draft:
    return [(search.clauses.decode(e.numbers), e.action) for e in found.entries], found.default


def revive(draft: Draft, search: ListSearch) -> DecisionList:
    rules, default = draft
    entries = [search.entry(search.clauses.encode(clauses), action) for clauses, action in rules]
    return DecisionList(tuple(entries), default)
