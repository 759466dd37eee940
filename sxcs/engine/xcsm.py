"""Lanzi's XCSM and XCSMH: each rule has an internal action, which evolves with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ..conditions.base import Condition
from ..primitives.terminals import Variable
from ..primitives.types import Array
from . import kernels, register_kernels
from .discovery import Discovery
from .internal import Register

LEAVE, CLEAR, SET = 0, 1 << 8, 1 << 8 | 1  # As writes to the lowest bit.


class EvolvedRegister(Register):
    """A rule's action is the pair `action + actions * choice`. Digit i of the choice, in base 3,
    leaves, clears or sets bit i. An action is worth what its best pair is."""

    def __init__(self, sensors: Sequence[Variable], bits: int, actions: int, wander: bool) -> None:
        super().__init__(sensors, bits)
        self.actions, self.choices = actions, 3**bits
        self.wander = wander  # XCSM explores among an action's pairs; XCSMH takes the best.
        each = [[LEAVE, CLEAR << bit, SET << bit] for bit in reversed(range(bits))]
        self.by_choice = np.array([sum(parts) for parts in product(*each)])
        self._sums = np.zeros((actions * self.choices, 2))
        self._best = np.zeros(actions, np.int64)

    def take(self, row: Any, slot: int, action: int, match_set: Array, explore: bool) -> int:
        pair: int = self._best.item(action)
        if explore and self.wander:
            pairs = self.population.rules["action"][match_set]
            pair = self.rng.choice(sorted(set(pairs[pairs % self.actions == action].tolist())))
        self.contents = self.advance(row, self.by_choice[pair // self.actions])
        return pair

    def vote(self, match_set: Array, weighting: int, out: Array) -> int:
        rules = self.population.rules
        return register_kernels.best_pairs(rules, match_set, self._sums, out, self._best)

    def vote_all(self, truth: Array, weighting: int, out: Array) -> None:
        self._best_pairs(truth, out)

    def writes(self, values: Array, truth: Callable[[], Array]) -> Array:
        pairs = self._best_pairs(truth(), np.zeros((values.shape[1], 2, self.actions)))
        return self.by_choice[pairs // self.actions]  # type: ignore[no-any-return]

    def _best_pairs(self, truth: Array, out: Array) -> Array:
        population, pairs = self.population, np.zeros((len(out), self.actions), np.int64)
        for row, best in enumerate(pairs):
            match_set = kernels.match(population.clauses, population.top, truth, len(truth), row)
            register_kernels.best_pairs(population.rules, match_set, self._sums, out[row], best)
        return pairs


@dataclass
class PairDiscovery(Discovery):
    """Covering draws an internal action, and an offspring has its parent's, mutated bit by bit."""

    bits: int = field(init=False)
    actions: int = field(init=False)

    def __post_init__(self) -> None:
        self.bits, self.actions = self.parameters.register_bits, len(self.memory.payoffs)

    def adopt(self, condition: Condition, action: int, time: int) -> None:
        super().adopt(condition, action + self.actions * self._mutated(0, 2 / 3), time)

    def _insert(
        self,
        condition: Condition,
        numbers: list[int],
        action: int,
        parents: tuple[int, int],
        niche: Array,
        time: int,
        payoff: float,
    ) -> int | None:
        rate = 0 if self.condensing else self.parameters.mutation_rate
        choice = self._mutated(self.population.keys[parents[0]][0] // self.actions, rate)
        pair = action % self.actions + self.actions * choice
        return super()._insert(condition, numbers, pair, parents, niche, time, payoff)

    def _mutated(self, choice: int, rate: float) -> int:
        for bit in range(self.bits):
            if self.rng.random() < rate:
                digit = choice // 3**bit % 3
                choice += ((digit + self.rng.randint(1, 2)) % 3 - digit) * 3**bit
        return choice
