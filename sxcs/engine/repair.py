"""Improving a condition against the memory before it joins the population."""

import math
import os
from random import Random
from typing import NamedTuple

import numpy as np

from ..conditions.base import Representation
from ..conditions.language import OPERATOR_BITS, WEIGHT_BITS, is_numeric
from ..conditions.literals import among, as_cut, as_levels, cut, opposite
from ..conditions.sketches import Sketch
from ..conditions.tree import TreeConditions
from ..primitives.basic import add
from ..primitives.extra import weigh
from ..primitives.terminals import Variable
from ..primitives.tree import Tree, clauses_of
from ..primitives.types import Array, Boolean
from . import bit_kernels, sums
from .bit_kernels import Objective
from .clauses import members
from .memory import Memory

ALTERNATIVES = 24  # How many leaves are tried in a sketch's opening,
SAMPLE = 300  # on how many hits and how many misses.
SUM_SHARE = float(os.environ.get("SS", 0.04))  # The share of repairs that fit a sum,
SUM_TERMS = 32  # from at most so many variables.
OPENING = "\0opening"


class Goal(NamedTuple):
    sides: Array  # Two bit sets: the hits, and the misses.
    objective: Objective
    slot: int = -1  # An input that the condition must go on matching, if any.


class Scene(NamedTuple):
    """The rows that the other clauses let through: hits, misses, and last the goal's own slot."""

    rows: Array
    hits: int
    objective: Objective
    bits: float
    anchored: bool


