"""Trees as infix text, with only the brackets that are needed."""

import json
import re

from .definition import Primitive
from .terminals import Constant, Literal, Variable
from .tree import Tree

KEYWORDS = {"and", "or", "not", "xor", "in", "true", "false", "if", "then", "else"}
# Binding strength. A user's own symbol is always bracketed, and so are its operands.
PRECEDENCE = {"or": 1, "xor": 2, "and": 3, "not": 4, "+": 6, "-": 6, "*": 7, "/": 7}
COMPARES, ATOM = 5, 9
_TAKEN = {*KEYWORDS, "not in", "->", ":=", "==", "!=", "<=", ">=", *"<>=+-*/"}
_SYMBOL = re.compile(r"""[^\W\d]\w*|[^\w\s.,#"'`(){}\[\]]+""")


def infix(tree: Tree) -> str:
    node = tree.root
    if isinstance(node, Variable):
        return name_text(node.name)
    if isinstance(node, Constant):
        return literal_text(node.value)
    if symbol_of(node) is None:
        return f"{name_text(node.name)}({', '.join(map(infix, tree.operands))})"
    level = precedence(tree) or ATOM - 1
    if node.arity == 1:
        return f"{node.symbol} {_within(tree.operands[0], ATOM)}"
    left, right = tree.operands
    return f"{_within(left, level + (level == COMPARES))} {node.symbol} {_within(right, level + 1)}"


def precedence(tree: Tree) -> int:
    if not tree.operands or symbol_of(tree.root) is None:
        return ATOM
    return PRECEDENCE.get(tree.root.symbol, COMPARES) if tree.root.shipped else 0


def symbol_of(node: Primitive) -> str | None:
    """A primitive's symbol, unless that could be read back as something else."""
    if node.shipped or node.symbol is None:
        return node.symbol
    free = node.symbol.lower() not in _TAKEN and _SYMBOL.fullmatch(node.symbol)
    return node.symbol if free and node.arity in (1, 2) else None


def name_text(name: str) -> str:
    """A name as it is where it is a plain word, and in backticks otherwise."""
    if name.isidentifier() and name.lower() not in KEYWORDS:
        return name
    return "`" + json.dumps(name, ensure_ascii=False)[1:-1].replace("`", "\\`") + "`"


def literal_text(value: Literal) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(literal_text, value)) + "}"
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    return repr(value).removesuffix(".0")


def _within(tree: Tree, level: int) -> str:
    return infix(tree) if precedence(tree) >= level else f"({infix(tree)})"
