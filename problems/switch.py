"""A change of categories in mid-run, as in Hartley's experiment that Kovacs describes."""

from typing import Any

import numpy as np

from ..primitives.errors import InputError
from ..primitives.types import Array
from .checks import check_whole
from .problem import Problem, Step
from .single_step import SingleStepProblem


class Switched(SingleStepProblem):
    """A problem whose actions trade payoffs; `has_switched` says whether they have yet."""

    def __init__(self, problem: SingleStepProblem, after: int) -> None:
        super().__init__(problem.variables, problem.actions, problem.suggested)
        if "trials" in self.suggested:
            self.suggested["trials"] += after
        self.sensor_noise, self.payoff_noise = problem.sensor_noise, problem.payoff_noise
        self.problem = problem
        self.after = after
        self.trials = 0

    @property
    def has_switched(self) -> bool:
        return self.trials >= self.after

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.problem.sample(count, rng)

    def payoffs(self, inputs: Array) -> Array:
        return np.roll(self.problem.payoffs(inputs), int(self.has_switched), axis=1)

    def all_inputs(self) -> Array | None:
        return self.problem.all_inputs()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self.trials = 0
        return super().reset(seed=seed, options=options)

    def step(self, action: int) -> Step:
        result = super().step(action)
        self.trials += 1
        if self.trials == self.after:
            self._forget_draws()
        return result


def switched(problem: Problem, after: int) -> Switched:
    """A problem in which, after so many steps, each action's payoff passes to the next action.

    With two actions, right and wrong swap. `payoffs` always gives the current ones. Resetting
    with a seed starts the run again, before the switch.
    """
    check_whole("The number of trials before the switch", after, 1)
    if not isinstance(problem, SingleStepProblem) or isinstance(problem, Switched):
        raise InputError("Categories can be switched only in a single-step problem, and only once.")
    return Switched(problem, after)
