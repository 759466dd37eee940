"""Problems in which each trial is one input, one action and one payoff."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..primitives.types import Array, Boolean, Category
from .checks import MAX_VARIABLES, check_number, check_whole
from .problem import REWARD, Problem, Step

if TYPE_CHECKING:
    import pandas as pd

BATCH = 256
TEST_INPUTS = 5_000


class SingleStepProblem(Problem, ABC):
    """Subclass this with `sample` and `payoffs`; add `all_inputs` if the inputs can be listed."""

    def __init__(
        self,
        variables: Iterable[Variable],
        actions: Iterable[Hashable],
        suggested: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(variables, actions, suggested)
        self._waiting = np.zeros(0), np.zeros(0)  # Observations and payoffs, drawn ahead.
        self._trial: tuple[Array, list[float]] | None = None

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Random inputs: `count` rows, a column for each variable."""

    @abstractmethod
    def payoffs(self, inputs: Array) -> Array:
        """Payoffs free of noise: a row for each input, a column for each action."""

    def all_inputs(self) -> Array | None:
        """Every input, or None if there are too many to list."""
        return None

    def test_inputs(self, rng: np.random.Generator) -> Array:
        """Inputs to score a policy on: all of them if there are at most 5,000, else 5,000 fresh."""
        inputs = self.all_inputs()
        if inputs is None or len(inputs) > TEST_INPUTS:
            return self._checked_sample(TEST_INPUTS, rng)
        return np.asarray(inputs, dtype=float)

    def table(
        self, rows: int, seed: int | None = None, *, flipped: float = 0, irrelevant: int = 0
    ) -> "tuple[pd.DataFrame, pd.Series]":
        """Random inputs, and the best action for each as its label.

        The share `flipped` of the labels is changed to another action, and `irrelevant` columns of
        uniform noise are added. Neither changes which inputs a seed gives.
        """
        import pandas as pd

        check_whole("rows", rows, 1)
        check_number("flipped", flipped, 0, 1)
        check_whole("irrelevant", irrelevant, 0, MAX_VARIABLES)
        rng = np.random.default_rng(seed)
        inputs = self._checked_sample(rows, rng)
        best = self._checked_payoffs(inputs).argmax(axis=1)
        columns = {v.name: _column(v, inputs[:, i]) for i, v in enumerate(self.variables)}
        columns |= {f"noise{i}": rng.random(rows) for i in range(irrelevant)}
        wrong = rng.choice(rows, round(flipped * rows), replace=False)
        best[wrong] += rng.integers(1, len(self.actions), len(wrong))
        labels = pd.Series(self.actions, name="action").take(best % len(self.actions))
        return pd.DataFrame(columns), labels.reset_index(drop=True)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=seed)
            self._forget_draws()
        (observation,), (payoffs,) = self._next_trials(1)
        self._trial = observation, payoffs.tolist()
        return self._trial[0], {}

    def step(self, action: int) -> Step:
        if self._trial is None or not 0 <= action < len(self.actions):
            raise self._bad_step(action)
        observation, payoffs = self._trial
        return observation.copy(), payoffs[action], True, False, {}

    def _next_trials(self, most: int) -> tuple[Array, Array]:
        """The observations and the payoffs of at least one, and at most so many, coming trials."""
        if not len(self._waiting[0]):
            self._draw_trials()
        inputs, payoffs = self._waiting
        self._waiting = inputs[most:], payoffs[most:]
        return inputs[:most], payoffs[:most]

    def _draw_trials(self) -> None:
        """Draw many trials at once, since numpy's cost is mostly per call."""
        inputs = self._checked_sample(BATCH, self.np_random)
        payoffs = self._checked_payoffs(inputs)
        if self.payoff_noise:
            payoffs = self.np_random.normal(payoffs, self.payoff_noise)
        if self.sensor_noise:
            inputs = self._misread(inputs)
        self._waiting = inputs, payoffs

    def _forget_draws(self) -> None:
        self._waiting = np.zeros(0), np.zeros(0)

    def _checked_sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._shaped("sample", self.sample(count, rng), (count, len(self.variables)))

    def _checked_payoffs(self, inputs: Array) -> Array:
        payoffs = self._shaped("payoffs", self.payoffs(inputs), (len(inputs), len(self.actions)))
        if not np.isfinite(payoffs).all():
            raise InputError(f"{type(self).__name__}.payoffs must return finite numbers.")
        return payoffs

    def _shaped(self, method: str, values: Array, shape: tuple[int, int]) -> Array:
        if np.shape(values) != shape:
            raise InputError(
                f"{type(self).__name__}.{method} returned an array of shape {np.shape(values)}; "
                f"it must be {shape}."
            )
        return np.ascontiguousarray(values, dtype=float)


def in_blocks(problem: Problem) -> Callable[[int], tuple[Array, Array]] | None:
    """What deals a problem's trials many at a time, unless its steps do something of their own."""
    methods = getattr(problem.reset, "__func__", None), getattr(problem.step, "__func__", None)
    plain = methods == (SingleStepProblem.reset, SingleStepProblem.step)
    return problem._next_trials if plain and isinstance(problem, SingleStepProblem) else None


def pay_for(answers: Array, actions: int = 2) -> Array:
    """Payoffs of 1000 for each row's right action and 0 for the others."""
    return np.where(answers[:, None] == np.arange(actions), REWARD, 0.0)


def combinations(sizes: Sequence[int]) -> Array:
    """Every row whose i-th entry is a whole number below `sizes[i]`, in counting order."""
    return np.ascontiguousarray(np.indices(sizes).reshape(len(sizes), -1).T, dtype=float)


def _column(variable: Variable, values: Array) -> Any:
    import pandas as pd

    if variable.ret is Category:
        return pd.Categorical.from_codes(
            np.nan_to_num(values, nan=-1).astype(int), variable.categories
        )
    if variable.ret is Boolean:
        return pd.array(values, dtype="boolean") if np.isnan(values).any() else values == 1
    return values
