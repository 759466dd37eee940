"""How a rule comes by its prediction and error: the published update, or rehearsal."""

import math
from typing import Any

import numpy as np

from ..memory.memory import Memory
from ..primitives.types import Array
from ..search.kernels import split
from . import kernels
from .parameters import Parameters
from .population import Population
from .statistics import PayoffStatistics
from .trial import Trial


class Credit:
    """The Widrow-Hoff update. An offspring keeps what it inherits."""

    def __init__(
        self,
        parameters: Parameters,
        population: Population,
        memory: Memory,
        statistics: PayoffStatistics,
    ) -> None:
        self.parameters = parameters
        self.population = population
        self.memory = memory
        self.statistics = statistics

    def prepare(self, match_set: Array, slot: int) -> None:
        """Bring the predictions of a match set up to date for its input."""

    def introduce(self, rule: int, parent: int | None, payoff: float) -> None:
        """Give a new rule its first parameters. The payoff is NaN when the rule covers."""

    def target(self, trial: Trial, parent: int) -> Array:
        """The remembered trials that an offspring should match, and those it should not."""
        memory = self.memory
        return split(
            memory.payoffs[trial.action],
            memory.size,
            memory.payoffs.item(trial.action, trial.slot),
            self.statistics.tolerance,
            memory.clauses.truth.shape[1],
        )

    def inherit(self, rule: int, source: "Credit", theirs: int) -> None:
        """Take over whatever it keeps of its own about a rule from another controller."""

    def snapshot(self) -> Any:
        """Any state of its own, as JSON values."""

    def restore(self, state: Any) -> None:
        """Take back what `snapshot` gave, once the population is in place."""

    def update(self, trial: Trial) -> None:
        settings = self.parameters
        kernels.widrow_hoff(
            self.population.rules,
            trial.action_set,
            trial.payoff,
            float(settings.learning_rate),
            bool(settings.gradient),
            float(settings.noise_rate),
        )


class Rehearsal(Credit):
    """A rule's parameters are those of the remembered trials that it matches."""

    def introduce(self, rule: int, parent: int | None, payoff: float) -> None:
        self.rehearse(np.array([rule]), payoff)

    def update(self, trial: Trial) -> None:
        rules, statistics = self.population.rules, self.statistics
        if trial.replayed:
            return
        if statistics.world_changed:
            self.memory.forget_payoffs()
            self.memory.record(trial.slot, trial.action, trial.payoff)
            rules["experience"] = 0
            statistics.surprise = statistics.recent_surprise
            trial.remembered = math.nan
        if math.isnan(trial.remembered):
            kernels.count_trial(
                rules, trial.action_set, trial.payoff, statistics.tolerance, self.memory.limit
            )
        elif trial.payoff != trial.remembered or trial.payoff != trial.expected:
            self.rehearse(trial.action_set)

    def rehearse(self, members: Array, centre: float = math.nan) -> None:
        population, clauses = self.population, self.memory.clauses
        kernels.rehearse(
            population.rules,
            members,
            population.clauses,
            clauses.truth,
            clauses.facts,
            self.memory.payoffs,
            centre,
            self.statistics.tolerance,
        )
