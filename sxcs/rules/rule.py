"""One rule: a condition and what to answer when it is true."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..primitives.infix import infix, literal_text
from ..primitives.tree import Tree

Label: TypeAlias = str | int | float | bool
Outcome: TypeAlias = Label | Tree


@dataclass(frozen=True, repr=False)
class Rule:
    """If the condition is true, answer the outcome: a label, an action or a numeric formula."""

    condition: Tree
    outcome: Outcome

    def __deepcopy__(self, memo: object) -> "Rule":
        return self  # It never changes, and a deep copy of a Tree is a plain DEAP tree.

    def __str__(self) -> str:
        return f"{infix(self.condition)} -> {outcome_text(self.outcome)}"

    def __repr__(self) -> str:
        return f"<Rule {self}>"


def outcome_text(outcome: Outcome) -> str:
    """An outcome as the parser reads it, so that 1, 1.0, "1" and true stay four labels."""
    if isinstance(outcome, Tree):
        return infix(outcome)
    return literal_text(outcome) if isinstance(outcome, str | bool) else repr(outcome)


def plain(value: Any) -> Any:
    """A numpy scalar as Python's own."""
    return value.item() if isinstance(value, np.generic) else value
