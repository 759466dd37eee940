"""Choosing among good lists by how they fare near the rows, and not only on them.

On a small numeric table many lists make no error. Blurring each row by the spacing of the rows
(bolstered resubstitution) shows which of them pass close to the data.
"""

from collections.abc import Sequence

import numpy as np

from ..conditions.language import is_numeric
from ..memory.bitsets import count
from ..primitives.inputs import Inputs
from ..primitives.tree import conjoin
from ..primitives.types import Array
from .description import DecisionList
from .list_search import ListSearch

MAX_ROWS = 1000  # Past this the rows themselves show the margins.
COPIES = 16
CLOSE = 25.0  # Bits. A list that the rows favour by more, such as an exact formula, stands.


def steadiest(finalists: Sequence[DecisionList], search: ListSearch) -> DecisionList:
    memory, best = search.repair.memory, min(finalists, key=search.cost)
    errors = count(search.wrong(best))
    # Blur ruins a test such as divisibility, so a list cannot win by ignoring the rows.
    finalists = [
        rules
        for rules in finalists
        if search.cost(rules) <= search.cost(best) + CLOSE
        and count(search.wrong(rules)) <= 2 * errors + 2
    ]
    numeric = [i for i, variable in enumerate(memory.variables) if is_numeric(variable.ret)]
    if memory.size > MAX_ROWS or len(numeric) < 2 or len(finalists) < 2 or search.stop():
        return best
    blur = dict(zip(numeric, _spacing(memory.values[numeric, : memory.size]).tolist(), strict=True))
    rng = np.random.default_rng(search.rng.getrandbits(64))
    used = {v for rules in finalists for c, _ in search.draft(rules) for v in conjoin(c).variables}
    columns = {
        variable.name: rng.normal(
            np.tile(memory.values[at, : memory.size], COPIES), blur.get(at, 0)
        )
        for at, variable in enumerate(memory.variables)
        if variable in used
    }
    blurred = Inputs(columns, COPIES * memory.size, memory.vocabulary)
    payoffs = np.tile(memory.payoffs[:, : memory.size], COPIES)

    def cost(rules: DecisionList) -> float:
        answers = np.full(blurred.rows, rules.default)
        for condition, action in reversed(search.draft(rules)):
            answers[blurred.holds(conjoin(condition))] = action
        errors = np.count_nonzero(payoffs[answers, np.arange(blurred.rows)] == 0) / COPIES
        return search.theory_bits(rules) + search.error_bits(errors)

    return min(finalists, key=cost)


def _spacing(values: Array) -> Array:
    """Along each variable, the typical distance from a row to its nearest neighbour.

    It is zero for a variable with few values, between which no row can fall.
    """
    with np.errstate(all="ignore"):
        present = np.ma.masked_invalid(values)
        scales = present.std(axis=1).filled(0)
        points = (present.anom(axis=1) / scales[:, None]).filled(0)
    lengths = (points**2).sum(axis=0)
    distances = lengths[:, None] + lengths - 2 * points.T @ points
    distances[distances < 1e-9] = np.inf
    nearest = np.median(distances.min(axis=1))
    continuous = np.array([len(np.unique(row)) > 20 for row in values])
    return scales * continuous * (np.sqrt(nearest / len(values)) if nearest < np.inf else 0)  # type: ignore[no-any-return]
