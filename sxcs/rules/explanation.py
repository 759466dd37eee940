"""Why rules gave the answer that they did."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conditions.sorts import Sort, sort_of
from ..primitives.errors import InputError
from ..primitives.infix import infix, literal_text, name_text
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Array, Boolean
from .export.text import statements
from .rule import Label, outcome_text
from .ruleset import RuleSet, encode_for


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row's answer. `matching` holds positions in `rules`; `values` has None for a gap."""

    rules: RuleSet
    prediction: Label
    matching: tuple[int, ...]
    values: dict[str, Label | None]

    @property
    def decider(self) -> int | None:
        """The position of the rule that decided, or None if the default did."""
        return self.matching[0] if self.matching else None

    def __repr__(self) -> str:
        lines = statements(self.rules)
        answer = f"{name_text(self.rules.target)} = {_shown(self.prediction)}"
        if self.decider is None:
            report = [f"{answer}, by default: no rule matches", *self._row(self.values)]
        else:
            names = [variable.name for variable in _involved(self.rules, self.decider)]
            report = [f"{answer}, decided by rule {self.decider + 1}: {lines[self.decider]}"]
            report += self._row(names)
            report += [f"  rule {at + 1} also matches: {lines[at]}" for at in self.matching[1:]]
        return "\n".join(report)

    def _row(self, names: Iterable[str]) -> list[str]:
        values = ", ".join(f"{name_text(name)} is {_shown(self.values[name])}" for name in names)
        return [f"  {values}"] if values else []


def explain(rules: RuleSet, row: Any) -> Explanation:
    if hasattr(row, "to_frame"):  # A Series: one row of a DataFrame.
        row = row.to_frame().T.infer_objects()
    elif isinstance(row, Mapping) or (np.ndim(row) == 1 and not isinstance(row[0], Mapping)):
        row = [row]
    row, texts = _encoded(rules, row)
    if row.rows != 1:
        raise InputError(f"explain takes one row, not {row.rows}; use reasons for a table")
    matching = tuple(at for at, rule in enumerate(rules) if row.holds(rule.condition)[0])
    values = {v.name: _values(v, row.columns[v.name], texts)[0] for v in rules.used_variables}
    return Explanation(rules, rules.predict(row).tolist()[0], matching, values)


def reasons(rules: RuleSet, X: Any) -> Array:
    """A line for each row. Each distinct value is spelled once, however many rows hold it."""
    inputs, texts = _encoded(rules, X)
    deciders = rules.deciders(inputs)
    lines = np.empty(inputs.rows, dtype=object)
    for position, outcome in enumerate(rules.outcomes):
        rows = np.flatnonzero(deciders == position)
        if position < len(rules):
            title = f"rule {position + 1}: {infix(rules[position].condition)}"
        else:
            title = "default: no rule matches"
        line = np.array(
            [title + (f" -> {infix(outcome)}" if isinstance(outcome, Tree) else "")], "O"
        )
        for number, variable in enumerate(_involved(rules, position)):
            distinct, index = np.unique(inputs.columns[variable.name][rows], return_inverse=True)
            opening = f"{', ' if number else '; '}{name_text(variable.name)} is "
            phrases = [opening + _shown(value) for value in _values(variable, distinct, texts)]
            line = line + np.array(phrases, dtype=object)[index]
        lines[rows] = line
    return lines


def _involved(rules: RuleSet, position: int) -> tuple[Variable, ...]:
    """The variables of a rule or, for the default, of every rule that failed."""
    deciding = rules.rules[position : position + 1] or rules.rules
    trees = [*(rule.condition for rule in deciding), rules.outcomes[position]]
    return tuple(dict.fromkeys(v for t in trees if isinstance(t, Tree) for v in t.variables))


def _encoded(rules: RuleSet, X: Any) -> tuple[Inputs, dict[str, tuple[str, ...]]]:
    """The inputs and, for each column that holds text, what its codes stand for."""
    inputs = encode_for(rules, X)
    names = [variable.name for variable in rules.used_variables if variable.is_text]
    if unlisted := [v.name for v in rules.used_variables if sort_of(Tree(v)) is Sort.UNLISTED]:
        # These may hold numbers. Only codes for text move when the vocabulary starts otherwise.
        moved = encode_for(rules, X, {"\0": 0}).columns
        names += [name for name in unlisted if (moved[name] > inputs.columns[name]).any()]
    return inputs, dict.fromkeys(names, tuple(inputs.vocabulary))


def _values(variable: Variable, floats: Array, texts: dict[str, tuple[str, ...]]) -> list[Any]:
    def read(value: float) -> Label:
        if variable.name in texts:
            return texts[variable.name][int(value)]
        return bool(value) if variable.ret is Boolean else value

    return [None if math.isnan(value) else read(value) for value in floats.tolist()]


def _shown(value: Label | None) -> str:
    if value is None or value != value:
        return "missing"
    return literal_text(value) if isinstance(value, float) else outcome_text(value)
