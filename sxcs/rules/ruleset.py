"""An ordered list of rules with a default: the model that users read, run and export."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Array

Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True)
class Rule:
    """If the condition is true, answer the outcome: a label, an action or a numeric formula."""

    condition: Tree
    outcome: Label | Tree


@dataclass(frozen=True)
class RuleSet:
    """The first rule whose condition is true decides; if none is, the default does."""

    rules: tuple[Rule, ...]
    default: Label | Tree
    variables: tuple[Variable, ...]
    target: str = "prediction"

    def deciders(self, inputs: Inputs) -> Array:
        """For each row, the position of the rule that decides it; the default comes last."""
        decider = np.full(inputs.rows, len(self.rules))
        for position in reversed(range(len(self.rules))):
            decider[inputs.holds(self.rules[position].condition)] = position
        return decider
