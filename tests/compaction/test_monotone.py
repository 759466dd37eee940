"""A proof that a tree moves one way has no counterexample."""

import numpy as np
from random_trees import random_condition, random_number, random_rows

from sxcs.compaction.monotone import direction
from sxcs.primitives.inputs import Inputs
from sxcs.primitives.types import Number


def test_a_proved_direction_holds_on_every_row():
    rng = np.random.default_rng(0)
    rows, proved = random_rows(rng, 300), 0
    for tree in (make(rng) for _ in range(300) for make in (random_condition, random_number)):
        for name in [variable.name for variable in tree.variables if variable.ret is Number]:
            if (slope := direction(tree, name)) is not None:
                raised = rows.columns[name] + rng.choice([0.5, 1, 7], rows.rows)
                later = Inputs({**rows.columns, name: raised}, rows.rows, rows.vocabulary)
                a, b = rows.evaluate(tree), later.evaluate(tree)
                assert np.array_equal(np.isnan(a), np.isnan(b)) or tree.root.ret is not Number
                change = np.nan_to_num(b, nan=0.5) - np.nan_to_num(a, nan=0.5)
                assert (slope * change >= 0).all() if slope else not change.any(), tree
                proved += bool(slope)
    assert proved > 100
