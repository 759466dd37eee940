"""Types for rearranged arithmetic, so that algebra never adds a price to an angle."""

from math import isfinite

from ..primitives.basic import COMPLEMENT, multiply
from ..primitives.terminals import Constant
from ..primitives.tree import Tree
from ..primitives.types import GENERIC, Number, Type
from .trees import OPERATORS, type_of


def typed(tree: Tree, kind: Type | None = None) -> Tree | None:
    """The tree, of type `kind` if given, with constants typed to fit; None if it cannot be."""
    node = tree.root
    if tree.is_constant and isinstance(node.value, float):
        return Tree(Constant(node.value, kind or Number)) if isfinite(node.value) else None
    if node in OPERATORS or node in COMPLEMENT:
        applied = _applied(tree, tree.operands, kind)
        if applied is None and node is multiply:
            return _applied(tree, tree.operands[::-1], kind)
        return applied
    return tree if kind in (None, type_of(tree)) else None


def _applied(tree: Tree, operands: tuple[Tree, ...], kind: Type | None) -> Tree | None:
    node = tree.root
    if kind is not None and node.ret not in (kind, *GENERIC):
        return None
    shared = kind if node.ret in GENERIC else None
    parts: dict[int, Tree] = {}
    # Constants come last, to take the type that the other operand has.
    for position in sorted(range(len(operands)), key=lambda i: operands[i].is_constant):
        slot = node.args[position]
        part = typed(operands[position], shared if slot in GENERIC else slot)
        if part is None:
            return None
        parts[position] = part
        if slot in GENERIC:
            shared = type_of(part)
    return Tree(node, *[parts[position] for position in range(len(operands))])
