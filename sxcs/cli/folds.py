"""`sxcs fit --cv`: learning afresh in each fold, how the folds score, and how alike they are."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.model_selection import KFold, StratifiedKFold

from ..compaction.scorecard.formulas import summands
from ..conditions.literals import Cut, as_cut
from ..primitives import basic
from ..primitives.errors import InputError
from ..primitives.infix import infix, literal_text
from ..primitives.tree import Tree, clauses_of, negate
from ..primitives.types import Array
from ..rules.figures import percent, plain_number
from ..rules.measures import measure, measure_quantity
from ..rules.ruleset import RuleSet
from ..running.cluster import in_parallel
from .learning import Sample, train
from .models import measure_of, score_text

Fold = tuple[Array, Array]


class FoldResult(NamedTuple):
    rules: RuleSet
    front: list[RuleSet]


def split(y: pd.Series, count: int, seed: int, regress: bool) -> list[Fold]:
    """Shuffled folds, with the classes in proportion where there are rows enough."""
    if count > len(y) // (2 if regress else 1):  # R² needs two rows in a fold.
        raise InputError(f"--cv {count} is too many folds for {len(y)} rows")
    stratify = not regress and y.value_counts().max() >= count
    splitter = (StratifiedKFold if stratify else KFold)(
        count, shuffle=True, random_state=seed % 2**32
    )
    return list(splitter.split(y, pd.factorize(y)[0]))


def cross_validate(model: Any, rows: Sample, folds: list[Fold], cluster: bool) -> list[FoldResult]:
    """Rules for each fold, learned afresh without the rows that the fold leaves out."""
    jobs, classes = model.n_jobs or (-1 if cluster else 1), getattr(model, "classes_", None)
    tasks = [
        delayed(_fit_fold)(
            type(model)(**model._arguments() | {"n_jobs": 1}),
            rows.take(seen),
            classes,
            f"fold {number} of {len(folds)}" if jobs == 1 else None,
        )
        for number, (seen, _) in enumerate(folds, 1)
    ]
    return list(in_parallel(tasks, jobs))


def _fit_fold(model: Any, rows: Sample, classes: Any, title: str | None) -> FoldResult:
    with warnings.catch_warnings(action="ignore"):  # The full table's notes have been given.
        train(model, rows, title, classes)
    if model.stopped_by_ == "interrupt":
        raise KeyboardInterrupt  # A fold that was cut short would spoil the mean.
    return FoldResult(model.rules_, model.front_)


def describe_folds(found: list[RuleSet], unseen: list[Sample]) -> str:
    """Any cost, and the accuracy or R², as the folds' mean. The rest pool their rows."""
    pairs, rules = list(zip(found, unseen, strict=True)), found[0]
    each = [own.measures(*rows) for own, rows in pairs]
    how = f"by {len(found)}-fold cross-validation"
    lines = []
    if rules.costs is not None:
        low, mean, high = (plain_number(c, 3) for c in _spread([m.cost for m in each]))
        lines.append(f"cost: {mean} a row {how} ({low} to {high})")
    scores = [m.r_squared if rules.has_formulas else m.accuracy for m in each]
    low, mean, high = (score_text(rules, score) for score in _spread(scores))
    size = f"{np.mean(list(map(len, found))):.1f} rules on average"
    lines.append(f"{measure_of(rules)}: {mean} {how} ({low} to {high}; {size})")

    y = np.concatenate([rows.y for rows in unseen])
    weights = None if unseen[0].weights is None else np.concatenate([r.weights for r in unseen])
    answers = np.concatenate([own.predict(rows.X) for own, rows in pairs])
    if rules.has_formulas:
        pooled = measure_quantity(y, answers, weights)
    else:
        shares = np.concatenate([own.predict_proba(rows.X) for own, rows in pairs])
        pooled = measure(y, answers, shares, rules.classes, rules.costs, weights)
    texts = pooled.texts()
    others = [
        f"{title} {texts[title]}" for title in texts if title not in ("cost", "accuracy", "R²")
    ]
    return "\n".join(f"# Held-out {line}" for line in [*lines, ", ".join(others)])


def _spread(values: list[Any]) -> tuple[float, float, float]:
    return min(values), float(np.mean(values)), max(values)


def describe_stability(rules: RuleSet, found: list[RuleSet], X: pd.DataFrame) -> str:
    """How often the folds' models agree, and which tests recur in them."""
    pairs = list(combinations([own.predict(X) for own in found], 2))
    if rules.has_formulas:
        gap = plain_number(float(np.mean([np.nanmean(np.abs(a - b)) for a, b in pairs])), 3)
        lines = [f"Two folds' models differ by {gap} a row, on average."]
    else:
        share = percent(float(np.mean([a == b for a, b in pairs])))
        lines = [f"Two folds' models give the same answer on {share} of the rows, on average."]
    tests = [list(_tests(own)) for own in found]
    counts = Counter(name for own in tests for name in dict(own))
    own = dict(_tests(rules))
    shown = [name for name in own | counts if name in own or counts[name] > len(found) / 2]
    for count in sorted({counts[name] for name in shown}, reverse=True):
        names = [_with_cuts(name, tests) for name in shown if counts[name] == count]
        text = f"Tested in {count} of {len(found)} folds: {'; '.join(names)}"
        lines += wrap(text, 98, subsequent_indent="  ", break_long_words=False)
    return "\n".join(f"# {line}" for line in lines)


def _tests(rules: RuleSet) -> Iterator[tuple[str, Cut | None]]:
    """Each test by a name that its opposite shares, and so do other cuts of the same number."""
    conditions = [rule.condition for rule in rules]
    for clause in (clause for condition in conditions for clause in clauses_of(condition)):
        if (cut := as_cut(clause)) and isinstance(cut.value, float):
            yield infix(cut.expression), cut
        else:
            negative = (basic.not_, basic.unequal, basic.not_in, basic.less, basic.at_most)
            yield infix(negate(clause) if clause.root in negative else clause), None
    formulas: Sequence[Tree] = [tree for tree in rules.trees if tree not in conditions]
    yield from ((infix(part), None) for formula in formulas for part in summands(formula))


def _with_cuts(name: str, tests: list[list[tuple[str, Cut | None]]]) -> str:
    cuts = [cut for own in tests for other, cut in own if other == name and cut]
    if not cuts:
        return name
    kind, values = cuts[0].expression.root.ret, [cut.value for cut in cuts]
    ends = dict.fromkeys(kind.written(end(values)) for end in (min, max))
    return f"{name} (cut at {' to '.join(map(literal_text, ends))})"
