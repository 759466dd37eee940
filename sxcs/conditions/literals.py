"""The simplest clauses: one variable, or one expression, against a constant."""

import math
from collections.abc import Collection
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..primitives import basic
from ..primitives.inputs import Inputs
from ..primitives.terminals import Constant, Level, Variable
from ..primitives.tree import Tree, negate
from ..primitives.types import Array, Boolean, Category
from .language import Language

CUTS = 15  # Stock thresholds for a numeric variable; repair moves them to the exact best place.
LEVELS = 32  # Stock tests are on a variable's most frequent categories.
PAIRS = 200  # The most stock tests of one category column against another.


class Cut(NamedTuple):
    expression: Tree
    above: bool
    value: float


def as_cut(clause: Tree) -> Cut | None:
    """Read a clause as an expression on one side of a threshold."""
    if clause.root not in basic.MIRROR:
        return None
    left, right = clause.operands
    above = clause.root is basic.greater or clause.root is basic.at_least
    if right.is_constant:
        return Cut(left, above, right.root.value)
    return Cut(right, not above, left.root.value) if left.is_constant else None


def cut(language: Language, expression: Tree, above: bool, low: float, high: float) -> Tree | None:
    """A test that separates `low` from `high` with the shortest constant; true above or below."""
    # A difference that is cut just below zero reads best as `a < b`.
    at_zero = high == 0 and expression.root is basic.subtract
    if at_zero and language.has(basic.at_least if above else basic.less):
        return Tree(basic.at_least if above else basic.less, expression, 0)
    if language.has(basic.greater if above else basic.at_most):
        return Tree(basic.greater if above else basic.at_most, expression, shortest(low, high))
    value = -shortest(-high, -low)
    if language.has(basic.at_least if above else basic.less):
        return Tree(basic.at_least if above else basic.less, expression, value)
    if language.has(basic.less if above else basic.at_least):
        return Tree(basic.less if above else basic.at_least, shortest(low, high), expression)
    if language.has(basic.at_most if above else basic.greater):
        return Tree(basic.at_most if above else basic.greater, value, expression)
    return None


def shortest(low: float, high: float) -> float:
    """The number with the fewest digits in [low, high); of several, the nearest the middle."""
    if low <= 0 < high:
        return 0.0
    if low < high:
        middle = low / 2 + high / 2
        first = -math.floor(math.log10(max(abs(low), abs(high))))
        for digits in range(first, first + 17):
            for value in (round(middle, digits), round(low, digits)):
                if low <= value < high:
                    return value
    return low


def among(language: Language, variable: Variable, levels: Collection[Level]) -> Tree | None:
    """A test that is true for these of the known categories, naming the fewer of the two sides."""
    others = [level for level in variable.categories if level not in levels]
    forms = [(basic.equal, basic.is_in, list(levels)), (basic.unequal, basic.not_in, others)]
    for one, many, named in sorted(forms, key=lambda form: len(form[2])):
        if len(named) == 1 and language.has(one):
            return Tree(one, variable, Constant(named[0], Category))
        if len(named) > 1 and language.has(many):
            return Tree(many, variable, tuple(named))
    return None


def as_levels(clause: Tree) -> Variable | None:
    """The category variable that a clause tests against constants, if that is all it does."""
    if clause.root in basic.COMPLEMENT and clause.operands[1].is_constant:
        subject = clause.operands[0].root
        if isinstance(subject, Variable) and subject.ret is Category:
            return subject
    return None


@lru_cache(maxsize=8192)
def bit(variable: Variable, value: bool) -> Tree:
    return Tree(variable) if value else Tree(basic.not_, variable)


def opposite(language: Language, clause: Tree) -> Tree | None:
    """NOT of a clause, if the language can say it."""
    if isinstance(clause.root, Variable):
        return bit(clause.root, False) if language.has(basic.not_) else None
    negation = negate(clause)
    if clause.root is basic.not_ or language.has(negation.root):
        return negation
    return Tree(basic.not_, clause) if language.has(basic.not_) else None


def stock_literals(language: Language, inputs: Inputs) -> list[Tree]:
    """The clauses that repair can always draw on, fitted to the inputs seen."""
    stock: list[Tree | None] = []
    for variable in language.variables:
        column = inputs.columns[variable.name]
        present = column[~np.isnan(column)]
        tests: list[Tree | None] = []
        if variable.ret is Boolean:
            tests.append(bit(variable, True))
        elif variable.ret is Category:
            stock += _category_tests(language, variable, inputs, present)
        else:
            stock += _threshold_tests(language, variable, present)
        if len(present) < len(column) and language.has(basic.is_missing):
            tests.append(Tree(basic.is_missing, variable))
        stock += [*tests, *[opposite(language, test) for test in tests if test]]
    # Between two-valued columns equality is only XOR in disguise.
    wide = [v for v in language.variables if len(v.categories) > 2]
    pairs = [(a, b) for a, b in combinations(wide[:64], 2) if a.categories == b.categories]
    for test in filter(language.has, (basic.equal, basic.unequal)):
        stock += [Tree(test, a, b) for a, b in pairs[:PAIRS]]
    return [clause for clause in stock if clause]


def _category_tests(
    language: Language, variable: Variable, inputs: Inputs, present: Array
) -> list[Tree | None]:
    codes, counts = np.unique(present, return_counts=True)
    frequency = dict(zip(codes.tolist(), counts.tolist(), strict=True))
    known = variable.categories
    common = sorted(known, key=lambda level: -frequency.get(inputs.code(level), 0))[:LEVELS]
    groups = [[level] for level in common]
    if 4 <= len(known) <= 5:
        groups += map(list, combinations(known, 2))
    groups += [[level for level in known if level not in group] for group in groups]
    return [among(language, variable, group) for group in groups if 0 < len(group) < len(known)]


def _threshold_tests(language: Language, variable: Variable, present: Array) -> list[Tree | None]:
    values = np.unique(present)
    below = np.arange(len(values) - 1)
    if len(below) > CUTS:
        quantiles = np.quantile(present, np.linspace(0, 1, CUTS + 2)[1:-1], method="lower")
        below = np.unique(np.searchsorted(values[:-2], quantiles))
    return [
        cut(language, Tree(variable), above, low, high)
        for low, high in zip(values[below].tolist(), values[below + 1].tolist(), strict=True)
        for above in (True, False)
    ]
