"""A user's DEAP crossover or mutation, kept from making trees that mean nothing."""

from copy import deepcopy
from functools import partial
from typing import Any

from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.terminals import Constant, Variable
from ..primitives.tree import Tree
from .sorts import checked_call
from .tree import DeapOperator


def vetted(operator: DeapOperator | None) -> DeapOperator | None:
    """The same operator, except that a senseless child gives way to its parent."""
    return operator and partial(_apply, operator)


def _apply(operator: DeapOperator, *parents: Any) -> Any:
    children = operator(*map(deepcopy, parents))  # DEAP's operators work in place.
    if not isinstance(children, tuple) or len(children) != len(parents):
        return children  # The representation says what is wrong with that.
    return tuple(c if _makes_sense(c) else p for c, p in zip(children, parents, strict=True))


def _makes_sense(child: Any) -> bool:
    """DEAP's types allow `"a" == "b"`, and a text column against another's numeric code."""
    for node in child:
        foreign = node.arity or node.name.startswith("ARG")
        if foreign and not isinstance(node, Primitive | Variable | Constant):
            return True  # The representation refuses it by name.
    nodes = [n if n.arity or isinstance(n, Variable) else _constant(n) for n in child]
    calls = [part for _, part in Tree.from_prefix(nodes).subtrees() if part.operands]
    try:
        return all(checked_call(call.root, list(call.operands)).variables for call in calls)
    except InputError:
        return False


def _constant(terminal: Any) -> Constant:
    return terminal if isinstance(terminal, Constant) else Constant(terminal.value)
