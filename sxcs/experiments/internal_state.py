"""Internal state: problems whose states look alike, with a register, a window, or neither."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from ..agents.episodes import Outcome
from ..agents.scoring import Score
from ..agents.xcs import XCS
from .base import Experiment, Finding, Runs

PROBLEMS = ("gift-packing", "woods101", "maze7", "woods101-half", "woods102", "maze10")
EPISODES, BASELINE_EPISODES, CLASSIC_EPISODES = 500, 150, 1_000


class Run(NamedTuple):
    outcome: Outcome
    rules: int
    score: Score  # Of the compacted policy.


def register(runs: Runs) -> list[Finding]:
    """Six problems that need memory, with the default preset and the suggested register."""
    return [_finding(runs, name, "register", EPISODES) for name in PROBLEMS]


def no_register(runs: Runs) -> list[Finding]:
    """The problems that need memory, with none."""
    return [_finding(runs, name, "none", BASELINE_EPISODES, register_bits=0) for name in PROBLEMS]


def history_window(runs: Runs) -> list[Finding]:
    """The problems that need memory, with the last one or two observations in view."""
    return [
        _finding(runs, name, f"window of {length}", BASELINE_EPISODES, history=length)
        for name in PROBLEMS
        for length in (1, 2)
    ]


def spare_bits(runs: Runs) -> list[Finding]:
    """Woods101-half and Woods102 with registers from one bit to eight."""
    return [
        _finding(runs, name, f"{bits} bits", BASELINE_EPISODES, register_bits=bits)
        for name in ("woods101-half", "woods102")
        for bits in (1, 2, 8)
    ]


def xcsm(runs: Runs) -> list[Finding]:
    """Lanzi's XCSM against XCSMH, in which only the GA explores the register."""
    return [
        _finding(runs, name, search, CLASSIC_EPISODES, preset="classic", register_search=search)
        for name in ("woods101", "maze7")
        for search in ("xcsm", "xcsmh")
    ]


def _run(name: str, trials: int, settings: dict[str, Any], seed: int) -> Run:
    agent = XCS.for_problem(name, random_state=seed, **settings)
    outcome, rules = agent.train(name, trials), agent.rules()
    return Run(outcome, len(rules), agent.evaluate(name, rules))


def _finding(runs: Runs, name: str, what: str, trials: int, **settings: Any) -> Finding:
    results = runs.over_seeds(partial(_run, name, trials, settings))
    return Finding(f"{name}, {what}", _summary(results), f"{results[0].score.optimum:.2f} steps")


def _summary(results: Sequence[Run]) -> str:
    """Medians. A run that fails counts as longer than any other."""
    outcomes = [result.outcome for result in results]
    episodes = median(o.trials if o.solved else float("inf") for o in outcomes)
    best = median(min(point.score for point in outcome.curve) for outcome in outcomes)
    return (
        f"{sum(o.solved for o in outcomes)} of {len(outcomes)} solved"
        + (f" in {episodes:,.0f} episodes" if episodes < float("inf") else "")
        + f", {best:.2f} steps at best; {median(r.rules for r in results):g} rules take "
        f"{median(r.score.value for r in results):.2f} "
        f"({sum(r.score.solved for r in results)} solved)"
    )


EXPERIMENTS: dict[str, Experiment] = {
    "register": register,
    "no-register": no_register,
    "history-window": history_window,
    "spare-bits": spare_bits,
    "xcsm": xcsm,
}
