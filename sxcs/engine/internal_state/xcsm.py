"""Lanzi's XCSM and XCSMH: each rule has an internal action, which evolves with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ...conditions.base import Condition
from ...primitives.terminals import Variable
from ...primitives.types import Array
from .. import kernels
from ..discovery import Discovery
from . import kernels as register_kernels
from .base import Register

LEAVE, CLEAR, SET = 0, 1 << 8, 1 << 8 | 1  # As writes to the lowest bit.


class EvolvedRegister(Register):
    """A rule's action is the pair `action + actions * choice`. Digit i of the choice, in base 3,
    leaves, clears or sets bit i.

    XCSM (`wander`) explores among all pairs. XCSMH takes the internal action of the best pair and
    explores only the action to go with it, so other internal actions come from the GA alone.
    """

    covering = 0

    def __init__(self, sensors: Sequence[Variable], bits: int, actions: int, wander: bool) -> None:
        super().__init__(sensors, bits)
        self.actions, self.choices = actions, 3**bits
        self.wander = wander
        each = [[LEAVE, CLEAR << bit, SET << bit] for bit in reversed(range(bits))]
        self.by_choice = np.array([sum(parts) for parts in product(*each)])
        self._sums = np.zeros((actions * self.choices, 2))
        self._best = np.zeros(actions, np.int64)

    def discovery(self, *parts: Any) -> Discovery:
        return PairDiscovery(*parts, register=self)

    def sense(self, observation: Any) -> Any:
        """XCSMH takes back the write of an exploring move that changed nothing in view."""
        row, view = super().sense(observation), slice(len(self.sensors))
        if self.contents is None or self.before is None:
            return row
        return self.before if (self.before[view] == row[view]).all() else row

    def take(self, row: Any, slot: int, action: int, match_set: Array, explore: bool) -> int:
        pair: int = self._best.item(action)
        if explore and self.wander:
            pairs = self.population.rules["action"][match_set]
            pair = self.rng.choice(sorted(set(pairs[pairs % self.actions == action].tolist())))
        self.contents = self.advance(row, self.by_choice[pair // self.actions])
        self.before = row if explore and not self.wander else None
        return pair

    def vote(self, match_set: Array, weighting: int, out: Array) -> int:
        found = self._vote(match_set, out, self._best)
        # XCSMH's covering keeps to one internal action.
        self.covering = self._best.item(0) // self.actions if found else self._any_choice()
        return found

    def covering_pair(self, action: int) -> int:
        return action + self.actions * (self._any_choice() if self.wander else self.covering)

    def mutated(self, choice: int, rate: float) -> int:
        for bit in range(self.bits):
            if self.rng.random() < rate:
                digit = choice // 3**bit % 3
                choice += ((digit + self.rng.randint(1, 2)) % 3 - digit) * 3**bit
        return choice

    def vote_all(self, truth: Array, weighting: int, out: Array) -> None:
        self._best_pairs(truth, out)

    def writes(self, values: Array, truth: Callable[[], Array]) -> Array:
        pairs = self._best_pairs(truth(), np.zeros((values.shape[1], 2, self.actions)))
        return self.by_choice[pairs // self.actions]  # type: ignore[no-any-return]

    def _best_pairs(self, truth: Array, out: Array) -> Array:
        population, pairs = self.population, np.zeros((len(out), self.actions), np.int64)
        for row, best in enumerate(pairs):
            match_set = kernels.match(population.clauses, population.top, truth, len(truth), row)
            self._vote(match_set, out[row], best)
        return pairs

    def _vote(self, match_set: Array, out: Array, best: Array) -> int:
        rules = self.population.rules
        return register_kernels.best_pairs(rules, match_set, not self.wander, self._sums, out, best)

    def _any_choice(self) -> int:
        return self.rng.randrange(self.choices)


@dataclass
class PairDiscovery(Discovery):
    """Covering draws an internal action, and an offspring has its parent's, mutated bit by bit."""

    register: EvolvedRegister = field(kw_only=True)

    def adopt(self, condition: Condition, action: int, time: int) -> None:
        super().adopt(condition, self.register.covering_pair(action), time)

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
        actions = self.register.actions
        choice = self.register.mutated(self.population.keys[parents[0]][0] // actions, rate)
        pair = action % actions + actions * choice
        return super()._insert(condition, numbers, pair, parents, niche, time, payoff)
