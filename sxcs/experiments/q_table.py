"""Tabular Q-learning, the reference that XCS generalises."""

from typing import Any

import numpy as np

from ..agents.policies import Policy
from ..arguments import generator
from ..engine.parameters import Parameters
from ..primitives.types import Array


class QTable(Policy):
    """It acts and learns as an agent does, and is a policy as well.

    It reads `learning_rate`, `discount`, `exploration` and `target` from `parameters`. As in XCS,
    the first few updates of a value are a plain mean. It ignores masks and durations.
    """

    def __init__(self, actions: int, parameters: Parameters, random_state: Any = None) -> None:
        self.actions, self.parameters, self.rng = actions, parameters, generator(random_state)
        self.table: dict[bytes, Array] = {}  # For each input, its values and their update counts.
        self._last: tuple[Array, int] | None = None
        self._reward = 0.0

    def values(self, observation: Array) -> Array:
        entry = self.table.get(observation.tobytes())
        return np.zeros(self.actions) if entry is None else entry[0]

    def act(self, observation: Array, explore: bool = True, mask: Any = None) -> int:
        values = self.values(observation)
        wander = explore and self.rng.random() < self.parameters.exploration
        options = np.flatnonzero((values == values.max()) | wander).tolist()
        return self.take(observation, self.rng.choice(options))

    def take(self, observation: Array, action: int) -> int:
        """Take a given action, which settles the step before."""
        entry = self.table.setdefault(observation.tobytes(), np.zeros((2, self.actions)))
        self._update(entry[0, action] if self.parameters.target == "sarsa" else entry[0].max())
        self._last = entry, action
        return action

    def learn(self, reward: float, terminated: bool = True, duration: float = 1) -> None:
        self._reward = reward
        if terminated:
            self._update(0.0)

    def truncate(self, observation: Array, mask: Any = None) -> None:
        self._update(self.values(observation).max())

    def choose(self, observation: Array, mask: Any = None) -> int:
        return int(self.values(observation).argmax())

    def _update(self, ahead: float) -> None:
        if self._last:
            ((values, counts), action), self._last = self._last, None
            counts[action] += 1
            rate = max(self.parameters.learning_rate, 1 / counts[action])
            payoff = self._reward + self.parameters.discount * ahead
            values[action] += rate * (payoff - values[action])


class ReplayedQTable(QTable):
    """The default preset without its rules. It tries untried actions first, and after each episode
    works out every value afresh from the steps that it remembers. Moves must be deterministic."""

    def __init__(self, actions: int, parameters: Parameters, random_state: Any = None) -> None:
        super().__init__(actions, parameters, random_state)
        self.steps: dict[tuple[bytes, int], tuple[float, bytes | None]] = {}
        self._step: tuple[bytes, int] | None = None

    def act(self, observation: Array, explore: bool = True, mask: Any = None) -> int:
        key, values = observation.tobytes(), self.values(observation)
        self.table.setdefault(key, np.zeros((2, self.actions)))
        if self._step:
            self.steps[self._step] = self._reward, key
        untried = [action for action in range(self.actions) if (key, action) not in self.steps]
        options = np.flatnonzero((values == values.max()) | explore).tolist()
        self._step = key, self.rng.choice(untried if explore and untried else options)
        return self._step[1]

    def learn(self, reward: float, terminated: bool = True, duration: float = 1) -> None:
        self._reward = reward
        if terminated and self._step:
            self.steps[self._step] = reward, None
            self._replay()

    def truncate(self, observation: Array, mask: Any = None) -> None:
        self.act(observation)
        self._replay()

    def _replay(self) -> None:
        self._step, changed = None, True
        while changed:
            changed, best = False, {key: entry[0].max() for key, entry in self.table.items()}
            for (key, action), (reward, after) in self.steps.items():
                payoff = reward + (self.parameters.discount * best[after] if after else 0)
                changed |= payoff > self.table[key][0, action] + 1e-9
                self.table[key][0, action] = payoff
