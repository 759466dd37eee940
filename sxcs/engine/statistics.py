"""What counts as the same payoff, and how much a miss costs, given how learning is going."""

import math

from ..memory.memory import Memory
from ..search.objective import CAUTION, CAUTION_PER_BIT, Objective
from .parameters import Parameters
from .trial import Trial

MAX_WEIGHT = 50.0
CALM = 0.15  # The rate of surprises below which misses begin to count for more.


class PayoffStatistics:
    def __init__(self, parameters: Parameters, memory: Memory) -> None:
        self.parameters = parameters
        self.memory = memory
        self.trials = self.firsts = 0
        self.sequential = False  # Whether any episode has gone past its first step.
        self.system_error = 0.0  # Running means over the last few hundred trials,
        self.surprise = 0.5
        self.recent_surprise = 0.5  # and over the last few dozen.
        self.objective = Objective(CAUTION, CAUTION_PER_BIT)
        self.set_tolerance: float | None = None  # A review sets one for each trial that it mends.

    @property
    def error_threshold(self) -> float:
        return float(self.parameters.error_threshold or self.memory.payoff_range / 100)

    @property
    def tolerance(self) -> float:
        """Payoffs this close are the same. It narrows to epsilon_0 as far as noise allows."""
        if self.set_tolerance is not None:
            return self.set_tolerance
        return max(self.error_threshold, min(1.5 * self.system_error, self.memory.payoff_range / 4))

    @property
    def world_changed(self) -> bool:
        return self.recent_surprise > self.surprise + 0.4

    def note_error(self, trial: Trial) -> None:
        """Take only a trial's error into account."""
        self.trials += 1
        error = abs(trial.payoff - trial.expected)
        self.system_error += (error - self.system_error) / min(self.trials, 300)

    def note(self, trial: Trial) -> bool:
        """Take a trial into account, and say whether its payoff was a surprise."""
        surprised = abs(trial.payoff - trial.expected) > self.tolerance
        if trial.replayed:
            return surprised
        self.note_error(trial)
        self.firsts += math.isnan(trial.remembered)
        self.surprise += (surprised - self.surprise) / 300
        self.recent_surprise += (surprised - self.recent_surprise) / 30
        # A payoff seen many times is better evidence. And where surprises are rare there is
        # little noise to blame, so a miss shows that a rule is wrong.
        evidence = min(self.trials / max(self.firsts, 1), MAX_WEIGHT)
        strictness = max(1.0, CALM / max(self.surprise, CALM / 15)) ** 3
        # Unlike a table's rows, new trials soon expose a long condition that fitted by chance.
        self.objective = Objective(
            CAUTION, CAUTION_PER_BIT * 2 / 3, evidence, evidence * strictness
        )
        return surprised
