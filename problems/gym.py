"""Any Gymnasium environment with discrete actions, as a problem with named sensors."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ..primitives import DEFAULT
from ..primitives.errors import InputError
from ..primitives.extra import weigh
from ..primitives.terminals import Variable
from ..primitives.types import Array, Boolean, Category, Number
from . import Problem, make
from .checks import MAX_VARIABLES
from .problem import Step

MAX_CATEGORIES = 1_000  # A Discrete with more values is read as a number.
MAX_ACTIONS = 1_000
STEP_LIMIT = 1_000  # For an environment that sets none, since a poor policy may never finish.
SETTINGS = {"discount": 0.99, "population_size": 2_000, "trials": 5_000}
NUMERIC_SETTINGS = {"primitives": (*DEFAULT, weigh), "trials": 500}

# Gymnasium names these only in its manual.
NAMES = {
    "CartPole": ("position velocity angle angular_velocity", "left right"),
    "MountainCar": ("position velocity", "left coast right"),
    "FrozenLake": ("cell", "left down right up"),
    "CliffWalking": ("cell", "up right down left"),
    "Blackjack": ("total dealer usable_ace", "stick hit"),
}


def make_environment(name: str, **options: Any) -> Problem:
    """A problem of ours by its name, or a Gymnasium one by `gym:ID`, given its `options`."""
    if not name.startswith("gym:"):
        return make(name, **options)
    try:
        return GymProblem(gymnasium.make(name.removeprefix("gym:"), **options))
    except InputError:
        raise
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError) as error:
        raise InputError(f"Gymnasium cannot make {name}: {error}") from error


def as_problem(env: Any) -> Problem:
    """From a problem, a Gymnasium environment, or the name of either."""
    if isinstance(env, str):
        return make_environment(env)
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"expected a Gymnasium environment or a problem's name; got {env!r:.60}")
    return env if isinstance(env, Problem) else GymProblem(env)


class GymProblem(Problem):
    """Observations become flat rows, and actions are numbered from zero."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        moves = env.action_space
        if not isinstance(moves, spaces.Discrete) or moves.n > MAX_ACTIONS:
            raise InputError(
                f"the action space must be Discrete, with at most {MAX_ACTIONS:,} actions; "
                f"got {moves}. Wrap the environment so that it offers a choice of actions."
            )
        self.env, self.first_action = env, int(moves.start)
        inner = env.unwrapped
        sensors, names = NAMES.get(env.spec.name if env.spec else "", ("", ""))
        same_senses = env.observation_space == inner.observation_space
        variables: Sequence[Variable] = _variables(env.observation_space, "", sensors * same_senses)
        actions: Sequence[Any] = range(self.first_action, self.first_action + int(moves.n))
        if moves == inner.action_space:
            actions = inner.actions if isinstance(inner, Problem) else names.split() or actions
        if isinstance(inner, Problem) and same_senses:
            variables = inner.variables
        numeric = any(variable.ret is Number for variable in variables)
        settings = SETTINGS | (NUMERIC_SETTINGS if numeric else {})
        super().__init__(variables, actions, getattr(inner, "suggested", settings))
        self.step_limit = (env.spec and env.spec.max_episode_steps) or STEP_LIMIT
        self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Each episode has a seed of its own, so episodes played in between leave no trace."""
        super().reset(seed=seed)
        self._steps = 0
        episode = int(self.np_random.integers(2**31))
        observation, info = self.env.reset(seed=episode, options=options)
        return self.row(observation), info

    def step(self, action: int) -> Step:
        observation, reward, ended, cut, info = self.env.step(action + self.first_action)
        self._steps += 1
        cut = cut or self._steps >= self.step_limit
        return self.row(observation), float(reward), bool(ended), bool(cut), info

    def row(self, observation: Any) -> Array:
        return np.array(_values(self.env.observation_space, observation), np.float64)


def _variables(space: spaces.Space[Any], prefix: str, names: str = "") -> list[Variable]:
    given = names.split()
    if isinstance(space, spaces.Dict | spaces.Tuple):
        keyed = isinstance(space, spaces.Dict)
        keys = list(space) if keyed else given or _numbered(prefix, (len(space),))
        prefixes = [f"{prefix}_{key}" if prefix and keyed else str(key) for key in keys]
        parts = space.values() if isinstance(space, spaces.Dict) else space.spaces
        return [v for part, own in zip(parts, prefixes, strict=True) for v in _variables(part, own)]
    if isinstance(space, spaces.Discrete):
        return [_choice(names or prefix or "state", int(space.start), int(space.n))]
    if not isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        raise InputError(
            f"observations of the kind {type(space).__name__} are not supported: use Box, "
            "Discrete, MultiBinary, MultiDiscrete, or a Tuple or Dict of them"
        )
    if np.prod(space.shape) > MAX_VARIABLES:
        raise InputError(f"an observation may hold at most {MAX_VARIABLES:,} values; got {space}")
    given = given or _numbered(prefix, space.shape)
    if isinstance(space, spaces.MultiBinary):
        return [Variable(name, Boolean, gaps=False) for name in given]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(_choice, given, space.start.ravel().tolist(), space.nvec.ravel().tolist()))
    spans = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    return [
        Variable(name, bounds=span if np.isfinite(span).all() else None, gaps=False)
        for name, span in zip(given, spans, strict=True)
    ]


def _numbered(prefix: str, shape: tuple[int, ...]) -> list[str]:
    stem = f"{prefix}_" if prefix else "x"
    return [(stem + "_".join(map(str, index))).rstrip("_") for index in np.ndindex(shape)]


def _choice(name: str, start: int, count: int) -> Variable:
    if count > MAX_CATEGORIES:
        return Variable(name, bounds=(start, start + count - 1), gaps=False)
    return Variable(name, Category, categories=range(start, start + count), gaps=False)


def _values(space: spaces.Space[Any], observation: Any) -> list[float]:
    """A category is given as its position among the variable's."""
    if isinstance(space, spaces.Dict):
        return [x for key, part in space.items() for x in _values(part, observation[key])]
    if isinstance(space, spaces.Tuple):
        return [x for pair in zip(space, observation, strict=True) for x in _values(*pair)]
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        count = space.n if isinstance(space, spaces.Discrete) else space.nvec
        observation = observation - space.start * (count <= MAX_CATEGORIES)
    return np.ravel(observation).tolist()  # type: ignore[no-any-return]
