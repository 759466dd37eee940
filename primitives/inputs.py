"""Rows of inputs, and the value of a tree on each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .definition import Primitive
from .terminals import Constant, Level, Variable
from .tree import Tree
from .types import Array, Categories


@dataclass
class Inputs:
    """Columns of floats by variable name. NaN is a gap; text is its number in `vocabulary`.

    All columns share the vocabulary, so that two of them can be compared.
    """

    columns: Mapping[str, Array]
    rows: int
    vocabulary: dict[str, int] = field(default_factory=dict)

    def code(self, level: Level) -> float:
        """The float that stands for a constant. Text that no row holds equals nothing."""
        return float(self.vocabulary.get(level, -1) if isinstance(level, str) else level)

    def take(self, rows: Array) -> "Inputs":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Inputs(columns, len(rows), self.vocabulary)

    def holds(self, condition: Tree) -> Array:
        """Where a condition is true: neither false nor unknown."""
        return np.equal(self.evaluate(condition), 1)

    def evaluate(self, tree: Tree) -> Array:
        """A float for each row."""
        values = self._value(tree)
        return values if np.ndim(values) else np.full(self.rows, values)

    def _value(self, tree: Tree) -> Any:
        node = tree.root
        if isinstance(node, Variable):
            return self.columns[node.name]
        if isinstance(node, Constant):
            if node.ret is Categories:
                return [self.code(level) for level in node.value]
            return np.float64(self.code(node.value))
        if node.shipped:
            return node(*[self._value(operand) for operand in tree.operands])
        return self._call_custom(node, tree.operands)

    def _call_custom(self, primitive: Primitive, operands: tuple[Tree, ...]) -> Array:
        """A user's function gets flat arrays of one length, and text as text."""
        arrays = np.broadcast_arrays(*[self._readable(operand) for operand in operands])
        return primitive(*[array.flatten() for array in arrays]).reshape(arrays[0].shape)

    def _readable(self, tree: Tree) -> Array:
        node = tree.root
        if isinstance(node, Constant) and isinstance(node.value, str):
            return np.full(self.rows, node.value, dtype=object)
        values = self.evaluate(tree)
        if isinstance(node, Variable) and node.is_text:
            texts = np.array([*self.vocabulary, np.nan], dtype=object)
            return texts[np.nan_to_num(values, nan=-1).astype(int)]  # type: ignore[no-any-return]
        return values
