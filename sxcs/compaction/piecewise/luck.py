"""Dropping the pieces that only fit the noise of rows with gaps.

A list's description takes the noise to be even. But where a column that matters has a gap, a
formula can only guess, and a chance pattern in those large errors looks like a great saving.
"""

import math

import numpy as np

from ...primitives.types import Array
from .formulas import as_formula_rules
from .search import PieceSearch
from .table import FLOOR, Scored, Table


def without_lucky_pieces(search: PieceSearch, best: Scored) -> Scored:
    """Each piece must still pay when the rows with gaps count by their own, greater noise."""
    table = search.table
    gaps = np.isnan(table.values).any(axis=0)
    if not (best.pieces and gaps.any()):
        return best
    squares, evidence = _squared_errors(table, best), table.coding_cost.evidence
    noise = np.where(gaps, max(squares[gaps].mean(), squares.mean()), squares.mean())
    for position in reversed(range(len(best.pieces))):
        shorter = search.start(best.pieces[:position] + best.pieces[position + 1 :])
        others = _squared_errors(table, shorter)
        price = evidence * math.log2(others.mean() / squares.mean()) - (shorter.cost - best.cost)
        if evidence * np.mean((others - squares) / noise) / math.log(2) < price:
            return without_lucky_pieces(search, shorter)
    return best


def _squared_errors(table: Table, rules: Scored) -> Array:
    answers = as_formula_rules(table, rules.pieces, "", stop=lambda: True).predict(table.inputs)
    return (np.nan_to_num(answers - table.targets) / table.unit) ** 2 + FLOOR  # type: ignore[no-any-return]
