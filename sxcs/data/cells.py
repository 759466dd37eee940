"""What one column holds: numbers, truth values, text, or nothing that a rule can use."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..primitives.errors import InputError
from ..primitives.types import Array

# Among numbers these can only mean a gap. "none" is not here: it may mean zero.
NOT_A_NUMBER = frozenset({"", "?", "-", "--", ".", "na", "n/a", "#n/a", "<na>", "nan", "null"})
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0}
# A leading zero marks a code, such as 007.
NUMBER = r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:[T ]\d\d?:.*)?",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?i:id|uuid)$|[a-z](?:Id|ID)$|(?i:^(?:index|row|unnamed: \d+)$"
    r"|^(?:sample|row|record|case|serial|customer|patient|account)[\W_]?(?:number|no\.?|#)$)"
)
FEW = 20  # With no more distinct values than this, a column may well be a set of categories.


def typed(column: pd.Series, spelled_numbers: bool = False) -> pd.Series:
    """The column with a numeric or Boolean dtype, if that is what it holds.

    Numbers spelled as text count if `spelled_numbers`, or if a mark such as "?" made them text.
    """
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column.astype("boolean")
    if kind not in ("integer", "floating", "mixed-integer-float", "decimal", "complex", "empty"):
        distinct = [text.strip() for text in texts(column)[1]]
        spelled = [text for text in distinct if text.lower() not in NOT_A_NUMBER]
        marked = len(spelled) < len(distinct)
        if not (spelled and (marked or spelled_numbers)):
            return column
        if not all(re.fullmatch(NUMBER, text) for text in spelled):
            return column
    return pd.Series(floats(column), name=column.name)


def why_unusable(name: str, column: pd.Series) -> str | None:
    """What the column holds, if a rule about it could only memorise rows."""
    present = column.dropna()
    if present.empty:
        return "empty"
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return "dates or times"
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return None
    labelled = bool(_IDENTIFIER.search(name))
    if pd.api.types.is_numeric_dtype(column):
        # Distinct whole numbers are often a measurement, so here only the name gives it away.
        if not labelled or (floats(present) % 1).any():
            return None
        distinct = present.unique()
    else:
        distinct = texts(present)[1]
        if all(_DATE.fullmatch(text) for text in distinct):
            return "dates or times"
    if labelled and len(distinct) == len(present) > 2:
        return "an identifier"
    if len(distinct) > max(FEW, len(present) / (3 if labelled else 2)):
        return "an identifier" if labelled else "identifiers or free text"
    return None


def texts(column: pd.Series) -> tuple[Array, list[str]]:
    """Each row's position among the distinct values (-1 for a gap), and those values as text."""
    try:
        positions, distinct = pd.factorize(column)
    except TypeError:  # Lists and dicts cannot be hashed.
        positions, distinct = pd.factorize(column.map(spell, na_action="ignore"))
    return positions, [spell(value) for value in distinct.tolist()]


def spell(value: Any) -> str:
    """A value as text. A gap elsewhere in its column turns 2 into 2.0, which is still "2"."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def listed(names: Iterable[str], limit: int = 30) -> str:
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def floats(column: pd.Series) -> Array:
    """The column as finite float64 numbers and NaN; the same memory, if it already is."""
    if column.dtype.kind == "c":
        raise InputError(
            f"Complex data not supported: split column {column.name!r} into two real columns"
        )
    values: Array
    if column.dtype == np.float64:
        values = column.to_numpy()
    elif pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        values = _parsed(column, _number, "numbers")
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"column {column.name!r} holds infinity in row {infinite.argmax() + 1}; "
            "replace it with a number or a gap"
        )
    return values


def truths(column: pd.Series) -> Array:
    """The column as 1 for true, 0 for false and NaN."""
    if column.dtype.kind == "b":
        return floats(column)
    return _parsed(column, TRUTH.__getitem__, "true or false")


def _number(text: str) -> float:
    return TRUTH[text] if text in ("true", "false") else float(text)


def _parsed(column: pd.Series, parse: Callable[[str], float], expected: str) -> Array:
    positions, distinct = texts(column)
    values = np.full(len(distinct) + 1, np.nan)
    for position, text in enumerate(distinct):
        if (plain := text.strip().lower()) not in NOT_A_NUMBER:
            try:
                values[position] = parse(plain)
            except (KeyError, ValueError):
                row = np.argmax(positions == position) + 1
                raise InputError(
                    f"column {column.name!r} should hold {expected}, but row {row} has {text!r}"
                ) from None
    return values[positions]
