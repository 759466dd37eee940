"""Decision lists over the memory's bit sets, and their description length, errors included."""

import math
from typing import NamedTuple

import numpy as np

from ..conditions.base import Condition
from ..memory.bitsets import count
from ..memory.clauses import ALWAYS, ClauseTable
from ..primitives.types import Array
from ..search.objective import Objective

RULE_BITS = 4.0  # What a rule costs besides its clauses.
THEORY_WEIGHT = 0.8  # Many conditions say the same, so their bits overstate their freedom.
EXACT_ERROR_BITS = 1e4


class Entry(NamedTuple):
    numbers: list[int]
    action: int
    matched: Array
    bits: float


class DecisionList(NamedTuple):
    entries: tuple[Entry, ...]
    default: int


class Description:
    """`right` holds, for each action, the bit set of the remembered inputs where it is right.

    With `exact`, no shortening is worth an error. `evidence` is what one row is worth.
    """

    def __init__(self, clauses: ClauseTable, right: Array, exact: bool, evidence: float) -> None:
        self.clauses, self.right = clauses, right
        self.exact, self.evidence = exact, evidence
        self.rows: Array = np.bitwise_or.reduce(right) & clauses.truth[ALWAYS]
        self.size = int(count(self.rows))

    def entry(self, numbers: list[int], action: int) -> Entry:
        bits = RULE_BITS + sum(self.clauses.facts["bits"][numbers].tolist())
        return Entry(numbers, action, self.clauses.matches(numbers) & self.rows, bits)

    def draft(self, rules: DecisionList) -> list[tuple[Condition, int]]:
        return [(self.clauses.decode(entry.numbers), entry.action) for entry in rules.entries]

    def wrong(self, rules: DecisionList) -> Array:
        return self.rows & ~self._right_from(rules)[0]  # type: ignore[no-any-return]

    def cost(self, rules: DecisionList) -> float:
        return self.theory_bits(rules) + self.error_bits(int(count(self.wrong(rules))))

    def theory_bits(self, rules: DecisionList) -> float:
        return THEORY_WEIGHT * sum(entry.bits for entry in rules.entries)

    def error_bits(self, errors: float) -> float:
        """The bits that say which rows are wrong, and what is right for them."""
        if self.exact:
            return EXACT_ERROR_BITS * errors
        others = max(len(self.right) - 1, 1)
        size, wrong = self.size * self.evidence, errors * self.evidence
        capped = min(wrong, size * others / (others + 1))  # Past chance, errors get no cheaper.
        ways = math.lgamma(size + 1) - math.lgamma(capped + 1) - math.lgamma(size - capped + 1)
        return ways / math.log(2) + capped * math.log2(others) + 0.1 * (wrong - capped)

    def _net_gain(self, rules: DecisionList) -> Objective:
        """The price of a bit in errors, at the list's present error rate."""
        errors = max(int(count(self.wrong(rules))), 1)
        error_bits = max(self.error_bits(errors) - self.error_bits(errors - 1), 0.1)
        return Objective(0.0, THEORY_WEIGHT / error_bits)

    def _with(self, rules: DecisionList, position: int, entry: Entry) -> DecisionList:
        entries = (*rules.entries[:position], entry, *rules.entries[position:])
        left = self.rows & ~np.bitwise_or.reduce([entry.matched for entry in entries])
        return DecisionList(entries, self._commonest(left))

    def _reach(self, rules: DecisionList) -> Array:
        """For each position, and then the default, the rows that get that far."""
        passed = np.array([self.rows, *(~entry.matched for entry in rules.entries)])
        return np.bitwise_and.accumulate(passed)

    def _right_from(self, rules: DecisionList) -> Array:
        """For each position, and then the default, where the list from there on is right."""
        right = [self.right[rules.default]]
        for entry in reversed(rules.entries):
            right.append(right[-1] ^ (entry.matched & (right[-1] ^ self.right[entry.action])))
        return np.array(right[::-1])

    def _commonest(self, rows: Array) -> int:
        return int(np.argmax(count(self.right & (rows if rows.any() else self.rows))))
