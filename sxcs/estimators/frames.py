"""scikit-learn's conventions for X and y, and tables that continue an earlier one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from ..data.cells import listed
from ..data.coding import vocabulary_of
from ..data.columns import encode
from ..engine.controller import Controller
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.types import Array, Category, Number


def as_frame(model: Any, X: Any, reset: bool) -> Any:
    """X with the names that the model's rules use. Named columns may come in any order."""
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        X = pd.DataFrame(X)
    elif not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame) and 0 in X.shape and reset:
        raise InputError(f"the table is empty: {len(X)} rows and {X.shape[1]} columns")
    named = isinstance(X, pd.DataFrame) and any(isinstance(label, str) for label in X.columns)
    if named and not reset and hasattr(model, "feature_names_in_"):
        return X
    if named:
        X = X.rename(columns=str)
    elif not isinstance(X, pd.DataFrame):
        mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
        X = check_array(
            X, dtype=object if mixed else None, ensure_all_finite=False, ensure_2d=reset
        )
    if reset:
        validate_data(
            model, X if not named or X.columns.is_unique else X.to_numpy(), skip_check_array=True
        )
        return X
    width = model.n_features_in_
    if X.ndim != 2:
        raise InputError(f"Reshape your data: its shape is {X.shape} and must be (rows, {width})")
    if X.shape[1] != width:
        raise InputError(
            f"X has {X.shape[1]} features, but {type(model).__name__} is expecting {width} "
            f"features as input: its shape must be (rows, {width})"
        )
    names = getattr(model, "feature_names_in_", range(model.n_features_in_))
    return pd.DataFrame(X, copy=False).set_axis(names, axis=1)


def refuse_new_columns(model: Any, frame: Any) -> None:
    known = set(getattr(model, "feature_names_in_", map(str, frame.columns)))
    if new := [str(name) for name in frame.columns if str(name) not in known]:
        raise InputError(
            f"the columns have changed: {listed(new)} is new. Drop it to go on learning, "
            "or fit afresh with initial_rules=model.rules_"
        )


def as_targets(model: Any, y: Any, rows: int) -> Array:
    if y is None:
        raise InputError(
            f"{type(model).__name__} requires y to be passed, but the target y is None"
        )
    # numpy would turn the numbers and gaps in a list of text into text.
    worded = isinstance(y, list | tuple) and np.asarray(y).dtype.kind == "U"
    targets: Array = column_or_1d(np.asarray(y, dtype=object if worded else None), warn=True)
    if len(targets) != rows:
        raise InputError(f"X has {rows} rows but y has {len(targets)}")
    if gaps := int(pd.isna(targets).sum()):
        raise InputError(f"the target is missing (NaN) in {gaps} of {rows} rows: drop those rows")
    if targets.dtype == object and not any(isinstance(target, str) for target in targets):
        return np.array(targets.tolist())
    return targets


def as_bit(inputs: Inputs, variable: Variable) -> Variable:
    """A numeric variable that holds only 0 and 1 as a category; any other as it is."""
    column = inputs.columns[variable.name]
    is_bit = variable.ret is Number and np.isin(column[~np.isnan(column)], (0, 1)).all()
    return Variable(variable.name, Category, categories=(0, 1)) if is_bit else variable


def continued(variables: Sequence[Variable], frame: Any) -> tuple[Variable, ...]:
    """The same variables, with any categories that are new in this table."""
    vocabulary: dict[str, int] = {}
    columns, texts = encode(frame, variables, vocabulary).columns, list(vocabulary)

    def widened(variable: Variable) -> Variable:
        codes = np.unique(columns[variable.name])
        codes = codes[~np.isnan(codes)].tolist()
        levels = [texts[int(code)] for code in codes] if variable.is_text else codes
        return Variable(variable.name, Category, categories=sorted({*variable.categories, *levels}))

    return tuple(widened(v) if v.ret is Category else v for v in variables)


def remembered(
    controller: Controller,
    targets: Array,
    variables: Sequence[Variable],
    more: tuple[Inputs, Array] | None,
) -> tuple[Inputs, Array]:
    """The rows in a controller's memory, coded for these variables, and then some more."""
    old = controller.memory.inputs()
    vocabulary = vocabulary_of(variables)
    recoded = np.array([*(vocabulary[text] for text in old.vocabulary), np.nan])
    columns = {}
    for variable in variables:
        column = old.columns[variable.name]
        if variable.is_text:
            column = recoded[np.nan_to_num(column, nan=-1).astype(int)]
        columns[variable.name] = np.append(column, more[0].columns[variable.name] if more else [])
    targets = np.append(targets, more[1]) if more else targets
    return Inputs(columns, len(targets), vocabulary), targets
