"""A CSV table, safe to open in a spreadsheet."""

import csv
import io
from typing import Any

from ..ruleset import RuleSet
from .table import body, header


def render(rules: RuleSet) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(inert, header(rules)))
    for position, (row, outcome) in enumerate(zip(body(rules), rules.outcomes, strict=True)):
        cells: list[Any] = [*row[:2], outcome if type(outcome) in (int, float) else row[2]]
        if rules.figures:
            cells += [rules.figures.decided[position], rules.figures.scores[position]]
        writer.writerow(map(inert, cells))
    return output.getvalue()


def inert(cell: Any) -> Any:
    """A cell, with an apostrophe before any text that a spreadsheet would run as a formula."""
    runs = isinstance(cell, str) and cell.lstrip(" \n").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if runs else cell
