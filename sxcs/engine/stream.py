"""Random draws that kernels and Python share. The generator is SplitMix64, kept in an array."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

import numpy as np

from ..memory.jit import formula, kernel, scrambled
from ..primitives.types import Array

Item = TypeVar("Item")


class Stream:
    def __init__(self, rng: Random) -> None:
        self.state = np.array([rng.getrandbits(64)], np.uint64)

    def random(self) -> float:
        return draw(self.state)

    def choice(self, items: Sequence[Item]) -> Item:
        return items[below(len(items), self.state)]


@kernel
def draw(stream: Array) -> float:
    """Uniform in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return (scrambled(stream[0]) >> np.uint64(11)) * 2.0**-53  # type: ignore[no-any-return]


@formula
def below(count: int, stream: Array) -> int:
    return int(draw(stream) * count)
