"""Typed random growth and variation of one clause."""

import math
from random import Random
from typing import NamedTuple

from ..primitives import basic
from ..primitives.extra import distance, weigh
from ..primitives.terminals import Variable
from ..primitives.tree import Path, Tree
from ..primitives.types import Boolean, Categories, Category, Type, Weight
from .constants import drawn, nudged
from .language import Language, Signature, is_numeric
from .literals import as_cut, as_levels

# Tests of one variable come from the stock, and weights are fitted rather than drawn.
NOT_GROWN = (basic.not_, basic.is_in, basic.not_in, basic.is_missing, weigh)
OF_OFFSETS = (basic.absolute, distance)  # These mean little unless they are given differences.


class Template(NamedTuple):
    """A clause, or a numeric expression still to be given a threshold.

    `hole` leads to a part that was drawn at random. Repair tries its alternatives too.
    """

    tree: Tree
    hole: Path | None = None


class TreeGrower:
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

    def fresh(self, rng: Random) -> Template | None:
        """One primitive applied to random leaves."""
        return self._call(rng.choice(self.starts), {}, 1, rng) if self.starts else None

    def vary(self, clause: Tree, rng: Random) -> Template | None:
        threshold = as_cut(clause)
        tree = threshold.expression if threshold else clause
        if clause.root is basic.not_:
            tree = clause.operands[0]
        places = self._places(tree)
        path, part = places[0] if rng.random() < 0.5 else rng.choice(places)
        kind = self.language.type_of(part)
        if kind is None:
            return None
        settings = [at for at, leaf in places if _is_setting(leaf)]
        draw = rng.random()
        if settings and rng.random() < 0.4:
            return Template(tree, () if len(settings) > 1 and draw < 0.6 else rng.choice(settings))
        if draw < 0.55:
            change = self._wrap(part, kind, not path, rng)
        elif draw < 0.7:
            path, part = rng.choice([p for p in places if self._is_leaf(p[1])] or places)
            change = self._replace(part, rng)
        elif draw < 0.83:
            change = self._hoist(part, kind, rng)
        elif draw < 0.9:
            change = self._swap(part, kind, rng)
        else:
            path, change = (), self._two_sided(tree, rng)
        if change is None:
            return None
        hole = None if change.hole is None else path + change.hole
        return Template(tree.replace(path, change.tree), hole)

    def alternatives(self, part: Tree, count: int, rng: Random) -> list[Tree]:
        """What else could stand where this part does: other leaves, or its shape with others."""
        if part.is_constant:
            if isinstance(part.root.value, str):
                return [part]
            variables = self.language.variables
            others = [nudged(part, variables, _scale(rng), rng) for _ in range(count)]
        elif self._is_leaf(part):
            leaves = self._leaves(part.root.ret)
            return leaves if len(leaves) <= count else rng.sample(leaves, count)
        elif sum(_is_setting(leaf) for _, leaf in part.subtrees()) > 1:
            # Several constants are hard enough to place without changing the variables too.
            scales = [*(_scale(rng) for _ in range(count)), *[0.3] * count]
            others = [self._nudged(part, part, scale, rng) for scale in scales]
        else:
            others = [self._redrawn(part, [], rng) for _ in range(count)]
        return list(dict.fromkeys([part, *others]))

    def _nudged(self, part: Tree, whole: Tree, scale: float, rng: Random) -> Tree:
        if _is_setting(part):
            return nudged(part, whole.variables, scale, rng)
        if self._is_leaf(part):
            return part
        return Tree(part.root, *[self._nudged(o, whole, scale, rng) for o in part.operands])

    def _redrawn(self, part: Tree, used: list[Variable], rng: Random) -> Tree:
        """The same shape over random leaves, which avoid the variables `used` and add to them."""
        if self._is_leaf(part):
            leaves = self._leaves(part.root.ret)
            if not leaves or part.is_constant:
                return part
            draws = (rng.choice(leaves) for _ in range(12))
            leaf = next((leaf for leaf in draws if leaf.variables[0] not in used), part)
            used += leaf.variables
            return leaf
        operands: list[Tree] = []
        for operand in part.operands:
            if _is_setting(operand):
                operands.append(drawn(operand.root.ret, rng, operands[0] if operands else None))
            else:
                operands.append(self._redrawn(operand, used, rng))
        return Tree(part.root, *operands)

    def _twin(self, part: Tree, rng: Random) -> Tree:
        """Formulas repeat themselves over other variables, as in |a - b| + |c - d|."""
        return self._redrawn(part, list(part.variables), rng)

    def _leaves(self, kind: Type) -> list[Tree]:
        return self.tests if kind is Boolean else self.language.leaves.get(kind, [])

    def _grow(self, kind: Type, depth: int, rng: Random) -> Template | None:
        if self.language.is_constant_only(kind):
            return Template(drawn(kind, rng), ())
        leaves, makers = self._leaves(kind), self.makers.get(kind)
        if leaves and (not makers or depth <= 0 or rng.random() < 0.8):
            return Template(rng.choice(leaves), ())
        if not makers or depth < -2:
            return None
        # Without leaves of this type, take the shortest way to some that exist.
        ways = makers if leaves else [s for s in makers if kind not in s.args] or makers
        return self._call(rng.choice(ways), {}, depth - 1, rng)

    def _call(
        self, signature: Signature, given: dict[int, Tree], depth: int, rng: Random
    ) -> Template | None:
        primitive, operands, holes = signature.primitive, [], []
        # Users' functions often take settings, such as a centre, beside their variables.
        has_settings = not primitive.shipped and rng.random() < 0.35
        for position, kind in enumerate(signature.args):
            if position in given:
                operands.append(given[position])
                continue
            grown = self._grow(kind, depth, rng)
            if grown is None:
                return None
            if has_settings and (position or given) and is_numeric(kind) and rng.random() < 0.7:
                beside = rng.choice([*operands, *given.values()])
                grown = Template(drawn(kind, rng, beside), ())
            operands.append(grown.tree)
            holes.append((position, *(grown.hole or ())))
        if rng.random() < (0.7 if primitive in OF_OFFSETS else 0 if primitive.shipped else 0.05):
            return self._of_offsets(signature, operands, rng)
        tree = Tree(primitive, *operands)
        # Repair cannot try texts side by side in one call, nor several constants.
        whole = sum(operand.is_constant for operand in operands) > 1
        whole |= any(issubclass(kind, Category) for kind in signature.args)
        if not primitive.shipped and (whole or (not given and rng.random() < 0.5)):
            return Template(tree, ())
        return Template(tree, rng.choice(holes) if holes else None)

    def _of_offsets(self, signature: Signature, operands: list[Tree], rng: Random) -> Template:
        """A call in which each variable is measured from a centre, or each from another."""
        centred, holes = rng.random() < 0.5, []
        for position, (operand, kind) in enumerate(zip(operands, signature.args, strict=True)):
            plain = isinstance(operand.root, Variable) and is_numeric(kind)
            if plain and self.language.has(basic.subtract):
                origin = drawn(kind, rng, operand) if centred else rng.choice(self._leaves(kind))
                operands[position] = Tree(basic.subtract, operand, origin)
                holes.append((position, 1))
        tree = Tree(signature.primitive, *operands)
        if len(holes) > 1:
            return Template(tree, () if centred else (holes[-1][0],))
        return Template(tree, holes[0] if holes else None)

    def _wrap(self, part: Tree, kind: Type, at_top: bool, rng: Random) -> Template | None:
        takers = [
            (signature, position)
            for signature, position in self.takers.get(kind, [])
            if signature.ret is kind or (at_top and signature.primitive not in basic.COMPLEMENT)
        ]
        if not takers or part.is_constant:
            return None
        signature, position = rng.choice(takers)
        paired = signature.args == (kind, kind) and is_numeric(kind) and 2 < len(part) < 7
        if paired and rng.random() < 0.3:
            return Template(Tree(signature.primitive, part, self._twin(part, rng)), (1,))
        return self._call(signature, {position: part}, 1, rng)

    def _replace(self, part: Tree, rng: Random) -> Template | None:
        if part.is_constant and is_numeric(part.root.ret) and rng.random() < 0.5:
            return Template(drawn(part.root.ret, rng), ())
        kind = self.language.type_of(part)
        return self._grow(kind, 1, rng) if kind else None

    def _hoist(self, part: Tree, kind: Type, rng: Random) -> Template | None:
        inner = [o for o in part.operands if o.variables and self.language.type_of(o) is kind]
        return Template(rng.choice(inner)) if inner else None

    def _swap(self, part: Tree, kind: Type, rng: Random) -> Template | None:
        """Another primitive over the same operands."""
        if self._is_leaf(part):
            return None
        rivals = [s for s in self.makers.get(kind, []) if s.primitive.args == part.root.args]
        return Template(Tree(rng.choice(rivals).primitive, *part.operands)) if rivals else None

    def _two_sided(self, tree: Tree, rng: Random) -> Template | None:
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
            hole = None if right.hole is None else (1, *right.hole)
            return Template(Tree(tree.root, left.tree, right.tree), hole)
        kind = self.language.type_of(tree)
        tests = [s for s in self.makers.get(Boolean, []) if s.args == (kind, kind)]
        tests = [s for s in tests if s.primitive in basic.MIRROR] or tests
        if not tests or not is_numeric(kind):
            return None
        if tree.operands and rng.random() < 0.5:
            return Template(Tree(rng.choice(tests).primitive, tree, self._twin(tree, rng)), (1,))
        other = tree if rng.random() < 0.5 else rng.choice([p for _, p in self._places(tree)])
        path, _ = rng.choice([p for p in self._places(other) if self._is_leaf(p[1])])
        return Template(Tree(rng.choice(tests).primitive, tree, other), (1, *path))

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


def _is_setting(part: Tree) -> bool:
    """Whether it is a constant to search for. Weights are fitted."""
    return part.is_constant and part.root.ret is not Weight


def _scale(rng: Random) -> float:
    """The size of a step, as a share of the range: any from a half to a three-hundredth."""
    return 0.5 * math.exp(-5 * rng.random())


def _weight(signature: Signature) -> int:
    """How often to draw a primitive: what a user supplied or sums up is likeliest to matter."""
    primitive = signature.primitive
    if primitive in (basic.add, basic.subtract) or primitive not in basic.ARITHMETIC + (
        basic.LOGIC + basic.COMPARISON
    ):
        return 4
    return 2 if primitive in (basic.multiply, basic.divide) else 1
