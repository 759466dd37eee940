"""Boolean minimisation by sympy, with each test as a plain truth value.

That ignores gaps, so the results are guesses for `simplify` to prove.
"""

import operator
from collections.abc import Callable, Iterator
from itertools import product

from ..primitives.basic import and_, not_, or_, xor
from ..primitives.definition import Primitive
from ..primitives.tree import Tree
from .canonical import canonical, negation
from .trees import chain

CONNECTIVES: dict[Primitive, Callable[..., object]] = {
    and_: operator.and_,
    or_: operator.or_,
    not_: operator.not_,
    xor: operator.xor,
}
# sympy takes milliseconds on six tests and a fifth of a second on eight.
MAX_TESTS = 6


def minimised(tree: Tree) -> Iterator[Tree]:
    """Other forms of a canonical tree: sums of products, products of sums, and parities."""
    if tree.root not in CONNECTIVES:
        return
    uses = list(_tests(tree))
    tests: list[Tree] = []
    for test in uses:
        if test not in tests and negation(test) not in tests:
            tests.append(test)
    if len(tests) == len(uses) or len(tests) > MAX_TESTS:
        return  # Where no test is used twice, there is nothing to save.
    parity = canonical(chain(xor, tests))
    yield from (parity, negation(parity))

    import sympy

    from .conversion import logic_tree

    symbols = sympy.symbols(f"t:{len(tests)}")
    meanings = dict(zip(symbols, tests, strict=True))
    minterms = [
        list(bits)
        for bits in product((0, 1), repeat=len(tests))
        if _holds(tree, dict(zip(tests, bits, strict=True)))
    ]
    for form in (sympy.SOPform, sympy.POSform):
        if rebuilt := logic_tree(form(symbols, minterms), meanings):
            yield canonical(rebuilt)


def _tests(tree: Tree) -> Iterator[Tree]:
    if tree.root in CONNECTIVES:
        for operand in tree.operands:
            yield from _tests(operand)
    elif not tree.is_constant:
        yield tree


def _holds(tree: Tree, truths: dict[Tree, int]) -> bool:
    if tree.root in CONNECTIVES:
        return bool(CONNECTIVES[tree.root](*[_holds(o, truths) for o in tree.operands]))
    if tree.is_constant:
        return bool(tree.root.value)
    return bool(truths[tree]) if tree in truths else not truths[negation(tree)]
