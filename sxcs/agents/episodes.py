"""Training on a problem until it is solved or the budget is spent."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ..problems import MultiStepProblem, Problem, SingleStepProblem
from ..running.progress import Watch, gentle_interrupt
from ..running.stopwatch import Stopwatch
from .scoring import Score

RESOLUTION = 20  # Checks are a twentieth of the trials so far apart,
LEAST_TRIALS = 50  # but at least this far on a single-step problem,
LEAST_EPISODES = 4  # and this far where a score may have to come from playing.


class Learner(Protocol):
    def act(self, observation: Any, explore: bool = True) -> int: ...
    def learn(self, reward: float, terminated: bool = True) -> None: ...
    def truncate(self, observation: Any) -> None: ...


class Point(NamedTuple):
    trials: int
    score: float
    system_error: float  # The running mean gap between predicted and actual payoff.
    macroclassifiers: int


@dataclass(frozen=True)
class Outcome:
    """How a call of `train` ended.

    `trials` counts explore trials or episodes, and `steps` every action taken in the environment
    while learning. `score` is the greedy policy's `measure`; `optimum` is None if it is unknown.
    `cpu_seconds` leaves out scoring and compiling. `stopped_by` is "solved", "budget",
    "time limit", "callback" or "interrupt".
    """

    solved: bool
    trials: int
    steps: int
    score: float
    measure: str
    optimum: float | None
    macroclassifiers: int
    cpu_seconds: float
    stopped_by: str
    curve: tuple[Point, ...] = field(repr=False)


def episode(learner: Learner, problem: Problem, explore: bool, limit: int | None = None) -> int:
    """Learn from one episode of at most `limit` steps, and give its length."""
    observation, steps = problem.reset()[0], 0
    while True:
        action = learner.act(observation, explore)
        observation, reward, terminated, truncated, _ = problem.step(action)
        learner.learn(float(reward), terminated)
        steps += 1
        if terminated:
            return steps
        if truncated or steps == limit:
            learner.truncate(observation)
            return steps


def trial(learner: Learner, problem: Problem, limit: int | None = None) -> int:
    """An explore episode and, if it took several steps, an exploit episode, as in the papers."""
    steps = episode(learner, problem, True, limit)
    if isinstance(problem, SingleStepProblem):
        return steps
    return steps + episode(learner, problem, False, limit)


def train(
    problem: Problem,
    run_trial: Callable[[], int],
    assess: Callable[[bool], Score],
    vitals: Callable[[], tuple[float, int]],
    watch: Watch,
    until_solved: bool = True,
) -> Outcome:
    """`run_trial` gives its steps, `assess(rough)` the score, `vitals` the error and the size."""
    budget = watch.budget or 0
    least = 1 if isinstance(problem, MultiStepProblem) else LEAST_EPISODES
    least = LEAST_TRIALS if isinstance(problem, SingleStepProblem) else least
    trials, steps, stopwatch = 0, 0, Stopwatch()
    curve: list[Point] = []
    with gentle_interrupt(watch):
        while True:
            check_at = min(trials + max(least, trials // RESOLUTION), budget)
            with stopwatch.running():
                while trials < check_at and not watch.out_of_time():
                    steps += run_trial()
                    trials += 1
            score = assess(trials < budget)
            curve.append(Point(trials, score.value, *vitals()))
            stop = watch.report(trials, curve[-1].macroclassifiers, score.value)
            if score.solved and until_solved:
                watch.stopped_by = "solved"
            if stop or watch.stopped_by == "solved" or trials >= budget:
                break
    return Outcome(
        score.solved,
        trials,
        steps,
        score.value,
        score.measure,
        score.optimum,
        curve[-1].macroclassifiers,
        stopwatch.seconds,
        watch.stopped_by,
        tuple(curve),
    )
