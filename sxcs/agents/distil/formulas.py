"""Lists for one number of a continuous action, whose outcomes are constants or clipped sums."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...primitives.inputs import Inputs
from ...primitives.tree import Tree
from ...primitives.types import Array
from ...rules.rule import Rule
from ...rules.ruleset import RuleSet
from .lines import Lines

MINOR = 0.15  # A term with less than this share of the largest one's effect is dropped.
GATES = 2  # The best tests between two formulas that are drafted.
FITS = 8


def preferred(gains: Array, levels: Array) -> Array:
    """The top of the parabola through the gains of a control's three levels, within its bounds."""
    low, middle, high = gains
    bend = np.minimum(low - 2 * middle + high, -1e-300)
    offset = np.clip(low - high, 2 * bend, -2 * bend) / (2 * bend)
    return np.interp(offset, (-1, 0, 1), levels)  # type: ignore[no-any-return]


@dataclass
class Formulas:
    """`wanted` is the best value in each row of `inputs`, and `weights` what is at stake there."""

    name: str
    low: float
    high: float
    lines: Lines
    inputs: Inputs
    wanted: Array
    weights: Array

    def drafts(self, lists: list[RuleSet], gates: list[Tree]) -> Iterator[RuleSet]:
        """Some lists of levels, as they are and with fitted formulas; then one formula, and two."""
        for rules in lists:
            yield replace(rules, default=Tree(rules.default), target=self.name)  # type: ignore[arg-type]
            yield self._fitted(rules)
        yield self._fitted(replace(lists[0], rules=()))
        gated = [self._fitted(replace(lists[0], rules=(Rule(gate, 0),))) for gate in gates]
        yield from sorted(gated, key=self.error)[:GATES]

    def error(self, rules: RuleSet) -> float:
        return float(self.weights @ (rules.predict(self.inputs) - self.wanted) ** 2)

    def _fitted(self, rules: RuleSet) -> RuleSet:
        deciders = rules.deciders(self.inputs)
        *formulas, default = [self._formula(deciders == at) for at in range(len(rules) + 1)]
        fitted = tuple(Rule(r.condition, f) for r, f in zip(rules, formulas, strict=True))
        return RuleSet(fitted, default, rules.variables, self.name)

    def _formula(self, rows: Array) -> Tree:
        """Least squares, in which it is no error to overshoot a bound that is wanted."""
        design, wanted, weights = self.lines.design[rows], self.wanted[rows], self.weights[rows]
        sizes = design.std(axis=0) if rows.any() else np.zeros(design.shape[1])
        terms, line = np.ones(len(sizes), bool), np.zeros(len(sizes))
        for fit in range(FITS):
            counted = weights * (np.clip(design @ line, self.low, self.high) != wanted) ** bool(fit)
            weighted = design[:, terms].T * (counted + 0.01 * weights)
            ridge = np.eye(terms.sum()) * (1e-4 * (counted.sum() or weights.sum()) + 1e-300)
            target = np.where(counted > 0, wanted, design @ line)
            line = np.zeros(len(sizes))
            line[terms] = np.linalg.solve(weighted @ design[:, terms] + ridge, weighted @ target)
            if fit == FITS // 2:
                effects = np.abs(line * sizes)[1:]
                terms[1:] = effects > MINOR * effects.max(initial=0)
        return self.lines.formula(line, self.low, self.high)
