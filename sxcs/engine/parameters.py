"""The controller's settings, and the two presets."""

import difflib
import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ..checks import check
from ..primitives.errors import InputError

MAX_HISTORY = 8


def _number(default: Any, low: float = 0, high: float = math.inf, kind: type = Real) -> Any:
    return field(default=default, metadata={"span": (low, high), "kind": kind})


def _whole(default: int, low: int = 0, high: float = math.inf) -> Any:
    return _number(default, low, high, Integral)


def _choice(*options: Any) -> Any:
    return field(default=options[0], metadata={"options": options})


@dataclass(frozen=True)
class Parameters:
    """The defaults here are the published ones. docs/parameters.md explains each."""

    population_size: int = _whole(1000, 1, 1_000_000)  # N
    conditions: str = _choice("tree", "messy", "ternary", "interval", "unordered")
    generality: float = _number(0.33, 0, 1)  # P#
    max_clauses: int = _whole(12, 1, 100)
    max_depth: int = _whole(12, 1, 40)
    max_size: int = _whole(80, 3, 400)

    prediction: str = _choice("constant", "linear")
    learning_rate: float = _number(0.2, 1e-6, 1)  # beta
    discount: float = _number(0.7, 0, 1)  # gamma
    target: str = _choice("q-learning", "sarsa")
    exploration: float = _number(1.0, 0, 1)  # The chance of a random action while exploring.
    teletransport: int | None = _number(None, 1, kind=Integral)  # M: the most steps an episode.
    gradient: bool = _choice(False, True)
    noise_rate: float = _number(0.0, 0, 1)  # beta_epsilon, the learning rate of mu; 0 is off.

    fitness: str = _choice("power", "exponential", "strength", "confidence")
    error_threshold: float | None = _number(None, 1e-12)  # epsilon_0; None is 1% of the range.
    accuracy_falloff: float = _number(0.1, 1e-6, 1)  # alpha
    accuracy_power: float = _number(5.0, 0, 20)  # nu

    ga_niche: str = _choice("action", "match", "off")
    ga_threshold: int = _whole(25)  # theta_GA
    selection: str = _choice("roulette", "tournament")
    tournament_size: float = _number(0.4, 1e-6, 1)  # tau
    crossover_rate: float = _number(0.8, 0, 1)  # chi
    mutation_rate: float = _number(0.04, 0, 1)  # mu
    specify: bool = _choice(False, True)

    deletion: str = _choice("kovacs", "size", "fitness")
    deletion_threshold: int = _whole(20)  # theta_del
    deletion_fraction: float = _number(0.1, 0, 1)  # delta
    macroclassifiers: bool = _choice(True, False)
    ga_subsumption: bool = _choice(True, False)
    action_set_subsumption: bool = _choice(False, True)
    subsumption_threshold: int = _whole(20)  # theta_sub
    proofs: bool = _choice(True, False)

    memory_size: int = _whole(1024, 64, 10_000_000)
    rehearsal: bool = _choice(False, True)
    repair: bool = _choice(False, True)
    review: bool = _choice(True, False)  # With rehearsal: remember transitions, not payoffs.

    register_bits: int = _whole(0, 0, 8)  # b
    register_search: str = _choice("xcsmh", "xcsm", "review")
    history: int = _whole(0, 0, MAX_HISTORY)  # How many earlier observations conditions may read.

    def __post_init__(self) -> None:
        for setting in fields(self):
            check(setting.name, getattr(self, setting.name), setting.default, **setting.metadata)
        if self.fitness == "confidence" and not self.rehearsal:
            raise InputError('fitness="confidence" needs rehearsal=True')

    @classmethod
    def from_preset(cls, preset: str = "default", **settings: Any) -> "Parameters":
        check("preset", preset, options=tuple(PRESETS))
        known = [setting.name for setting in fields(cls)]
        for name in settings:
            if name not in known:
                hints = [f"; did you mean {n}?" for n in difflib.get_close_matches(name, known, 1)]
                raise InputError(f"there is no parameter called {name}{''.join(hints)}")
        chosen = PRESETS[preset] | settings
        if chosen.get("rehearsal"):
            chosen.setdefault("fitness", "confidence")
            chosen.setdefault("register_search", "review")
        if chosen.get("fitness") == "strength":
            # By roulette, half the strength in twice the niches breeds as fast as being right.
            chosen.setdefault("selection", "tournament")
        return cls(**chosen)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {
        "rehearsal": True,
        "repair": True,
        "memory_size": 20_000,
        "selection": "tournament",
        "ga_threshold": 200,
    },
    "classic": {},
}
