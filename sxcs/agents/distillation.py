"""A multi-step policy as a short list of rules, chosen among several by running them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ..conditions.language import is_numeric
from ..data.coding import Coding
from ..engine.controller import Controller
from ..primitives.inputs import Inputs
from ..primitives.terminals import Constant
from ..primitives.tree import Tree
from ..primitives.types import Array
from ..problems import MultiStepProblem, Problem
from ..rules.rule import Label, Rule
from ..rules.ruleset import RuleSet
from .imitation import imitate, lists
from .policies import RulePolicy
from .scoring import Score, reward_threshold, scorer

SLACKS = (0.0, 0.4)  # How far from best an action may be, in steps of discount.
CLEAREST = (0.2, 0.5, 0.8)  # The shares of inputs to imitate, those where the choice matters most.
SHAKES = 10
NUDGES = 400
LENGTHS = (1, 3, 10)
MOST_ROWS = 4_000
MOST_EXACT = 1_000  # Past so many inputs, a list that is right on them all would be too long.


def distil(
    controller: Controller, actions: Sequence[Label], problem: Problem, max_rules: int | None
) -> RuleSet:
    """The list that does best or, where scores come from playing, the shortest that solves."""
    score = scorer(problem, 0)

    def assess(rules: RuleSet) -> Score:
        return score(RulePolicy(rules, problem.variables, actions), True)

    ranked = []
    drafts = dict.fromkeys(_drafts(controller, actions, problem, max_rules))
    for rules in sorted(drafts, key=lambda rules: rules.size):
        found = assess(rules)
        if found.optimum is not None:  # The score is exact, so it is cheap and it cannot be luck.
            rules, found = _pruned(rules, found, assess)
        elif found.solved:
            return rules
        ranked.append((_merit(found), -len(rules), -rules.size, rules))
    ranked.sort(key=lambda entry: entry[:3], reverse=True)
    if found.optimum is None and reward_threshold(problem) < math.inf:
        return _tuned([entry[3] for entry in ranked], assess)
    return ranked[0][3]


def _tuned(ranked: list[RuleSet], assess: Callable[[RuleSet], Score]) -> RuleSet:
    """Hill climbing on the constants of the best list and the best short ones, until one solves."""
    rng = Random(0)
    starts = dict.fromkeys([*[rules for rules in ranked if len(rules) == 1][:3], ranked[0]])
    climbers = [(assess(rules), rules) for rules in starts]
    for turn in range(NUDGES):
        score, rules = climbers[turn % len(climbers)]
        nudged = replace(rules, rules=tuple(_nudged(rule, rng) for rule in rules))
        if nudged != rules and (found := assess(nudged)).value >= score.value:
            if found.solved:
                return nudged
            climbers[turn % len(climbers)] = found, nudged
    return max(climbers, key=lambda climber: climber[0].value)[1]


def _nudged(rule: Rule, rng: Random) -> Rule:
    tree = rule.condition
    for path, leaf in rule.condition.subtrees():
        if leaf.is_constant and is_numeric(leaf.root.ret) and rng.random() < 0.5:
            value = leaf.root.value * rng.lognormvariate(0, 1) * rng.choice([-1, 1, 1, 1])
            tree = tree.replace(path, Tree(Constant(float(f"{value:.2g}"), leaf.root.ret)))
    return Rule(tree, rule.outcome)


def _pruned(
    rules: RuleSet, score: Score, assess: Callable[[RuleSet], Score]
) -> tuple[RuleSet, Score]:
    """Without the rules that the policy does no worse without: they imitate mistakes."""
    for position in reversed(range(len(rules))):
        shorter = replace(rules, rules=rules.rules[:position] + rules.rules[position + 1 :])
        if _merit(found := assess(shorter)) >= _merit(score):
            rules, score = shorter, found
    return rules, score


def _merit(score: Score) -> tuple[bool, float]:
    return score.solved, -score.value if score.measure == "mean steps" else score.value


def _drafts(
    controller: Controller, actions: Sequence[Label], problem: Problem, max_rules: int | None
) -> Iterator[RuleSet]:
    memory = controller.memory
    values = memory.values[:, : memory.size]
    exact = memory.size <= MOST_EXACT and len(np.unique(values)) <= MOST_EXACT
    if isinstance(problem, MultiStepProblem):
        # The policy also acts where it has never been, and its sensors may be noisy.
        views = np.delete(problem.views, list(problem.goals), axis=0)
        values, exact = Coding(problem.variables).values(np.unique(views, axis=0)), True
    elif not exact:
        values = values[:, :: 1 + memory.size // MOST_ROWS]
    predictions = _predictions(controller, values)
    best = predictions.max(axis=0)
    greedy = np.arange(len(actions))[:, None] == predictions.argmax(axis=0)
    if exact:
        step = (1 - controller.parameters.discount) * np.abs(best)
        for slack in SLACKS:
            right = greedy | (predictions > best - slack * step)
            yield imitate(controller, values, right, actions, max_rules, shakes=SHAKES)
        yield imitate(controller, values, right, actions, max_rules, exact=False, shakes=SHAKES)
        return
    lead = best - np.sort(predictions, axis=0)[-2]
    for share in CLEAREST:
        clear = lead >= np.quantile(lead, 1 - share)
        lengths = sorted({min(length, max_rules or length) for length in LENGTHS})
        yield from lists(controller, values[:, clear], greedy[:, clear], actions, lengths)


def _predictions(controller: Controller, values: Array) -> Array:
    """A row for each action. One that no rule advocates is last."""
    memory = controller.memory
    columns = {v.name: row for v, row in zip(memory.variables, values, strict=True)}
    inputs = Inputs(columns, values.shape[1], memory.vocabulary)
    return np.nan_to_num(controller.predictions(inputs).T, nan=-1e300)
