"""Rough lists for where inputs never repeat, polished against the gains of a lesson."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from ...primitives.types import Array
from ...rules.rule import Rule
from ...rules.ruleset import RuleSet
from . import drafts
from .drafts import Lesson
from .formulas import Formulas, preferred
from .nudges import Nudger
from .play import size

POLISHED, NUDGES = 3, 300  # So many of the best lists are nudged, so often each.
NODE_PRICE = 0.001  # What a node must gain, as a share of all that is at stake.
MOST_GATES = 60


class Sketcher:
    """For discrete actions or, given its name and bounds, for one `control` of a continuous one.

    The lesson's labels are then the control's three levels.
    """

    def __init__(self, lesson: Lesson, control: Any, max_rules: int | None, rng: Random) -> None:
        stakes = np.maximum(-lesson.gains.min(axis=0), 1e-300)
        # A few huge stakes are more often errors of prediction than real.
        self.stakes = np.minimum(stakes, np.quantile(stakes, 0.95) or np.inf)
        self.gains = lesson.gains * (self.stakes / stakes / self.stakes.sum())
        self.lesson, self.control, self.max_rules, self.rng = lesson, control, max_rules, rng
        language, spans = lesson.representation.language, {}
        if control:
            spans = {control[0]: (control[1], control[2])}
        self.nudge = Nudger(language, lesson.inputs, lesson.labels, spans, rng, max_rules)

    def sketches(self, lengths: Sequence[int], stop: Callable[[], bool]) -> list[RuleSet]:
        """The best first."""
        found = [*self._stumps()]
        for rules in drafts.rough(self.lesson, self.max_rules, self.rng, lengths):
            found.append(self.nudge.rounded(rules))
            if stop():
                break
        found = list(dict.fromkeys(self._with_formulas(found) if self.control else found))
        found.sort(key=self.merit, reverse=True)
        found += [self._polished(rules, stop) for rules in found[:POLISHED]]
        found = sorted(dict.fromkeys(found), key=self.merit, reverse=True)
        if self.control:
            return found
        # An offset that only fits the population's errors makes a policy drift.
        centred = [self.nudge.rounded(rules, to_zero=True) for rules in found if len(rules) == 1]
        return list(dict.fromkeys([*found, *centred]))

    def merit(self, rules: RuleSet) -> float:
        inputs, gains = self.lesson.inputs, self.gains
        if self.control:
            # The parabola through the gains of the three levels.
            x = np.nan_to_num(np.interp(rules.predict(inputs), self.control[1:], (-1, 1)))
            low, middle, high = gains
            gained = middle + x * (high - low) / 2 + x * x * (low - 2 * middle + high) / 2
        else:
            labels = np.array([self.lesson.labels.index(o) for o in rules.outcomes])
            gained = gains[labels[rules.deciders(inputs)], np.arange(inputs.rows)]
        return float(gained.sum()) - NODE_PRICE * size((rules,))

    def _stumps(self) -> Iterator[RuleSet]:
        """The best list of one test of one sensor, which often plays better than it imitates."""
        lesson, language = self.lesson, self.lesson.representation.language
        if self.max_rules == 0 or not (stock := lesson.representation.stock(lesson.inputs)):
            return
        inside = np.array([self.gains @ lesson.inputs.holds(test) for test in stock])
        outside = self.gains.sum(axis=1) - inside
        best = int((inside.max(axis=1) + outside.max(axis=1)).argmax())
        rule = Rule(stock[best], lesson.labels[inside[best].argmax()])
        default = lesson.labels[outside[best].argmax()]
        yield self.nudge.rounded(RuleSet((rule,), default, language.variables, "action"))

    def _polished(self, rules: RuleSet, stop: Callable[[], bool]) -> RuleSet:
        merit = self.merit(rules)
        for _ in range(NUDGES):
            if stop():
                break
            nudged = self.nudge(rules)
            if nudged is not rules and (found := self.merit(nudged)) > merit:
                rules, merit = nudged, found
        return rules

    def _with_formulas(self, lists: list[RuleSet]) -> Iterator[RuleSet]:
        lesson, (name, low, high) = self.lesson, self.control
        wanted = preferred(lesson.gains, np.array(lesson.labels))
        formulas = Formulas(name, low, high, self.nudge.lines, lesson.inputs, wanted, self.stakes)
        stock = [] if self.max_rules == 0 else lesson.representation.stock(lesson.inputs)
        return formulas.drafts(lists, self.rng.sample(stock, min(len(stock), MOST_GATES)))


def of_control(lesson: Lesson, levels: Array, control: int) -> Lesson:
    """From a lesson on whole actions, whose `levels` have a column for each control."""
    marks, others = np.unique(levels[:, control]), np.delete(levels, control, axis=1)
    # Only settings of the other controls that were tried with all three levels can compare them.
    fair = np.array([(others == row).all(axis=1).sum() == len(marks) for row in others])
    gains = np.array([lesson.gains[fair & (levels[:, control] == m)].max(axis=0) for m in marks])
    return replace(lesson, labels=marks.tolist(), gains=gains - gains.max(axis=0), candidates=())
