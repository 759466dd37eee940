"""Saying a decision list as briefly as possible without changing an answer."""

from collections.abc import Iterator

import numpy as np

from ...conditions.base import Condition
from ...conditions.language import Language
from ...conditions.literals import as_cut, cut
from ...primitives.inputs import Inputs
from ...primitives.tree import Tree, clauses_of, conjoin
from ...primitives.types import Array
from ...symbolic import rewrites, simplify


def tidy(conditions: list[Condition], inputs: Inputs, language: Language) -> list[Tree]:
    """Simpler conditions that take the same rows, each among those that reach it."""
    trees = []
    reach = np.ones(inputs.rows, bool)
    for condition in conditions:
        rows = inputs.take(np.flatnonzero(reach))
        trees.append(_briefest(condition, rows, language))
        reach &= ~inputs.holds(trees[-1])
    return trees


def _briefest(condition: Condition, inputs: Inputs, language: Language) -> Tree:
    clauses, taken = list(condition), inputs.holds(conjoin(condition))
    for position in range(len(clauses)):
        others = inputs.holds(conjoin(clauses[:position] + clauses[position + 1 :]))
        rows, wanted = inputs.take(np.flatnonzero(others)), taken[others]
        for form in _forms(_rounded(clauses[position], rows, wanted, language)):
            if _sayable(form, language) and np.array_equal(rows.holds(form), wanted):
                clauses[position] = _rounded(form, rows, wanted, language)
                break
    order = {variable: position for position, variable in enumerate(language.variables)}
    tree = conjoin(sorted(clauses, key=lambda clause: order[clause.variables[0]]))
    simpler = simplify(tree)
    return simpler if all(_sayable(c, language) for c in clauses_of(simpler)) else tree


def _forms(clause: Tree) -> Iterator[Tree]:
    if len(clause) > 3:
        yield from rewrites(clause)
    yield clause


def _rounded(clause: Tree, inputs: Inputs, wanted: Array, language: Language) -> Tree:
    """The same cut with the shortest constant that splits these rows as it does."""
    threshold = as_cut(clause)
    if threshold is None:
        return clause
    values = inputs.evaluate(threshold.expression)
    upper = (wanted == threshold.above) & ~np.isnan(values)
    lower = (wanted != threshold.above) & ~np.isnan(values)
    if not upper.any() or not lower.any():
        return clause
    low, high = float(values[lower].max()), float(values[upper].min())
    shorter = cut(language, threshold.expression, threshold.above, low, high)
    # Of two constants as short, the one that learning chose sits better between the classes.
    if shorter is None or _digits(shorter) >= _digits(clause):
        return clause
    return shorter


def _digits(clause: Tree) -> int:
    (constant,) = [operand.root.value for operand in clause.operands if operand.is_constant]
    return len(f"{abs(constant):.15e}".partition("e")[0].replace(".", "").rstrip("0"))


def _sayable(clause: Tree, language: Language) -> bool:
    return language.admits(clause) and language.speaks(clause)
