"""Arithmetic trees rearranged by sympy as real numbers. Importing this imports sympy."""

from collections.abc import Iterator
from typing import Any

import sympy

from ..primitives.basic import MIRROR, absolute, add, divide, multiply, subtract
from ..primitives.extra import weigh
from ..primitives.terminals import Constant
from ..primitives.tree import Tree
from ..primitives.types import Weight
from .conversion import FORMS
from .trees import OPERATORS, chain, reading_order


class Algebra:
    """Rewrites one tree. Whatever is not a sum, product or quotient is a symbol to it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.symbols: dict[Tree, Any] = {}
        self.leaves: dict[Any, Tree] = {}
        self.weighs = weigh in tree

    def expressions(self) -> Iterator[Tree]:
        """Other forms of a number."""
        value = self._expression(self.tree)
        if _is_finite(value):
            for form in (value, sympy.expand(value), sympy.factor_terms(sympy.cancel(value))):
                yield self._tree(form)

    def comparisons(self) -> Iterator[Tree]:
        """Other forms of a comparison. Some hold only where a divisor or factor is positive."""
        left, right = map(self._expression, self.tree.operands)
        difference = left - right
        if not _is_finite(difference):
            return
        above, below = sympy.together(difference).as_numer_denom()
        cleared = sympy.expand(above / below.as_content_primitive()[0])
        common = sympy.factor_terms(cleared)
        sums = [factor for factor in sympy.Mul.make_args(common) if factor.is_Add]
        sign = sympy.sign(common.as_coeff_Mul()[0])
        forms = [difference, sympy.expand(difference), cleared, sign * sympy.Mul(*sums)]
        for form in dict.fromkeys(forms[: 4 if sums else 3]):
            variable_terms = sympy.Add.make_args(form.as_coeff_Add()[1])
            scales = {abs(term.as_coeff_Mul()[0]) for term in variable_terms} - {0}
            # Dividing through pays where it clears every weight; otherwise it only adds digits.
            for scale in (1, *scales) if len(scales) == 1 else (1,):
                yield from self._balanced([term / scale for term in sympy.Add.make_args(form)])

    def _balanced(self, terms: list[Any]) -> Iterator[Tree]:
        """`terms` against zero, as a comparison with few minus signs."""
        test = self.tree.root
        constant = sum((term for term in terms if term.is_Number), sympy.S.Zero)
        terms = [term for term in terms if not term.is_Number]
        if not terms:
            yield Tree(bool(FORMS[test](constant, 0)))
            return
        if all(map(_is_negative, terms)):
            test, terms, constant = MIRROR.get(test, test), [-term for term in terms], -constant
        left, right = sympy.Add(*terms), -constant
        if not constant:
            right = -sympy.Add(*filter(_is_negative, terms))
            left += right
        yield Tree(test, self._tree(left), self._tree(right))
        yield Tree(test, *[self._tree(sympy.factor_terms(side)) for side in (left, right)])

    def _expression(self, tree: Tree) -> Any:
        if tree.is_constant:
            return sympy.Rational(repr(tree.root.value))  # As printed, so 0.1 + 0.2 is 0.3.
        if tree.root in OPERATORS:
            return FORMS[tree.root](*map(self._expression, tree.operands))
        if tree.root is absolute and tree.operands[0].root is divide:
            above, below = (Tree(absolute, part) for part in tree.operands[0].operands)
            if above.variables and below.variables:
                return self._expression(above) / self._expression(below)
        if tree not in self.symbols:
            self.symbols[tree] = sympy.Symbol(f"s{len(self.symbols)}")
            self.leaves[self.symbols[tree]] = tree
        return self.symbols[tree]

    def _tree(self, value: Any) -> Tree:
        if value.is_Number:
            return Tree(float(value))
        if value.is_Symbol:
            return self.leaves[value]
        return self._sum(value.args) if value.is_Add else self._product(value)

    def _sum(self, terms: tuple[Any, ...]) -> Tree:
        signed = [(self._tree(-t if _is_negative(t) else t), _is_negative(t), t) for t in terms]
        signed.sort(key=lambda term: reading_order(term[0]))
        first = min(signed, key=lambda term: term[1])
        total = self._tree(first[2])
        for term in signed:
            if term is not first:
                total = Tree(subtract if term[1] else add, total, term[0])
        return total

    def _product(self, value: Any) -> Tree:
        coefficient, rest = value.as_coeff_Mul()
        above: list[Tree] = []
        below: list[Tree] = []
        for factor in sympy.Mul.make_args(rest):
            base, power = factor.as_base_exp()
            (above if power > 0 else below).extend([self._tree(base)] * abs(int(power)))
        if not above:
            above, coefficient = [self._tree(coefficient)], sympy.S.One
        product = chain(multiply, sorted(above, key=reading_order))
        product = chain(divide, [product, *sorted(below, key=reading_order)])
        if coefficient == 1:
            return product
        if self.weighs:
            return Tree(weigh, Constant(float(coefficient), Weight), product)
        if len(repr(float(1 / coefficient))) < len(repr(float(coefficient))):
            return Tree(divide, product, float(1 / coefficient))
        return Tree(multiply, product, float(coefficient))


def _is_negative(term: Any) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _is_finite(value: Any) -> bool:
    return not value.has(sympy.zoo, sympy.nan)
