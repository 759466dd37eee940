"""The traditional syntax: a string with a position for each variable, holding a value or #."""

from random import Random

from ..primitives import basic
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Boolean, Category
from .base import Condition, Representation, Situation, chosen


class TernaryConditions(Representation):
    """A specified position is a clause. A category's position holds one of its values."""

    primitives = (basic.and_, basic.not_, basic.equal)
    tests_per_variable = 1

    @staticmethod
    def objection(variable: Variable) -> str | None:
        if variable.ret is Boolean or variable.ret is Category:
            return None
        return "a number: declare it categorical, or use tree, messy or interval conditions"

    def cross(self, a: Condition, b: Condition, rng: Random) -> tuple[Condition, Condition]:
        """Two-point crossover."""
        start, stop = sorted(rng.randrange(len(self.positions) + 1) for _ in range(2))
        children: tuple[list[Tree], list[Tree]] = ([], [])
        for side, parent in enumerate((a, b)):
            for clause in parent:
                swapped = start <= self.positions[clause.variables[0].name] < stop
                children[side ^ swapped].append(clause)
        return self.fitted(children[0], rng), self.fitted(children[1], rng)

    def mutate(self, condition: Condition, situation: Situation, rng: Random) -> Condition:
        """Niche mutation: a value becomes #, and a # becomes the current input's value."""
        touched = chosen(self.language.variables, self.mutation_rate, rng)
        if not touched:
            return condition
        string = {clause.variables[0].name: clause for clause in condition}
        for variable in touched:
            if not string.pop(variable.name, None) and (
                test := self.test(variable, situation, rng)
            ):
                string[variable.name] = test
        return self.fitted(list(string.values()), rng)
