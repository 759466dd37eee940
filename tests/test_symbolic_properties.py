"""Seeded hunts for a counter-example to anything that sxcs.symbolic claims."""

import numpy as np
from random_trees import random_condition, random_number, random_rows, random_test

from sxcs.primitives.infix import infix
from sxcs.symbolic import canonical, implies, is_unsatisfiable, simplify

ROWS = random_rows(np.random.default_rng(0), 4000)


def conditions(seed, families, size):
    """Families of conditions over the same few tests, so that they are often related."""
    rng = np.random.default_rng(seed)
    for _ in range(families):
        tests = [random_test(rng) for _ in range(rng.integers(2, 7))]
        yield [random_condition(rng, rng.integers(4), tests=tests) for _ in range(size)]


def test_canonical_keeps_every_value_and_settles():
    rng = np.random.default_rng(1)
    changed = 0
    for _ in range(700):
        for tree in (random_condition(rng, 4), random_number(rng, 3)):
            form = canonical(tree)
            np.testing.assert_array_equal(ROWS.evaluate(form), ROWS.evaluate(tree), infix(tree))
            assert len(form) <= len(tree), infix(tree)
            assert canonical(form) == form, infix(tree)
            changed += form != tree
    assert changed > 600


def test_no_row_refutes_a_proof_and_most_implications_are_proved():
    unrefuted = proved = 0
    for family in conditions(2, 120, 7):
        truths = [ROWS.holds(tree) for tree in family]
        for specific, narrow in zip(family, truths, strict=True):
            assert not (is_unsatisfiable(specific) and narrow.any()), infix(specific)
            for general, broad in zip(family, truths, strict=True):
                holds, claimed = broad[narrow].all(), implies(specific, general)
                assert holds or not claimed, (infix(specific), infix(general))
                if holds and specific != general and narrow.any() and not broad.all():
                    unrefuted += 1
                    proved += claimed
    assert proved > 700
    assert proved > 0.95 * unrefuted


def test_simplify_changes_no_answer_and_often_shrinks():
    shrunk = 0
    for (tree,) in conditions(3, 600, 1):
        short = simplify(tree)
        assert (ROWS.holds(short) == ROWS.holds(tree)).all(), infix(tree)
        assert len(short) <= len(tree), infix(tree)
        shrunk += len(short) < len(canonical(tree))
    assert shrunk > 120
