"""An ordered list of rules with a default: the model that users read, run and export."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ..primitives.definition import Primitive
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Array
from .export import render, text
from .figures import ABSOLUTE_ERROR, ACCURACY, Figures, absolute_errors, hits, r_squared, tally
from .rule import Label, Outcome, Rule, plain

if TYPE_CHECKING:
    from .explanation import Explanation

__all__ = ["Label", "Outcome", "Rule", "RuleSet", "encode_for"]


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

    @staticmethod
    def parse(
        text: str,
        variables: Iterable[Variable] | None = None,
        table: Any = None,
        primitives: Iterable[Primitive] = (),
    ) -> "RuleSet":
        """Read printed or hand-written rules, which end with an `else` line.

        Columns are checked against `variables` or a `table`; with neither, their types follow from
        their use. `primitives` supplies your own. Nothing in the text is run.
        """
        from .parsing.parser import parse

        return parse(text, variables, table, primitives)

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
        inputs = encode_for(self, X)
        return self._answers(inputs, self.deciders(inputs))

    def deciders(self, inputs: Any) -> Array:
        """For each row, the position of the rule that decides it; the default comes last."""
        inputs = encode_for(self, inputs)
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
        inputs = encode_for(self, X)
        deciders = self.deciders(inputs)
        judge, measure = (
            (absolute_errors, ABSOLUTE_ERROR) if self.has_formulas else (hits, ACCURACY)
        )
        row_scores = judge(self._answers(inputs, deciders), y)
        return replace(self, figures=tally(deciders, row_scores, len(self) + 1, rows, measure))

    def explain(self, row: Any) -> "Explanation":
        """The rules that match one row, the one that decided, and the row's values."""
        from .explanation import explain

        return explain(self, row)

    def reasons(self, X: Any) -> Array:
        """A line of text for each row: the rule that decided it, with the row's values."""
        from .explanation import reasons

        return reasons(self, X)

    def simplify(self) -> "RuleSet":
        """Rules that are no larger and give the same answer on every input."""
        from .simplification import simplified

        return simplified(self)

    def to_sympy(self) -> Any:
        """A sympy `Piecewise` that agrees with the rules where no value is missing."""
        from .export.piecewise import piecewise

        return piecewise(self)

    def export(self, to: str) -> str:
        """The rules as text, markdown, latex, json, csv, python, sql or c."""
        return render(self, to)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file that holds the rules and no training rows."""
        from .model_file import write

        write(path, self)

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

    def __deepcopy__(self, memo: object) -> "RuleSet":
        return self  # As for a Rule.

    def __repr__(self) -> str:
        return text.render(self).rstrip("\n")

    def _repr_html_(self) -> str:
        from .export import html

        return html.render(self)

    def _answers(self, inputs: Inputs, deciders: Array) -> Array:
        if not self.has_formulas:
            alike = len(set(map(type, self.outcomes))) == 1 and not isinstance(self.default, str)
            labels = np.array(self.outcomes, dtype=None if alike else object)
            return labels[deciders]
        answers = np.empty(inputs.rows)
        for position, formula in enumerate(self.trees[len(self) :]):
            rows = np.flatnonzero(deciders == position)
            answers[rows] = inputs.take(rows).evaluate(formula)
        return answers


def encode_for(rules: RuleSet, X: Any, vocabulary: dict[str, int] | None = None) -> Inputs:
    """Columns with names need only be those that the rules use; columns by position, all."""
    if isinstance(X, Inputs):
        return X
    from ..data.columns import encode

    records = isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    labels = getattr(X, "columns", [0])
    headed = len(labels) == 0 or not all(isinstance(label, Integral) for label in labels)
    by_name = records or headed or isinstance(X, Mapping)
    return encode(X, rules.used_variables if by_name else rules.variables, vocabulary)
