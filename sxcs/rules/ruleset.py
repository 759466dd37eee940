"""An ordered list of rules with a default: the model that users read, run and export."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Array
from .export import text
from .figures import ABSOLUTE_ERROR, ACCURACY, Figures, absolute_errors, hits, r_squared, tally
from .rule import Label, Outcome, Rule, plain

__all__ = ["Label", "Outcome", "Rule", "RuleSet"]


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """The first rule whose condition is true decides; if none is, the default does.

    Outcomes are all labels or all numeric formulas. A formula that needs a missing value gives
    NaN. Two rule sets are equal when they print the same rules, whatever their `figures`.
    """

    rules: tuple[Rule, ...]
    default: Outcome
    variables: tuple[Variable, ...]
    target: str = "prediction"
    figures: Figures | None = None

    def __post_init__(self) -> None:
        formulas = any(isinstance(outcome, Tree) for outcome in self.outcomes)

        def tidy(outcome: Outcome) -> Any:
            return Tree(outcome) if formulas and not isinstance(outcome, Tree) else plain(outcome)

        rules = tuple(Rule(rule.condition, tidy(rule.outcome)) for rule in self.rules)
        object.__setattr__(self, "rules", rules)
        object.__setattr__(self, "default", tidy(self.default))
        object.__setattr__(self, "variables", tuple(self.variables))
        object.__setattr__(self, "target", str(self.target))

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Each rule's outcome, then the default."""
        return (*(rule.outcome for rule in self.rules), self.default)

    @property
    def has_formulas(self) -> bool:
        return isinstance(self.default, Tree)

    @property
    def trees(self) -> tuple[Tree, ...]:
        """The conditions, then the formulas."""
        formulas = [outcome for outcome in self.outcomes if isinstance(outcome, Tree)]
        return (*(rule.condition for rule in self.rules), *formulas)

    @property
    def size(self) -> int:
        """Tree nodes in all."""
        return sum(map(len, self.trees))

    @property
    def used_variables(self) -> tuple[Variable, ...]:
        """The variables that some rule mentions, in the table's order."""
        names = {variable.name for tree in self.trees for variable in tree.variables}
        return tuple(variable for variable in self.variables if variable.name in names)

    def predict(self, X: Any) -> Array:
        """An answer for each row of a DataFrame, a 2-D array or a list of dicts."""
        inputs = self._encode(X)
        return self._answers(inputs, self.deciders(inputs))

    def deciders(self, inputs: Any) -> Array:
        """For each row, the position of the rule that decides it; the default comes last."""
        inputs = self._encode(inputs)
        decider = np.full(inputs.rows, len(self.rules))
        for position in reversed(range(len(self.rules))):
            decider[inputs.holds(self.rules[position].condition)] = position
        return decider

    def score(self, X: Any, y: Any) -> float:
        """Accuracy on these rows or, for formulas, R²."""
        predictions = self.predict(X)
        if self.has_formulas:
            return r_squared(predictions, y)
        return float(hits(predictions, y).mean())

    def scored(self, X: Any, y: Any, *, rows: str = "rows") -> "RuleSet":
        """These rules with their figures on some rows. `rows` names those: "training rows", say."""
        inputs = self._encode(X)
        deciders = self.deciders(inputs)
        judge, measure = (
            (absolute_errors, ABSOLUTE_ERROR) if self.has_formulas else (hits, ACCURACY)
        )
        row_scores = judge(self._answers(inputs, deciders), y)
        return replace(self, figures=tally(deciders, row_scores, len(self) + 1, rows, measure))

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        """A slice keeps the default and drops the figures, which no longer hold."""
        if isinstance(index, slice):
            return replace(self, rules=self.rules[index], figures=None)
        return self.rules[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and text.statements(self) == text.statements(other)

    def __hash__(self) -> int:
        return hash(tuple(text.statements(self)))

    def __repr__(self) -> str:
        return text.render(self).rstrip("\n")

    def _encode(self, X: Any) -> Inputs:
        if isinstance(X, Inputs):
            return X
        from .columns import encode

        records = isinstance(X, list | tuple) and all(isinstance(row, Mapping) for row in X)
        by_name = records or hasattr(X, "columns")
        return encode(X, self.used_variables if by_name else self.variables)

    def _answers(self, inputs: Inputs, deciders: Array) -> Array:
        if not self.has_formulas:
            alike = len(set(map(type, self.outcomes))) == 1 and not isinstance(self.default, str)
            labels = np.array(self.outcomes, dtype=None if alike else object)
            return labels[deciders]  # type: ignore[no-any-return]
        answers = np.empty(inputs.rows)
        for position, formula in enumerate(self.trees[len(self) :]):
            rows = np.flatnonzero(deciders == position)
            answers[rows] = inputs.take(rows).evaluate(formula)
        return answers
