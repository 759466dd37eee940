"""Keeping the clause table stocked for repair, and no larger than it need be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..conditions.base import Representation
from ..primitives.inputs import Inputs
from ..primitives.tree import Tree
from ..primitives.types import Array, Number
from .memory import Memory

SLACK = 256  # Unused clauses that may gather before a sweep.
MOST_NUMBERS = 300  # Of more numeric columns, the rest are left to covering and mutation.


@dataclass
class Stock:
    memory: Memory
    representation: Representation
    numbers: list[int] = field(default_factory=list)
    stocked_at: int = 0  # How many inputs had arrived then.
    sweep_at: int = SLACK

    @property
    def due_at(self) -> int:
        """It needs tending once more inputs than this have arrived."""
        return -1 if len(self.memory.clauses) > self.sweep_at else self._restock_at

    @property
    def _restock_at(self) -> int:
        return min(4 * self.stocked_at, self.stocked_at + self.memory.limit)

    def tend(self, in_use: Callable[[], Iterable[int]]) -> None:
        memory, clauses = self.memory, self.memory.clauses
        if memory.arrivals > self._restock_at:
            self.restock()
        if len(clauses) > self.sweep_at:
            clauses.keep([*self.numbers, *in_use()])
            self.sweep_at = len(clauses) * 5 // 4 + SLACK

    def restock(self) -> None:
        self._hold(self.representation.stock(self._telling_inputs()))
        self.stocked_at = self.memory.arrivals

    def snapshot(self) -> dict[str, Any]:
        return {"clauses": self.numbers, "at": self.stocked_at, "sweep_at": self.sweep_at}

    def restore(self, state: Any) -> None:
        self.stocked_at, self.sweep_at = int(state["at"]), int(state["sweep_at"])
        self._hold(self.memory.clauses.decode(state["clauses"]))

    def _telling_inputs(self) -> Inputs:
        """The remembered inputs, less those numbers of a wide table that tell least."""
        memory, inputs = self.memory, self.memory.inputs()
        numbers = [at for at, variable in enumerate(memory.variables) if variable.ret is Number]
        if len(numbers) <= MOST_NUMBERS:
            return inputs
        values, payoffs = (
            _centred(rows[:, : memory.size]) for rows in (memory.values[numbers], memory.payoffs)
        )
        ranked = np.argsort(-np.abs(values @ payoffs.T).max(axis=1), kind="stable")
        idle = {memory.variables[numbers[at]].name for at in ranked[MOST_NUMBERS:]}
        return replace(
            inputs,
            columns={name: inputs.columns[name] for name in inputs.columns if name not in idle},
        )

    def _hold(self, clauses: Iterable[Tree]) -> None:
        self.numbers = self.memory.clauses.encode(clauses)
        self.representation.take_stock(list(self.memory.clauses.decode(self.numbers)))


def _centred(rows: Array) -> Array:
    """Each row less its mean, at unit length. A gap counts as the mean."""
    with np.errstate(all="ignore"):
        offsets = np.nan_to_num(
            rows - np.nansum(rows, 1, keepdims=True) / (rows == rows).sum(1, keepdims=True)
        )
        return np.nan_to_num(offsets / np.linalg.norm(offsets, axis=1, keepdims=True))  # type: ignore[no-any-return]
