"""Merging rules that say the same, and absorbing those that say less. Always on a proof."""

from ..memory.clauses import ClauseTable
from ..primitives.tree import conjoin
from ..primitives.types import Array
from ..symbolic import implies
from . import kernels
from .fitness import Accuracy
from .parameters import Parameters
from .population import Population


class Subsumption:
    def __init__(
        self,
        parameters: Parameters,
        population: Population,
        clauses: ClauseTable,
        fitness: Accuracy,
    ) -> None:
        self.parameters = parameters
        self.population = population
        self.clauses = clauses
        self.fitness = fitness

    def settle(self, child: int, niche: Array) -> bool:
        """Hand an offspring's numerosity to a rule that subsumes or equals it; say if one did."""
        settings, population = self.parameters, self.population
        for rule, verdict, good, converse in self._candidates(child, niche):
            may_subsume = good and settings.ga_subsumption
            may_merge = converse != kernels.REFUTED and settings.macroclassifiers
            if not (may_subsume or may_merge) or not self._proved(verdict, rule, child):
                continue
            equivalent = may_merge and self._proved(converse, child, rule)
            if equivalent or may_subsume:
                condition, numbers = population.conditions[child], list(population.numbers(child))
                population.absorb(rule, child)
                if equivalent and _size(condition) < _size(population.conditions[rule]):
                    population.place(rule, condition, numbers, population.keys[rule][0])
                return True
        return False

    def heir(self, twin: int, niche: Array) -> int:
        """The rule that gains from an offspring just like `twin`: its subsumer, if any."""
        for rule, verdict, good, converse in self._candidates(twin, niche):
            if good and converse != kernels.PROVED and self._proved(verdict, rule, twin):
                return rule
        return twin

    def sweep(self, action_set: Array) -> None:
        """Action-set subsumption: the most general good rule absorbs all that it covers."""
        population, clauses = self.population, self.clauses
        pairs = kernels.subsumed_in_set(
            population.rules,
            population.clauses,
            clauses.facts,
            clauses.truth,
            action_set,
            self.parameters.subsumption_threshold,
            self.fitness.statistics.error_threshold,
        )
        for general, specific, verdict in pairs.tolist():
            if self._proved(verdict, general, specific):
                population.absorb(general, specific)

    def _candidates(self, child: int, niche: Array) -> list[list[int]]:
        population, clauses = self.population, self.clauses
        return kernels.possible_subsumers(  # type: ignore[no-any-return]
            population.rules,
            population.clauses,
            clauses.facts,
            clauses.truth,
            niche,
            child,
            *self.fitness.standard(child),
        ).tolist()

    def _proved(self, verdict: int, general: int, specific: int) -> bool:
        if verdict != kernels.OPEN or not self.parameters.proofs:
            return verdict == kernels.PROVED
        given = self.population.numbers(specific)
        wanted = [number for number in self.population.numbers(general) if number not in given]
        return implies(conjoin(self.clauses.decode(given)), conjoin(self.clauses.decode(wanted)))


def _size(condition: tuple[list[object], ...]) -> int:
    return sum(len(clause) + 1 for clause in condition)
