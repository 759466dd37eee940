"""Boolean functions of a string of bits."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..primitives import COMPARISON, COUNTING, LOGIC
from ..primitives.errors import InputError
from ..primitives.types import Array
from .checks import MAX_VARIABLES, check_number, check_whole
from .problem import flags
from .single_step import SingleStepProblem, combinations, pay_for

MAX_LISTED_BITS = 16


class BooleanFunction(SingleStepProblem):
    """Uniform random bits; the right action is the function's value."""

    def __init__(self, names: Sequence[str], **suggested: Any) -> None:
        by_size = {
            "generality": max(0.33, 1 - 10 / len(names)),
            "max_clauses": min(len(names), 16),
            "population_size": min(max(400, 200 * len(names)), 4_000),
            "trials": max(20_000, 10_000 * len(names)),
        }
        super().__init__(flags(names), (0, 1), by_size | suggested)

    @abstractmethod
    def value(self, bits: Array) -> Array:
        """The function's value on each row."""

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(2, size=(count, len(self.variables)), dtype=bool).astype(float)

    def payoffs(self, inputs: Array) -> Array:
        return pay_for(self.value(inputs))

    def all_inputs(self) -> Array | None:
        bits = len(self.variables)
        return combinations([2] * bits) if bits <= MAX_LISTED_BITS else None


class Parity(BooleanFunction):
    """1 when an odd number of the bits are set."""

    def __init__(self, bits: int) -> None:
        super().__init__(_numbered(bits))

    def value(self, bits: Array) -> Array:
        return is_odd(bits)


class HiddenParity(BooleanFunction):
    """The parity of the first few bits; the others do not matter."""

    def __init__(self, relevant: int, bits: int) -> None:
        super().__init__(_numbered(bits), population_size=2_000)
        check_whole("The number of relevant bits", relevant, 1, bits)
        self.relevant = relevant

    def value(self, bits: Array) -> Array:
        return is_odd(bits[:, : self.relevant])


class Majority(BooleanFunction):
    """1 when more than half of the bits are set."""

    def __init__(self, bits: int) -> None:
        super().__init__(_numbered(bits), primitives=[*LOGIC, *COMPARISON, *COUNTING])

    def value(self, bits: Array) -> Array:
        return np.asarray(2 * bits.sum(axis=1) > bits.shape[1])


class Carry(BooleanFunction):
    """1 when adding two binary numbers, each half of the bits, overflows."""

    def __init__(self, bits: int) -> None:
        check_whole("The number of bits", bits, 2, MAX_VARIABLES)
        if bits % 2:
            raise InputError(f"Carry adds two numbers of one length: {bits} bits must be even.")
        super().__init__([f"{number}{i}" for number in "ab" for i in reversed(range(bits // 2))])

    def value(self, bits: Array) -> Array:
        a, b = np.hsplit(bits, 2)
        # The highest place where the digits agree decides; all above it only pass a carry on.
        return pick(a * b, (a == b).argmax(axis=1))


class Identity(BooleanFunction):
    """Kovacs's one-bit problem: the right action equals the bit.

    The right action pays `c` in state 0 and `a` in state 1. The wrong one pays `i`.
    """

    def __init__(self, *, c: float = 1000, a: float = 1000, i: float = 0) -> None:
        for name, reward in ("c", c), ("a", a), ("i", i):
            check_number(f"The reward {name}", reward)
        if i >= min(a, c):
            raise InputError("The wrong action's reward i must be below both c and a.")
        super().__init__(["state"], population_size=100, trials=5_000)
        self.rewards = np.array([[c, i], [i, a]], dtype=float)

    def value(self, bits: Array) -> Array:
        return bits[:, 0]

    def payoffs(self, inputs: Array) -> Array:
        return np.asarray(self.rewards[self.value(inputs).astype(int)])


def is_odd(bits: Array) -> Array:
    """The parity of the bits along the last axis."""
    return np.asarray(bits.sum(axis=-1) % 2)


def pick(bits: Array, columns: Array) -> Array:
    """One bit from each row."""
    return np.take_along_axis(bits, columns[:, None], axis=1)[:, 0]


def _numbered(bits: int) -> list[str]:
    check_whole("The number of bits", bits, 1, MAX_VARIABLES)
    return [f"x{i}" for i in range(bits)]
