"""Smaller versions of an expression, for finding out which of its parts are needed."""

from collections.abc import Iterator

import numpy as np

from ..conditions.language import is_numeric
from ..primitives.inputs import Inputs
from ..primitives.tree import Tree
from ..primitives.types import Boolean
from ..symbolic.constants import folded
from ..symbolic.trees import substituted


def without_idle_parts(tree: Tree, inputs: Inputs) -> Iterator[Tree]:
    """The tree with one operand in its call's place, or one column at its usual value."""
    for path, part in tree.subtrees():
        if part.operands and part.root.ret is not Boolean:
            yield from (
                tree.replace(path, operand) for operand in part.operands if operand.variables
            )
    for variable in tree.variables if len(tree.variables) > 1 else ():
        column = inputs.columns[variable.name]
        if is_numeric(variable.ret) and len(present := column[~np.isnan(column)]):
            usual = Tree(float(f"{np.median(present):.2g}"))
            yield folded(substituted(tree, {Tree(variable): usual}))
