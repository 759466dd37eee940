"""Rules and how they answer. `RuleSet` adds printing, parsing, exporting and saving."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self, TypeVar, cast, overload

import numpy as np

from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import TRUE, Tree
from ..primitives.types import Array
from . import decision
from .decision import Matrix
from .figures import Figures, Interval
from .rule import Label, Outcome, Points, Rule, in_order, plain


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A list, whose first true rule decides, or a scorecard, whose true rules all add points.

    A list's outcomes are all labels or all formulas, and `probabilities` may give each a row over
    the `classes`. A scorecard's are all `Points`, and its default is the start. Its totals give
    probabilities, where `doubling` more points double a class's odds, or else a value within
    `limits`. `costs[true][answered]` steers a scorecard's answers; a list's are as written.
    """

    rules: tuple[Rule, ...]
    default: Outcome
    variables: tuple[Variable, ...]
    target: str = "prediction"
    figures: Figures | None = None
    _: KW_ONLY
    classes: tuple[Label, ...] = ()
    probabilities: Matrix | None = None
    doubling: float | None = None
    costs: Matrix | None = None
    limits: tuple[float | None, float | None] = (None, None)
    held_out: Figures | None = None

    def __post_init__(self) -> None:
        formulas = any(isinstance(outcome, Tree) for outcome in self.outcomes)

        def tidy(outcome: Any) -> Any:
            lift = formulas and not isinstance(outcome, Tree | Points)
            return Tree(outcome) if lift else plain(outcome)

        tidied = {
            "rules": tuple(Rule(rule.condition, tidy(rule.outcome)) for rule in self.rules),
            "default": tidy(self.default),
            "variables": tuple(self.variables),
            "target": str(self.target),
            "classes": tuple(map(plain, self.classes)),
            "probabilities": _matrix(self.probabilities),
            "doubling": None if self.doubling is None else float(self.doubling),
            "costs": _matrix(self.costs),
            "limits": tuple(None if end is None else float(end) for end in self.limits),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        if fault := next(_faults(self), None):
            raise InputError(fault)

    @property
    def form(self) -> str:
        """Either "list" or "points"."""
        return "points" if isinstance(self.default, Points) else "list"

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Each rule's outcome, then the default."""
        return (*(rule.outcome for rule in self.rules), self.default)

    @cached_property
    def points(self) -> tuple[Points, ...]:
        """A scorecard's outcomes, which end with its start."""
        if self.form != "points":
            raise InputError("these rules are a list, not a scorecard, so they give no points")
        return cast(tuple[Points, ...], self.outcomes)

    @property
    def has_formulas(self) -> bool:
        """Whether the answer is a quantity, in either form."""
        return not self.classes if self.form == "points" else isinstance(self.default, Tree)

    @property
    def has_probabilities(self) -> bool:
        return self.probabilities is not None or self.doubling is not None

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels that the rules know."""
        if self.has_formulas or self.classes:
            return self.classes
        return in_order(self.outcomes)

    @property
    def trees(self) -> tuple[Tree, ...]:
        """The conditions, then the formulas. A term that always applies has no condition."""
        conditions = [rule.condition for rule in self.rules]
        if self.form == "points":
            pers = [points.per for points in self.points if points.per]
            return (*(condition for condition in conditions if condition != TRUE), *pers)
        return (*conditions, *(outcome for outcome in self.outcomes if isinstance(outcome, Tree)))

    @property
    def size(self) -> int:
        """Tree nodes in all."""
        return sum(map(len, self.trees))

    @property
    def used_variables(self) -> tuple[Variable, ...]:
        """The variables that some rule mentions, in the table's order."""
        names = {variable.name for tree in self.trees for variable in tree.variables}
        return tuple(variable for variable in self.variables if variable.name in names)

    def variables_of(self, position: int) -> tuple[Variable, ...]:
        """The variables in one rule, or in the default."""
        outcome = self.outcomes[position]
        trees = [rule.condition for rule in self.rules[position : position + 1]]
        parts = [*trees, outcome.per if isinstance(outcome, Points) else outcome]
        return tuple(dict.fromkeys(v for t in parts if isinstance(t, Tree) for v in t.variables))

    @cached_property
    def counted(self) -> int | None:
        """Which of the totals is the only one: a quantity's, or that of one class of two."""
        moved = np.any([points.amounts for points in self.points], axis=0)
        if len(moved) > 2 or moved.sum() == 2:
            return None
        return 0 if moved[0] else len(moved) - 1

    @property
    def cutoff(self) -> float | None:
        """The total above which a scorecard with one total answers the class that it counts for."""
        if self.doubling is None or self.counted is None:
            return None
        return decision.cutoff(self.costs, self.counted, self.doubling)

    @property
    def adding_order(self) -> list[int]:
        """Every export adds terms in this order. Linear ones come last, as they make sums round."""
        return sorted(range(len(self)), key=lambda position: bool(self.points[position].per))

    def subject(self, position: int) -> Label | None:
        """The class that a term's figures are about: the one that it raises most, of several."""
        if self.doubling is None:
            return None
        amounts = self.points[position].amounts
        if self.counted is not None:
            return self.classes[self.counted]
        return self.classes[int(np.argmax(amounts) if max(amounts) > 0 else np.argmin(amounts))]

    def predict(self, X: Any) -> Array:
        """An answer for each row of a DataFrame, a 2-D array or a list of dicts."""
        inputs = encode_for(self, X)
        if self.form == "points":
            return self._from_totals(self.totals(inputs))
        deciders = self.deciders(inputs)
        if not self.has_formulas:
            return _label_array(self.outcomes)[deciders]
        answers = np.empty(inputs.rows)
        for position, formula in enumerate(self.trees[len(self) :]):
            rows = np.flatnonzero(deciders == position)
            answers[rows] = inputs.take(rows).evaluate(formula)
        return answers

    def predict_proba(self, X: Any) -> Array:
        """For each row, the probability of each of `classes`."""
        self.need_probabilities()
        if self.doubling is not None:
            return decision.softmax(self.totals(X), self.doubling)
        return np.array(self.probabilities)[self.deciders(X)]

    def need_probabilities(self) -> None:
        if self.has_formulas:
            raise InputError("these rules answer a quantity, so they give no probabilities")
        if not self.has_probabilities:
            raise InputError(
                "these rules carry no probabilities. Count them with rules.scored(X, y), "
                "or with: sxcs score MODEL TABLE > rules.txt"
            )

    def deciders(self, inputs: Any) -> Array:
        """For each row, the position of the rule that decides it; the default comes last."""
        if self.form == "points":
            raise InputError("no one rule decides in a scorecard: see totals, or explain")
        inputs = encode_for(self, inputs)
        decider = np.full(inputs.rows, len(self.rules))
        for position in reversed(range(len(self.rules))):
            decider[inputs.holds(self.rules[position].condition)] = position
        return decider

    def totals(self, X: Any) -> Array:
        """A scorecard's points for each row: a column for each class, or one for a quantity."""
        inputs = encode_for(self, X)
        totals = np.tile(self.points[-1].amounts, (inputs.rows, 1))
        with np.errstate(over="ignore"):
            for position in self.adding_order:
                totals += self.added(position, inputs)
        return totals

    def added(self, position: int, inputs: Inputs) -> Array:
        """What one term adds to each row's totals."""
        points = self.points[position]
        units = inputs.holds(self.rules[position].condition).astype(float)
        with np.errstate(all="ignore"):
            units = units * inputs.evaluate(points.per) if points.per else units
            return np.nan_to_num(np.outer(units, points.amounts), posinf=0, neginf=0)

    def with_probabilities(self, classes: Sequence[Label], probabilities: Any) -> Self:
        """A list with a row of probabilities for each outcome, rounded as they will be printed."""
        return replace(self, classes=tuple(classes), probabilities=decision.rounded(probabilities))

    def with_costs(self, classes: Sequence[Label], costs: Any) -> Self:
        """`costs[true][answered]`, in the order of `classes`."""
        if self.classes and self.classes != tuple(classes):
            raise InputError(f"the costs are for {list(classes)}, not {list(self.classes)}")
        return replace(self, classes=tuple(classes), costs=costs)

    def with_estimates(
        self, estimates: Sequence[float | None], intervals: Sequence[Interval | None]
    ) -> Self:
        """Scored rules with figures that allow for their having been chosen on those rows."""
        if self.figures is None:
            raise InputError("the rules must be scored before their figures are adjusted")
        figures = replace(
            self.figures,
            estimates=tuple(None if value is None else float(value) for value in estimates),
            intervals=tuple(None if i is None else (float(i[0]), float(i[1])) for i in intervals),
        )
        return replace(self, figures=figures)

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Rule | Self:
        """A slice keeps the default and drops the figures, which no longer hold."""
        if not isinstance(index, slice):
            return self.rules[index]
        rows = self.probabilities and (*self.probabilities[:-1][index], self.probabilities[-1])
        return replace(
            self, rules=self.rules[index], probabilities=rows, figures=None, held_out=None
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self  # As for a Rule.

    def _from_totals(self, totals: Array) -> Array:
        if self.doubling is None:
            low, high = self.limits
            return np.clip(totals[:, 0], -np.inf if low is None else low, high)
        if (cutoff := self.cutoff) is not None:  # A tie goes to the first class.
            second = totals[:, 1] > cutoff if self.counted else totals[:, 0] < cutoff
            chosen = second.astype(int)
        elif self.costs is None:
            chosen = totals.argmax(axis=1)
        else:
            chosen = decision.cheapest(decision.softmax(totals, self.doubling), self.costs)
        return _label_array(self.classes)[chosen]  # type: ignore[no-any-return]


M = TypeVar("M", bound=Model)


def encode_for(rules: Model, X: Any, vocabulary: dict[str, int] | None = None) -> Inputs:
    """Columns with names need only be those that the rules use; columns by position, all."""
    if isinstance(X, Inputs):
        return X
    from ..data.columns import encode

    records = isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    labels = getattr(X, "columns", [0])
    headed = len(labels) == 0 or not all(isinstance(label, Integral) for label in labels)
    by_name = records or headed or isinstance(X, Mapping)
    return encode(X, rules.used_variables if by_name else rules.variables, vocabulary)


def _label_array(labels: Sequence[Any]) -> Array:
    alike = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
    return np.array(labels, dtype=None if alike else object)


def _matrix(rows: Any) -> Matrix | None:
    return None if rows is None else tuple(tuple(map(float, row)) for row in rows)


def _faults(rules: Model) -> Iterator[str]:
    """What is wrong with a model whose parts do not fit together."""
    classes, card = rules.classes, rules.form == "points"

    def fits(matrix: Any, rows: int, width: int) -> bool:
        sized = len(matrix) == rows and all(len(row) == width for row in matrix)
        return sized and bool(np.isfinite(matrix).all())

    if any(isinstance(outcome, Points) != card for outcome in rules.outcomes):
        yield "either every rule gives points, or none does"
    if classes != in_order(classes):
        yield f"the classes must be distinct and in order, unlike {list(classes)}"
    if rules.costs is not None and not (classes and fits(rules.costs, len(classes), len(classes))):
        yield "the costs need a finite number for each pair of classes"
    if (rows := rules.probabilities) is not None:
        if card or not fits(rows, len(rules) + 1, len(classes)):
            yield "a list's probabilities need a row for each rule and a column for each class"
        if np.min(rows) < 0 or np.abs(np.sum(rows, axis=1) - 1).max() > 1e-6:
            yield "each rule's probabilities must add up to 1"
    if (rules.doubling is not None) != (card and bool(classes)):
        yield "a scorecard of classes, and nothing else, says how many points double the odds"
    if rules.doubling is not None and not (0 < rules.doubling < np.inf and len(classes) > 1):
        yield "a scorecard needs two classes or more, and a positive number to double the odds"
    ends = [end for end in rules.limits if end is not None]
    if ends and not (card and not classes and np.isfinite(ends).all() and ends == sorted(ends)):
        yield "only a scorecard for a quantity has limits, and the lower cannot exceed the upper"
    if card:
        amounts = [points.amounts for points in rules.points]
        if rules.points[-1].per or not fits(amounts, len(amounts), len(classes) or 1):
            yield "the start and each term need a finite amount for each class, or for the quantity"
    elif classes and any(outcome not in classes for outcome in rules.outcomes):
        yield f"the rules answer something that is not among their classes, {list(classes)}"
