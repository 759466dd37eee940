"""Policies that only act, but carry a register or a window from step to step."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..data.coding import Coding
from ..engine.controller import Controller
from ..engine.internal_state.base import InternalState, Register, Window
from ..engine.parameters import MAX_HISTORY
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..problems import MultiStepProblem
from ..rules.rule import Label
from ..rules.ruleset import RuleSet
from .policies import Greedy, Policy, RulePolicy

MOST_DECISIONS = 100_000
WRITE = re.compile(r";\s*m([0-7])\s*:=\s*([01])\s*$")
Decision = tuple[int, int]  # An action, and the write that goes with it.


class Walk(NamedTuple):
    """Every situation that a policy can get into, the starts first, and the moves between them."""

    inputs: Array
    sources: Array
    successors: Array
    chances: Array
    states: list[int]


class StatefulPolicy:
    """`decide` gives a decision for each row of inputs: an observation, then the contents."""

    def __init__(self, state: InternalState, decide: Callable[[Array], list[Decision]]) -> None:
        self.state, self._decide = state, decide
        self.decided: dict[bytes, Decision] = {}
        self.contents: Array | None = None  # Set it to None as an episode begins.

    def decide(self, inputs: Array) -> list[Decision]:
        if len(self.decided) > MOST_DECISIONS:
            self.decided.clear()
        keys = [row.tobytes() for row in inputs]
        if new := [row for row, key in enumerate(keys) if key not in self.decided]:
            self.decided.update(zip([keys[r] for r in new], self._decide(inputs[new]), strict=True))
        return [self.decided[key] for key in keys]

    def choose(self, observation: Array) -> int:
        contents = self.state.blank(observation) if self.contents is None else self.contents
        row = np.concatenate([observation, contents])
        ((action, write),) = self.decide(row[None])
        self.contents = self.state.advance(row, write)
        return action

    def choose_all(self, observations: Array) -> Array:
        """The first action of an episode that begins with each observation."""
        inputs = np.hstack([observations, self.state.blank(observations)])
        return np.array([action for action, _ in self.decide(inputs)])

    def walk(self, problem: MultiStepProblem) -> Walk:
        views = problem.views
        found = [
            (s, np.concatenate([views[s], self.state.blank(views[s])])) for s in problem.starts
        ]
        numbers = {(state, row.tobytes()): number for number, (state, row) in enumerate(found)}
        moves, done = [], 0
        while frontier := found[done:]:
            inputs = np.array([row for _, row in frontier])
            actions, writes = np.array(self.decide(inputs)).T
            carried = self.state.advance(inputs, writes)
            for (state, _), action, contents in zip(frontier, actions, carried, strict=True):
                for successor, chance in problem.transitions[state][action].items():
                    if successor not in problem.goals:
                        row = np.concatenate([views[successor], contents])
                        number = numbers.setdefault((successor, row.tobytes()), len(found))
                        if number == len(found):
                            found.append((successor, row))
                        moves.append((done, number, chance))
                done += 1
        sources, successors, chances = np.reshape(moves, (-1, 3)).T
        inputs = np.array([row for _, row in found])
        states = [state for state, _ in found]
        return Walk(inputs, sources.astype(int), successors.astype(int), chances, states)


def greedy(controller: Controller) -> Policy:
    """The best action by a controller's predictions, until the controller learns again."""
    if not controller.state.own:
        return Greedy(controller)
    coding = Coding(controller.state.variables)
    return StatefulPolicy(controller.state, lambda rows: decisions(controller, coding.values(rows)))


def decisions(controller: Controller, values: Array) -> list[Decision]:
    """The greedy decision on each column of `values`, which are as conditions read them."""
    memory = controller.memory
    columns = {v.name: row for v, row in zip(memory.variables, values, strict=True)}
    inputs = Inputs(columns, values.shape[1], memory.vocabulary)
    actions = np.nan_to_num(controller.predictions(inputs), nan=-np.inf).argmax(axis=1)
    writes = controller.action_selection.writes(values, partial(controller.truth, inputs))
    return [(int(action), int(row[action])) for action, row in zip(actions, writes, strict=True)]


def following(rules: RuleSet, sensors: Sequence[Variable], actions: Sequence[Any]) -> Policy:
    """Rules as a policy, with whatever register or window they mention."""
    outcomes = {outcome: read(outcome, actions) for outcome in rules.outcomes}
    names = {v.name for v in rules.used_variables} - {v.name for v in sensors}
    bits = [int(name[1]) + 1 for name in names if re.fullmatch("m[0-7]", name)]
    bits += [(write >> 8).bit_length() for _, write in outcomes.values() if write]
    past = [
        ago
        for ago in range(1, MAX_HISTORY + 1)
        if any(f"{sensor.name}_{ago}_ago" in names for sensor in sensors)
    ]
    if not bits and not past:
        return RulePolicy(rules, sensors, actions)
    state = Register(sensors, max(bits)) if bits else Window(sensors, max(past))
    labelled, meant = RulePolicy(rules, state.variables, list(outcomes)), list(outcomes.values())

    def decide(rows: Array) -> list[Decision]:
        chosen = [labelled.choose(rows[0])] if len(rows) == 1 else labelled.choose_all(rows)
        return [meant[label] for label in chosen]

    return StatefulPolicy(state, decide)


def spell(decision: Decision, actions: Sequence[Label]) -> Label:
    """Such as "east; m0 := 1". With a register, an action's name is always text."""
    action, write = decision
    parts = [f"m{bit} := {write >> bit & 1}" for bit in range(8) if write >> 8 + bit & 1]
    return "; ".join([str(actions[action]), *parts])


def pair_names(controller: Controller, actions: Sequence[Label]) -> Sequence[Label]:
    """The name of each action that a rule of the population may have."""
    writes = controller.action_selection.evolved_writes
    if not writes:
        return actions
    return [spell((action, write), actions) for write in writes for action in range(len(actions))]


def read(outcome: Any, actions: Sequence[Any]) -> Decision:
    if outcome in actions:
        return actions.index(outcome), 0
    text, write, names = str(outcome), 0, [str(action) for action in actions]
    while text not in names and (last := WRITE.search(text)):
        text, write = text[: last.start()].rstrip(), write | (256 | int(last[2])) << int(last[1])
    if text not in names:
        raise InputError(f"{outcome!r} is no action; the actions are {list(actions)}")
    return names.index(text), write
