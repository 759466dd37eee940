"""`sxcs fit --front`: the best model found at each size, and picking one of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from ..primitives.errors import InputError
from ..primitives.tree import TRUE
from ..rules.figures import plain_number
from ..rules.rule import Rule
from ..rules.ruleset import RuleSet
from .learning import Sample
from .models import measure_of, score_text

# A fold's front, with the rows that it was not learned from. A test table is a single fold.
HeldOut = tuple[Sequence[RuleSet], Sample]


def picked(front: Sequence[RuleSet], row: int) -> RuleSet:
    if row > len(front):
        raise InputError(f"--pick {row} is past the end of the front, which has {len(front)} rows")
    return front[row - 1]


def counterpart(rules: RuleSet, front: Sequence[RuleSet]) -> RuleSet:
    """Of another front, the model nearest in size."""
    return min(front, key=lambda rival: abs(rival.size - rules.size))


def describe_front(
    front: Sequence[RuleSet], chosen: RuleSet, seen: Sample, held_out: dict[str, list[HeldOut]]
) -> str:
    """Comments, so that what the command prints can still be read as rules."""
    costly = chosen.costs is not None
    spell = partial(plain_number, digits=3) if costly else partial(score_text, chosen)
    rows = [["row", "rules", "nodes", "training", *held_out]]
    for row, rules in enumerate(front, 1):
        scores = [_score(rules, seen)]
        for folds in held_out.values():
            scores.append(fmean(_score(counterpart(rules, own), unseen) for own, unseen in folds))
        mark = "*" * (rules == chosen)
        rows.append([f"{mark}{row}", str(len(rules)), str(rules.size)])
        rows[-1] += [spell(score) for score in scores]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    what = "cost" if costly else measure_of(chosen)
    title = f"The {what} at each size; * is shown above, and --pick ROW takes another."
    return "\n".join(f"# {line}" for line in [title, *lines])


def _score(rules: RuleSet, rows: Sample) -> float:
    found = rules.measures(*rows)
    return next(s for s in (found.cost, found.accuracy, found.r_squared) if s is not None)


def all_of(front: Sequence[RuleSet]) -> RuleSet:
    """One list with the columns and the outcomes of them all, by which to read a table."""
    defaults = [Rule(TRUE, rules.default) for rules in front]
    return replace(
        front[0],
        rules=(*(r for rules in front for r in rules), *defaults),
        figures=None,
        held_out=None,
        probabilities=None,
    )
