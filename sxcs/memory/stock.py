"""Keeping the clause table stocked for repair, and no larger than it need be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..conditions.base import Representation
from ..primitives.tree import Tree
from .memory import Memory

SLACK = 256  # Unused clauses that may gather before a sweep.


@dataclass
class Stock:
    memory: Memory
    representation: Representation
    numbers: list[int] = field(default_factory=list)
    stocked_at: int = 0  # How many inputs had arrived then.
    sweep_at: int = SLACK

    def tend(self, in_use: Callable[[], Iterable[int]]) -> None:
        memory, clauses = self.memory, self.memory.clauses
        if memory.arrivals > min(4 * self.stocked_at, self.stocked_at + memory.limit):
            self.restock()
        if len(clauses) > self.sweep_at:
            clauses.keep([*self.numbers, *in_use()])
            self.sweep_at = len(clauses) * 5 // 4 + SLACK

    def restock(self) -> None:
        self._hold(self.representation.stock(self.memory.inputs()))
        self.stocked_at = self.memory.arrivals

    def snapshot(self) -> dict[str, Any]:
        return {"clauses": self.numbers, "at": self.stocked_at, "sweep_at": self.sweep_at}

    def restore(self, state: Any) -> None:
        self.stocked_at, self.sweep_at = int(state["at"]), int(state["sweep_at"])
        self._hold(self.memory.clauses.decode(state["clauses"]))

    def _hold(self, clauses: Iterable[Tree]) -> None:
        self.numbers = self.memory.clauses.encode(clauses)
        self.representation.take_stock(list(self.memory.clauses.decode(self.numbers)))
