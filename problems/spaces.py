"""Gymnasium's spaces as variables and actions, and its values as rows and back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..primitives.types import Array, Boolean, Category
from .checks import MAX_VARIABLES

MAX_CATEGORIES = 1_000  # A Discrete with more values is read as a number.
MAX_ACTIONS = 1_000
MAX_CONTROLS = 8
MAX_GRID = 2  # With more controls than this, the population tries one at a time.


@dataclass(frozen=True)
class Translation:
    """Between an environment's own values and ours. Its fields are JSON values, so it is saved.

    `parts` has, for each array within an observation, the keys that lead to it and the least value
    of its categories. `controls` has the name and the bounds of each number in a continuous action.
    """

    parts: list[Any]
    first_action: int = 0
    controls: Any = ()
    shape: Any = ()
    dtype: str = "float64"

    @classmethod
    def of(cls, senses: spaces.Space[Any], moves: spaces.Space[Any], names: Any) -> "Translation":
        """`names` are those of a continuous action's numbers, if they have any."""
        parts = list(_parts(senses, []))
        if isinstance(moves, spaces.Discrete) and moves.n <= MAX_ACTIONS:
            return cls(parts, int(moves.start))
        if not (
            isinstance(moves, spaces.Box)
            and moves.dtype is not None
            and moves.dtype.kind == "f"
            and 0 < moves.low.size <= MAX_CONTROLS
            and moves.is_bounded()
            and (moves.low < moves.high).all()
        ):
            raise InputError(
                f"the action space must be Discrete, with at most {MAX_ACTIONS:,} actions, or a "
                f"bounded Box of at most {MAX_CONTROLS} real numbers; got {moves}. "
                "Wrap the environment so that it offers one of those."
            )
        size = moves.low.size
        names = names or (["action"] if size == 1 else _numbered("action", (size,)))
        if len(set(names)) != size:
            raise InputError(f"give {size} different names for the numbers of an action")
        # By way of text, so that a bound of 0.1 in single precision prints as 0.1.
        lows, highs = ([float(str(x)) for x in ends.ravel()] for ends in (moves.low, moves.high))
        controls = [list(control) for control in zip(names, lows, highs, strict=True)]
        return cls(parts, 0, controls, list(moves.shape), moves.dtype.name)

    @cached_property
    def levels(self) -> Array:
        """The continuous actions that a population chooses among, a row for each: the ends and
        the middle of each control."""
        count = len(self.controls)
        grid = np.array(list(product((0, 1, 2), repeat=count)))
        grid = grid if count <= MAX_GRID else grid[(grid != 1).sum(axis=1) <= 1]
        marks = np.array([(low, (low + high) / 2, high) for _, low, high in self.controls])
        return marks[np.arange(count), grid]  # type: ignore[no-any-return]

    def row(self, observation: Any) -> Array:
        """A float for each variable. A category is given as its position among the variable's."""
        values = []
        for keys, least in self.parts:
            part = observation
            for key in keys:
                part = part[key]
            values.append(np.asarray(part, np.float64).ravel() - least)
        return values[0] if len(values) == 1 else np.concatenate(values)

    def read(self, observation: Any) -> Array:
        """As `row`, but a row is let through where it cannot be the environment's own value."""
        keys, least = self.parts[0]
        if keys:
            own = isinstance(observation, Mapping | tuple)
        else:
            own = isinstance(least, list) or np.ndim(observation) == 0
        try:
            return self.row(observation) if own else np.asarray(observation, np.float64)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{observation!r:.80} is not in the environment's observation space"
            ) from error

    def action(self, choice: Any) -> Any:
        """The environment's own value for an action's index, or for an array of controls."""
        if not self.controls:
            return choice + self.first_action
        values = choice if isinstance(choice, np.ndarray) else self.levels[choice]
        return values.astype(self.dtype).reshape(self.shape)


def variables_of(space: spaces.Space[Any], prefix: str = "") -> list[Variable]:
    if isinstance(space, spaces.Dict):
        return [
            variable
            for key, part in space.items()
            for variable in variables_of(part, f"{prefix}_{key}" if prefix else str(key))
        ]
    if isinstance(space, spaces.Tuple):
        named = zip(space.spaces, _numbered(prefix, (len(space),)), strict=True)
        return [variable for part, name in named for variable in variables_of(part, name)]
    if isinstance(space, spaces.Discrete):
        return [_choice(prefix or "state", int(space.start), int(space.n))]
    if not isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        raise InputError(
            f"observations of the kind {type(space).__name__} are not supported: use Box, "
            "Discrete, MultiBinary, MultiDiscrete, or a Tuple or Dict of them"
        )
    if np.prod(space.shape) > MAX_VARIABLES:
        raise InputError(f"an observation may hold at most {MAX_VARIABLES:,} values; got {space}")
    names = _numbered(prefix, space.shape)
    if isinstance(space, spaces.MultiBinary):
        return [Variable(name, Boolean, gaps=False) for name in names]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(_choice, names, space.start.ravel().tolist(), space.nvec.ravel().tolist()))
    spans = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    return [
        Variable(name, bounds=span if np.isfinite(span).all() else None, gaps=False)
        for name, span in zip(names, spans, strict=True)
    ]


def _numbered(prefix: str, shape: tuple[int, ...]) -> list[str]:
    stem = f"{prefix}_" if prefix else "x"
    return [(stem + "_".join(map(str, index))).rstrip("_") for index in np.ndindex(shape)]


def _choice(name: str, start: int, count: int) -> Variable:
    if count > MAX_CATEGORIES:
        return Variable(name, bounds=(start, start + count - 1), gaps=False)
    return Variable(name, Category, categories=range(start, start + count), gaps=False)


def _parts(space: Any, keys: list[Any]) -> Iterator[list[Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _parts(part, [*keys, key])
    elif isinstance(space, spaces.Discrete):
        yield [keys, int(space.start * (space.n <= MAX_CATEGORIES))]
    elif isinstance(space, spaces.MultiDiscrete):
        yield [keys, (space.start * (space.nvec <= MAX_CATEGORIES)).ravel().tolist()]
    else:
        yield [keys, [0]]
