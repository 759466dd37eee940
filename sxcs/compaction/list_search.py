"""The search for the decision list with the shortest description."""

import math
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from ..conditions.base import Condition
from ..memory.bitsets import count, members
from ..memory.memory import RememberedInput
from ..primitives.types import Array
from ..rules.rule import Label, Rule
from ..rules.ruleset import RuleSet
from ..search.objective import CAUTION, CAUTION_PER_BIT, Objective, Target, least_loss
from ..search.repair import Fit, Repair
from .description import EXACT_ERROR_BITS, RULE_BITS, DecisionList, Description, Entry
from .tidy import tidy

SWEEPS = 6
MAX_SUMS = 8


class ListSearch(Description):
    """Its rules come from `candidates`, such as a population's, and are polished by repair."""

    def __init__(
        self,
        repair: Repair,
        right: Array,
        candidates: Iterable[tuple[Condition, int]],
        rng: Random,
        max_rules: int | None = None,
        exact: bool = False,
        evidence: float = 1.0,
    ) -> None:
        super().__init__(repair.clauses, right, exact, evidence)
        self.repair, self.rng = repair, rng
        self.max_rules = math.inf if max_rules is None else max_rules
        self._polished: dict[tuple[frozenset[int], bytes], list[int]] = {}
        self.pool = [self.entry(self.clauses.encode(c), action) for c, action in candidates]
        self.pool += [self.entry([], action) for action in range(len(right))]
        self.actions = np.array([entry.action for entry in self.pool])
        self.bits = np.array([entry.bits for entry in self.pool])
        matched = np.array([entry.matched for entry in self.pool])
        self.hits, self.misses = matched & right[self.actions], matched & ~right[self.actions]

    def run(self, starts: Iterable[DecisionList] = (), defaults: int = 3) -> DecisionList:
        """Grow a list freely, and one for each of the commonest actions as the default."""
        common = np.argsort(-count(self.right), kind="stable").tolist()[:defaults]
        grown = [self.grow(default) for default in [None, *common]]
        ranked = sorted([*starts, *grown], key=self.cost)
        return min(map(self.refine, ranked[: defaults + 1]), key=self.cost)

    def revive(self, draft: list[tuple[Condition, int]]) -> DecisionList:
        rules = DecisionList((), self._commonest(self.rows))
        for condition, action in draft:
            if len(rules.entries) < self.max_rules:
                entry = self.entry(self.clauses.encode(condition), action)
                rules = self._with(rules, len(rules.entries), entry)
        return rules

    def grow(self, default: int | None) -> DecisionList:
        """Take the surest rule on the rows left, again and again; keep the best beginning."""
        strictness = EXACT_ERROR_BITS if self.exact else 1.0
        objective = Objective(CAUTION, CAUTION_PER_BIT, self.evidence, self.evidence * strictness)
        allowed = self.actions != default
        left = self.rows
        entries: list[Entry] = []
        lists = [DecisionList((), self._commonest(left))]
        costs = [self.cost(lists[0])]
        while len(entries) < self.max_rules and len(lists) - np.argmin(costs) <= 8:
            hits, misses = count(self.hits & left) * allowed, count(self.misses & left)
            chosen = least_loss(objective, hits, misses, self.bits - RULE_BITS)
            if not hits[chosen] or not self.wrong(lists[-1]).any():
                break
            right = self.right[self.pool[chosen].action]
            target = Target(np.array([left & right, left & ~right]), objective)
            entry = self.entry(
                self.repair.climb(self.pool[chosen].numbers, target), self.pool[chosen].action
            )
            if not entry.numbers or not (entry.matched & left).any():
                break
            entries.append(entry)
            left = left & ~entry.matched
            lists.append(DecisionList(tuple(entries), self._commonest(left)))
            costs.append(self.cost(lists[-1]))
        return lists[np.argmin(costs)]

    def grow_fitted(self, fit: Fit) -> DecisionList:
        """One fitted sum or product for each action but the last, the clearest first."""
        rules, left = DecisionList((), self._commonest(self.rows)), self.rows
        waiting = np.argsort(-count(self.right), kind="stable").tolist()[:MAX_SUMS]
        objective = Objective(0.0, 0.1)
        while len(waiting) > 1 and len(rules.entries) < self.max_rules:
            entries = []
            for action in waiting:
                right = self.right[action]
                target = Target(np.array([left & right, left & ~right]), objective)
                entries.append(self.entry(self.repair.fitted(fit, [], target, self.rng), action))
            entry = min(entries, key=lambda e: count(left & (e.matched ^ self.right[e.action])))
            if not entry.numbers:
                break
            rules, left = self._with(rules, len(rules.entries), entry), left & ~entry.matched
            waiting.remove(entry.action)
        return rules

    def refine(self, rules: DecisionList, reshapes: int = 0) -> DecisionList:
        """Drop, move, replace, polish and insert rules for as long as that shortens the whole."""
        cost = self.cost(rules)
        for _ in range(SWEEPS):
            before = cost
            for position in reversed(range(len(rules.entries))):
                for changed in self._changes(rules, position, reshapes):
                    if (changed_cost := self.cost(changed)) < cost - 1e-9:
                        rules, cost = changed, changed_cost
            while len(rules.entries) < self.max_rules:
                longer = min(self._insertions(rules), key=self.cost, default=rules)
                if (longer_cost := self.cost(longer)) >= cost:
                    break
                rules, cost = longer, longer_cost
            if cost == before:
                break
        return rules

    def _changes(self, rules: DecisionList, position: int, reshapes: int) -> list[DecisionList]:
        entry = rules.entries[position]
        rest = rules._replace(entries=rules.entries[:position] + rules.entries[position + 1 :])
        reach, right = self._reach(rest), self._right_from(rest)
        objective = self._net_gain(rules)
        rival = self._best_candidate(reach[position], right[position], objective)
        # Where the rule would do the most good, were it moved.
        taken = entry.matched & reach
        place = int(np.argmax(count(taken & self.right[entry.action]) - count(taken & right)))
        options = [(entry, position), (rival, position)] + [(entry, place)] * (place != position)
        changes = [
            self._with(rest, at, self._polish(option, reach[at], right[at], objective, reshapes))
            for option, at in options
        ]
        return [*changes, rest._replace(default=self._commonest(reach[-1]))]

    def _insertions(self, rules: DecisionList) -> list[DecisionList]:
        """The best candidate in the best place, and a rule made for one of the errors."""
        errors = members(self.wrong(rules))
        if not len(errors):
            return []
        reach, right, objective = self._reach(rules), self._right_from(rules), self._net_gain(rules)
        options = [
            self._with(rules, at, self._best_candidate(reach[at], right[at], objective))
            for at in range(len(reach))
        ]
        at = int(np.argmin([self.cost(option) for option in options]))
        polished = self._polish(options[at].entries[at], reach[at], right[at], objective)
        slot = int(errors[self.rng.randrange(len(errors))])
        bit = np.uint64(1 << (slot & 63))
        last = int(np.count_nonzero(reach[:, slot >> 6] & bit)) - 1
        action = int(np.argmax(self.right[:, slot >> 6] & bit))
        situation = RememberedInput(self.repair.memory, slot)
        narrow = self.clauses.encode(self.repair.representation.specify((), situation, 1, self.rng))
        target = self._target(action, reach[last], right[last], objective)._replace(slot=slot)
        made = self.entry(self.repair.climb(narrow, target), action)
        return [self._with(rules, at, polished), self._with(rules, last, made)]

    def _polish(
        self, entry: Entry, reach: Array, right: Array, objective: Objective, reshapes: int = 0
    ) -> Entry:
        repair, target = self.repair, self._target(entry.action, reach, right, objective)
        # Most rules face the same rows from one sweep to the next.
        key = (frozenset(entry.numbers), target.sides.tobytes())
        numbers = self._polished.get(key)
        if numbers is None:
            numbers = repair.climb(entry.numbers, target)
            for number in numbers * repair.tunable:
                if number in numbers:
                    numbers = repair.retune(numbers, numbers.index(number), target)
            self._polished[key] = numbers
        for _ in range(reshapes):
            rival = repair.improve(numbers, target, self.rng)
            if repair.loss(rival, target) < repair.loss(numbers, target):
                numbers = rival
        return self.entry(numbers, entry.action)

    def _target(self, action: int, reach: Array, right: Array, objective: Objective) -> Target:
        """Only the rows count on which a rule here and the rules after it fare differently."""
        mine = self.right[action]
        return Target(np.array([reach & mine & ~right, reach & ~mine & right]), objective)

    def _best_candidate(self, reach: Array, right: Array, objective: Objective) -> Entry:
        hits, misses = count(self.hits & (reach & ~right)), count(self.misses & (reach & right))
        return self.pool[least_loss(objective, hits, misses, self.bits)]


def as_rule_set(
    found: DecisionList, search: ListSearch, labels: Sequence[Label], target: str
) -> RuleSet:
    language = search.repair.language
    conditions = [search.clauses.decode(entry.numbers) for entry in found.entries]
    trees = tidy(conditions, search.repair.memory.inputs(), language)
    rules = [Rule(tree, labels[e.action]) for tree, e in zip(trees, found.entries, strict=True)]
    return RuleSet(tuple(rules), labels[found.default], language.variables, target)
