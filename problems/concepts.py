"""Concepts over numbers and categories, generated from their definitions."""

import numpy as np

from ..primitives import COMPARISON, COUNTING, LOGIC
from ..primitives.errors import InputError
from ..primitives.types import Array
from .checks import MAX_VARIABLES, check_whole
from .problem import category, numbers
from .single_step import SingleStepProblem, combinations, pay_for

SETTINGS = {"population_size": 800, "trials": 30_000}

ROBOT = {
    "head_shape": ("round", "square", "octagon"),
    "body_shape": ("round", "square", "octagon"),
    "is_smiling": ("yes", "no"),
    "holding": ("sword", "balloon", "flag"),
    "jacket_color": ("red", "yellow", "green", "blue"),
    "has_tie": ("yes", "no"),
}


class LightSensors(SingleStepProblem):
    """Wilson's robot turns left when the first half of its sensors gets more light in total."""

    def __init__(self, *, sensors: int = 8) -> None:
        check_whole("sensors", sensors, 2, MAX_VARIABLES)
        if sensors % 2:
            raise InputError(f"Each side has half of the sensors, so {sensors} must be even.")
        names = [f"x{i}" for i in range(sensors)]
        super().__init__(numbers(names, 0, 1), ("left", "right"), SETTINGS)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.random((count, len(self.variables)))

    def payoffs(self, inputs: Array) -> Array:
        left, right = np.hsplit(inputs, 2)
        return pay_for(left.sum(axis=1) <= right.sum(axis=1))


class BalanceScale(SingleStepProblem):
    """Siegler's scale tips to the side with the greater weight times distance."""

    def __init__(self) -> None:
        names = ["left_weight", "left_distance", "right_weight", "right_distance"]
        super().__init__(numbers(names, 1, 5), ("left", "balanced", "right"), SETTINGS)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(1, 6, (count, 4)).astype(float)

    def payoffs(self, inputs: Array) -> Array:
        left, right = inputs[:, :2].prod(axis=1), inputs[:, 2:].prod(axis=1)
        return pay_for(1 + np.sign(right - left), 3)

    def all_inputs(self) -> Array:
        return combinations([5] * 4) + 1


class Monks(SingleStepProblem):
    """One of the three MONK's problems of Thrun and others (1991), without label noise."""

    def __init__(self, number: int) -> None:
        check_whole("The number of a MONK's problem", number, 1, 3)
        super().__init__([category(*attribute) for attribute in ROBOT.items()], (0, 1), SETTINGS)
        self.number = number
        self._sizes = [len(values) for values in ROBOT.values()]
        if number == 2:
            self.suggested["primitives"] = [*LOGIC, *COMPARISON, *COUNTING]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(self._sizes, size=(count, len(ROBOT))).astype(float)

    def payoffs(self, inputs: Array) -> Array:
        head, body, _, holding, jacket, _ = (
            np.array(values)[column.astype(int)]
            for values, column in zip(ROBOT.values(), inputs.T, strict=True)
        )
        if self.number == 1:
            return pay_for((head == body) | (jacket == "red"))
        if self.number == 2:
            return pay_for((inputs == 0).sum(axis=1) == 2)
        green_sword = (jacket == "green") & (holding == "sword")
        return pay_for(green_sword | ((jacket != "blue") & (body != "octagon")))

    def all_inputs(self) -> Array:
        return combinations(self._sizes)
