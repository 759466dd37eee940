"""A bounded memory of distinct inputs, with the payoff of each action tried on them."""

import math
from dataclasses import dataclass
from hashlib import blake2b
from random import Random
from typing import Any

import numpy as np

from ..conditions.language import Language
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Level, Variable
from ..primitives.tree import Tree
from ..primitives.types import Array, Category
from .clauses import ClauseTable, Selection


class Memory:
    """An input lives in a numbered slot. When all are taken, the oldest input gives way."""

    def __init__(self, language: Language, actions: int, limit: int) -> None:
        self.variables = language.variables
        self.limit = limit
        self.size = self.arrivals = 0
        self.values = np.zeros((len(self.variables), 64))
        self.payoffs = np.full((actions, 64), np.nan)  # The mean payoff; NaN where untried.
        self.visits = np.zeros((actions, 64), np.int64)
        self.lowest, self.highest = math.inf, -math.inf
        texts = [level for v in self.variables if v.is_text for level in v.categories]
        self.vocabulary = {str(text): code for code, text in enumerate(dict.fromkeys(texts))}
        self._slots: dict[bytes, int] = {}
        self._columns: dict[str, Array] = {}
        self.clauses = ClauseTable(language, self.inputs, 64)
        code = self.inputs().code
        self.levels = {
            variable: {code(level): level for level in variable.categories}
            for variable in self.variables
            if variable.ret is Category
        }
        self._codes = [
            (position, dict(enumerate(self.levels[variable])))
            for position, variable in enumerate(self.variables)
            if variable.ret is Category
        ]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_columns": {}}  # A copy of a view would no longer be a view.

    @property
    def payoff_range(self) -> float:
        return self.highest - self.lowest if self.highest > self.lowest else 1.0

    def inputs(self, rows: Any = None, **extra: Array) -> Inputs:
        if not self._columns:
            self._columns = {v.name: self.values[i] for i, v in enumerate(self.variables)}
        if rows is None:
            return Inputs(Selection(self._columns, slice(self.size)), self.size, self.vocabulary)
        return Inputs(Selection(self._columns, rows, **extra), len(rows), self.vocabulary)

    def encode(self, observation: Any) -> Array:
        """An observation (a category is its position among the variable's) as a row of floats."""
        row = np.array(observation, np.float64)
        if row.shape != (len(self.variables),):
            raise InputError(f"expected {len(self.variables)} values, got shape {row.shape}")
        for position, codes in self._codes:
            row[position] = codes.get(row[position], np.nan)
        return row

    def remember(self, row: Array) -> int:
        """The slot of an input, which is given one if it is new."""
        key = _digest(row)
        slot = self._slots.get(key)
        if slot is None:
            slot = self._take_slot()
            self._slots[key] = slot
            self.values[:, slot] = row
            self.clauses.observe(slot, row)
        return slot

    def remember_all(self, values: Array, payoffs: Array) -> Array:
        """Add a table, (variables, rows), whose payoffs (actions, rows) are known. Give its slots.

        A repeated row is evidence, and may carry another label, so each has its own slot.
        """
        slots = np.array([self._take_slot() for _ in range(values.shape[1])])
        self.values[:, slots] = values
        self.payoffs[:, slots] = payoffs
        self.visits[:, slots] = 1
        self.lowest = min(self.lowest, float(np.fmin.reduce(payoffs, None)))
        self.highest = max(self.highest, float(np.fmax.reduce(payoffs, None)))
        self.clauses.refresh(self.values.shape[1])
        return slots

    def record(self, slot: int, action: int, payoff: float, least_rate: float = 0) -> float:
        """Average a payoff in, and give the mean as it was before: NaN for a first try."""
        before: float = self.payoffs.item(action, slot)
        visits = self.visits[action, slot] = self.visits.item(action, slot) + 1
        rate = max(1 / visits, least_rate)
        self.payoffs[action, slot] = payoff if visits == 1 else before + rate * (payoff - before)
        self.lowest, self.highest = min(self.lowest, payoff), max(self.highest, payoff)
        return before

    def forget_payoffs(self, slots: Any = slice(None)) -> None:
        self.payoffs[:, slots] = np.nan
        self.visits[:, slots] = 0

    def reindex(self) -> None:
        """Work out again what follows from `values`, after they were put there from outside."""
        self._columns = {}
        self._slots = {_digest(self.values[:, slot].copy()): slot for slot in range(self.size)}
        self.clauses.refresh(self.values.shape[1])

    def _take_slot(self) -> int:
        slot = self.arrivals % self.limit
        self.arrivals += 1
        if slot < self.size:
            self._slots.pop(_digest(self.values[:, slot].copy()), None)
            self.forget_payoffs(slot)
            return slot
        if slot == self.values.shape[1]:
            extra = ((0, 0), (0, min(slot // 2, self.limit - slot)))
            self.values = np.pad(self.values, extra)
            self.payoffs = np.pad(self.payoffs, extra, constant_values=np.nan)
            self.visits = np.pad(self.visits, extra)
            self.clauses.widen(self.values.shape[1])
            self._columns = {}
        self.size += 1
        return slot


def _digest(row: Array) -> bytes:
    return blake2b(row.data, digest_size=16).digest()


@dataclass(slots=True)
class RememberedInput:
    """One remembered input, as the situation that conditions are made for."""

    memory: Memory
    slot: int

    def value(self, variable: Variable) -> float:
        return self.memory.values.item(self.memory.clauses.positions[variable], self.slot)

    def level(self, variable: Variable) -> Level | None:
        return self.memory.levels[variable].get(self.value(variable))

    def holds(self, clause: Tree) -> bool:
        clauses = self.memory.clauses
        return clauses.holds(clauses.number(clause), self.slot)

    def contrast(self, expression: Tree, rng: Random) -> tuple[float, float]:
        inputs = self.memory.inputs([self.slot, rng.randrange(self.memory.size)])
        now, other = inputs.evaluate(expression).tolist()
        return now, other
