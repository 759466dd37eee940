"""The fitness schemes: accuracy, shared within the action set, or strength."""

import math

from ..primitives.types import Array
from . import kernels
from .parameters import Parameters
from .population import Population
from .statistics import PayoffStatistics


class Accuracy:
    """Wilson's: accuracy falls off past epsilon_0, by a power law or exponentially."""

    complete_map = True  # Every action needs a rule, the wrong ones too.

    def __init__(
        self, parameters: Parameters, population: Population, statistics: PayoffStatistics
    ) -> None:
        self.parameters = parameters
        self.population = population
        self.statistics = statistics

    def rate(self, members: Array) -> None:
        settings = self.parameters
        kernels.rate_accuracy(
            self.population.rules,
            members,
            self.statistics.error_threshold,
            float(settings.accuracy_falloff),
            float(settings.accuracy_power),
            settings.fitness == "exponential",
        )

    def update(self, action_set: Array) -> None:
        self.rate(action_set)
        beta = float(self.parameters.learning_rate)
        kernels.share_fitness(self.population.rules, action_set, beta, beta * self.fading)

    @property
    def fading(self) -> float:
        """How fast fitness falls, relative to how fast it rises."""
        return 1.0

    @property
    def weighting(self) -> int:
        """How the prediction array weighs the rules of an action."""
        return kernels.BY_FITNESS if self.complete_map else kernels.BY_NUMEROSITY

    def standard(self, rule: int) -> tuple[int, float, float]:
        """The experience to pass, the error to stay under and the accuracy to reach to subsume."""
        return self.parameters.subsumption_threshold, self.statistics.error_threshold, 0.0


class Confidence(Accuracy):
    """Accuracy from the pessimistic error, so that noise is not fitted and needs no threshold."""

    @property
    def fading(self) -> float:
        """Late on, a rule may be best only in a rare niche, and must last between visits."""
        return max(
            0.05, self.statistics.objective.hit_weight / self.statistics.objective.miss_weight
        )

    @property
    def weighting(self) -> int:
        """Fitness that fades slowly flatters a refuted rule; a review works it out afresh."""
        return kernels.BY_FITNESS if self.statistics.sequential else kernels.BY_CONFIDENCE

    def rate(self, members: Array) -> None:
        kernels.rate_confidence(
            self.population.rules,
            members,
            self.statistics.objective,
            float(self.parameters.accuracy_power),
        )

    def standard(self, rule: int) -> tuple[int, float, float]:
        return 0, math.inf, float(self.population.rules["accuracy"][rule])


class Strength(Accuracy):
    """Kovacs's comparison: fitness is the prediction itself, and is not shared."""

    complete_map = False

    def rate(self, members: Array) -> None:
        kernels.rate_strength(
            self.population.rules, members, min(self.statistics.memory.lowest, 0.0)
        )

    def update(self, action_set: Array) -> None:
        self.rate(action_set)


SCHEMES: dict[str, type[Accuracy]] = {
    "power": Accuracy,
    "exponential": Accuracy,
    "confidence": Confidence,
    "strength": Strength,
}
