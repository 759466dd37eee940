"""The simplest clauses: one variable, or one expression, against a constant."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..primitives import basic
from ..primitives.dates import Hour
from ..primitives.terminals import Constant, Level, Variable
from ..primitives.tree import Tree, negate
from ..primitives.types import Array, Category, Date
from .language import Language

_SINGLE = 2.0**-23  # The relative spacing of float32 numbers,
_EXACT = 2.0**-8  # which hold short multiples of this exactly.
_CALENDAR = ("Y", "M", "D", "h", "m", "s")  # The roundest dates first.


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
    kind = expression.root.ret
    if issubclass(kind, Category):
        return None
    if issubclass(kind, Date) and language.has(basic.at_least if above else basic.less):
        return Tree(basic.at_least if above else basic.less, expression, _roundest_date(low, high))
    if kind.levels or kind is Hour:
        low, high = math.floor(low), math.ceil(high)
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


def is_clear_of(value: float, values: Array) -> bool:
    """Whether a cut parts some values alike in single and in double precision."""
    return value % _EXACT == 0 or not (np.abs(values - value) <= abs(value) * _SINGLE).any()


def shortest(low: float, high: float) -> float:
    """The number with the fewest digits in [low, high); of several, the nearest the middle.

    Where there is room, it parts the two in single precision as well: 0.25, not 0.2 or 0.3.
    """
    if low <= 0 < high:
        return 0.0
    if low < high:
        middle, size = low / 2 + high / 2, max(abs(low), abs(high))
        play = size * _SINGLE if high - low > 4 * size * _SINGLE else 0
        first = -math.floor(math.log10(size))
        for digits in range(first, first + 17):
            for value in (round(middle, digits), round(low, digits)):
                exact = value % _EXACT == 0
                if low + (0 if exact else play) <= value < high - play:
                    return value
    return low


def _roundest_date(low: float, high: float) -> float:
    """The start of the longest stretch of the calendar that begins in (low, high]."""
    latest = np.datetime64(math.floor(high), "s")
    starts = [latest.astype(f"M8[{unit}]").astype("M8[s]").astype(float) for unit in _CALENDAR]
    return float(next((start for start in starts if start > low), high))


def among(language: Language, variable: Variable, levels: Collection[Level]) -> Tree | None:
    """A test that is true for these of the known categories, naming the fewer of the two sides."""
    inside = set(levels)
    others = [level for level in variable.categories if level not in inside]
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
