"""The macroclassifiers: their conditions, and their parameters in arrays."""

import heapq
from random import Random

import numpy as np

from ..conditions.base import Condition
from ..memory.clauses import ALWAYS, NEVER
from ..primitives.types import Array
from . import kernels
from .parameters import Parameters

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
        ("stamp", "i8"),  # When the GA last ran in one of its niches.
        ("serial", "i8"),  # Its order of birth.
    ],
    align=True,
)
Key = tuple[int, ...]


class Population:
    """A rule is a row number. A row whose numerosity is zero is free, and matches nothing."""

    def __init__(self, parameters: Parameters, width: int) -> None:
        self.parameters = parameters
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
        settings = self.parameters
        while (excess := self.size + extra - settings.population_size) > 0:
            # The schemes differ in the experience after which low fitness raises a rule's vote.
            patience = {"kovacs": settings.deletion_threshold, "fitness": -1, "size": 2**62}
            wheel = kernels.deletion_wheel(
                self.rules, self.top, patience[settings.deletion], float(settings.deletion_fraction)
            )
            for _ in range(min(excess, 2)):  # One wheel serves for a pair of offspring.
                loser = int(wheel.searchsorted(rng.random() * wheel.item(-1), "right"))
                if self.keys[loser]:
                    self.change(loser, -1)

    def _unlist(self, rule: int) -> None:
        if self.by_key.get(self.keys[rule]) == rule:
            del self.by_key[self.keys[rule]]
