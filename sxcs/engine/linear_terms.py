"""The inputs that computed predictions read, and the scale on which they are read."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..conditions.language import is_numeric
from ..primitives.basic import add, multiply, subtract
from ..primitives.tree import Tree
from ..primitives.types import Array, Boolean
from . import linear_kernels
from .memory import Memory

TABLE_TERMS = 24  # A wider table's formulas read the columns that follow its payoffs most.


class Terms(NamedTuple):
    """Each is read as (value - origin) / scale, so that no unit of measurement matters."""

    positions: Array
    origin: Array
    scale: Array

    @classmethod
    def of(cls, memory: Memory) -> "Terms":
        """Scaled by the table in the memory, if there is one, or else by the variables' bounds."""
        positions = readable(memory)
        if memory.size > 1:
            rows = standardised(memory.values[positions, : memory.size])
            payoffs = standardised(memory.payoffs[:, : memory.size])[0]
            kept = most_telling(rows[0], payoffs, TABLE_TERMS)
            return cls(positions[kept], rows[1][kept], rows[2][kept])
        spans = [memory.variables[position].bounds or (0.0, 0.0) for position in positions]
        spans = [(a, b) if a < b and math.isfinite(b - a) else (-1.0, 1.0) for a, b in spans]
        low, high = np.array(spans, float).reshape(-1, 2).T
        return cls(positions, low / 2 + high / 2, high / 2 - low / 2)

    def design(self, values: Array, slots: Any) -> Array:
        return linear_kernels.design(values, np.asarray(slots), *self)

    def in_own_units(self, weights: Array) -> tuple[float, Array]:
        """The intercept and the slopes on the variables as they are measured."""
        slopes = weights[1:] / self.scale
        return float(weights[0] - (slopes * self.origin).sum()), slopes


def linear_tree(intercept: float, terms: Iterable[tuple[float, Tree]]) -> Tree:
    """A constant and some weighted terms as one sum, with nothing said that need not be."""
    total = Tree(intercept) if intercept else None
    for weight, term in terms:
        if weight:
            size = weight if total is None else abs(weight)
            product = term if size == 1 else Tree(multiply, size, term)
            total = (
                product if total is None else Tree(add if weight > 0 else subtract, total, product)
            )
    return total or Tree(0.0)


def readable(memory: Memory) -> Array:
    """The positions of the numbers and the truth values."""
    kinds = [variable.ret for variable in memory.variables]
    return np.flatnonzero([is_numeric(kind) or kind is Boolean for kind in kinds])


def standardised(columns: Array) -> tuple[Array, Array, Array]:
    """Each of some columns less its median, over its mean deviation; then those two. Gaps are 0."""
    present = [column[~np.isnan(column)] for column in columns]
    origin = np.array([np.quantile(c, 0.5, method="lower") if len(c) else 0.0 for c in present])
    centred = np.nan_to_num(columns - origin[:, None])
    scale = np.array([_deviation(np.abs(column)) for column in centred])
    return centred / scale[:, None], origin, scale


def _deviation(distances: Array) -> float:
    """Their mean, with a few wild values cut down so that they do not flatten the rest."""
    if not distances.any():
        return 1.0
    usual = np.quantile(distances[distances > 0], 0.9, method="lower")
    mean = (np.minimum(distances / 10, usual) / len(distances)).sum() * 10
    return float(max(mean, distances.max() / 1e15))


def most_telling(columns: Array, targets: Array, limit: int) -> Array:
    """The positions, in order, of up to `limit` columns, chosen by forward selection."""
    if len(columns) <= limit:
        return np.arange(len(columns))
    columns = columns - columns.mean(axis=1, keepdims=True)
    sizes = np.einsum("ij,ij->i", columns, columns)
    chosen: list[int] = []
    for _ in range(limit):
        left = np.einsum("ij,ij->i", columns, columns) + 1e-9 * sizes + 1e-300
        gains = (np.einsum("ij,kj->ik", columns, targets) ** 2).sum(axis=1) / left
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        columns -= np.outer(
            np.einsum("ij,j->i", columns, columns[best]) / left[best], columns[best]
        )
    return np.sort(chosen)
