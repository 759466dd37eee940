"""A table in a memory, with what local search needs to work on it."""

from random import Random

import numpy as np

import sxcs
from sxcs.compaction.list_search import ListSearch
from sxcs.conditions import make_representation
from sxcs.conditions.language import Limits
from sxcs.data.columns import encode, infer_variables
from sxcs.memory.bitsets import pack
from sxcs.memory.memory import Memory
from sxcs.memory.stock import Stock
from sxcs.primitives import DEFAULT
from sxcs.primitives.infix import infix
from sxcs.primitives.tree import clauses_of, conjoin
from sxcs.search.objective import Objective, Target
from sxcs.search.repair import Repair


class Remembered:
    """`labels` are whole numbers from zero, or truth values."""

    def __init__(self, X, labels, primitives=DEFAULT, max_weights=4, **limits):
        self.variables, self.labels = infer_variables(X), np.asarray(labels, int)
        representation = make_representation(
            "tree", self.variables, primitives, Limits(**limits), 0.33, 0.04
        )
        self.memory = memory = Memory(
            representation.language, self.labels.max() + 1, max(len(X), 64)
        )
        right = np.arange(memory.actions)[:, None] == self.labels
        memory.remember_all(np.array(list(encode(X, self.variables).columns.values())), 1.0 * right)
        Stock(memory, representation).restock()
        self.repair = Repair(memory, representation, max_weights)
        self.right = pack(right, memory.clauses.truth.shape[1])

    def target(self, slot=-1):
        """Label 1 against label 0, by net gain."""
        return Target(self.right[[1, 0]], Objective(0.0, 0.2), slot)

    def condition(self, text):
        return clauses_of(
            sxcs.RuleSet.parse(f"if {text} then 1\nelse 0", self.variables)[0].condition
        )

    def numbers(self, text):
        return self.memory.clauses.encode(self.condition(text))

    def said(self, numbers):
        return {infix(clause) for clause in self.memory.clauses.decode(numbers)}

    def holds(self, numbers):
        return self.memory.inputs().holds(conjoin(self.memory.clauses.decode(numbers)))

    def lists(self, candidates=(), seed=0, **options):
        pool = [(self.condition(text), action) for text, action in candidates]
        return ListSearch(self.repair, self.right, pool, Random(seed), **options)
