"""What counts as the same payoff, and how much a miss costs, given how learning is going."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..memory.memory import Memory
from ..search.objective import CAUTION, CAUTION_PER_BIT, Objective
from .parameters import Parameters
from .trial import Trial

MAX_WEIGHT = 50.0  # The most trials that one remembered payoff may count as.
CALM = 0.15  # The rate of surprises below which misses begin to count for more.
RUNNING = ("trials", "firsts", "system_error", "surprise", "recent_surprise")


class PayoffStatistics:
    def __init__(self, parameters: Parameters, memory: Memory) -> None:
        self.parameters = parameters
        self.memory = memory
        self.trials = self.firsts = 0
        self.sequential = False  # Whether any episode has gone past its first step.
        self.continuous = False  # Whether reviews have found that numbers never come twice.
        self.system_error = 0.0  # Running means over the last few hundred trials,
        self.surprise = 0.5
        self.recent_surprise = 0.5  # and over the last few dozen.
        self.objective = Objective(CAUTION, CAUTION_PER_BIT)
        self._fixed_tolerance: float | None = None

    @property
    def error_threshold(self) -> float:
        return float(self.parameters.error_threshold or self.memory.payoff_range / 100)

    @property
    def tolerance(self) -> float:
        """Payoffs this close are the same. It narrows to epsilon_0 as far as noise allows."""
        if self._fixed_tolerance is not None:
            return self._fixed_tolerance
        return max(self.error_threshold, min(1.5 * self.system_error, self.memory.payoff_range / 4))

    @property
    def world_changed(self) -> bool:
        return self.recent_surprise > self.surprise + 0.4

    def accept_change(self) -> None:
        self.surprise = self.recent_surprise

    def note_sequence(self) -> None:
        self.sequential = True

    def note_continuum(self) -> None:
        self.continuous = True

    def weigh(self, hit_weight: float, miss_weight: float) -> None:
        """Be told what a remembered trial is worth, where trials are not noted one by one."""
        self.objective = Objective(CAUTION, CAUTION_PER_BIT, hit_weight, miss_weight)

    def expect_error(self, error: float) -> None:
        """Be told the usual error, likewise."""
        self.system_error = error

    @contextmanager
    def tolerating(self, tolerance: float) -> Iterator[None]:
        """A review has a tolerance of its own for each trial that it mends."""
        self._fixed_tolerance = tolerance
        try:
            yield
        finally:
            self._fixed_tolerance = None

    def snapshot(self) -> dict[str, Any]:
        means = {name: getattr(self, name) for name in RUNNING}
        kind = {"sequential": self.sequential, "continuous": self.continuous}
        return {"judge": means, **kind, "objective": self.objective}

    def restore(self, state: Any) -> None:
        for name in RUNNING:
            setattr(self, name, state["judge"][name] + 0)
        self.sequential = bool(state.get("sequential"))
        self.continuous = bool(state.get("continuous"))
        self.objective = Objective(*map(float, state["objective"]))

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
