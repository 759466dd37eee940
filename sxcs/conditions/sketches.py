"""Typed random growth and variation of one clause."""

from random import Random
from typing import NamedTuple

from ..primitives import basic
from ..primitives.extra import weigh
from ..primitives.terminals import Constant
from ..primitives.tree import Path, Tree
from ..primitives.types import Boolean, Categories, Type
from .language import Language, Signature, is_numeric
from .literals import as_cut, as_levels

# Tests of one variable come from the stock, and weights are fitted rather than drawn.
NOT_GROWN = (basic.not_, basic.is_in, basic.not_in, basic.is_missing, weigh)
PLAIN_NUMBERS = (0.1, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)


class Sketch(NamedTuple):
    """A clause, or a numeric expression still to be given a threshold.

    `opening` leads to a leaf that was drawn at random. Repair tries its alternatives too.
    """

    tree: Tree
    opening: Path | None = None


class Sketcher:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.tests: list[Tree] = []  # What stands as a leaf where a Boolean is wanted.
        self.makers: dict[Type, list[Signature]] = {}
        self.takers: dict[Type, list[tuple[Signature, int]]] = {}
        for signature in language.signatures:
            if signature.primitive in NOT_GROWN or Categories in signature.args:
                continue
            for _ in range(_weight(signature)):
                self.makers.setdefault(signature.ret, []).append(signature)
                for position, kind in enumerate(signature.args):
                    self.takers.setdefault(kind, []).append((signature, position))
        self.starts = [
            signature
            for kind, signatures in self.makers.items()
            for signature in signatures
            if is_numeric(kind) or not signature.primitive.shipped
        ] or self.makers.get(Boolean, [])

    def fresh(self, rng: Random) -> Sketch | None:
        """One primitive applied to random leaves."""
        return self._call(rng.choice(self.starts), {}, 1, rng) if self.starts else None

    def vary(self, clause: Tree, rng: Random) -> Sketch | None:
        threshold = as_cut(clause)
        tree = threshold.expression if threshold else clause
        if clause.root is basic.not_:
            tree = clause.operands[0]
        places = self._places(tree)
        path, part = places[0] if rng.random() < 0.5 else rng.choice(places)
        kind = self.language.type_of(part)
        if kind is None:
            return None
        draw = rng.random()
        if draw < 0.55:
            change = self._wrap(part, kind, not path, rng)
        elif draw < 0.7:
            path, part = rng.choice([p for p in places if self._is_leaf(p[1])] or places)
            change = self._replace(part, rng)
        elif draw < 0.85:
            change = self._hoist(part, kind, rng)
        elif draw < 0.93:
            change = self._swap(part, kind, rng)
        else:
            path, change = (), self._two_sided(tree, rng)
        if change is None:
            return None
        opening = None if change.opening is None else path + change.opening
        return Sketch(tree.replace(path, change.tree), opening)

    def alternatives(self, leaf: Tree, count: int, rng: Random) -> list[Tree]:
        """Other leaves that could stand where this one does."""
        kind = leaf.root.ret
        if leaf.is_constant:
            return list(dict.fromkeys(constant(kind, rng) for _ in range(count)))
        leaves = self.tests if kind is Boolean else self.language.leaves.get(kind, [])
        return leaves if len(leaves) <= count else rng.sample(leaves, count)

    def _grow(self, kind: Type, depth: int, rng: Random) -> Sketch | None:
        if self.language.is_constant_only(kind):
            return Sketch(constant(kind, rng), ())
        leaves = self.tests if kind is Boolean else self.language.leaves.get(kind)
        makers = self.makers.get(kind)
        if leaves and (not makers or depth <= 0 or rng.random() < 0.8):
            return Sketch(rng.choice(leaves), ())
        if not makers or depth < -2:
            return None
        # Without leaves of this type, take the shortest way to some that exist.
        ways = makers if leaves else [s for s in makers if kind not in s.args] or makers
        return self._call(rng.choice(ways), {}, depth - 1, rng)

    def _call(
        self, signature: Signature, given: dict[int, Tree], depth: int, rng: Random
    ) -> Sketch | None:
        operands, openings = [], []
        for position, kind in enumerate(signature.args):
            if position in given:
                operands.append(given[position])
                continue
            grown = self._grow(kind, depth, rng)
            if grown is None:
                return None
            tree = grown.tree
            # Users' functions often take a setting, such as a radius, beside their variables.
            may_be_setting = position and is_numeric(kind) and not signature.primitive.shipped
            if may_be_setting and rng.random() < (0.4 if kind.constants else 0.1):
                tree, grown = constant(kind, rng), Sketch(tree, ())
            operands.append(tree)
            openings.append((position, *(grown.opening or ())))
        opening = rng.choice(openings) if openings else None
        return Sketch(Tree(signature.primitive, *operands), opening)

    def _wrap(self, part: Tree, kind: Type, at_top: bool, rng: Random) -> Sketch | None:
        takers = [
            (signature, position)
            for signature, position in self.takers.get(kind, [])
            if signature.ret is kind or (at_top and signature.primitive not in basic.COMPLEMENT)
        ]
        if not takers or part.is_constant:
            return None
        signature, position = rng.choice(takers)
        return self._call(signature, {position: part}, 1, rng)

    def _replace(self, part: Tree, rng: Random) -> Sketch | None:
        if part.is_constant and is_numeric(part.root.ret) and rng.random() < 0.8:
            return Sketch(constant(part.root.ret, rng), ())
        kind = self.language.type_of(part)
        return self._grow(kind, 1, rng) if kind else None

    def _hoist(self, part: Tree, kind: Type, rng: Random) -> Sketch | None:
        inner = [o for o in part.operands if o.variables and self.language.type_of(o) is kind]
        return Sketch(rng.choice(inner)) if inner else None

    def _swap(self, part: Tree, kind: Type, rng: Random) -> Sketch | None:
        """Another primitive over the same operands."""
        if self._is_leaf(part):
            return None
        rivals = [s for s in self.makers.get(kind, []) if s.primitive.args == part.root.args]
        return Sketch(Tree(rng.choice(rivals).primitive, *part.operands)) if rivals else None

    def _two_sided(self, tree: Tree, rng: Random) -> Sketch | None:
        """Compare an expression with a variant of itself, or grow both sides of a comparison."""
        if tree.root in basic.MIRROR and not tree.operands[1].is_constant:
            kind = self.language.type_of(tree.operands[0])
            takers = [t for t in self.takers.get(kind or Boolean, []) if t[0].ret is kind]
            if not takers:
                return None
            signature, position = rng.choice(takers)
            left, right = (self._call(signature, {position: o}, 0, rng) for o in tree.operands)
            if left is None or right is None:
                return None
            opening = None if right.opening is None else (1, *right.opening)
            return Sketch(Tree(tree.root, left.tree, right.tree), opening)
        kind = self.language.type_of(tree)
        tests = [s for s in self.makers.get(Boolean, []) if s.args == (kind, kind)]
        if not tests or not is_numeric(kind):
            return None
        other = tree if rng.random() < 0.5 else rng.choice([p for _, p in self._places(tree)])
        path, _ = rng.choice([p for p in self._places(other) if self._is_leaf(p[1])])
        return Sketch(Tree(rng.choice(tests).primitive, tree, other), (1, *path))

    def _places(self, tree: Tree, path: Path = ()) -> list[tuple[Path, Tree]]:
        """The subtrees that variation may touch. A test of one variable is kept whole."""
        places = [(path, tree)]
        if not self._is_leaf(tree):
            for position, operand in enumerate(tree.operands):
                places += self._places(operand, (*path, position))
        return places

    @staticmethod
    def _is_leaf(tree: Tree) -> bool:
        if len(tree) > 3 or not tree.operands:
            return not tree.operands
        single = tree.root in (basic.not_, basic.is_missing) and len(tree) == 2
        return single or as_levels(tree) is not None or as_cut(tree) is not None


def constant(kind: Type, rng: Random) -> Tree:
    """A random constant from a type's span or list."""
    allowed = kind.constants or list(PLAIN_NUMBERS)
    if isinstance(allowed, tuple) and len(allowed) == 2:
        low, high = allowed
        value = min(max(float(f"{rng.uniform(low, high):.2g}"), low), high)
    else:
        value = rng.choice(allowed)
    return Tree(Constant(value, kind))


def _weight(signature: Signature) -> int:
    """How often to draw a primitive: what a user supplied or sums up is likeliest to matter."""
    primitive = signature.primitive
    if primitive in (basic.add, basic.subtract) or primitive not in basic.ARITHMETIC + (
        basic.LOGIC + basic.COMPARISON
    ):
        return 4
    return 2 if primitive in (basic.multiply, basic.divide) else 1
