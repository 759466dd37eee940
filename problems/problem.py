"""What all problems share: named sensors, named actions, suggested settings and noise."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import gymnasium
import numpy as np

from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..primitives.types import Array, Boolean, Category
from .checks import check_number

REWARD = 1000.0

Step: TypeAlias = tuple[Array, float, bool, bool, dict[str, Any]]


class Problem(gymnasium.Env[Array, Any]):
    """A Gymnasium environment whose sensors and actions have names.

    An observation holds a float for each of `variables`: 0 or 1 for a Boolean, and for a category
    its index in `categories`. An action is an index into `actions`. `suggested` holds settings
    for the learner, never answers. The `info` of a step may hold its `duration`, and an
    `action_mask` that is true for each action that may come next.
    """

    sensor_noise = 0.0
    payoff_noise = 0.0

    def __init__(
        self,
        variables: Iterable[Variable],
        actions: Iterable[Hashable],
        suggested: Mapping[str, Any] | None = None,
    ) -> None:
        self.variables = tuple(variables)
        self.actions = tuple(actions)
        self.suggested = dict(suggested or {})
        names = {variable.name for variable in self.variables}
        if not names or len(names) < len(self.variables):
            raise InputError("A problem needs one or more variables, each with its own name.")
        if len(self.actions) < 2 or len(set(self.actions)) < len(self.actions):
            raise InputError("A problem needs two or more actions, each with its own name.")
        self._low, self._high = np.array([_span(v) for v in self.variables], dtype=float).T
        self._discrete = np.array([v.ret in (Boolean, Category) for v in self.variables])
        self.observation_space = gymnasium.spaces.Box(self._low, self._high, dtype=np.float64)
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))

    @property
    def controls(self) -> Sequence[tuple[str, float, float]]:
        """The name and the bounds of each number in an action, if actions are continuous."""
        return ()

    @property
    def reward_threshold(self) -> float | None:
        """The mean return that solves the problem, if one is known."""
        return self.spec.reward_threshold if self.spec else None

    def twin(self) -> "Problem":
        """A problem to play on, which leaves the coming episodes of this one as they are."""
        return copy.deepcopy(self)

    def _misread(self, inputs: Array) -> Array:
        """Inputs as the noisy sensors report them."""
        rng, span = self.np_random, self._high - self._low
        blurred = inputs + rng.normal(size=inputs.shape) * self.sensor_noise * span
        another = (inputs + np.ceil(rng.random(inputs.shape) * span)) % (span + 1)
        swapped = np.where(rng.random(inputs.shape) < self.sensor_noise, another, inputs)
        return np.where(self._discrete, swapped, np.clip(blurred, self._low, self._high))

    def _forget_draws(self) -> None:
        """Drop anything drawn ahead of time, since it would now be drawn differently."""

    def _bad_step(self, action: object) -> InputError:
        if action in range(len(self.actions)):
            return InputError("Call reset() before step().")
        return InputError(f"An action is an index from 0 to {len(self.actions) - 1}: {action!r}.")


AnyProblem = TypeVar("AnyProblem", bound=Problem)


def noisy(problem: AnyProblem, *, sensor_noise: float = 0, payoff_noise: float = 0) -> AnyProblem:
    """A copy of a problem with noise added to what `reset` and `step` return.

    With probability `sensor_noise` each Boolean or category is misread as another value; each
    number gains Gaussian noise whose standard deviation is that share of its span. Every reward
    gains Gaussian noise with standard deviation `payoff_noise`. What a policy is scored against
    (`payoffs`, `test_inputs`, `optimum`, `q_values`) stays free of noise.
    """
    check_number("sensor_noise", sensor_noise, 0, 1)
    check_number("payoff_noise", payoff_noise, 0)
    if not isinstance(problem, Problem):
        raise InputError("Noise can be added only to a Problem, such as one from make().")
    if sensor_noise and not np.isfinite(problem._high - problem._low).all():
        raise InputError("Sensor noise is a share of a number's span: give each number bounds.")
    result = copy.deepcopy(problem)
    result.sensor_noise = sensor_noise or problem.sensor_noise
    result.payoff_noise = payoff_noise or problem.payoff_noise
    result._forget_draws()
    return result


def flags(names: Iterable[str]) -> list[Variable]:
    return [Variable(name, Boolean, gaps=False) for name in names]


def numbers(names: Iterable[str], low: float, high: float) -> list[Variable]:
    return [Variable(name, bounds=(low, high), gaps=False) for name in names]


def category(name: str, categories: Iterable[str]) -> Variable:
    return Variable(name, Category, categories=categories, gaps=False)


def _span(variable: Variable) -> tuple[float, float]:
    if variable.ret is Boolean:
        return 0, 1
    if variable.ret is Category:
        if not variable.categories:
            raise InputError(f"The variable {variable.name!r} must list its categories.")
        return 0, len(variable.categories) - 1
    return variable.bounds or (-np.inf, np.inf)
