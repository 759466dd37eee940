"""Fewer minus signs. Negation is exact in floating point, so no answer changes."""

from ..primitives import basic
from ..primitives.extra import weigh
from ..primitives.terminals import Constant
from ..primitives.tree import Tree

_OTHER_SIGN = {basic.add: basic.subtract, basic.subtract: basic.add}


def with_plain_signs(tree: Tree) -> Tree:
    """`a + -3 / b` becomes `a - 3 / b`, and `a - b <= -2` becomes `b - a >= 2`."""
    if not tree.operands:
        return tree
    root, operands = tree.root, list(map(with_plain_signs, tree.operands))
    if root in _OTHER_SIGN:
        left, right = operands
        if positive := _without_minus(right):
            return Tree(_OTHER_SIGN[root], left, positive)
        if root is basic.add and right.variables and (positive := _without_minus(left)):
            return Tree(basic.subtract, right, positive)
    if root in basic.MIRROR and operands[0].root is basic.subtract and operands[1].is_constant:
        (first, second), positive = operands[0].operands, _without_minus(operands[1])
        if positive and first.root not in _OTHER_SIGN and second.variables:  # No new brackets.
            return Tree(basic.MIRROR[root], Tree(basic.subtract, second, first), positive)
    return Tree(root, *operands)


def _without_minus(tree: Tree) -> Tree | None:
    """The negation of a negative constant, or of a product or ratio that has one."""
    node = tree.root
    if tree.is_constant and isinstance(node.value, float) and node.value < 0:
        return Tree(Constant(-node.value, node.ret))
    for at, operand in enumerate(tree.operands):
        if node in (basic.multiply, basic.divide, weigh) and (positive := _without_minus(operand)):
            return tree.replace((at,), positive)
    return None
