"""Predictions as CSV that a spreadsheet can open without running any of it."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from .reading.numerals import is_number, matches
from .reading.sheets import TEXT


def as_csv(columns: Sequence[tuple[str, Any]]) -> str:
    names = _inert(pd.Series([name for name, _ in columns]))
    cells = [_inert(pd.Series(values).reset_index(drop=True)) for _, values in columns]
    table = pd.concat(cells, axis=1)
    return str(table.to_csv(header=list(names), index=False, lineterminator="\n"))


def _inert(cells: pd.Series) -> pd.Series:
    """An apostrophe goes before text that would be taken for a formula. Numbers need none."""
    if cells.dtype.kind != "O":
        return cells
    # A bare carriage return is written without quotes, and would start a new row.
    cells = cells.astype(TEXT).fillna("").str.replace(r"\r\n?", "\n", regex=True)
    risky = matches(cells, r"(?s:\s*[-+=@].+)")
    if risky.any():
        risky &= ~(is_number(cells, ".") | is_number(cells, ","))
    return cells.mask(risky, "'" + cells)
