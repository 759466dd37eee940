"""Walking a decision list over bit sets, compiled. `matched` has a row for each of its rules."""

import math

import numpy as np

from ..memory.jit import kernel, popcount
from ..primitives.types import Array
from ..search.objective import Objective, loss


@kernel
def tally(
    matched: Array, actions: Array, right: Array, rows: Array, counted: Array
) -> tuple[int, int, int]:
    """The best default, the errors with it, and the fewest `counted` rows that a rule decides."""
    left, errors, fewest = rows.copy(), 0, 1 << 62
    for at in range(len(actions)):
        own, wanted, decided = matched[at], right[actions[at]], 0
        for word in range(len(left)):
            taken = left[word] & own[word]
            errors += popcount(taken & ~wanted[word])
            decided += popcount(taken & counted[word])
            left[word] ^= taken
        fewest = min(fewest, decided)
    rest = _shared(left, left)
    default, most = 0, -1
    voters = left if rest else rows
    for action in range(len(right)):
        share = _shared(voters, right[action])
        if share > most:
            default, most = action, share
    return default, errors + (rest - most if rest else 0), fewest


@kernel
def walk(matched: Array, actions: Array, right: Array, rows: Array, default: int) -> Array:
    """For each position, and then the default: the rows that get that far, and where the list
    from there on is right."""
    last = len(actions)
    out = np.empty((2, last + 1, len(rows)), np.uint64)
    for word in range(len(rows)):
        out[0, 0, word], out[1, last, word] = rows[word], right[default, word]
    for at in range(last):
        back = last - 1 - at
        for word in range(len(rows)):
            out[0, at + 1, word] = out[0, at, word] & ~matched[at, word]
            later, own = out[1, back + 1, word], right[actions[back], word]
            out[1, back, word] = later ^ (matched[back, word] & (later ^ own))
    return out


@kernel
def best_candidate(
    hits: Array, misses: Array, bits: Array, gains: Array, stakes: Array, objective: Objective
) -> tuple[int, float]:
    """The rule with the least loss, by its hits among `gains` and its misses among `stakes`."""
    best, least = -1, math.inf
    for at in range(len(bits)):
        found = _shared(hits[at], gains)
        if found and loss(objective, found, 0, bits[at]) < least:
            own = loss(objective, found, _shared(misses[at], stakes), bits[at])
            if own < least:
                best, least = at, own
    return best, least


@kernel
def _shared(a: Array, b: Array) -> int:
    total = 0
    for word in range(len(a)):
        total += popcount(a[word] & b[word])
    return total
