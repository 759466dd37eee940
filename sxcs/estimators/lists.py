"""The list form, with the analyst's controls: what the search is given, and what follows it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..compaction.calibration import Calibrator, obedient, with_expected_errors
from ..compaction.monotone import Slopes, may_raise
from ..compaction.recutting import recut
from ..compaction.scorecard.formulas import monotone_formulas
from ..compaction.tidy import turned
from ..conditions.language import Language
from ..data.rows import Rows
from ..engine.controller import Controller
from ..primitives.errors import InputError
from ..primitives.tree import TRUE, Tree
from ..rules.rule import Points, Rule
from ..rules.ruleset import RuleSet
from .controls import Controls
from .labels import Labels, load_labels, resample
from .learning import MakeTask, Wishes
from .quantity import Quantity, load_quantity


def load_rows(controller: Controller, rows: Rows, controls: Controls) -> None:
    if controls.classes:
        weights = rows.weights * controls.emphasis[rows.targets]
        load_labels(controller, *rows[:2], weights if weights.any() else rows.weights)
        return
    if np.ptp(rows.weights):
        rows = rows.take(resample(rows.weights, len(rows.targets), controller.rng)[0])
    load_quantity(controller, *rows[:2])


class ListForm:
    """Pinned rules go first, so the others are learned on the rows that those leave."""

    def __init__(self, rows: Rows, controls: Controls, wishes: Wishes) -> None:
        self.rows, self.controls, self.wishes = rows, controls, wishes
        self.loaded = rows
        if controls.pinned:
            taken = np.any([rows.inputs.holds(r.condition) for r in controls.pinned], axis=0)
            if taken.all():
                raise InputError("the pinned rules decide every row, which leaves nothing to learn")
            self.loaded = rows.take(np.flatnonzero(~taken))

    def starts(self, rules: list[Rule]) -> list[Rule]:
        """Rules to begin from. A scorecard's term answers the class that it raises most."""
        classes, starts = self.controls.classes, []
        for rule in rules:
            if not isinstance(rule.outcome, Points):
                starts.append(rule)
            elif rule.condition != TRUE:
                favoured = int(np.argmax(rule.outcome.amounts[: len(classes) or 1]))
                starts.append(Rule(rule.condition, classes[favoured] if classes else Tree(0)))
        return starts

    def load(self, controller: Controller) -> None:
        load_rows(controller, self.loaded, self.controls)
        self.sampled = len(self.loaded.targets) > controller.memory.limit

    def task(self, controller: Controller) -> MakeTask:
        controls = self.controls
        if not controls.classes:
            return partial(Quantity, wishes=self.wishes, clamp=controls.clamp)
        task = partial(MonotoneLabels, slopes=controls.slopes) if controls.slopes else Labels
        return partial(task, wishes=self.wishes, labels=controls.classes)

    def completed(self, rules: RuleSet, language: Language, chosen: bool = False) -> RuleSet:
        """A learned list with the pinned rules, the constraints and the probabilities."""
        controls, slopes = self.controls, self.controls.slopes
        if controls.classes:
            rules = obedient(turned(rules, self.loaded.inputs, language), controls.classes, slopes)
        elif slopes:
            rules = monotone_formulas(rules, self.loaded, language, slopes, controls.clamp)
        rules = replace(rules, rules=(*controls.pinned, *rules), classes=controls.classes)
        if chosen and self.sampled:  # For the whole front it would take longer than learning.
            rules = recut(rules, self.rows, language, len(controls.pinned), controls.stakes)
        if not controls.classes:
            return rules
        rules = calibrator(self.rows, controls, language).calibrated(rules)
        return rules if controls.costs is None else rules.with_costs(rules.classes, controls.costs)

    def estimated(self, rules: RuleSet, language: Language) -> RuleSet:
        """Scored rules with the figures to expect on new rows."""
        if self.controls.classes:
            return calibrator(self.rows, self.controls, language).with_estimates(rules)
        return with_expected_errors(rules, len(self.controls.pinned))


def calibrator(rows: Rows, controls: Controls, language: Language) -> Calibrator:
    stakes, slopes = controls.stakes, controls.slopes
    return Calibrator(rows, controls.classes, language, stakes, slopes, len(controls.pinned))


class MonotoneLabels(Labels):
    def __init__(self, *arguments: Any, slopes: Slopes, **keywords: Any) -> None:
        self.slopes = slopes
        super().__init__(*arguments, **keywords)

    def usable(self, clause: Tree, action: int) -> bool:
        return may_raise(clause, self.slopes, action)
