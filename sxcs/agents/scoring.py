"""How well a policy does on a problem, and whether that solves it. Nothing here is learned from."""

import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces, wrappers

from ..primitives.types import Array
from ..problems import MultiStepProblem, Problem, SingleStepProblem
from ..problems.gym import GymProblem, as_problem
from ..rules.ruleset import RuleSet
from .policies import Policy
from .stateful_policies import StatefulPolicy, following

MARGIN = 0.05  # A multi-step policy this near the optimum solves its problem.
EPISODES = 100
FIRST_EPISODES, FIRST_STEPS = 3, 200  # The least that a rough score rests on.
# Wrappers that leave an environment's published transitions true.
HARMLESS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)


class Score(NamedTuple):
    value: float
    measure: str  # "accuracy", "mean steps" or "mean return"
    optimum: float | None
    solved: bool


# Its second argument allows a rough figure for a policy that is plainly not a solution.
Scorer = Callable[[Policy, bool], Score]


def scorer(problem: Problem, seed: int) -> Scorer:
    if isinstance(problem, SingleStepProblem):
        return partial(_accuracy, problem, problem.test_inputs(np.random.default_rng(seed)))
    if isinstance(problem, MultiStepProblem):
        return MeanSteps(problem)
    if isinstance(problem, GymProblem) and _has_table(problem.env):
        return ExactReturn(problem)
    return partial(mean_return, problem, seed)


def _accuracy(problem: SingleStepProblem, inputs: Array, policy: Policy, rough: bool) -> Score:
    payoffs, chosen = problem.payoffs(inputs), policy.choose_all(inputs)
    right = payoffs[np.arange(len(inputs)), chosen] == payoffs.max(axis=1)
    return Score(float(right.mean()), "accuracy", 1.0, bool(right.all()))


class MeanSteps:
    """The exact mean steps over all starts, counting the step limit where no goal is reached."""

    def __init__(self, problem: MultiStepProblem) -> None:
        self.problem = problem
        self.moves = np.array(
            [
                (state, action, successor, chance)
                for state, row in enumerate(problem.transitions)
                for action, outcomes in enumerate(row)
                for successor, chance in outcomes.items()
                if successor not in problem.goals
            ]
        ).reshape(-1, 4)

    def __call__(self, policy: Policy, rough: bool = False) -> Score:
        problem = self.problem
        if isinstance(policy, StatefulPolicy):
            inputs, states, successors, chances, _ = policy.walk(problem)
            starts = np.bincount(range(len(problem.starts)), minlength=len(inputs))
        else:
            states, actions, successors = self.moves[:, :3].astype(int).T
            taken = policy.choose_all(problem.views)[states] == actions
            states, successors, chances = states[taken], successors[taken], self.moves[taken, 3]
            starts = np.bincount(problem.starts, minlength=len(problem.views))
        walking: Array = starts / len(problem.starts)
        steps = 0.0
        for left in range(problem.step_limit, 0, -1):
            before = walking
            walking = np.bincount(successors, chances * walking[states], len(walking))
            if np.abs(walking - before).sum() < 1e-12:
                steps += left * before.sum()
                break
            steps += before.sum()
        solved = steps <= (1 + MARGIN) * problem.optimum and walking.sum() < 1e-3
        return Score(round(float(steps), 8), "mean steps", problem.optimum, bool(solved))


class ExactReturn:
    """The expected return within the step limit, where the environment lists its transitions."""

    def __init__(self, problem: GymProblem) -> None:
        inner: Any = problem.env.unwrapped
        self.problem, self.starts = problem, inner.initial_state_distrib
        self.shape = len(inner.P), len(problem.actions)
        moves, self.chances, successors, self.rewards, self.ends = np.array(
            [
                (state * self.shape[1] + action, *outcome)
                for state, row in inner.P.items()
                for action, outcomes in row.items()
                for outcome in outcomes
            ],
            float,
        ).T
        self.moves, self.successors = moves.astype(int), successors.astype(int)
        self.optimum = self._return(lambda q: q.max(axis=1))

    def __call__(self, policy: Policy, rough: bool = False) -> Score:
        if isinstance(policy, StatefulPolicy):
            value = mean_return(self.problem, 0, policy, rough).value
        else:
            states = np.arange(self.shape[0])
            chosen = policy.choose_all(states[:, None])
            value = self._return(lambda q: q[states, chosen])
        solved = value >= self.optimum - MARGIN * abs(self.optimum)
        return Score(value, "mean return", self.optimum, solved)

    def _return(self, follow: Callable[[Array], Array]) -> float:
        values = np.zeros(self.shape[0])
        for _ in range(self.problem.step_limit):
            gains = self.chances * (self.rewards + (1 - self.ends) * values[self.successors])
            values = follow(np.bincount(self.moves, gains).reshape(self.shape))
        return float(self.starts @ values)


def mean_return(problem: Problem, seed: int, policy: Policy, rough: bool = False) -> Score:
    """Over 100 episodes. Solved is the reward threshold of the environment, if it has one."""
    wanted = reward_threshold(problem)
    # A copy has its own generator; the environment inside a GymProblem is seeded every episode.
    problem = copy.copy(problem) if isinstance(problem, GymProblem) else copy.deepcopy(problem)
    problem.reset(seed=seed)
    returns: list[float] = []
    seen: list[Array] = []
    while len(returns) < EPISODES:
        returns.append(play(problem, policy, seen))
        enough = len(returns) >= FIRST_EPISODES and len(seen) >= FIRST_STEPS
        if rough and enough and np.mean(returns) < wanted:
            break
    value = float(np.mean(returns))
    return Score(value, "mean return", None, value >= wanted)


def reward_threshold(problem: Problem) -> float:
    spec = problem.env.spec if isinstance(problem, GymProblem) else problem.spec
    return math.inf if spec is None or spec.reward_threshold is None else spec.reward_threshold


def play(problem: Problem, policy: Policy, seen: list[Array] | None = None) -> float:
    """The return of one episode, whose observations are added to `seen`."""
    observation, total, over = problem.reset()[0], 0.0, False
    if isinstance(policy, StatefulPolicy):
        policy.contents = None
    while not over:
        if seen is not None:
            seen.append(observation)
        observation, reward, terminated, truncated, _ = problem.step(policy.choose(observation))
        total, over = total + float(reward), terminated or truncated
    return total


def _has_table(env: Any) -> bool:
    while isinstance(env, HARMLESS):
        env = env.env
    listed = hasattr(env, "P") and hasattr(env, "initial_state_distrib")
    return listed and env.observation_space == spaces.Discrete(len(env.P))


def evaluate(rules: RuleSet, env: Any, seed: int = 0) -> Score:
    """The score of rules as the policy of a problem, a Gymnasium environment or a name."""
    problem = as_problem(env)
    return scorer(problem, seed)(following(rules, problem.variables, problem.actions), False)
