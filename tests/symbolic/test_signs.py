import numpy as np
import pytest
from random_trees import VARIABLES, random_condition, random_number, random_rows

from sxcs import RuleSet
from sxcs.primitives.infix import infix
from sxcs.symbolic.signs import with_plain_signs


@pytest.mark.parametrize(
    "before, after",
    [
        ("x + -3.3 / y > 1", "x - 3.3 / y > 1"),
        ("-2 * x + y > 1", "y - 2 * x > 1"),
        ("x * z - y * y <= -2", "y * y - x * z >= 2"),
        ("x + z - y <= -2", "x + z - y <= -2"),
    ],
)
def test_minus_signs_go_where_that_needs_no_brackets(before, after):
    (rule,) = RuleSet.parse(f"if {before} then a = 1\nelse a = 0", VARIABLES)
    assert infix(with_plain_signs(rule.condition)) == after


def test_plain_signs_keep_every_value():
    rng, changed = np.random.default_rng(0), 0
    rows = random_rows(rng, 500)
    for _ in range(1500):
        for tree in (random_condition(rng, 2), random_number(rng, 3)):
            form = with_plain_signs(tree)
            np.testing.assert_array_equal(rows.evaluate(form), rows.evaluate(tree), infix(tree))
            changed += form != tree
    assert changed > 20
