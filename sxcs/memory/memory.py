"""A bounded memory of distinct inputs, with the payoff of each action tried on them."""

import math
from dataclasses import dataclass
from hashlib import blake2b
from random import Random
from typing import Any

import numpy as np

from ..conditions.language import Language
from ..data.coding import vocabulary_of
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Level, Variable
from ..primitives.tree import Tree
from ..primitives.types import Array, Category
from .clauses import ClauseTable, Selection

ESTIMATE_RATE = 0.5  # A payoff that rests on predictions goes stale, so the newest counts for more.


class Memory:
    """An input lives in a numbered slot. When all are taken, the oldest input gives way."""

    def __init__(self, language: Language, actions: int, limit: int) -> None:
        self.variables = language.variables
        self.actions, self.limit = actions, limit
        self.size = self.arrivals = 0
        self.values = np.zeros((len(self.variables), 64))
        self.payoffs = np.full((actions, 64), np.nan)  # The mean payoff; NaN where untried.
        self.visits = np.zeros((actions, 64), np.int64)
        self.lowest, self.highest = math.inf, -math.inf
        self.vocabulary = vocabulary_of(self.variables)
        self._slots: dict[bytes, int] = {}
        self._columns: dict[str, Array] = {}
        self.clauses = ClauseTable(language, self.inputs, 64)
        code = self.inputs().code
        self.levels = {
            variable: {code(level): level for level in variable.categories}
            for variable in self.variables
            if issubclass(variable.ret, Category)
        }
        self._codes = [
            (position, dict(enumerate(self.levels[variable])))
            for position, variable in enumerate(self.variables)
            if issubclass(variable.ret, Category)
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

    def record(self, slot: int, action: int, payoff: float, estimated: bool = False) -> float:
        """Average a payoff in, and give the mean as it was before: NaN for a first try."""
        before: float = self.payoffs.item(action, slot)
        visits = self.visits[action, slot] = self.visits.item(action, slot) + 1
        rate = max(1 / visits, ESTIMATE_RATE * estimated)
        self.payoffs[action, slot] = payoff if visits == 1 else before + rate * (payoff - before)
        self.lowest, self.highest = min(self.lowest, payoff), max(self.highest, payoff)
        return before

    def forget_payoffs(self, slots: Any = slice(None)) -> None:
        self.payoffs[:, slots] = np.nan
        self.visits[:, slots] = 0

    def recount(self, actions: Array, slots: Array, counts: Array) -> None:
        """These, and no others, are the trials that are remembered."""
        self.visits[:] = 0
        np.add.at(self.visits, (actions, slots), counts)
        self.payoffs[self.visits == 0] = np.nan

    def measure_payoffs(self) -> None:
        """Take their range from the payoffs as they now stand."""
        if len(payoffs := self.payoffs[self.visits > 0]):
            self.lowest, self.highest = float(payoffs.min()), float(payoffs.max())

    def snapshot(self) -> dict[str, Any]:
        return {
            "values": as_json(self.values[:, : self.size]),
            "payoffs": as_json(self.payoffs[:, : self.size]),
            "visits": self.visits[:, : self.size].tolist(),
            "arrivals": self.arrivals,
            "span": [self.lowest, self.highest] if self.lowest <= self.highest else None,
            "vocabulary": list(self.vocabulary),
        }

    def restore(self, state: Any) -> None:
        values, payoffs = np.array(state["values"], float), np.array(state["payoffs"], float)
        if values.shape != (len(self.variables), payoffs.shape[1]) or values.shape[1] > self.limit:
            raise InputError("the remembered rows do not fit the variables")
        self.vocabulary.update({str(text): code for code, text in enumerate(state["vocabulary"])})
        if values.shape[1]:
            slots = self.remember_all(values, payoffs)
            self.visits[:, slots] = state["visits"]
        self.lowest, self.highest = map(float, state["span"] or (math.inf, -math.inf))
        self.arrivals = max(int(state["arrivals"]), self.size)
        self._slots = {_digest(self.values[:, slot].copy()): slot for slot in range(self.size)}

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


def as_json(values: Array) -> Any:
    """JSON has no NaN, and whole numbers are shorter without their point."""
    return [
        [
            None
            if value != value
            else int(value)
            if abs(value) < 1e15 and value.is_integer()
            else value
            for value in row
        ]
        for row in values.tolist()
    ]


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
