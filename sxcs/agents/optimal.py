"""The optimal population [O] of a payoff landscape, in the ternary syntax."""

import math

import numpy as np

from ..primitives.types import Array

MAX_CONDITIONS = 2_000_000  # 3^13: every ternary condition is looked at.
MAX_CANDIDATES = 5_000
MAX_NODES = 200  # Of the search for the smallest cover.


def maximally_general(inputs: Array, payoffs: Array, tolerance: float) -> Array | None:
    """The inputs matched by each accurate condition that no further # leaves accurate.

    `payoffs` are those of one action. None if there are too many conditions.
    """
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in inputs.T])
    sizes = codes.max(axis=1) + 1  # Along each axis, this index stands for #.
    if math.prod((sizes + 1).tolist()) > MAX_CONDITIONS:
        return None
    low, high = np.full(sizes, np.inf), np.full(sizes, -np.inf)
    np.minimum.at(low, tuple(codes), payoffs)
    np.maximum.at(high, tuple(codes), payoffs)
    for axis in range(len(sizes)):
        low = np.concatenate([low, low.min(axis, keepdims=True)], axis)
        high = np.concatenate([high, high.max(axis, keepdims=True)], axis)
    accurate = (low <= high) & (high - low <= tolerance)
    maximal = accurate.copy()
    for axis in range(len(sizes)):
        np.moveaxis(maximal, axis, 0)[:-1] &= ~np.moveaxis(accurate, axis, 0)[-1]
    conditions = np.argwhere(maximal)
    if len(conditions) > MAX_CANDIDATES:
        return None
    matched = [((c[:, None] == codes) | (c == sizes)[:, None]).all(axis=0) for c in conditions]
    return np.unique(matched, axis=0)


def smallest_cover(candidates: Array, favoured: Array) -> Array | None:
    """Which candidates make a smallest cover of all inputs; of several, the most `favoured`.

    None if no cover was proved smallest.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp

    needs = np.unique(candidates.T, axis=0)
    result = milp(
        len(candidates) + 1.0 - favoured,
        constraints=LinearConstraint(needs, lb=1),
        integrality=np.ones(len(candidates)),
        bounds=Bounds(0, 1),
        options={"node_limit": MAX_NODES, "mip_rel_gap": 0},
    )
    return result.x > 0.5 if result.success else None
