"""Keeping the clause table stocked for repair, and no larger than it need be."""

from dataclasses import dataclass, field

from ..conditions.base import Representation
from ..engine.population import Population
from .memory import Memory

SLACK = 256  # Unused clauses that may gather before a sweep.


@dataclass
class Stock:
    memory: Memory
    population: Population
    representation: Representation
    stock: list[int] = field(default_factory=list)
    stocked_at: int = 0  # How many inputs had arrived then.
    sweep_at: int = SLACK

    def run(self) -> None:
        memory, clauses = self.memory, self.memory.clauses
        if memory.arrivals > min(4 * self.stocked_at, self.stocked_at + memory.limit):
            self.restock()
        if len(clauses) > self.sweep_at:
            clauses.keep([*self.stock, *(n for key in self.population.keys for n in key[1:])])
            self.sweep_at = len(clauses) * 5 // 4 + SLACK

    def restock(self) -> None:
        stock = self.representation.stock(self.memory.inputs())
        self.stock = self.memory.clauses.encode(stock)
        self.representation.take_stock(list(self.memory.clauses.decode(self.stock)))
        self.stocked_at = self.memory.arrivals