class Repair:
    """Conditions here are lists of clause numbers."""

    def __init__(self, memory: Memory, representation: Representation) -> None:
        self.memory = memory
        self.clauses = memory.clauses
        self.representation = representation
        self.language = language = representation.language
        self.sketcher = (
            representation.sketcher if isinstance(representation, TreeConditions) else None
        )
        # Logic over bits and categories is mostly found by adding clauses, which is far cheaper.
        rich = any(is_numeric(s.ret) or not s.primitive.shipped for s in language.signatures)
        self.reshape_share = 0 if self.sketcher is None else 0.7 if rich else 0.03
        numbers = [leaves for kind, leaves in language.leaves.items() if is_numeric(kind)]
        self.terms = [leaf for leaves in numbers for leaf in leaves]
        if not (self.sketcher and language.has(add) and len(self.terms) > 1):
            self.terms = []
        self.tunable = any(variable.ret is not Boolean for variable in language.variables)

    def improve(self, numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        if self.terms and rng.random() < SUM_SHARE:
            numbers = self.summed(numbers, goal, rng)
        elif rng.random() < self.reshape_share:
            numbers = self.reshape(numbers, goal, rng)
        numbers = self.climb(numbers, goal)
        if self.tunable and numbers:
            numbers = self.retune(numbers, rng.randrange(len(numbers)), goal)
        return numbers

    def loss(self, numbers: list[int], goal: Goal) -> float:
        clauses = self.clauses
        chosen = np.array(numbers, np.int64)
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
            better = self.threshold(threshold.expression, self.scene(others, goal))
        elif self.sketcher and (variable := as_levels(clause)) and len(variable.categories) > 5:
            better = self._levels(variable, self.scene(others, goal))
        changed = None if better == clause else self.joined(others, better, goal)
        return (
            changed if changed and self.loss(changed, goal) <= self.loss(numbers, goal) else numbers
        )

    def reshape(self, numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        """Vary one clause, or start a new one, taking the best leaf for the variation's opening."""
        assert self.sketcher is not None
        others = rng.sample(numbers, len(numbers))
        if others and rng.random() < 0.85:
            # A clause that has already grown is the likeliest to go on growing.
            sizes = self.clauses.facts["size"][others].tolist()
            (clause,) = self.clauses.decode([others.pop(rng.choices(range(len(others)), sizes)[0])])
            sketch = self.sketcher.vary(clause, rng)
        else:
            sketch = self.sketcher.fresh(rng)
        # The new clause may stand in for several, which it can show only in their absence.
        others = others[: rng.choice([0, len(others) - 1, len(others) - 1, len(others)])]
        if sketch is None or not sketch.tree.variables:
            return numbers
        return self.joined(others, self._finish(sketch, others, goal, rng), goal) or numbers

    def summed(self, numbers: list[int], goal: Goal, rng: Random) -> list[int]:
        """Put one fitted sum in the place of some of the clauses."""
        others = rng.sample(numbers, rng.randrange(len(numbers))) if numbers else []
        terms = self.terms
        if len(terms) > SUM_TERMS or rng.random() < 0.5:
            used = {v for clause in self.clauses.decode(numbers) for v in clause.variables}
            drawn = rng.sample(terms, rng.randint(2, min(len(terms), SUM_TERMS)))
            terms = [term for term in terms if term.root in used or term in drawn]
        scene = self.scene(others, goal, rng, 3 * SAMPLE)
        inputs = self.memory.inputs(scene.rows)
        values = np.array([inputs.evaluate(term) for term in terms])
        if not 1 < scene.hits < len(scene.rows) - 2:
            return numbers
        weighted = self.language.has(weigh)
        path = sums.weight_path(values[:, :-1], scene.hits)
        forms = [form for weights in path for form in sums.roundings(weights, weighted)]
        if not forms:
            return numbers
        weights = np.array(forms)
        with np.errstate(all="ignore"):
            totals = weights @ np.nan_to_num(values)
        totals[(weights != 0) @ np.isnan(values)] = np.nan
        term_bits = self.language.bits(terms[0]) + OPERATOR_BITS
        bits = term_bits * (weights != 0) + WEIGHT_BITS * ~np.isin(weights, (-1, 0, 1))
        row, *_ = _best_cut(totals, scene, bits.sum(axis=1))
        total = sums.spelled(terms, weights[row], self.language) if row >= 0 else None
        clause = total and self.threshold(total, self.scene(others, goal))
        return self.joined(others, clause, goal) or numbers

    def joined(self, others: list[int], clause: Tree | None, goal: Goal) -> list[int] | None:
        """A condition with one more clause, turned round if need be; None if it will not fit."""
        if clause is None or not self.language.admits(clause):
            return None
        clauses = self.clauses
        if goal.slot >= 0 and not clauses.holds(clauses.number(clause), goal.slot):
            clause = opposite(self.language, clause)
            if not clause or not self.language.admits(clause):
                return None
            if not clauses.holds(clauses.number(clause), goal.slot):
                return None
        return clauses.encode(self.language.trim([*clauses_of(clause), *clauses.decode(others)]))

    def scene(
        self, others: list[int], goal: Goal, rng: Random | None = None, sample: int = SAMPLE
    ) -> Scene:
        """With a generator, a sample of the rows, and an objective that makes up for it."""
        matched = self.clauses.matches(others)
        hits, misses = members(matched & goal.sides[0]), members(matched & goal.sides[1])
        objective = goal.objective
        if rng:
            hits, hit_weight = _thin(hits, objective.hit_weight, sample, rng)
            misses, miss_weight = _thin(misses, objective.miss_weight, sample, rng)
            objective = Objective(objective.caution, objective.per_bit, hit_weight, miss_weight)
        rows = np.concatenate([hits, misses, [max(goal.slot, 0)]])
        bits = float(self.clauses.facts["bits"][others].sum())
        return Scene(rows, len(hits), objective, bits, goal.slot >= 0)

    def threshold(self, expression: Tree, scene: Scene) -> Tree | None:
        values = self.memory.inputs(scene.rows).evaluate(expression)
        row, above, low, high = _best_cut(values[None], scene, self.language.bits(expression))
        return None if row < 0 else cut(self.language, expression, above, low, high)

    def _finish(self, sketch: Sketch, others: list[int], goal: Goal, rng: Random) -> Tree | None:
        tree = sketch.tree
        kind = self.language.type_of(tree)
        if kind is None:
            return None
        if sketch.opening is not None:
            tree = self._fill(tree, sketch.opening, self.scene(others, goal, rng), rng)
        return self.threshold(tree, self.scene(others, goal)) if is_numeric(kind) else tree

    def _fill(self, tree: Tree, opening: tuple[int, ...], scene: Scene, rng: Random) -> Tree:
        """Try all the alternatives at once: the opening's value is a matrix, a row for each."""
        assert self.sketcher is not None
        leaf = tree
        for position in opening:
            leaf = leaf.operands[position]
        leaves = self.sketcher.alternatives(leaf, ALTERNATIVES, rng)
        if len(leaves) < 2 or (not leaf.operands and getattr(leaf.root, "is_text", False)):
            return tree
        inputs = self.memory.inputs(scene.rows)
        matrix = np.array([inputs.evaluate(alternative) for alternative in leaves])
        open_tree = tree.replace(opening, Tree(Variable(OPENING, leaf.root.ret)))
        values = self.memory.inputs(scene.rows, **{OPENING: matrix}).evaluate(open_tree)
        row, *_ = _best_cut(values, scene, self.language.bits(tree))
        return tree if row < 0 else tree.replace(opening, leaves[row])

    def _levels(self, variable: Variable, scene: Scene) -> Tree | None:
        """The best set of categories is a threshold on each category's share of hits."""
        column = self.memory.inputs(scene.rows).columns[variable.name]
        codes, which = np.unique(column, return_inverse=True)
        shares = np.bincount(which[: scene.hits], minlength=len(codes)) / np.bincount(which)
        shares[np.isnan(codes)] = np.nan
        row, above, low, _ = _best_cut(
            shares[which][None], scene, self.language.bits(Tree(variable))
        )
        if row < 0 or not above:
            return None
        level = self.memory.levels[variable].get
        kept = [level(code) for code in codes[shares > low].tolist()]
        shed = [level(code) for code in codes[shares <= low].tolist()]
        # Categories that do not occur here go to the side that is not named.
        chosen = [
            c
            for c in variable.categories
            if (c in kept if len(kept) <= len(shed) else c not in shed)
        ]
        return among(self.language, variable, chosen)


def _best_cut(values: Array, scene: Scene, bits: float | Array) -> tuple[int, bool, float, float]:
    anchors = values[:, -1].copy() if scene.anchored else np.full(len(values), math.inf)
    hits, misses = np.sort(values[:, : scene.hits]), np.sort(values[:, scene.hits : -1])
    costs = np.full(len(values), scene.bits + bits)
    return bit_kernels.best_cut(hits, misses, anchors, scene.objective, costs)


def _thin(rows: Array, weight: float, sample: int, rng: Random) -> tuple[Array, float]:
    """Evenly spaced rows from a random start, and what each then stands for."""
    stride = -(-len(rows) // sample)
    return (
        (rows[rng.randrange(stride) :: stride], weight * stride) if stride > 1 else (rows, weight)
    )
