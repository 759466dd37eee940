"""The multiplexer, in which k address bits select one of 2^k data bits, and its variants."""

from typing import Any

import numpy as np

from ..primitives.errors import InputError
from ..primitives.types import Array
from .boolean import BooleanFunction, is_odd, pick
from .checks import MAX_VARIABLES, check_number, check_whole
from .problem import numbers
from .single_step import SingleStepProblem, pay_for

SMALL_POPULATIONS = {1: 400, 2: 400, 3: 800}  # By the number of address bits.


class Multiplexer(BooleanFunction):
    """The right action is the data bit that the address selects."""

    def __init__(self, bits: int) -> None:
        self.address_bits = _address_bits(bits)
        super().__init__(_names(self.address_bits), **_settings(self.address_bits))

    def value(self, bits: Array) -> Array:
        return _selected(bits, self.address_bits)


class LayeredMultiplexer(Multiplexer):
    """Each address and selected bit has its own payoff level, 100 apart; being right adds 300."""

    def payoffs(self, inputs: Array) -> Array:
        value = self.value(inputs)
        level = 2 * _address(inputs, self.address_bits) + value
        return np.asarray(100.0 * level[:, None] + 300.0 * (value[:, None] == (0, 1)))


class SkewedMultiplexer(Multiplexer):
    """Each bit is set with probability `ones`, so some niches are much rarer than others."""

    def __init__(self, bits: int, *, ones: float = 0.75) -> None:
        check_number("ones", ones, 0, 1)
        super().__init__(bits)
        self.ones = ones

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return (rng.random((count, len(self.variables))) < self.ones).astype(float)


class ParityMultiplexer(BooleanFunction):
    """A multiplexer each of whose inputs is the parity of a block of bits."""

    def __init__(self, bits: int, *, block: int = 3) -> None:
        check_whole("block", block, 1, MAX_VARIABLES // 3)
        self.address_bits = _address_bits(bits, block)
        self.block = block
        names = [f"{name}_{i}" for name in _names(self.address_bits) for i in range(block)]
        super().__init__(names, population_size=6_000, memory_size=32_768)

    def value(self, bits: Array) -> Array:
        blocks = bits.reshape(len(bits), len(self.variables) // self.block, self.block)
        return _selected(is_odd(blocks), self.address_bits)


class RealMultiplexer(SingleStepProblem):
    """Inputs uniform between 0 and 1, each standing for a set bit from `threshold` upwards."""

    def __init__(self, inputs: int, *, threshold: float = 0.5) -> None:
        check_number("threshold", threshold, 0, 1)
        self.address_bits = _address_bits(inputs)
        self.threshold = threshold
        suggested = {"population_size": 200 * 2**self.address_bits, "trials": 10_000 * inputs}
        super().__init__(numbers(_names(self.address_bits), 0, 1), (0, 1), suggested)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.random((count, len(self.variables)))

    def payoffs(self, inputs: Array) -> Array:
        return pay_for(_selected(inputs >= self.threshold, self.address_bits))


def _address_bits(size: int, block: int = 1) -> int:
    check_whole("The size of a multiplexer", size, 0, MAX_VARIABLES)
    sizes = [block * (k + 2**k) for k in range(1, 14)]
    if size not in sizes:
        listed = ", ".join(map(str, sizes[:8]))
        raise InputError(f"This multiplexer cannot have {size} inputs. Its sizes are {listed}...")
    return sizes.index(size) + 1


def _names(address_bits: int) -> list[str]:
    # Address bits are named by place value, so a name means the same at every size.
    address = [f"a{i}" for i in reversed(range(address_bits))]
    return address + [f"d{i}" for i in range(2**address_bits)]


def _settings(address_bits: int) -> dict[str, Any]:
    addresses = 2**address_bits
    return {
        "population_size": SMALL_POPULATIONS.get(address_bits, max(2_000, 125 * addresses // 2)),
        "memory_size": max(4_096, 8 * addresses**2),
        "trials": 5_000 * (address_bits + addresses),
    }


def _address(bits: Array, address_bits: int) -> Array:
    place_values = 2 ** np.arange(address_bits)[::-1]
    return np.asarray(bits[:, :address_bits] @ place_values, dtype=int)


def _selected(bits: Array, address_bits: int) -> Array:
    return pick(bits, address_bits + _address(bits, address_bits))
