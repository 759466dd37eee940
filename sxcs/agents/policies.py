"""Policies that only act: a population's greedy choice, and a rule set's."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..data.coding import Coding
from ..engine import kernels
from ..engine.controller import Controller
from ..memory.evaluator import Evaluator
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import FALSE
from ..primitives.types import Array
from ..rules.ruleset import RuleSet


class Policy(Protocol):
    def choose(self, observation: Array) -> int:
        """The index of the action for one observation."""

    def choose_all(self, observations: Array) -> Array:
        """The same for each row."""


class Greedy:
    """The best action by a controller's predictions, until the controller learns again."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self.coding = Coding(controller.memory.variables)

    def choose_all(self, observations: Array) -> Array:
        predictions = self.controller.predictions(self.coding.inputs(observations))
        return np.nan_to_num(predictions, nan=-np.inf).argmax(axis=1)  # type: ignore[no-any-return]

    def choose(self, observation: Array) -> int:
        population, complete = self.controller.population, self.controller.fitness.complete_map
        evaluator, steps = self._program
        truth = (evaluator.run(self.coding.values(observation))[steps] == 1).astype(np.uint64)
        match_set = kernels.match(population.clauses, population.top, truth, len(truth), 0)
        array = np.zeros((2, len(self.controller.memory.payoffs)))
        kernels.prediction_array(
            population.rules, match_set, self.controller.fitness.weighting, array
        )
        return int(np.fmax(array[0 if complete else 1], -np.inf).argmax())

    @cached_property
    def _program(self) -> tuple[Evaluator, Array]:
        evaluator = Evaluator(self.coding.variables, Inputs({}, 0, self.coding.vocabulary))
        trees = self.controller.memory.clauses.trees
        return evaluator, np.array([[evaluator.step(tree or FALSE)] for tree in trees])


class RulePolicy:
    """A rule set whose outcomes are the names of actions."""

    def __init__(
        self, rules: RuleSet, variables: Sequence[Variable], actions: Sequence[Any]
    ) -> None:
        sensors = {variable.name: variable for variable in variables}
        for variable in rules.used_variables:
            if variable.name not in sensors:
                raise InputError(f"the rules use {variable.name}; the sensors are {list(sensors)}")
        for outcome in rules.outcomes:
            if outcome not in actions:
                raise InputError(f"{outcome!r} is no action; the actions are {list(actions)}")
        self.rules, self.coding = rules, Coding(variables)
        self.actions = np.array([actions.index(outcome) for outcome in rules.outcomes])
        own = {variable.name: variable for variable in rules.used_variables}
        self._evaluator = Evaluator(
            tuple((sensors | own).values()), Inputs({}, 0, self.coding.vocabulary)
        )
        self._steps = [self._evaluator.step(rule.condition) for rule in rules]

    def choose_all(self, observations: Array) -> Array:
        return self.actions[self.rules.deciders(self.coding.inputs(observations))]

    def choose(self, observation: Array) -> int:
        values = self._evaluator.run(self.coding.values(observation))
        return int(self.actions[[*values[self._steps].tolist(), 1].index(1)])
