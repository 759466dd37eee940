"""Improving a condition against the memory before it joins the population."""

from collections.abc import Callable
from random import Random

import numpy as np

from ..conditions.base import Representation
from ..conditions.language import is_numeric
from ..conditions.literals import as_cut, as_levels, opposite
from ..conditions.sketches import Sketch, Sketcher
from ..conditions.tree import TreeConditions
from ..primitives import basic, extra
from ..primitives.terminals import Variable
from ..primitives.tree import Path, Tree, clauses_of
from ..primitives.types import Boolean
from . import bit_kernels
from .counts import counted
from .memory import Memory
from .scene import Goal, Scene
from .sums import fitted_disc, fitted_product, fitted_sum

__all__ = ["Fit", "Goal", "Repair"]

ALTERNATIVES = 24  # How many parts are tried in a sketch's opening,
SAMPLE = 300  # on how many hits and how many misses.
SUM_SHARE = 0.06  # The share of repairs that fit a whole sum or product,
COUNT_SHARE = 0.1  # and that fit a whole count.
OPENING = "\0opening"
Fit = Callable[[Scene, list[Tree]], Tree | None]


class Repair:
    """Conditions here are lists of clause numbers. Only trees can take clauses of a new shape."""

    def __init__(self, memory: Memory, representation: Representation) -> None:
        self.memory, self.clauses = memory, memory.clauses
        self.representation = representation
        self.language = language = representation.language
        trees = isinstance(representation, TreeConditions)
        self.sketcher: Sketcher | None = getattr(representation, "sketcher", None)
        # Logic over bits and categories is mostly found by adding clauses, which is far cheaper.
        self.reshape_share = 0.7 if language.beyond_logic else 0.03
        self.like_terms = [v for kind, v in language.leaves.items() if is_numeric(kind) and v[1:]]
        self.can_sum = trees and language.has(basic.add) and bool(self.like_terms)
        self.can_count = trees and language.has(basic.add) and language.has(extra.count)
        self.tunable = any(variable.ret is not Boolean for variable in language.variables)

    def improve(self, numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        if self.can_sum and rng.random() < SUM_SHARE:
            product = self.language.has(basic.multiply) and rng.random() < 0.4
            disc = self.language.has(extra.distance) and rng.random() < 0.4
            fit = fitted_disc if disc else fitted_product if product else fitted_sum
            numbers = self.fitted(fit, numbers, goal, rng)
        elif self.sketcher and self.can_count and rng.random() < COUNT_SHARE:
            numbers = self._counted(self.sketcher.tests, numbers, goal, rng)
        elif self.sketcher and rng.random() < self.reshape_share:
            numbers = self._reshaped(self.sketcher, numbers, goal, rng)
        numbers = self.climb(numbers, goal)
        if self.tunable and numbers:
            numbers = self.retune(numbers, rng.randrange(len(numbers)), goal)
        return numbers

    def loss(self, numbers: list[int], goal: Goal) -> float:
        clauses, chosen = self.clauses, np.array(numbers, np.int64)
        return bit_kernels.score(clauses.truth, clauses.facts, chosen, goal.sides, goal.objective)

    def climb(self, numbers: list[int], goal: Goal) -> list[int]:
        """Add the known clauses that help most, and drop those that do not help."""
        clauses, limits = self.clauses, self.language.limits
        found = bit_kernels.climb(
            clauses.truth,
            clauses.facts,
            len(clauses.trees),
            np.array(numbers, np.int64),
            goal.sides,
            goal.slot,
            goal.objective,
            limits.clauses,
            limits.size,
        )
        return found.tolist()  # type: ignore[no-any-return]

    def retune(self, numbers: list[int], position: int, goal: Goal) -> list[int]:
        """Move one clause's constant to the best cut, or its categories to the best set."""
        (clause,) = self.clauses.decode([numbers[position]])
        others = numbers[:position] + numbers[position + 1 :]
        better = None
        if threshold := as_cut(clause):
            better = Scene(self.memory, others, goal).threshold(threshold.expression)
        elif self.sketcher and (variable := as_levels(clause)) and len(variable.categories) > 5:
            # With fewer categories, every set is in stock.
            better = Scene(self.memory, others, goal).levels(variable)
        changed = None if better == clause else self._joined(others, better, goal)
        if changed and self.loss(changed, goal) <= self.loss(numbers, goal):
            return changed
        return numbers

    def fitted(self, fit: Fit, numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        """Put one fitted expression in the place of some of the clauses."""
        others = rng.sample(numbers, rng.randrange(len(numbers))) if numbers else []
        scene = Scene(self.memory, others, goal)
        total = fit(scene.sampled(3 * SAMPLE, rng), rng.choice(self.like_terms))
        return self._joined(others, total and scene.threshold(total), goal) or numbers

    def _counted(self, tests: list[Tree], numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        """Put one count in the place of some of the clauses, starting from their tests."""
        others = rng.sample(numbers, rng.randrange(len(numbers)) // 2) if numbers else []
        replaced = self.clauses.decode(number for number in numbers if number not in others)
        known = set(tests)
        parts = [part for clause in replaced for _, part in clause.subtrees() if part in known]
        start = list({part.variables[0]: part for part in reversed(parts)}.values())
        scene = Scene(self.memory, others, goal)
        total = counted(scene.sampled(SAMPLE, rng), tests, start, rng) if tests else None
        return self._joined(others, total and scene.threshold(total), goal) or numbers

    def _reshaped(
        self, sketcher: Sketcher, numbers: list[int], goal: Goal, rng: Random
    ) -> list[int]:
        """Vary one clause, or start a new one, taking the best part for the variation's opening."""
        others = rng.sample(numbers, len(numbers))
        sketch: Sketch | None
        if others and rng.random() < 0.85:
            # A clause that has already grown is the likeliest to go on growing.
            sizes = self.clauses.facts["size"][others].tolist()
            (clause,) = self.clauses.decode([others.pop(rng.choices(range(len(others)), sizes)[0])])
            sketch = sketcher.vary(clause, rng)
        else:
            sketch = sketcher.fresh(rng)
        kind = self.language.type_of(sketch.tree) if sketch and sketch.tree.variables else None
        if sketch is None or kind is None:
            return numbers
        # The new clause may stand in for several, which it can show only in their absence.
        others = others[: rng.choice([0, len(others) - 1, len(others) - 1, len(others)])]
        tree, scene = sketch.tree, Scene(self.memory, others, goal)
        if sketch.opening is not None:
            tree = _filled(sketcher, tree, sketch.opening, scene.sampled(SAMPLE, rng), rng)
        finished = scene.threshold(tree) if is_numeric(kind) else tree
        return self._joined(others, finished, goal) or numbers

    def _joined(self, others: list[int], clause: Tree | None, goal: Goal) -> list[int] | None:
        """A condition with one more clause, turned round if need be; None if it will not fit."""
        clauses, language = self.clauses, self.language
        for _ in range(2):
            if clause is None or not language.admits(clause):
                break
            if goal.slot < 0 or clauses.holds(clauses.number(clause), goal.slot):
                return clauses.encode(language.trim([*clauses_of(clause), *clauses.decode(others)]))
            clause = opposite(language, clause)
        return None


def _filled(sketcher: Sketcher, tree: Tree, opening: Path, scene: Scene, rng: Random) -> Tree:
    """Try all the alternatives at once: the opening's value is a matrix, a row for each."""
    part = tree
    for position in opening:
        part = part.operands[position]
    parts = sketcher.alternatives(part, ALTERNATIVES, rng)
    if len(parts) < 2 or getattr(part.root, "is_text", False):
        return tree
    open_tree = tree.replace(opening, Tree(Variable(OPENING, part.root.ret)))
    values = scene.inputs(**{OPENING: scene.evaluate(parts)}).evaluate(open_tree)
    test = scene.best(values, scene.language.bits(tree), scene.is_whole(tree, values))
    return tree.replace(opening, parts[test.row]) if test else tree
