"""The points form: the controller learns as for a list, and a scorecard draws on what it found."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..compaction.recutting import recut
from ..compaction.scorecard.building import Builder
from ..compaction.scorecard.formulas import summands
from ..conditions.language import Language
from ..conditions.literals import opposite
from ..data.rows import Rows
from ..engine.controller import Controller
from ..primitives import basic
from ..primitives.extra import weigh
from ..primitives.tree import TRUE, Tree, clauses_of
from ..rules.rule import Points, Rule
from ..rules.ruleset import RuleSet
from ..running.progress import Watch
from .controls import Controls
from .labels import Sketch
from .learning import GRACE, Learned, MakeTask, Task, Wishes
from .lists import calibrator, load_rows
from .quantity import Quantity

# Of a time limit: when the list, and the points, must be done.
LIST_SHARE, POINTS_SHARE = 0.4, 0.85
MOST_OWN = 32  # Clauses with the user's primitives that are taken from the population.
_USUAL = {*basic.LOGIC, *basic.COMPARISON, *basic.ARITHMETIC, weigh}


class PointsForm:
    """Costs and class weights move only the cut-off, so the rows are learned as they are."""

    def __init__(self, rows: Rows, controls: Controls, wishes: Wishes) -> None:
        self.rows, self.controls, self.wishes = rows, controls, wishes
        self.loaded = rows

    def starts(self, rules: list[Rule]) -> list[Rule]:
        return rules

    def load(self, controller: Controller) -> None:
        load_rows(controller, self.rows, replace(self.controls, stakes=None))
        self.sampled = len(self.rows.targets) > controller.memory.limit

    def task(self, controller: Controller) -> MakeTask:
        rows = self.rows.sample(controller.memory.limit, controller.rng)
        language = controller.representation.language
        on = partial(builder_for, controls=self.controls, language=language, wishes=self.wishes)
        whole = on(self.rows) if self.sampled else None
        return partial(Scorecard, wishes=self.wishes, builder=on(rows), whole=whole)

    def completed(self, rules: RuleSet, language: Language, chosen: bool = False) -> RuleSet:
        pinned = len(self.controls.pinned)
        return recut(rules, self.rows, language, pinned, None) if chosen and self.sampled else rules

    def estimated(self, rules: RuleSet, language: Language) -> RuleSet:
        if not self.controls.classes:
            return rules
        return calibrator(self.rows, self.controls, language).with_estimates(rules)


def builder_for(rows: Rows, controls: Controls, language: Language, wishes: Wishes) -> Builder:
    classes, ends = controls.classes, controls.clamp or (math.inf, math.inf)
    frame = RuleSet(
        controls.pinned,
        Points((0,) * max(len(classes), 1)),
        language.variables,
        wishes.target,
        classes=classes,
        doubling=controls.doubling or 1 if classes else None,
        costs=controls.stakes,  # type: ignore[arg-type]
        limits=tuple(end if math.isfinite(end) else None for end in ends),  # type: ignore[arg-type]
    )
    counted = frame.counted if controls.pinned else None
    if len(classes) == 2 and counted is None:  # The costlier class to miss, or else the rarer.
        totals = np.bincount(rows.targets, rows.weights, 2)
        counted = max((1, 0), key=lambda k: (controls.emphasis[k], -totals[k]))
    return Builder(rows, frame, controls.slopes, counted or 0, rescale=not controls.doubling)


class Scorecard(Task):
    """The trials are a list's. The terms of a scorecard among `starts` are offered again."""

    def __init__(
        self,
        controller: Controller,
        starts: Sequence[Sequence[Rule]],
        watch: Watch,
        wishes: Wishes,
        builder: Builder,
        whole: Builder | None,
    ) -> None:
        super().__init__(controller, starts, watch, wishes)
        self.builder, self.whole, self.time_limit = builder, whole, watch.time_limit
        self.offered = [rule for rules in starts for rule in rules]
        lists = [[r for r in rules if not isinstance(r.outcome, Points)] for rules in starts]
        usual = replace(wishes, max_rules=None, parsimony=1.0)
        classes = builder.frame.classes
        listing = partial(Sketch, labels=classes) if classes else Quantity
        self.listing: Task = listing(controller, lists, watch, usual)
        self.usual_budget = self.listing.usual_budget
        watch.time_limit = watch.time_limit and LIST_SHARE * watch.time_limit

    def begin_round(self, done: int) -> int:
        trials = self.listing.begin_round(done)
        self.hard_rows = self.listing.hard_rows
        return trials

    def action_for(self, slot: int) -> int:
        return self.listing.action_for(slot)

    def compact(self, done: int) -> bool:
        stalled = self.listing.compact(done)
        self.score = self.listing.score
        return stalled

    def finish(self) -> Learned:
        controller, wishes = self.controller, self.wishes
        language = controller.representation.language
        found = self.listing.finish().rules
        rules = [*found, Rule(TRUE, found.default), *self.offered]
        tests = [test for rule in rules for test in _tests_in(rule.condition, language)]
        tests += [rule.condition for rule in self.offered if rule.condition != TRUE]
        formulas = [part for rule in rules for part in _formulas_in(rule)]
        rows = self.builder.rows
        answers = self.builder.frame.classes
        truth = np.array(answers, object)[rows.targets] if answers else None
        exact = truth is not None and (found.predict(rows.inputs) == truth).all()
        self.watch.time_limit = self.time_limit
        self.watch.enter("fitting points")
        return Learned(
            *self.builder.build(
                language,
                controller.memory.clauses.decode(controller.stock.numbers),
                controller.rng,
                self.watch.deadline(POINTS_SHARE, GRACE),
                evolved=[*tests, *_own_clauses(controller)],
                formulas=formulas,
                faultless=[rule.condition for rule in found if exact],
                max_terms=wishes.max_rules,
                min_rows=wishes.min_rows,
                parsimony=wishes.parsimony,
                whole=self.whole,
            )
        )


def _tests_in(condition: Tree, language: Language) -> Iterator[Tree]:
    """Its clauses and their opposites. A sum with weights is better said in terms."""
    clauses = [clause for clause in clauses_of(condition) if weigh not in clause]
    yield from clauses
    opposites = [opposite(language, clause) for clause in clauses if clause.depth > 1]
    yield from filter(language.admits, filter(None, opposites))


def _formulas_in(rule: Rule) -> Iterator[Tree]:
    formula = rule.outcome.per if isinstance(rule.outcome, Points) else rule.outcome
    return summands(formula) if isinstance(formula, Tree) else iter(())


def _own_clauses(controller: Controller) -> list[Tree]:
    """The population's commonest clauses that go beyond the usual primitives."""
    clauses = [clause for condition, _ in controller.candidates() for clause in condition]
    counts = Counter(c for c in clauses if any(node.arity and node not in _USUAL for node in c))
    return [clause for clause, _ in counts.most_common(MOST_OWN)]
