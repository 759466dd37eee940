"""Which trees may be built from some variables and primitives, and what each costs to describe."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..primitives import basic
from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.extra import weigh
from ..primitives.terminals import Constant, Variable
from ..primitives.tree import Tree
from ..primitives.types import GENERIC, Boolean, Categories, Category, Number, Quantity, Type

# Description lengths in bits. A variable costs the logarithm of how many there are.
OPERATOR_BITS = 2.5
NUMBER_BITS = 4.0
WEIGHT_BITS = 2.0  # A whole term of a fitted sum: a fit by likelihood has little freedom to cheat.


class Signature(NamedTuple):
    """A primitive with its generic types made concrete."""

    primitive: Primitive
    args: tuple[Type, ...]
    ret: Type


@dataclass(frozen=True)
class Limits:
    """Hard limits on a condition: its clauses, the depth of each, and its nodes in all."""

    clauses: int = 12
    depth: int = 12
    size: int = 80


class Language:
    def __init__(
        self, variables: Sequence[Variable], primitives: Iterable[Primitive], limits: Limits
    ) -> None:
        self.variables = tuple(variables)
        self.primitives = _distinct(primitives)
        self.limits = limits
        self.leaves: dict[Type, list[Tree]] = {}
        for variable in self.variables:
            self.leaves.setdefault(variable.ret, []).append(Tree(variable))
        self.signatures = self._usable_signatures()
        self._names = {p.name for p in self.primitives if p.shipped}
        self._variable_bits = math.log2(max(len(self.variables), 2))
        used = {signature.primitive for signature in self.signatures}
        for primitive in self.primitives:
            if not primitive.shipped and primitive not in used:
                needs = ", ".join(dict.fromkeys(kind.__name__ for kind in primitive.args))
                warnings.warn(
                    f"primitive {primitive.name} is left out: it takes {needs}, "
                    "which the columns and constants cannot fill",
                    stacklevel=2,
                )
        if Boolean not in self.leaves and not any(s.ret is Boolean for s in self.signatures):
            raise InputError("no test can be built from these primitives: add COMPARISON")

    @property
    def beyond_logic(self) -> bool:
        """Whether clauses can compute numbers, or call a user's primitive."""
        return any(is_numeric(s.ret) or not s.primitive.shipped for s in self.signatures)

    def has(self, primitive: Primitive) -> bool:
        """Whether a shipped primitive is in the language."""
        return primitive.name in self._names

    def speaks(self, tree: Tree) -> bool:
        """Whether a tree uses no shipped primitive that was left out."""
        return all(not node.arity or not node.shipped or self.has(node) for node in tree)

    def result_type(self, primitive: Primitive, operands: Sequence[Type | None]) -> Type | None:
        """The type of a call, or None if it is ill typed. None in `operands` is a free constant."""
        shared = None
        for wanted, found in zip(primitive.args, operands, strict=True):
            if found is None:
                continue
            if self.is_constant_only(wanted):
                return None
            if wanted in GENERIC and issubclass(found, wanted) and shared in (None, found):
                shared = found
            elif found is not wanted:
                return None
        return shared if primitive.ret in GENERIC else primitive.ret

    def type_of(self, tree: Tree) -> Type | None:
        """The type of a tree's value, or None where it puts unlike things together."""
        node = tree.root
        if not tree.operands:
            return node.ret  # type: ignore[no-any-return]
        shared = None
        for wanted, operand in zip(node.args, tree.operands, strict=True):
            if operand.is_constant:
                continue
            found = self.type_of(operand)
            if found is None or self.is_constant_only(wanted):
                return None
            if wanted in GENERIC and issubclass(found, wanted) and shared in (None, found):
                shared = found
            elif found is not wanted:
                return None
        if shared is Category and not self.comparable(*[o.root for o in tree.operands]):
            return None
        return shared if node.ret in GENERIC else node.ret

    def admits(self, clause: Tree) -> bool:
        limits = self.limits
        return (
            len(clause) <= limits.size
            and clause.depth <= limits.depth
            and bool(clause.variables)
            and self.type_of(clause) is Boolean
        )

    def trim(self, clauses: Iterable[Tree]) -> tuple[Tree, ...]:
        """The first of some clauses that fit the limits together."""
        kept: list[Tree] = []
        size = -1
        for clause in dict.fromkeys(clauses):
            if len(kept) < self.limits.clauses and size + len(clause) < self.limits.size:
                kept.append(clause)
                size += len(clause) + 1
        return tuple(kept)

    def bits(self, tree: Tree) -> float:
        """The description length of a clause."""
        node = tree.root
        if isinstance(node, Variable):
            return self._variable_bits + (node.ret is Boolean)
        if isinstance(node, Constant):
            return NUMBER_BITS
        if node is basic.not_:
            return self.bits(tree.operands[0])
        if node in (basic.add, basic.subtract) and (terms := _fitted_terms(tree)):
            return self._variable_bits + WEIGHT_BITS * terms
        subject = tree.operands[0].root
        if subject.ret is Category and tree.operands[-1].is_constant and node.shipped:
            known = max(len(subject.categories), 2)
            levels = tree.operands[1].root.value
            members = min(len(levels), known // 2) if isinstance(levels, tuple) else 1
            return self._variable_bits + 1 + math.log2(math.comb(known, members))
        own = 1.0 if node in basic.COMPLEMENT else OPERATOR_BITS
        return own + sum(map(self.bits, tree.operands))

    def is_constant_only(self, kind: Type) -> bool:
        return kind is Categories or (bool(kind.constants) and kind not in self.leaves)

    @staticmethod
    def comparable(*nodes: object) -> bool:
        """Whether these categories can ever be equal."""
        columns = [set(node.categories) for node in nodes if isinstance(node, Variable)]
        return len(columns) < 2 or bool(set.intersection(*columns))

    def _usable_signatures(self) -> list[Signature]:
        """Every way to call a primitive whose arguments can all be filled, not all by constants."""
        reachable = dict.fromkeys(self.leaves)
        while True:
            signatures = [
                signature
                for primitive in self.primitives
                for signature in _specialisations(primitive, reachable)
                if any(kind in reachable for kind in signature.args)
                and all(k in reachable or self.is_constant_only(k) for k in signature.args)
            ]
            grown = reachable | dict.fromkeys(signature.ret for signature in signatures)
            if len(grown) == len(reachable):
                return signatures
            reachable = grown


def _fitted_terms(total: Tree) -> int:
    """How many terms a sum of variables has, if some carry weights; otherwise zero."""
    variables = weights = 0
    for node in total:
        if not (node.arity == 0 or node is weigh or node is basic.add or node is basic.subtract):
            return 0
        variables += isinstance(node, Variable)
        weights += node is weigh
    return variables if weights else 0


def _specialisations(primitive: Primitive, kinds: Iterable[Type]) -> list[Signature]:
    generic = [kind for kind in primitive.args if kind in GENERIC]
    if not generic:
        return [Signature(primitive, tuple(primitive.args), primitive.ret)]
    return [
        Signature(
            primitive,
            tuple(kind if arg in GENERIC else arg for arg in primitive.args),
            kind if primitive.ret in GENERIC else primitive.ret,
        )
        for kind in kinds
        if kind is not Boolean and all(issubclass(kind, arg) for arg in generic)
    ]


def _distinct(primitives: Iterable[Primitive]) -> tuple[Primitive, ...]:
    by_name: dict[str, Primitive] = {}
    for primitive in primitives:
        if not isinstance(primitive, Primitive):
            raise InputError(f"{primitive!r} is not a primitive: decorate it with @primitive")
        if by_name.setdefault(primitive.name, primitive) != primitive:
            raise InputError(f"two primitives are named {primitive.name}: rename yours")
    return tuple(by_name.values())


def is_numeric(kind: Type | None) -> bool:
    return kind is Number or (kind is not None and issubclass(kind, Quantity))
