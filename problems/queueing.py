"""A problem in continuous time: steps differ in how long they take."""

from typing import Any

import numpy as np

from ..primitives.types import Array
from .checks import check_number, check_whole
from .problem import Problem, Step, numbers

JOBS = {"quick": (1.0, 2.0), "thorough": (4.0, 5.0)}  # The mean time that each takes, and its fee.
SHIFT = 200.0  # The time after which an episode is cut.
SETTINGS = {"discount": 0.99, "population_size": 400, "trials": 200}


class Queue(Problem):
    """One server chooses how to serve the next of the `waiting` customers.

    A thorough job pays more, but a quick one pays more for its time. Customers arrive at random,
    `arrival_rate` in a unit of time, and leave if `capacity` are waiting. A step lasts until the
    next job can begin. An episode is a shift of 200 units.
    """

    def __init__(self, *, arrival_rate: float = 0.6, capacity: int = 8) -> None:
        check_number("arrival_rate", arrival_rate, 1e-3, 1e3)
        check_whole("capacity", capacity, 2, 1_000)
        super().__init__(numbers(["waiting"], 1, capacity), JOBS, SETTINGS)
        self.arrival_rate, self.capacity = arrival_rate, capacity
        self._waiting, self._clock = 0, 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._waiting, self._clock = 1, 0.0
        return self._observe(), {}

    def step(self, action: int) -> Step:
        if not self._waiting or not 0 <= action < len(self.actions):
            raise self._bad_step(action)
        rng, (usual, fee) = self.np_random, list(JOBS.values())[action]
        duration = usual * rng.uniform(0.5, 1.5)
        arrivals = int(rng.poisson(self.arrival_rate * duration))
        self._waiting = min(self._waiting - 1 + arrivals, self.capacity)
        if not self._waiting:
            self._waiting, duration = 1, duration + rng.exponential(1 / self.arrival_rate)
        self._clock += duration
        fee = rng.normal(fee, self.payoff_noise) if self.payoff_noise else fee
        return self._observe(), fee, False, self._clock >= SHIFT, {"duration": duration}

    def _observe(self) -> Array:
        view = np.array([float(self._waiting)])
        return self._misread(view) if self.sensor_noise else view
