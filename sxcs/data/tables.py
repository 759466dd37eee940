"""Whatever a user passes as a table, as a DataFrame with text for column names."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..primitives.errors import InputError
from .cells import listed


def as_table(X: Any, wanted: Sequence[str] | None = None) -> tuple[pd.DataFrame, bool]:
    """The table, and whether its column names are the user's.

    With the `wanted` names, columns that have none of their own take those by position.
    """
    if isinstance(X, Mapping):
        X = pd.DataFrame([X] if all(np.ndim(value) == 0 for value in X.values()) else X)
    elif isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = pd.DataFrame(list(X))
    elif hasattr(X, "toarray"):
        raise InputError("sparse input is not supported; pass X.toarray()")
    elif not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        names = column_names(X)
        if not is_numbered(X) or set(wanted or ()) <= set(names):
            return _renamed(X, names), not is_numbered(X)
    else:
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if X.ndim != 2 or (wanted is not None and len(wanted) != X.shape[1]):
        width = len(wanted) if wanted else "columns"
        raise InputError(f"expected a table of shape (rows, {width}), but got shape {X.shape}")
    names = [f"x{position}" for position in range(X.shape[1])] if wanted is None else list(wanted)
    return _renamed(pd.DataFrame(X, copy=False), names), False


def column_names(table: pd.DataFrame) -> list[str]:
    """Labels as text. Where all are whole numbers, 3 is called x3, as in an array."""
    prefix = "x" if is_numbered(table) else ""
    return [f"{prefix}{label}" for label in table.columns]


def is_numbered(table: pd.DataFrame) -> bool:
    labels = table.columns
    return not labels.empty and all(isinstance(label, numbers.Integral) for label in labels)


def refuse_repeats(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is called {listed(repeated)}; rename them")


def _renamed(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    table = table.copy(deep=False)
    table.columns = names
    return table
