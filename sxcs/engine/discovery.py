"""Where new rules come from: covering, the niche GA and specify."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import numpy as np

from ..conditions.base import Condition, Representation
from ..memory.memory import Memory, RememberedInput
from ..primitives.types import Array
from ..search.objective import Target
from ..search.repair import Repair
from . import kernels
from .action_selection import ActionSelection
from .credit import CreditScheme
from .evolution import NicheEvolution
from .fitness import FitnessScheme
from .parameters import Parameters
from .population import Population
from .protocols import Selection
from .selection import roulette
from .subsumption import Subsumption
from .trial import Trial

BORROWING = 0.6  # The share of repaired offspring that start from a fit rule of any niche.
SPECIFY_EXPERIENCE = 20  # N_sp
SPECIFY_CHANCE = 0.5  # P_sp


@dataclass
class Discovery:
    parameters: Parameters
    population: Population
    memory: Memory
    representation: Representation
    credit: CreditScheme
    fitness: FitnessScheme
    selection: Selection
    action_selection: ActionSelection
    subsumption: Subsumption
    repair: Repair | None
    evolution: NicheEvolution | None
    rng: Random
    condensing: bool = False  # Selection and deletion go on, but offspring are plain copies.

    @property
    def is_evolving(self) -> bool:
        """Whether a search for an expression is under way."""
        return bool(self.evolution and self.evolution.searches)

    @contextmanager
    def condensation(self) -> Iterator[None]:
        self.condensing = True
        try:
            yield
        finally:
            self.condensing = False

    def cover(self, slot: int, actions: Iterable[int], time: int) -> None:
        """A rule for each of these actions that matches an input."""
        actions = list(actions)
        # Deleting first means that a rule just made is never the one to go.
        self.population.make_room(self.rng, len(actions))
        for action in actions:
            self.adopt(
                self.representation.cover(RememberedInput(self.memory, slot), self.rng),
                action,
                time,
            )

    def adopt(self, condition: Condition, action: int, time: int) -> None:
        """Add a rule that has no parents."""
        population, numbers = self.population, self.memory.clauses.encode(condition)
        action = self.action_selection.for_covering(action)
        twin = population.twin(numbers, action) if self.parameters.macroclassifiers else None
        if twin is None:
            self.credit.admit(population.add(condition, numbers, action, time))
        else:
            population.change(twin, 1)

    def breed(self, trial: Trial, niche: Array, time: int) -> None:
        """Run the GA once in a niche."""
        settings, population, rng = self.parameters, self.population, self.rng
        situation = RememberedInput(self.memory, trial.slot)
        rivals = population.rules.take(niche)
        parents = niche.item(self.selection(rivals, rng)), niche.item(self.selection(rivals, rng))
        if self.condensing:
            self._copy(parents, niche, time)
            return
        conditions = population.conditions[parents[0]], population.conditions[parents[1]]
        unlike = parents[0] != parents[1] or self.representation.obeys_rates
        crossed = rng.random() < settings.crossover_rate and unlike
        if crossed:
            conditions = self.representation.cross(*conditions, rng)
        if self.repair and settings.mutation_rate:
            self._breed_repaired(self.repair, conditions[0], parents[0], trial, time)
        else:
            actions = [population.keys[parent][0] for parent in parents]
            for condition, action, parent in zip(conditions, actions, parents, strict=True):
                condition = self.representation.mutate(condition, situation, rng)
                if rng.random() < settings.mutation_rate:
                    action = self._another_action(action)
                numbers = self.memory.clauses.encode(condition)
                lineage = parents if crossed else (parent, parent)
                self._insert(condition, numbers, action, lineage, niche, time, math.nan)
        population.make_room(rng)

    def specify(self, trial: Trial, time: int) -> None:
        """Lanzi's operator: where a niche errs twice as much as the rest, cover the input anew."""
        population, rng = self.population, self.rng
        everyone, niche = population.rules, population.rules[trial.action_set]
        size, blame = niche["numerosity"].sum(), niche["error"] * niche["numerosity"]
        if (
            not self.condensing
            and niche["experience"] @ niche["numerosity"] > SPECIFY_EXPERIENCE * size
            and blame.sum() / size
            > 2 * (everyone["error"] @ everyone["numerosity"]) / population.size
        ):
            situation = RememberedInput(self.memory, trial.slot)
            condition = self.representation.specify((), situation, SPECIFY_CHANCE, rng)
            self.adopt(condition, trial.action, time)
            population.make_room(rng)

    def _copy(self, parents: Iterable[int], niche: Array, time: int) -> None:
        population = self.population
        for parent in parents:
            action, *numbers = population.keys[parent]
            condition = population.conditions[parent]
            self._insert(condition, numbers, action, (parent, parent), niche, time, math.nan)
        population.make_room(self.rng)

    def _breed_repaired(
        self, repair: Repair, condition: Condition, parent: int, trial: Trial, time: int
    ) -> None:
        """One offspring, made to get this trial's payoff. It is costly, so there is no second."""
        population, clauses, rng = self.population, self.memory.clauses, self.rng
        situation = RememberedInput(self.memory, trial.slot)
        if not self.representation.obeys_rates and rng.random() < BORROWING:
            donor = roulette(population.rules, rng)
            condition = self.representation.borrow(population.conditions[donor], situation, rng)
        else:
            condition = self.representation.mutate(condition, situation, rng)
        matching = [n for n in clauses.encode(condition) if clauses.holds(n, trial.slot)]
        target = Target(
            self.credit.target(trial, parent), self.fitness.statistics.objective, trial.slot
        )
        numbers = repair.improve(matching, target, rng)
        payoff = self.memory.payoffs.item(trial.action, trial.slot)
        lineage, niche = (parent, parent), trial.action_set
        child = self._insert(
            clauses.decode(numbers), numbers, trial.action, lineage, niche, time, payoff
        )
        if child is not None and self.parameters.rehearsal:
            kernels.claim_share(population.rules, child, niche)
        for evolved in self.evolution.offspring(trial.action, target) if self.evolution else ():
            self.adopt(*evolved, time)

    def _insert(
        self,
        condition: Condition,
        numbers: list[int],
        action: int,
        parents: tuple[int, int],
        niche: Array,
        time: int,
        payoff: float,
    ) -> int | None:
        """Add an offspring, and give it back unless another rule took its numerosity."""
        settings, population = self.parameters, self.population
        rate = 0 if self.condensing else settings.mutation_rate
        action = self.action_selection.for_offspring(action, population.keys[parents[0]][0], rate)
        twin = population.twin(numbers, action) if settings.macroclassifiers else None
        if twin is not None:
            if settings.ga_subsumption and (self.condensing or not self.repair):
                twin = self.subsumption.heir(twin, niche)
            population.change(twin, 1)
            return None
        child = population.add(condition, numbers, action, time, parents)
        self.credit.admit(child, parents, payoff)
        if settings.rehearsal:
            self.fitness.rate(np.array([child]))
        return None if self.subsumption.settle(child, niche) else child

    def _another_action(self, action: int) -> int:
        actions = self.memory.actions
        return (action + self.rng.randrange(1, actions)) % actions if actions > 1 else action
