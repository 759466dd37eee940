"""From a user's table to typed variables, and to the floats that conditions read."""

import numbers
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.types import Array, Boolean, Category, Number, Type
from . import cells
from .cells import listed
from .coding import vocabulary_of


def infer_variables(
    X: Any, categorical: Iterable[str | int] | str | None = (), types: Iterable[Type] = ()
) -> tuple[Variable, ...]:
    """A variable for each column that rules can use.

    Identifiers, dates, free text and empty columns are left out with a warning, unless
    `categorical` or one of the `types` names them. An array keeps all its columns, since only
    their positions tell them apart.
    """
    table, named = _as_table(X)
    if 0 in table.shape:
        raise InputError(f"the table is empty: {len(table)} rows and {table.shape[1]} columns")
    _refuse_repeats(table.columns)
    declared = _declared_types(list(table.columns), categorical, types)
    every = isinstance(categorical, str) and categorical == "all"
    variables, left_out = [], []
    for name, column in table.items():
        column = cells.typed(column, spelled_numbers=not named)
        if named and name not in declared and (reason := cells.why_unusable(name, column)):
            left_out.append(f"{name!r} ({reason})")
        else:
            variables.append(_variable(column, declared.get(name, Category if every else None)))
    if not variables:
        raise InputError(f"no column can be used in a rule: {', '.join(left_out)}")
    if left_out:
        warnings.warn(
            f"left out {', '.join(left_out)}; name a column as categorical to keep it",
            stacklevel=2,
        )
    return tuple(variables)


def encode(
    X: Any, variables: Sequence[Variable], vocabulary: dict[str, int] | None = None
) -> Inputs:
    """Read each variable's column with the variable's type: by name, or an array's by position.

    Known categories, then unseen text, are appended to `vocabulary`, in place if one is given.
    """
    names = [variable.name for variable in variables]
    table, named = _as_table(X, width=len(names))
    if not named:
        table = table.set_axis(names, axis=1)
    if absent := [name for name in names if name not in table.columns]:
        raise InputError(f"no column {listed(absent)}; the table has {listed(table.columns)}")
    _refuse_repeats(table.columns[table.columns.isin(names)])
    vocabulary = {} if vocabulary is None else vocabulary
    for text in vocabulary_of(variables):
        vocabulary.setdefault(text, len(vocabulary))
    columns = {v.name: _floats(table[v.name], v, vocabulary) for v in variables}
    return Inputs(columns, len(table), vocabulary)


def _as_table(X: Any, width: int | None = None) -> tuple[pd.DataFrame, bool]:
    """A DataFrame with text for column names, and whether those names are the user's."""
    if isinstance(X, Mapping):
        X = pd.DataFrame([X] if all(np.ndim(value) == 0 for value in X.values()) else X)
    elif isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = pd.DataFrame(list(X))
    elif hasattr(X, "toarray"):
        raise InputError("sparse input is not supported; pass X.toarray()")
    elif not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if X.columns.empty or not all(isinstance(name, numbers.Integral) for name in X.columns):
            return _renamed(X, [str(label) for label in X.columns]), True
    else:
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if X.ndim != 2 or width not in (None, X.shape[1]):
        raise InputError(
            f"expected a table of shape (rows, {width or 'columns'}), but got shape {X.shape}"
        )
    return _renamed(pd.DataFrame(X, copy=False), [f"x{i}" for i in range(X.shape[1])]), False


def _renamed(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    table = table.copy(deep=False)
    table.columns = names
    return table


def _refuse_repeats(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is called {listed(repeated)}; rename them")


def _declared_types(
    names: list[str], categorical: Iterable[str | int] | str | None, types: Iterable[Type]
) -> dict[str, Type]:
    if isinstance(categorical, str):
        categorical = () if categorical == "all" else [categorical]
    claims: list[tuple[Any, Type]] = [
        (column, Category) for column in (() if categorical is None else categorical)
    ]
    for kind in types:
        columns = [kind.columns] if isinstance(kind.columns, str) else kind.columns
        claims += [(column, kind) for column in columns]
    declared: dict[str, Type] = {}
    for column, kind in claims:
        if isinstance(column, bool | np.bool_):
            raise InputError("categorical takes column names or positions, not a mask")
        if isinstance(column, numbers.Integral) and -len(names) <= int(column) < len(names):
            column = names[int(column)]
        if column not in names:
            source = "categorical" if kind is Category else f"the type {kind.__name__}"
            raise InputError(f"{source} names {column!r}, but the columns are {listed(names)}")
        if declared.setdefault(str(column), kind) is not kind:
            raise InputError(
                f"column {column!r} cannot be both {declared[column].__name__} and {kind.__name__}"
            )
    return declared


def _variable(column: pd.Series, declared: Type | None) -> Variable:
    name = column.name
    if isinstance(column.dtype, pd.CategoricalDtype):
        column, declared = cells.typed(column.astype(object)), declared or Category
    categories = declared is not None and issubclass(declared, Category)
    if pd.api.types.is_bool_dtype(column) and (categories or declared is None):
        return Variable(name, Boolean)
    if not pd.api.types.is_numeric_dtype(column) and (categories or declared is None):
        return Variable(name, declared or Category, categories=sorted(set(cells.texts(column)[1])))
    values = cells.floats(column)
    present = values[~np.isnan(values)]
    if categories:
        return Variable(name, declared or Category, categories=np.unique(present))
    bounds = (float(present.min()), float(present.max())) if len(present) else None
    return Variable(name, declared or Number, bounds=bounds)


def _floats(column: pd.Series, variable: Variable, vocabulary: dict[str, int]) -> Array:
    if variable.ret is Boolean:
        return cells.truths(column)
    # A category whose values are not listed, as in rules written by hand, holds what it is given.
    unlisted = issubclass(variable.ret, Category) and not variable.categories
    if variable.is_text or (unlisted and not pd.api.types.is_numeric_dtype(column)):
        positions, texts = cells.texts(column)
        codes = [vocabulary.setdefault(text, len(vocabulary)) for text in texts]
        return np.array([*codes, np.nan])[positions]
    return cells.floats(column)
