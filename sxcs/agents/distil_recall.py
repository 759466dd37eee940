"""A policy with internal state as a short list of rules, which write only what they need to."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..data.coding import Coding
from ..engine.controller import Controller
from ..engine.internal_state.base import Register, written
from ..primitives.types import Array
from ..problems import MultiStepProblem, Problem
from ..rules.rule import Label
from ..rules.ruleset import RuleSet
from .distillation import MOST_EXACT, MOST_ROWS, SHAKES
from .imitation import imitate
from .policies import Policy
from .scoring import MeanSteps
from .stateful_policies import Decision, StatefulPolicy, decisions, following, greedy, spell

MOST_PRUNED = 300  # Situations. Pruning takes time in proportion to their square.


def distil_recall(
    controller: Controller, actions: Sequence[Label], problem: Problem | None, max_rules: int | None
) -> RuleSet:
    """Imitate the greedy policy where it can get to or, without a model, on remembered inputs."""
    memory, state = controller.memory, controller.state
    policy = greedy(controller)
    if not memory.size:
        return RuleSet((), actions[0], memory.variables, "action")
    if not (isinstance(problem, MultiStepProblem) and isinstance(policy, StatefulPolicy)):
        visited = memory.visits[:, : memory.size].any(axis=0)
        values = memory.values[:, : memory.size][:, visited | ~visited.any()]
        values = values[:, :: 1 + values.shape[1] // MOST_ROWS]
        return _imitation(controller, values, decisions(controller, values), actions, max_rules)

    steps = MeanSteps(problem)

    def cost(rules: RuleSet) -> float:
        return steps(following(rules, state.sensors, actions)).value

    _drop_writes(policy, problem, lambda policy: steps(policy).value)
    inputs = np.unique(policy.walk(problem).inputs, axis=0)
    inputs = inputs[:: 1 + len(inputs) // MOST_ROWS]
    values = Coding(state.variables).values(inputs)
    rules = _imitation(controller, values, policy.decide(inputs), actions, max_rules)
    for position in reversed(range(len(rules))):
        shorter = replace(rules, rules=rules.rules[:position] + rules.rules[position + 1 :])
        rules = min(shorter, rules, key=cost)
    return rules


def _drop_writes(
    policy: StatefulPolicy, problem: MultiStepProblem, cost: Callable[[Policy], float]
) -> None:
    """Leave a bit alone wherever the policy then does no worse."""
    state, least, seen = policy.state, cost(policy), set[bytes]()
    while isinstance(state, Register) and len(seen) < MOST_PRUNED:
        keys = [row.tobytes() for row in policy.walk(problem).inputs]
        key = next((key for key in reversed(keys) if key not in seen), None)
        if key is None:
            return
        seen.add(key)
        action, write = policy.decided[key]
        for bit in range(state.bits):
            if write >> 8 + bit & 1:
                policy.decided[key] = action, (less := write & ~(257 << bit))
                if (found := cost(policy)) <= least:
                    least, write = found, less
        policy.decided[key] = action, write


def _imitation(
    controller: Controller,
    values: Array,
    decided: list[Decision],
    actions: Sequence[Label],
    max_rules: int | None,
) -> RuleSet:
    """Any outcome will do that takes the same action and leaves the same register."""
    state, (taken, writes) = controller.state, np.array(decided).T
    before = state.number(values.T) if isinstance(state, Register) else np.zeros_like(writes)
    after = written(before, writes)
    changes = (before ^ after) << 8 | after & ~before
    options = sorted({*decided, *zip(taken.tolist(), changes.tolist(), strict=True)})
    right = np.array([(taken == a) & (written(before, write) == after) for a, write in options])
    labels = [spell(o, actions) if isinstance(state, Register) else actions[o[0]] for o in options]
    exact, owners = len(decided) <= MOST_EXACT, [action for action, _ in options]
    return imitate(controller, values, right, labels, max_rules, exact, SHAKES * exact, owners)
