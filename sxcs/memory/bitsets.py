"""Sets of remembered inputs, 64 to a word."""

from typing import Any

import numpy as np

from ..primitives.types import Array


def words(rows: int) -> int:
    return max(1, -(-rows // 64))


def pack(mask: Array, width: int) -> Array:
    """Booleans as a bit set of `width` words, along the last axis."""
    packed = np.zeros((*mask.shape[:-1], width * 8), np.uint8)
    packed[..., : -(-mask.shape[-1] // 8)] = np.packbits(mask, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def members(bits: Array) -> Array:
    """The positions of the ones in a bit set."""
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool).nonzero()[0]


def count(bits: Array) -> Any:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)
