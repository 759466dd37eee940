"""Notices for a category or a label in the rules that looks like a misspelling."""

import difflib
import warnings
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ..primitives.basic import equal, is_in, not_in, unequal
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from .model import Model

ALIKE = 0.6  # difflib's own threshold for a close match.
MOST_COMPARED = 5000  # A column with more values than this holds no categories.


def named_categories(trees: Iterable[Tree]) -> dict[Variable, list[Any]]:
    """The values that each column is tested for."""
    named: dict[Variable, list[Any]] = {}
    for part in (part for tree in trees for _, part in tree.subtrees()):
        if part.root in (equal, unequal, is_in, not_in):
            for column, other in (part.operands, part.operands[::-1]):
                if isinstance(column.root, Variable) and other.is_constant:
                    value = other.root.value
                    values = value if isinstance(value, tuple) else [value]
                    named.setdefault(column.root, []).extend(values)
    return named


def notice_categories(trees: Iterable[Tree]) -> None:
    """Hold the categories in some rules against those that their columns are known to have."""
    for variable, named in named_categories(trees).items():
        if not variable.partial:
            _notice(f"column {variable.name!r}", named, variable.categories, variable.categories)


def notice_labels(rules: Model, y: Any, written: bool) -> None:
    """A learned label may just be rare, so it is held only against labels that the rules lack."""
    if any(isinstance(label, str) for label in rules.labels):
        held = {label for label in np.asarray(y, dtype=object).flat if isinstance(label, str)}
        strangers = held - set(rules.labels)
        _notice("the target", rules.labels, held, strangers or (held if written else ()))


def notice_in_rows(rules: Model, inputs: Inputs, y: Any = None) -> None:
    """Object where the rules name what no row holds, and rows hold something like it instead."""
    texts = list(inputs.vocabulary)
    for variable, named in named_categories(rules.trees).items():
        if variable.is_text:
            codes = np.unique(inputs.columns[variable.name])
            held = {texts[int(code)] for code in codes if 0 <= code < len(texts)}
            written = variable.partial and rules.figures is None
            others = held if written else held - set(variable.categories)
            _notice(f"column {variable.name!r}", named, held, others)
    if y is not None:
        notice_labels(rules, y, written=not rules.classes)


def _notice(place: str, named: Iterable[Any], held: Collection[Any], others: Any) -> None:
    if len(others) > MOST_COMPARED:
        return
    spellings = {text.casefold(): text for text in sorted(others) if isinstance(text, str)}
    for text in dict.fromkeys(named):
        if isinstance(text, str) and text not in held:
            for near in difflib.get_close_matches(text.casefold(), spellings, 1, ALIKE):
                warnings.warn(
                    f"the rules name {text!r}, which {place} never holds; "
                    f"did you mean {spellings[near]!r}?",
                    stacklevel=2,
                )
