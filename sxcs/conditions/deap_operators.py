"""Running a user's DEAP crossover or mutation, and keeping what is well typed of its work."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from random import Random
from typing import Any

from deap import gp

from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.terminals import Constant, Variable
from ..primitives.tree import Node, Tree, clauses_of, conjoin
from .base import Condition
from .language import Language

DeapOperator = Callable[..., Any]


def varied(
    operator: DeapOperator, parents: Sequence[Condition], language: Language, rng: Random
) -> list[Condition]:
    """A child for each parent. One that breaks the types or the limits gives way to its parent."""
    children = operator(*[deepcopy(conjoin(parent)) for parent in parents])  # They work in place.
    if isinstance(children, gp.PrimitiveTree):
        children = [children]
    if (
        not isinstance(children, tuple | list)
        or len(children) != len(parents)
        or not all(isinstance(child, gp.PrimitiveTree) for child in children)
    ):
        raise InputError(f"a DEAP operator must return a tuple or list of {len(parents)} tree(s)")
    conditions = []
    for child, parent in zip(children, parents, strict=True):
        clauses = clauses_of(Tree.from_prefix(map(_own_node, child)))
        conditions.append(language.trim(clauses) if all(map(language.admits, clauses)) else parent)
    return conditions


def _own_node(node: Any) -> Node:
    if isinstance(node, Primitive | Variable | Constant):
        return node
    if node.arity == 0 and not node.name.startswith("ARG"):
        return Constant(node.value)
    raise InputError(f"a DEAP operator used {node.name}, which is not from sxcs.to_deap's set")
