"""Rehearsal over remembered transitions: the default way to learn a multi-step problem.

A payoff that rests on predictions goes stale. So steps are only noted as they happen, and a review
then works out every payoff afresh, rehearses every rule, and breeds where the rules are wrong.
"""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ..primitives.types import Array
from . import kernels, review_kernels
from .bit_kernels import Objective
from .discovery import Discovery
from .judge import CAUTION, CAUTION_PER_BIT, MAX_WEIGHT
from .transitions import END, Transitions
from .trial import Trial

K = lambda n, d: type(d)(os.environ.get(n, d))
ROUNDS = K("ROUNDS", 3)
SWEEPS = K("SWEEPS", 3)
TABLE_SWEEPS = 1000
OFFSPRING = K("OFF", 100)
NEGLIGIBLE = K("NEG", 0.02)
FLOOR = K("FLOOR", 1.0)
GAP = K("GAP", 0.0)
Matcher = Callable[[int, int], tuple[Array, list[float]]]


class Review:
    def __init__(self, discovery: Discovery) -> None:
        self.discovery = discovery
        self.parameters, self.memory = discovery.parameters, discovery.memory
        self.population, self.judge = discovery.population, discovery.fitness.judge
        self.transitions = Transitions(self.memory)
        self.waiting = 0  # Steps since the last review.
        self.blur = 0.0  # The usual error on inputs seen once, times their share of the steps.

    def note(self, trial: Trial, successor: int | None) -> bool:
        """Remember a step, and say whether a review is due."""
        self.waiting += 1
        self.transitions.add(
            trial.slot, trial.action, trial.reward, END if successor is None else successor
        )
        self.judge.note_error(trial)
        patience = len(self.transitions) // K("PAT", 16)
        return self.waiting > (patience if successor is None else 2 * patience + 25)

    def run(self, match: Matcher, time: int) -> None:
        steps, self.waiting, fresh = self.transitions.current(), 0, self.waiting
        visits = np.zeros_like(self.memory.visits)
        np.add.at(visits, (steps["action"], steps["source"]), steps["count"])
        self.memory.visits[:] = visits
        self.memory.payoffs[visits == 0] = np.nan
        novel = visits.sum(axis=0) == 1
        evidence = min(visits.sum() / max(novel.sum(), 1), MAX_WEIGHT)
        self.judge.objective = Objective(CAUTION, CAUTION_PER_BIT, evidence, evidence**2)
        for remaining in range(ROUNDS, -1, -1):
            errors = np.abs(self._settle(steps, novel) - self.memory.payoffs)
            self.blur = FLOOR * float(np.nansum(errors[:, novel]) / visits.sum())
            wrong = ~(errors <= self._tolerance(self.memory.payoffs)) & (visits > 0)
            pairs = np.argwhere(wrong).tolist()
            if not (pairs and remaining) or self.parameters.ga_niche == "off":
                break
            quota = min(len(pairs), int(OFFSPRING * evidence / MAX_WEIGHT) + K("MINQ", 10))
            for action, slot in self.discovery.rng.sample(pairs, quota):
                self._mend(match, slot, action, time)
            if K("MIRROR", 0):
                self._mirror(time)

    def _mirror(self, time: int) -> None:
        population = self.population
        for rule in population.living().tolist():
            for action in range(len(self.memory.payoffs)):
                if population.twin(list(population.numbers(rule)), action) is None:
                    self.discovery.adopt(population.conditions[rule], action, time)

    def snapshot(self) -> Any:
        steps = self.transitions.snapshot()
        return (
            {"steps": steps, "waiting": self.waiting, "blur": self.blur}
            if self.judge.sequential
            else None
        )

    def restore(self, state: Any) -> None:
        self.transitions.restore(state["steps"])
        self.waiting, self.blur = int(state["waiting"]), float(state["blur"])

    def _tolerance(self, payoffs: Any) -> Any:
        """Epsilon_0, or less where one more step of discount would change a payoff by less."""
        settings, threshold = self.parameters, self.judge.error_threshold
        step = (1 - settings.discount or 1) * np.abs(payoffs) / 4
        return np.maximum(np.minimum(step, threshold), self.blur + 1e-12 * threshold)

    def _settle(self, steps: Array, novel: Array) -> Array:
        """Bring payoffs and rules into line with each other, and give the prediction arrays."""
        memory, settings, population = self.memory, self.parameters, self.population
        payoffs, rules, living = memory.payoffs, population.rules, population.living()
        cover = (
            rules,
            living,
            *review_kernels.matches(living, population.clauses, memory.clauses.truth),
        )

        def spread(each: Array) -> Array:
            out = np.zeros(payoffs.shape)
            review_kernels.spread(*cover, each.astype(float), out)
            return out

        def predict(weights: Array) -> Array:
            with np.errstate(invalid="ignore"):
                return spread(rules["prediction"][living] * rules["fitness"][living]) / weights

        seen = memory.visits.sum(axis=0)
        familiar = np.flatnonzero(seen > 1)
        wandering = settings.exploration * (settings.target == "sarsa")
        weights = spread(rules["fitness"][living])
        for _ in range(SWEEPS if novel.any() else 1):
            predictions = predict(weights)
            best = np.fmax.reduce(predictions)
            values = np.nan_to_num(
                best + wandering * (np.nan_to_num(predictions).mean(axis=0) - best)
            )
            if K("LAM", 0.0):
                keep = predictions >= best if K("CUT", 0) else 1
                values += K("LAM", 0.0) * np.nansum((payoffs - predictions) * keep, axis=0)
            values[familiar] = np.nan_to_num(np.fmax.reduce(payoffs[:, familiar]))
            review_kernels.back_up(
                steps,
                memory.visits,
                familiar,
                values,
                float(settings.discount),
                float(wandering),
                TABLE_SWEEPS if 2 * len(familiar) > memory.size else 5,
                payoffs,
            )
            if GAP:
                payoffs[:, novel] -= GAP * np.nan_to_num(best - predictions)[:, novel]
            review_kernels.average(*cover, payoffs)
            if K("BASE", 0) and novel.any():
                base = np.nan_to_num(best) * novel
                tried = (memory.visits > 0) & novel
                G = lambda f: review_kernels.gather(
                    *cover, np.broadcast_to(f, payoffs.shape).astype(float)
                )[0]
                if _ == 0:
                    n_all, n_tried = G(novel), G(tried)
                rules["prediction"][living] += (
                    G(base) * n_tried / np.maximum(n_all, 1) - G(base * tried)
                ) / np.maximum(rules["experience"][living], 1)
        memory.lowest, memory.highest = float(np.nanmin(payoffs)), float(np.nanmax(payoffs))
        review_kernels.measure(*cover, payoffs, self._tolerance(rules["prediction"][living]))
        self.discovery.fitness.rate(living)

        if K("ERR", 0.0):
            n = rules["experience"][living]
            scale = max(self.blur, 1e-9)
            rules["accuracy"][living] = (
                (rules["error"][living] / scale * n + K("ERR", 0.0)) / (n + 1) + K("E0", 0.3)
            ) ** -settings.accuracy_power
        if K("MIRROR", 0):
            groups = {}
            group = np.array(
                [groups.setdefault(population.numbers(r), len(groups)) for r in living.tolist()]
            )
            rules["accuracy"][living] = np.exp(
                np.bincount(group, np.log(rules["accuracy"][living])) / np.bincount(group)
            )[group]
            population.size -= int((rules["numerosity"][living] - 1).sum())
            rules["numerosity"][living] = 1
        # Fitness is a rule's mean share of the accuracy in its niches.
        merit = rules["accuracy"][living] * rules["numerosity"][living]
        tried, experience = memory.visits > 0, rules["experience"][living]
        total, greatest = merit * review_kernels.gather(*cover, tried / (spread(merit) + 1e-300))
        sizes = review_kernels.gather(*cover, tried * spread(rules["numerosity"][living]))[0]
        rules["niche_size"][living] = np.maximum(sizes / np.maximum(experience, 1), 1)
        rules["fitness"][living] = total / np.maximum(experience, 1) + 1e-9
        if K("MIRROR", 0):
            rules["fitness"][living] = (
                np.bincount(group, total) / np.maximum(np.bincount(group, experience), 1)
            )[group] * (experience > 0) + 1e-9
            greatest = np.bincount(group, greatest)[group]
        for rule in living[(greatest < NEGLIGIBLE) & (experience > 0)].tolist():
            population.change(rule, -int(rules["numerosity"][rule]))
            rules["fitness"][rule] = 0
        return predict(spread(rules["fitness"][living]))

    def _mend(self, match: Matcher, slot: int, action: int, time: int) -> None:
        """Breed for one remembered trial, unless an earlier offspring has put it right."""
        payoff = self.memory.payoffs.item(action, slot)
        self.judge.set_tolerance = tolerance = float(self._tolerance(payoff))
        match_set, predictions = match(slot, action)
        if not math.isclose(predictions[action], payoff, abs_tol=tolerance):
            niche = kernels.advocates(self.population.rules, match_set, action)
            births = self.population.births
            trial = Trial(slot, action, match_set, niche, births, True, predictions[action])
            trial.payoff, trial.replayed = payoff, True
            self.discovery.breed(trial, niche, time)
        self.judge.set_tolerance = None
