"""Choosing and tuning lists by playing them, where no remembered step can say how they would do."""

import math
from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from ...rules.ruleset import RuleSet
from .nudges import Nudger

Lists = tuple[RuleSet, ...]  # One, or one for each number of a continuous action.

FIRST_SEEDS, MORE_SEEDS, MOST_SEEDS = 4, 4, 24  # The episodes that all lists are compared on.
NODE_PRICE = 0.0008  # What a node must earn, as a share of the range of the returns.
TAIL = 0.05  # Left off each end of that range, or one disaster would price every rule out.
PATIENCE = 0.7  # Standard errors by which a challenger may trail, and play on.
FRESH = 8, 60  # The fewest and the most new episodes that show a threshold to be passed,
SURENESS = 3.0  # by so many standard errors.
IDLE = 200  # So many nudges running that bring nothing new end the tuning.


@dataclass
class Playoff:
    """A champion, which any list may challenge on the same episodes.

    `play(lists, seed)` gives an episode's return, and `spent()` says when no more may be played.
    """

    play: Callable[[Lists, int], float]
    spent: Callable[[], bool]
    threshold: float | None
    rng: Random
    champion: Lists = ()
    returns: dict[int, float] = field(default_factory=dict)  # The champion's, by seed.
    passed: bool = False  # Whether the champion has passed the threshold on new episodes.
    merits: dict[Lists, float] = field(default_factory=dict)  # The mean return of all, roughly.
    seen: list[float] = field(default_factory=list)  # Every episode's return, in rising order.

    def run(
        self, drafts: Iterable[Lists], nudgers: Sequence[Nudger], due: Callable[[], bool]
    ) -> None:
        """Try the drafts, the shortest first, and then nudge the best until the time is `due`."""
        waiting = sorted(dict.fromkeys(drafts), key=size, reverse=True)
        self.champion = self.champion or waiting.pop()
        if not self.passed:
            self._widen(MORE_SEEDS if self.returns else FIRST_SEEDS)
            self._confirm()
        idle = 0
        while not (self.passed or self.spent()) and (waiting or not due()) and idle < IDLE:
            part = self.rng.randrange(len(nudgers))
            lists = (
                waiting.pop() if waiting else self._with(part, nudgers[part](self.champion[part]))
            )
            idle = idle + 1 if lists in self.merits else 0
            if lists not in self.merits and self._beats(lists):
                self._confirm()

    def trim(self, nudgers: Sequence[Nudger], due: Callable[[], bool]) -> None:
        """Drop the rules, clauses and terms that the champion does as well without."""
        tried = {self.champion}
        for part, nudger in enumerate(nudgers):
            while not (due() or self.spent()):
                simpler = (self._with(part, s) for s in nudger.simplifications(self.champion[part]))
                if not (lists := next((s for s in simpler if s not in tried), None)):
                    break
                tried.add(lists)
                before = self.champion, dict(self.returns), self.passed
                if self.passed:  # New episodes will have to bear it out, so a few old ones suffice.
                    self.returns = dict(list(self.returns.items())[-FIRST_SEEDS:])
                if self._beats(lists) and before[2]:
                    self._confirm()
                if before[2] and not (self.passed and self.champion == lists):
                    self.champion, self.returns, self.passed = before

    def best_within(self, max_rules: int) -> Lists | None:
        short = [lists for lists in self.merits if max(map(len, lists)) <= max_rules]
        return max(short, key=self.merits.__getitem__, default=None)

    def _with(self, part: int, rules: RuleSet) -> Lists:
        return (*self.champion[:part], rules, *self.champion[part + 1 :])

    def _beats(self, lists: Lists) -> bool:
        """Play a challenger for as long as it may yet win, and crown it if it does."""
        seeds = self.rng.sample(list(self.returns), len(self.returns))
        usual, returns, leads = float(np.mean([*self.returns.values()] or [0])), {}, []
        for seed in seeds:
            if self.spent():
                return False
            returns[seed] = self._played(lists, seed)
            price = self._node_price() * (size(lists) - size(self.champion))
            leads.append(returns[seed] - self.returns[seed])
            lead, left = float(np.mean(leads)), 1 - len(leads) / len(seeds)
            self.merits[lists] = usual + lead
            spread = np.std(leads, ddof=1) if leads[1:] else np.std([*self.returns.values()]) / 2
            hope = lead - price + PATIENCE * spread * math.sqrt(left / len(leads))
            if hope < 0 or (hope == 0 and (len(leads) > 2 or not left)):
                return False
        if seeds:
            self.champion, self.returns, self.passed = (
                lists,
                {s: returns[s] for s in self.returns},
                False,
            )
        return bool(seeds)

    def _confirm(self) -> None:
        """Play new episodes for as long as the champion seems to pass the threshold."""
        if (
            self.threshold is None
            or np.mean([*self.returns.values()] or [-math.inf]) < self.threshold
        ):
            return
        fresh: list[float] = []
        spread = float(np.std([*self.returns.values()]))  # A few episodes may agree by chance.
        while len(fresh) < FRESH[1] and not (self.passed or self.spent()):
            fresh += self._widen(1)
            if len(fresh) > 1:
                margin = np.mean(fresh) - self.threshold
                error = max(float(np.std(fresh, ddof=1)), spread) / math.sqrt(len(fresh))
                # Stop once even the most episodes would be unlikely to settle it.
                needed = SURENESS * error * math.sqrt(len(fresh) / FRESH[1])
                if margin + error / 2 < needed:
                    return
                self.passed = bool(len(fresh) >= FRESH[0] and margin >= SURENESS * error)

    def _widen(self, count: int) -> list[float]:
        """Give the champion's returns on new episodes, which take the place of the oldest."""
        fresh: list[float] = []
        while len(fresh) < count and not self.spent():
            seed = self.rng.getrandbits(31)
            self.returns[seed] = self._played(self.champion, seed)
            fresh.append(self.returns[seed])
            self.returns = dict(list(self.returns.items())[-MOST_SEEDS:])
            self.merits[self.champion] = float(np.mean(list(self.returns.values())))
        return fresh

    def _played(self, lists: Lists, seed: int) -> float:
        found = self.play(lists, seed)
        insort(self.seen, found)
        return found

    def _node_price(self) -> float:
        tail = int(TAIL * len(self.seen))
        return NODE_PRICE * (self.seen[-1 - tail] - self.seen[tail])


def size(lists: Lists) -> int:
    return sum(rules.size + len(rules) for rules in lists)
