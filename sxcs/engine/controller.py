"""The XCS cycle: match, cover, predict, choose, update, discover."""

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

from ..conditions import make_representation
from ..conditions.language import Limits
from ..conditions.tree import DeapOperator
from ..memory.bitsets import pack, words
from ..memory.memory import Memory
from ..memory.stock import Stock
from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..search.repair import Repair
from . import kernels
from .assembly import evaluators, internal_state
from .credit import Rehearsal
from .parameters import Parameters
from .population import Population
from .replay import mistakes as recheck
from .replay.values import ValueReplay
from .statistics import PayoffStatistics
from .subsumption import Subsumption
from .trial import Trial
from .xcsf.credit import LinearCredit


class Controller:
    """Call `act`, then `learn`, for each step. Actions are numbered from zero."""

    def __init__(
        self,
        variables: Sequence[Variable],
        actions: int,
        primitives: Iterable[Primitive],
        parameters: Parameters,
        rng: Random,
        crossover: DeapOperator | None = None,
        mutation: DeapOperator | None = None,
        importance: Callable[[Array], float] | None = None,
    ) -> None:
        if parameters.population_size < 2 * actions:
            raise InputError(
                f"population_size {parameters.population_size} is too small to cover "
                f"{actions} actions: it must be at least {2 * actions}"
            )
        self.parameters = parameters
        self.rng = rng
        self.importance = importance
        self.state = state = internal_state(parameters, variables, actions)
        self.representation = representation = make_representation(
            parameters.conditions,
            state.variables,
            primitives,
            Limits(parameters.max_clauses, parameters.max_depth, parameters.max_size),
            parameters.generality,
            parameters.mutation_rate,
            crossover,
            mutation,
        )
        language = representation.language
        self.memory = memory = Memory(language, actions, parameters.memory_size)
        self.population = population = Population(parameters, language.limits.clauses)
        self.statistics = statistics = PayoffStatistics(parameters, memory)
        self.credit, self.fitness = evaluators(parameters, population, memory, statistics)
        self.subsumption = Subsumption(parameters, population, memory.clauses, self.fitness)
        self.stock = Stock(memory, population, representation)
        state.attach(population, memory, rng)
        self.discovery = state.discovery(
            parameters,
            population,
            memory,
            representation,
            self.credit,
            self.fitness,
            self.subsumption,
            Repair(memory, representation) if parameters.repair else None,
            rng,
        )
        reviews = parameters.review and parameters.fitness == "confidence"
        reviews = reviews and type(self.credit) is Rehearsal
        self.review = ValueReplay(self.discovery, state.transitions()) if reviews else None
        self.time = 0  # Explore steps so far: the GA's clock.
        self.previous: Trial | None = None  # The step that waits for a reward or a next input.
        self._array = np.zeros((2, actions))  # Each action's prediction, and its total fitness.

    def act(self, observation: Any, explore: bool = True) -> int:
        """Choose an action. This settles the step before, if its episode went on."""
        previous = self.previous
        if previous and math.isnan(previous.reward):
            raise InputError("call learn(reward) for the last action before acting again")
        sensed = self.state.sense(observation)
        slot = self.memory.remember(self.memory.encode(sensed))
        match_set, predictions = self._match(slot)
        action = self._choose(slot, predictions, explore)
        advocated = self.state.take(sensed, slot, action, match_set, explore)
        self.previous = self._commit(slot, match_set, advocated, predictions[action], explore)
        self.previous.action = action
        if previous:
            self.statistics.sequential = True
            followed = action if self.parameters.target == "sarsa" else self._best(predictions)
            if self.review:
                self._note(self.review, previous, slot, predictions[followed])
            else:
                self._reinforce(previous, predictions[followed])
        return action

    def learn(self, reward: float, terminated: bool = True) -> None:
        """Take the reward for the last action. Pass `terminated=False` if the episode goes on."""
        trial = self.previous
        if trial is None or not math.isnan(trial.reward):
            raise InputError("there is no action to reward: call act(observation) first")
        if not math.isfinite(reward):
            raise InputError(f"a reward must be a finite number; got {reward}")
        trial.reward = float(reward)
        if terminated:
            if self.review and self.statistics.sequential:
                self._note(self.review, trial, None, 0.0)
            else:
                self._reinforce(trial, None)
                if (
                    self.review
                    and trial.explore
                    and recheck.is_due(self.fitness, self.statistics.trials)
                ):
                    for slot, action in recheck.mistakes(self.fitness, self.rng):
                        self.replay(slot, action)
            self._end_episode()

    def truncate(self, observation: Any) -> None:
        """End an episode that was cut short, valuing the last step by where it led."""
        if self.previous is None or math.isnan(self.previous.reward):
            raise InputError("call learn(reward, terminated=False) before truncate")
        self.act(observation, explore=False)
        self._end_episode()

    def replay(self, slot: int, action: int) -> None:
        """Learn from a remembered input and action, such as a table's row."""
        match_set, predictions = self._match(slot, action)
        trial = self._commit(slot, match_set, action, predictions[action], explore=True)
        trial.reward, trial.replayed = self.memory.payoffs.item(action, slot), True
        self._reinforce(trial, None)

    def predictions(self, inputs: Inputs) -> Array:
        """The prediction array for each of some inputs, with NaN where no rule matches."""
        if isinstance(self.credit, LinearCredit):
            return self.credit.predictions(inputs)
        out = np.zeros((inputs.rows, *self._array.shape))
        self.state.vote_all(self.truth(inputs), self.fitness.weighting, out)
        return out[:, 0] if self.fitness.complete_map else np.where(out[:, 1], out[:, 1], np.nan)

    def truth(self, inputs: Inputs) -> Array:
        """The bit set, over some inputs, of each clause that a rule uses."""
        population, clauses = self.population, self.memory.clauses
        living = population.living()
        truth = np.zeros((len(clauses.trees), words(inputs.rows)), np.uint64)
        for number in np.union1d(population.clauses[living], [0]).tolist():
            truth[number] = pack(inputs.holds(clauses.trees[number]), truth.shape[1])
        return truth

    def _end_episode(self) -> None:
        self.previous = None
        self.state.clear()

    def _match(self, slot: int, needed: int | None = None) -> tuple[Array, list[float]]:
        """The match set and the prediction array, after any covering."""
        population, clauses = self.population, self.memory.clauses
        complete = self.fitness.complete_map
        self.stock.run()
        for attempt in range(100):
            match_set = kernels.match(
                population.clauses, population.top, clauses.truth, len(clauses.trees), slot
            )
            self.credit.prepare(match_set, slot)
            found = self.state.vote(match_set, self.fitness.weighting, self._array)
            predictions = self._array[0].tolist()
            if found == len(predictions) or (needed is None and found and not complete):
                return match_set, predictions
            missing = [action for action, value in enumerate(predictions) if math.isnan(value)]
            if needed is not None and needed not in missing:
                return match_set, predictions
            if needed is not None or not complete:
                missing = [self.rng.choice(missing) if needed is None else needed]
            # In a tiny population, making room can uncover one action for each that is covered.
            self.discovery.cover(
                slot, missing if attempt < 20 else range(len(predictions)), self.time
            )
        raise AssertionError("covering made a rule that does not match")

    def _choose(self, slot: int, predictions: list[float], explore: bool) -> int:
        if explore and self.rng.random() < self.parameters.exploration:
            options = [action for action, value in enumerate(predictions) if value == value]
            if self.parameters.rehearsal and not self.statistics.sequential:
                # The memory gains most from an action not yet tried on this input.
                options = [a for a in options if not self.memory.visits.item(a, slot)] or options
            return self.rng.choice(options)
        return self._best(predictions)

    def _best(self, predictions: list[float]) -> int:
        """By prediction or, under strength, by the total strength of each action's rules."""
        merits = predictions if self.fitness.complete_map else self._array[1].tolist()
        best = max(merits)
        return self.rng.choice([action for action, merit in enumerate(merits) if merit == best])

    def _commit(
        self, slot: int, match_set: Array, action: int, expected: float, explore: bool
    ) -> Trial:
        self.time += explore
        action_set = kernels.advocates(self.population.rules, match_set, action)
        return Trial(slot, action, match_set, action_set, self.population.births, explore, expected)

    def _note(self, review: ValueReplay, trial: Trial, successor: int | None, value: float) -> None:
        """Leave a step to the next review, in place of reinforcing it now."""
        trial.payoff = trial.reward + self.parameters.discount * value
        if review.note(trial, successor):
            review.run(self._match, self.time)

    def _reinforce(self, trial: Trial, next_value: float | None) -> None:
        """Update the action set of a step whose payoff is now known, and run discovery in it."""
        settings, population = self.parameters, self.population
        trial.payoff = trial.reward + settings.discount * (next_value or 0.0)
        if not trial.replayed:
            # A payoff that rests on predictions goes stale, so the newest counts for more.
            least_rate = 0.0 if next_value is None else 0.5
            trial.remembered = self.memory.record(
                trial.slot, trial.action, trial.payoff, least_rate
            )
        surprised = self.statistics.note(trial)
        trial.action_set = population.survivors(trial.action_set, trial.births)
        if not len(trial.action_set):
            return
        self.credit.update(trial)
        weight = self.importance(self.memory.values[:, trial.slot]) if self.importance else 1
        kernels.track_niche(
            population.rules, trial.action_set, float(settings.learning_rate), float(weight)
        )
        self.fitness.update(trial.action_set)
        if settings.action_set_subsumption:
            self.subsumption.sweep(trial.action_set)
            trial.action_set = population.survivors(trial.action_set, trial.births)
        if trial.explore:
            self._discover(trial, surprised, weight)

    def _discover(self, trial: Trial, surprised: bool, weight: float) -> None:
        settings, population = self.parameters, self.population
        if settings.specify:
            self.discovery.specify(trial, self.time)
            trial.action_set = population.survivors(trial.action_set, trial.births)
        if settings.ga_niche == "off" or not len(trial.action_set):
            return
        niche = trial.action_set
        if settings.ga_niche == "match":
            niche = population.survivors(trial.match_set, trial.births)
        # With repair, one offspring can put a wrong prediction right, so it does not wait.
        wait = 0.0 if surprised and settings.repair else settings.ga_threshold / weight
        if kernels.claim_turn(population.rules, niche, self.time, wait):
            self.discovery.breed(trial, niche, self.time)
