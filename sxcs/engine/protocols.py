"""What a selection, deletion, fitness or credit scheme has to offer, shipped or a user's own."""

from abc import ABC, abstractmethod
from random import Random
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ..primitives.types import Array
from . import kernels
from .parameters import Parameters
from .trial import Trial

# A record for each rule. Its fields are prediction, error, fitness (of the whole macroclassifier),
# accuracy, numerosity, experience, niche_size, action and tests (how many clauses it has).
Rules: TypeAlias = np.ndarray[Any, np.dtype[np.void]]


class Selection(Protocol):
    def __call__(self, niche: Rules, rng: Random, /) -> int:
        """The position in the niche of a parent."""


class Deletion(Protocol):
    def __call__(self, population: Rules, /) -> Array:
        """A vote for each rule. One copy of a rule goes, drawn in proportion to the votes."""


class Fitness(ABC):
    """Without `complete_map`, only the actions with most fitness keep rules, and are chosen."""

    complete_map = True

    @abstractmethod
    def accuracy(self, rules: Rules, error_threshold: float) -> Array:
        """Kappa: a number of at least zero for each rule."""

    def fitness(self, action_set: Rules, learning_rate: float) -> Array:
        """Each rule's new fitness, once its accuracy is set. By default, Wilson's sharing."""
        return kernels.shared_fitness(action_set, learning_rate, learning_rate)


class Setting(NamedTuple):
    """What a credit scheme may know besides the rules."""

    parameters: Parameters
    variables: int
    actions: int


class Credit(ABC):
    """How rules come by their predictions and errors.

    `rules` is the whole population, to change in place. Rows whose numerosity is zero are free.
    """

    @abstractmethod
    def update(self, rules: Rules, trial: Trial, setting: Setting) -> None:
        """Learn from a trial whose payoff is known."""

    def introduce(  # noqa: B027
        self, rules: Rules, rule: int, parents: tuple[int, ...], setting: Setting
    ) -> None:
        """Amend a new rule, which has its parents' mean parameters. Covering gives no parents."""

    def wants_covering(self, rules: Rules, match_set: Array, setting: Setting) -> bool:
        """Whether to cover a random action, though the match set has all that fitness needs."""
        return False
