"""XCS for rules `condition : action => expecton`, as in section 4 of Wilson's 1999 survey."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ...memory.bitsets import pack
from ...primitives.definition import Primitive
from ...primitives.terminals import Variable
from ...primitives.types import Array
from ...search.objective import CAUTION, CAUTION_PER_BIT, Objective
from .. import kernels
from ..controller import Controller
from ..credit import Credit
from ..fitness import Confidence
from ..parameters import Parameters
from ..statistics import MAX_WEIGHT
from ..trial import Trial
from .outcomes import UNKNOWN, Outcomes

STRICT = Objective(CAUTION, CAUTION_PER_BIT, MAX_WEIGHT, MAX_WEIGHT**3)  # One miss spoils a term.
BREADTH_POWER = 3  # How strongly a position's fitness goes to the rule that has been right most.
MENDING_ROUNDS = 12


class Anticipation(Credit):
    """A rule's expecton is what holds after all the remembered trials that it matches.

    Its experience is the number of distinct inputs among them.
    """

    def __init__(self, controller: Controller) -> None:
        memory = controller.memory
        super().__init__(
            controller.parameters, controller.population, memory, controller.statistics
        )
        self.rng, self.outcomes = controller.rng, Outcomes(memory)
        # By rule and position: how often the expecton is right, or 0 where it does not know.
        self.right = np.zeros((0, self.outcomes.width))
        self.stale = False  # Whether the coming trial has changed what is predictable.

    def introduce(self, rule: int, parent: int | None, payoff: float) -> None:
        if rule >= len(self.right):
            self.right = np.pad(self.right, ((0, len(self.population.rules)), (0, 0)))
        self.rehearse(rule)

    def update(self, trial: Trial) -> None:
        if self.stale:
            for rule in trial.action_set.tolist():
                self.rehearse(rule)
        self.stale = False

    def rehearse(self, rule: int) -> None:
        record, action = self.population.rules[rule], self.population.keys[rule][0]
        tried = self.outcomes.tried(action)
        slots = tried[self.matched(np.array([rule]), tried)[0]]
        self.right[rule] = 0
        if len(slots):
            specified = self.outcomes.expecton(action, slots)[0] != UNKNOWN
            self.right[rule] = specified * self.outcomes.shares(action, slots).mean(axis=0)
        record["experience"], record["accuracy"] = len(slots), self.right[rule].mean()
        record["error"] = 1 - record["accuracy"]

    def matched(self, rules: Array, slots: Array) -> Array:
        """By rule and slot: whether the condition holds."""
        truth = self.memory.clauses.truth[self.population.clauses[rules]]
        bits = np.bitwise_and.reduce(truth, axis=1).view(np.uint8)
        return np.unpackbits(bits, axis=1, bitorder="little").view(bool)[:, slots]

    def unsaid(self, trial: Trial) -> Array:
        """The predictable positions of a trial's outcome that no rule of its niche specifies."""
        predictable = ~np.isnan(self.outcomes.predictable(trial.action, trial.slot))
        return (predictable & ~self.right[trial.action_set].any(axis=0)).nonzero()[0]

    def target(self, trial: Trial, parent: int) -> Array:
        """The trials that bear out part of this one's outcome: what is unsaid, or any part."""
        outcomes, rng = self.outcomes, self.rng
        outcome, tried = (
            outcomes.predictable(trial.action, trial.slot),
            outcomes.tried(trial.action),
        )
        positions = self.unsaid(trial).tolist()
        if not positions and (positions := (~np.isnan(outcome)).nonzero()[0].tolist()):
            positions = rng.sample(positions, rng.randint(1, len(positions)))
        right = outcomes.agreement(trial.action, tried, outcome)
        right &= right[tried.searchsorted(trial.slot)]
        hits = np.ones(len(tried), bool)
        for position in positions:
            hits &= right[:, position, right[hits, position].sum(axis=0).argmax()]
        sides = np.zeros((2, self.memory.size), bool)
        sides[:, tried] = hits, ~hits
        return pack(sides, self.memory.clauses.truth.shape[1])


class AnticipationFitness(Confidence):
    """Accuracy is the share of positions that are specified and right.

    Each position's fitness is shared among the rules that specify it. So a broad rule that knows
    some positions lives beside the narrow ones that know the rest.
    """

    def __init__(self, credit: Anticipation) -> None:
        super().__init__(credit.parameters, credit.population, credit.statistics)
        self.credit = credit

    def rate(self, members: Array) -> None:
        """Rehearsal has rated them."""

    def update(self, action_set: Array) -> None:
        rules = self.population.rules
        breadth = rules["experience"][action_set].astype(float) ** BREADTH_POWER
        claims = (
            self.credit.right[action_set] * (breadth * rules["numerosity"][action_set])[:, None]
        )
        shares = (claims / (claims.sum(axis=0) + kernels.TINY)).mean(axis=1)
        fitness = rules["fitness"]
        fitness[action_set] += self.parameters.learning_rate * (shares - fitness[action_set])


class AnticipatoryController(Controller):
    """The controller with those two parts. It takes steps that others have chosen."""

    credit: Anticipation

    def __init__(
        self,
        variables: Sequence[Variable],
        actions: int,
        primitives: Iterable[Primitive],
        parameters: Parameters,
        rng: Random,
    ) -> None:
        super().__init__(variables, actions, primitives, parameters, rng)
        self.credit = Anticipation(self)
        self.fitness = self.subsumption.fitness = AnticipationFitness(self.credit)
        self.discovery = replace(self.discovery, credit=self.credit, fitness=self.fitness)
        self.statistics.objective = STRICT

    def observe(self, before: Array, action: int, outcome: Array) -> None:
        slot = self.memory.remember(before)
        self.credit.stale = self.credit.outcomes.record(slot, action, outcome)
        self.replay(slot, action)

    def rules_for(self, action: int) -> Array:
        living = self.population.living()
        return living[self.population.rules["action"][living] == action]  # type: ignore[no-any-return]

    def mend(self) -> None:
        """Replay the trials of which the rules say too little, as after a broad rule has failed."""
        credit = self.credit
        for _ in range(MENDING_ROUNDS):
            lacking = []
            for action in range(len(self.memory.visits)):
                rules, tried = self.rules_for(action), credit.outcomes.tried(action)
                said = credit.matched(rules, tried).T @ (credit.right[rules] > 0)
                unsaid = ~said & ~np.isnan(credit.outcomes.predictable(action, tried))
                lacking += [(slot, action) for slot in tried[unsaid.any(axis=1)].tolist()]
            if not lacking:
                return
            for slot, action in lacking:
                self.replay(slot, action)

    def _discover(self, trial: Trial, surprised: bool, weight: float) -> None:
        """Here the surprise is an outcome that could have been foreseen, and was not."""
        super()._discover(trial, len(self.credit.unsaid(trial)) > 0, weight)
