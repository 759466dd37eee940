"""Seeded random trees, and rows chosen to break claims about them.

Few variables and constants are used, so that tests often meet on the same threshold.
"""

import numpy as np

from sxcs.primitives import basic, extra
from sxcs.primitives.inputs import Inputs
from sxcs.primitives.terminals import Constant, Variable
from sxcs.primitives.tree import Tree
from sxcs.primitives.types import Boolean, Category, Weight

X, Y, Z = Variable("x"), Variable("y"), Variable("z", gaps=False)
P, Q, R = Variable("p", Boolean), Variable("q", Boolean), Variable("r", Boolean, gaps=False)
COLOUR = Variable("colour", Category, categories=["red", "green", "blue"])
GRADE = Variable("grade", Category, categories=[1, 2, 3], gaps=False)
VARIABLES = (X, Y, Z, P, Q, R, COLOUR, GRADE)

CONSTANTS = (-1.0, 0.0, 0.1, 0.3, 1.0, 2.0)
ORDERINGS = (basic.greater, basic.at_least, basic.less, basic.at_most)
ROOTS = (extra.sqrt, extra.log)  # Libraries round the other functions too differently.
EQUALITIES = (basic.equal, basic.unequal)


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_number(rng, depth=2):
    """A numeric tree."""
    if depth == 0 or rng.random() < 0.4:
        return Tree(pick(rng, (X, Y, Z) if rng.random() < 0.8 else CONSTANTS))
    node = pick(rng, (*basic.ARITHMETIC * 2, *ROOTS, *extra.GEOMETRY, extra.count, None))
    if node is extra.count:
        return Tree(node, random_condition(rng, 1, depth - 1))
    if node is None:
        weight = Constant(pick(rng, CONSTANTS), Weight)
        return Tree(extra.weigh, weight, random_number(rng, depth - 1))
    return Tree(node, *[random_number(rng, depth - 1) for _ in range(node.arity)])


def random_test(rng, arithmetic=2):
    """A Boolean tree with no connective at its root."""
    kind = rng.random()
    if kind < 0.25:
        return Tree(pick(rng, (P, Q, R) if rng.random() < 0.95 else (True, False)))
    if kind < 0.45:
        variable = pick(rng, (COLOUR, GRADE))
        levels = [pick(rng, variable.categories) for _ in range(2)]
        if rng.random() < 0.5:
            return Tree(pick(rng, EQUALITIES), variable, Constant(levels[0], Category))
        return Tree(pick(rng, (basic.is_in, basic.not_in)), variable, tuple(levels))
    if kind < 0.52:
        subject = pick(rng, VARIABLES) if rng.random() < 0.7 else random_number(rng, arithmetic)
        return Tree(basic.is_missing, subject)
    if kind < 0.55:
        return Tree(pick(rng, EQUALITIES), pick(rng, (P, Q, R)), pick(rng, (P, R, True, False)))
    left = random_number(rng, arithmetic if rng.random() < 0.5 else 0)
    right = pick(rng, CONSTANTS) if rng.random() < 0.7 else random_number(rng, arithmetic // 2)
    return Tree(pick(rng, ORDERINGS * 2 + EQUALITIES), left, right)


def random_condition(rng, depth=3, arithmetic=2, tests=None):
    """A Boolean tree. Its leaves are drawn from `tests`, if they are given."""
    if depth == 0 or rng.random() < 0.2:
        return pick(rng, tests) if tests else random_test(rng, arithmetic)
    node = pick(rng, (basic.and_,) * 3 + (basic.or_,) * 2 + (basic.not_, basic.xor))
    operands = [random_condition(rng, depth - 1, arithmetic, tests) for _ in range(node.arity)]
    return Tree(node, *operands)


def random_rows(rng, rows=2000):
    """Values on and beside each constant, zeros, overflowing values, gaps and unseen categories."""
    beside = [np.nextafter(c, side) for c in CONSTANTS for side in (-np.inf, np.inf)]
    numbers = [*CONSTANTS * 3, *beside, -3.0, 0.2, 0.5, 0.7, 1.5, 7.0, 1e16, 1e308, -1e308]
    vocabulary = {"red": 0, "green": 1, "blue": 2, "unseen": 3}
    columns = {}
    for variable in VARIABLES:
        values = {Boolean: [0, 1], Category: [0, 1, 2, 3]}.get(variable.ret, numbers)
        column = rng.choice(np.array(values, dtype=float), rows)
        if variable.gaps:
            column[rng.random(rows) < 0.15] = np.nan
        columns[variable.name] = column
    return Inputs(columns, rows, vocabulary)
