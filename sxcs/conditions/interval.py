"""An interval for each variable: Wilson's centre and spread, or unordered bounds."""

import math
from random import Random

from ..primitives import basic
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Boolean, Category
from .base import Condition, Representation, Situation, chosen
from .literals import as_cut

# As shares of a variable's span:
SPREAD = 0.5  # s_0, the farthest that covering puts an end from the input.
STEP = 0.1  # m, the largest step of a mutation.
Pair = tuple[float, float]


class IntervalConditions(Representation):
    """Centre and spread. Each end is a clause, and an end past its variable's span is left open.

    The pair of alleles is read back from the clauses. A Boolean variable is a ternary position.
    """

    primitives = (basic.and_, basic.not_, basic.greater, basic.at_most)
    tests_per_variable = 2
    overhang = STEP  # How far past the span an open end is taken to lie.
    _stocked: dict[str, Pair] = {}  # noqa: RUF012 (It is replaced, never changed.)

    @staticmethod
    def objection(variable: Variable) -> str | None:
        if variable.ret is Category:
            return "a category: leave it out, or use tree, messy or ternary conditions"
        return None

    def alleles(self, low: float, high: float, rng: Random) -> Pair:
        return low / 2 + high / 2, high / 2 - low / 2

    def ends(self, centre: float, spread: float) -> Pair:
        return centre - abs(spread), centre + abs(spread)

    def around(self, value: float, reach: float, rng: Random) -> Pair:
        """The ends that covering gives."""
        return self.ends(value, rng.uniform(0, reach))

    def take_stock(self, stock: list[Tree]) -> None:
        """A variable that declares no bounds spans the stock's thresholds, and a little more."""
        cuts: dict[str, list[float]] = {}
        for threshold in filter(None, map(as_cut, stock)):
            cuts.setdefault(threshold.expression.root.name, []).append(threshold.value)
        margins = {name: (max(at) - min(at)) * STEP or 1.0 for name, at in cuts.items()}
        self._stocked = {n: (min(at) - margins[n], max(at) + margins[n]) for n, at in cuts.items()}

    def specify(
        self, condition: Condition, situation: Situation, chance: float, rng: Random
    ) -> Condition:
        positions, clauses = _by_variable(condition), list(condition)
        for variable in chosen(self.language.variables, chance, rng):
            if variable.name not in positions:
                clauses += self._covering(variable, situation, rng)
        return self.fitted(clauses, rng)

    def borrow(self, donor: Condition, situation: Situation, rng: Random) -> Condition:
        clauses: list[Tree] = []
        for own in _by_variable(donor).values():
            holds = all(map(situation.holds, own))
            clauses += own if holds else self._covering(own[0].variables[0], situation, rng)
        return self.fitted(clauses, rng)

    def cross(self, a: Condition, b: Condition, rng: Random) -> tuple[Condition, Condition]:
        """Two-point crossover, whose points may fall between the alleles of one interval."""
        start, stop = sorted(rng.randrange(2 * len(self.positions) + 1) for _ in range(2))
        mother, father = _by_variable(a), _by_variable(b)
        children: tuple[list[Tree], list[Tree]] = ([], [])
        for name in mother | father:
            position = self.positions[name]
            variable = self.language.variables[position]
            first, second = (start <= 2 * position + at < stop for at in (0, 1))
            own = mother.get(name, []), father.get(name, [])
            if first != second and own[0] != own[1] and (span := self._span(variable)):
                (p, q), (r, s) = (self._read(clauses, span, rng) for clauses in own)
                own = (
                    self._clauses(variable, *self.ends(p, s)),
                    self._clauses(variable, *self.ends(r, q)),
                )
            children[first].extend(own[0])
            children[not first].extend(own[1])
        return self.fitted(children[0], rng), self.fitted(children[1], rng)

    def mutate(self, condition: Condition, situation: Situation, rng: Random) -> Condition:
        """Each allele may take a small step. As published, the result need not match."""
        positions = _by_variable(condition)
        alleles = range(2 * len(self.positions))
        for position, which in (divmod(at, 2) for at in chosen(alleles, self.mutation_rate, rng)):
            variable = self.language.variables[position]
            own = positions.get(variable.name, [])
            if span := self._span(variable):
                pair = list(self._read(own, span, rng))
                pair[which] += rng.uniform(-STEP, STEP) * (span[1] - span[0])
                positions[variable.name] = self._clauses(variable, *self.ends(*pair))
            elif which:
                positions[variable.name] = [] if own else self._covering(variable, situation, rng)
        return self.fitted([clause for own in positions.values() for clause in own], rng)

    def _span(self, variable: Variable) -> Pair | None:
        if variable.ret is Boolean:
            return None
        low, high = variable.bounds or (0, 0)
        return (low, high) if 0 < high - low < 1e30 else self._stocked.get(variable.name)

    def _covering(self, variable: Variable, situation: Situation, rng: Random) -> list[Tree]:
        value, span = situation.value(variable), self._span(variable)
        if span is None or math.isnan(value):
            test = self.test(variable, situation, rng)
            return [test] if test else []
        ends = self.around(value, SPREAD * (span[1] - span[0]), rng)
        return list(filter(situation.holds, self._clauses(variable, *ends)))

    def _read(self, clauses: list[Tree], span: Pair, rng: Random) -> Pair:
        margin = self.overhang * (span[1] - span[0])
        cuts = list(filter(None, map(as_cut, clauses)))
        low = max([cut.value for cut in cuts if cut.above], default=span[0] - margin)
        high = min([cut.value for cut in cuts if not cut.above], default=span[1] + margin)
        return self.alleles(low, high, rng)

    def _clauses(self, variable: Variable, low: float, high: float) -> list[Tree]:
        least, most = self._span(variable) or (low, high)
        if not 0 < most - least < math.inf:
            return []
        digits = 3 - math.floor(math.log10(most - least))  # Finer ends would only be noise.
        ends = (basic.greater, low, low > least), (basic.at_most, high, high < most)
        return [Tree(test, variable, round(end, digits)) for test, end, closed in ends if closed]


class UnorderedConditions(IntervalConditions):
    """Stone and Bull's two bounds, of which either may be the lower."""

    overhang = STEP / 2

    def alleles(self, low: float, high: float, rng: Random) -> Pair:
        return (low, high) if rng.random() < 0.5 else (high, low)

    def ends(self, one: float, other: float) -> Pair:
        return min(one, other), max(one, other)

    def around(self, value: float, reach: float, rng: Random) -> Pair:
        return value - rng.uniform(0, reach), value + rng.uniform(0, reach)


def _by_variable(condition: Condition) -> dict[str, list[Tree]]:
    positions: dict[str, list[Tree]] = {}
    for clause in condition:
        positions.setdefault(clause.variables[0].name, []).append(clause)
    return positions
