"""`sxcs fit --front`: the best model found at each size, and picking one of them."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from ..primitives.errors import InputError
from ..primitives.tree import TRUE
from ..rules.rule import Rule
from ..rules.ruleset import RuleSet
from .models import measure_of, score_text

# A fold's front, with the rows that it was not learned from. A test table is a single fold.
HeldOut = tuple[Sequence[RuleSet], Any, Any]


def picked(front: Sequence[RuleSet], row: int) -> RuleSet:
    if row > len(front):
        raise InputError(f"--pick {row} is past the end of the front, which has {len(front)} rows")
    return front[row - 1]


def counterpart(rules: RuleSet, front: Sequence[RuleSet]) -> RuleSet:
    """Of another front, the model nearest in size."""
    return min(front, key=lambda rival: abs(rival.size - rules.size))


def describe_front(
    front: Sequence[RuleSet], chosen: RuleSet, X: Any, y: Any, held_out: dict[str, list[HeldOut]]
) -> str:
    """Comments, so that what the command prints can still be read as rules."""
    rows = [["row", "rules", "nodes", "training", *held_out]]
    for row, rules in enumerate(front, 1):
        scores = [rules.score(X, y)]
        for folds in held_out.values():
            scores.append(fmean(counterpart(rules, own).score(*unseen) for own, *unseen in folds))
        mark = "*" * (rules == chosen)
        rows.append([f"{mark}{row}", str(len(rules)), str(rules.size)])
        rows[-1] += [score_text(rules, score) for score in scores]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    title = (
        f"The {measure_of(chosen)} at each size; * is shown above, and --pick ROW takes another."
    )
    return "\n".join(f"# {line}" for line in [title, *lines])


def all_of(front: Sequence[RuleSet]) -> RuleSet:
    """One list with the columns and the outcomes of them all, by which to read a table."""
    defaults = [Rule(TRUE, rules.default) for rules in front]
    return replace(
        front[0], rules=(*(r for rules in front for r in rules), *defaults), figures=None
    )
