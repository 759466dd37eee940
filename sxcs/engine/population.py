"""The macroclassifiers: their conditions, and their parameters in arrays."""

import heapq
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any

import numpy as np

from ..conditions.base import Condition
from ..memory.clauses import ALWAYS, NEVER
from ..primitives.types import Array
from . import kernels
from .parameters import Parameters
from .protocols import Deletion

RULE = np.dtype(
    [
        ("prediction", "f8"),  # p
        ("error", "f8"),  # epsilon
        ("fitness", "f8"),  # F, of the whole macroclassifier
        ("accuracy", "f8"),  # kappa
        ("niche_size", "f8"),  # The action set size estimate.
        ("noise", "f8"),  # mu
        ("centre", "f8"),  # With rehearsal: the payoff that the rule usually gets,
        ("miss_rate", "f8"),  # and how often it gets another.
        ("bits", "f8"),  # The condition's description length.
        ("action", "i8"),
        ("numerosity", "i8"),
        ("experience", "i8"),
        ("tests", "i8"),  # How many clauses its condition has.
        ("stamp", "i8"),  # When the GA last ran in one of its niches.
        ("serial", "i8"),  # Its order of birth.
    ],
    align=True,
)
SAVED = tuple(name for name in RULE.names or () if name != "tests")
Key = tuple[int, ...]


class Population:
    """A rule is a row number. A row whose numerosity is zero is free, and matches nothing."""

    def __init__(self, parameters: Parameters, width: int, deletion: Deletion) -> None:
        self.parameters, self.deletion = parameters, deletion
        self.rules = np.zeros(64, RULE)
        # Clause numbers, padded with ALWAYS so that matching can test four at a time.
        self.clauses = np.full((64, width // 4 * 4 + 4), NEVER, np.int32)
        self.conditions: list[Condition] = []
        self.keys: list[Key] = []
        self.free: list[int] = []
        self.by_key: dict[Key, int] = {}
        self.size = 0  # The sum of the numerosities.
        self.births = 0

    def __len__(self) -> int:
        """How many macroclassifiers there are."""
        return self.top - len(self.free)

    @property
    def top(self) -> int:
        return len(self.conditions)

    def living(self) -> Array:
        return self.rules["numerosity"].nonzero()[0]

    def survivors(self, rules: Array, births: int) -> Array:
        """Those of some rules that are still as they were after so many births."""
        return kernels.survivors(self.rules, rules, births)

    def numbers(self, rule: int) -> Key:
        """The numbers of a rule's clauses."""
        return self.keys[rule][1:]

    def clause_numbers(self) -> Iterator[int]:
        """The clauses that rules use, with repeats."""
        return (number for key in self.keys for number in key[1:])

    def twin(self, numbers: list[int], action: int) -> int | None:
        """The rule with just these clauses and this action."""
        return self.by_key.get((action, *sorted(numbers)))

    def add(
        self,
        condition: Condition,
        numbers: list[int],
        action: int,
        time: int,
        parents: tuple[int, int] = (-1, -1),
    ) -> int:
        """A new rule of numerosity one, with the mean parameters of its parents if it has any."""
        rule = heapq.heappop(self.free) if self.free else self.top
        self.place(rule, condition, numbers, action)
        kernels.initialise(self.rules, rule, action, time, self.births, *parents)
        self.births += 1
        self.size += 1
        return rule

    def place(self, rule: int, condition: Condition, numbers: list[int], action: int) -> None:
        if rule >= len(self.keys):
            self.reserve(rule + 1)
        elif self.keys[rule]:
            self._unlist(rule)
        self.conditions[rule] = condition
        self.keys[rule] = key = (action, *sorted(numbers))
        self.by_key.setdefault(key, rule)
        self.rules["tests"][rule] = len(numbers)
        self.clauses[rule] = numbers + [ALWAYS] * (self.clauses.shape[1] - len(numbers))

    def reserve(self, rows: int) -> None:
        while self.top < rows:
            self.conditions.append(())
            self.keys.append(())
            if self.top > len(self.rules):
                self.rules = np.concatenate([self.rules, np.zeros_like(self.rules)])
                self.clauses = np.concatenate([self.clauses, np.full_like(self.clauses, NEVER)])

    def change(self, rule: int, copies: int) -> None:
        """Raise or lower a rule's numerosity; at zero it is gone."""
        self.size += copies
        if kernels.add_copies(self.rules, rule, copies) == 0:
            self._unlist(rule)
            self.conditions[rule] = self.keys[rule] = ()
            self.clauses[rule, 0] = NEVER
            heapq.heappush(self.free, rule)

    def absorb(self, survivor: int, rule: int) -> None:
        """Turn a rule into copies of another: more numerosity or, failing that, a row each."""
        if self.parameters.macroclassifiers:
            copies = kernels.add_copies(self.rules, rule, 0)
            self.change(survivor, copies)
            self.change(rule, -copies)
            return
        action, *numbers = self.keys[survivor]
        self.place(rule, self.conditions[survivor], numbers, action)
        for name in set(RULE.names or ()) - {"numerosity", "serial"}:
            self.rules[name][rule] = self.rules[name][survivor]

    def make_room(self, rng: Random, extra: int = 0) -> None:
        """Delete by roulette until the population, with some more rules, is within N."""
        while (excess := self.size + extra - self.parameters.population_size) > 0:
            living = self.living()
            wheel = self.deletion(self.rules.take(living)).cumsum()
            for _ in range(min(excess, 2)):  # One wheel serves for a pair of offspring.
                loser = living.item(wheel.searchsorted(rng.random() * wheel.item(-1), "right"))
                if self.keys[loser]:
                    self.change(loser, -1)

    def track_niche(self, action_set: Array, weight: float) -> None:
        kernels.track_niche(
            self.rules, action_set, float(self.parameters.learning_rate), float(weight)
        )

    def claim_turn(self, niche: Array, time: int, threshold: float) -> bool:
        """Whether the GA is due in a niche; if so, its rules are stamped."""
        return kernels.claim_turn(self.rules, niche, time, threshold)

    def restore(self, state: Any, rules: Iterable[tuple[Condition, list[int]]]) -> None:
        """Fill an empty population from a snapshot, given each rule's clauses and their numbers."""
        rows = state["rows"]
        self.reserve(int(state["top"]) if rows else 0)
        for row, (condition, numbers), action in zip(rows, rules, state["action"], strict=True):
            self.place(row, condition, numbers, int(action))
        for name in SAVED:
            self.rules[name][rows] = state[name]
        self.free = sorted(set(range(self.top)) - set(rows))
        self.size, self.births = sum(state["numerosity"]), int(state["births"])

    def _unlist(self, rule: int) -> None:
        if self.by_key.get(self.keys[rule]) == rule:
            del self.by_key[self.keys[rule]]
