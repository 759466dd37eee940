"""What the single-step experiments share."""

import statistics
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ..agents.episodes import Outcome
from ..agents.xcs import XCS
from .base import Runs


def classic(problem: Any, seed: int, **settings: Any) -> XCS:
    """XCS as published, with ternary conditions, unless the settings say otherwise."""
    published = {"preset": "classic", "conditions": "ternary"}
    return XCS.for_problem(problem, random_state=seed, **published | settings)


def solve(runs: Runs, problem: str, usual: int = 5, **settings: Any) -> list[Outcome]:
    return runs.over_seeds(partial(_solve, problem, settings), usual)


def _solve(problem: str, settings: dict[str, Any], seed: int) -> Outcome:
    return classic(problem, seed, **settings).train(problem, compact=False)


def median(values: Iterable[float]) -> str:
    return f"{statistics.median(values):,.0f}"


def percent(shares: Iterable[float]) -> str:
    return f"{statistics.median(shares):.1%}"


def trials_to_solve(outcomes: Sequence[Outcome]) -> str:
    """The median. A run that was not solved counts at its budget, and is owned up to."""
    failed = sum(not outcome.solved for outcome in outcomes)
    remark = f" ({failed} of {len(outcomes)} unsolved)" if failed else ""
    return median(outcome.trials for outcome in outcomes) + remark
