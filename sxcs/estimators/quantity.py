"""Learning a quantity from a table: there is one action, and a row's payoff is its target."""

import math
from collections.abc import Sequence

import numpy as np

from ..compaction.piecewise.formulas import as_formula_rules, is_guard
from ..compaction.piecewise.planes import planar_lists
from ..compaction.piecewise.search import PieceSearch
from ..compaction.piecewise.table import Pieces, Scored, Table, cheapest
from ..engine.controller import Controller
from ..engine.transfer import localised
from ..primitives.inputs import Inputs
from ..primitives.tree import clauses_of
from ..primitives.types import Array
from ..rules.rule import Rule
from ..running.progress import Watch
from .learning import Learned, Task, Wishes

MAX_RULES = 10
ROUND = 300  # Trials before the first compaction; later rounds are longer.
MOST_TRIALS = 2000  # A run with no set budget ends here, or after a round that found nothing.
CLASSIC_TRIALS = 10_000
SEARCH_ROWS = 2000  # Pieces are found on a sample, and then fitted to all the rows.


def load_quantity(controller: Controller, inputs: Inputs, targets: Array) -> None:
    """Remember a table, or a sample of it."""
    memory = controller.memory
    rows = _sample(controller, len(targets), memory.limit)
    values = np.array([inputs.columns[variable.name][rows] for variable in memory.variables])
    memory.remember_all(values, targets[None, rows])
    controller.stock.restock()


class Quantity(Task):
    """The rules are pieces with formulas. Of `starts`, only the conditions are taken."""

    def __init__(
        self,
        controller: Controller,
        starts: Sequence[Sequence[Rule]],
        watch: Watch,
        wishes: Wishes,
        clamp: tuple[float, float] | None = None,
    ) -> None:
        super().__init__(controller, starts, watch, wishes)
        memory, language = self.memory, controller.representation.language
        self.clamp, self.usual_budget = clamp, MOST_TRIALS if self.guided else CLASSIC_TRIALS
        self.limit = limit = wishes.max_rules or MAX_RULES
        self.most = limit - (limit > 3)  # Where rules are not scarce, one is kept for the guard.
        self.whole = Table(memory.inputs(), memory.payoffs[0, : memory.size], language)
        self.slots = slots = _sample(controller, memory.size, SEARCH_ROWS)
        self.table = Table(memory.inputs(slots), self.whole.targets[slots], language)
        self.drafts = [_enter(controller, rules) for rules in starts if rules]
        self.best = self.table.scored(())
        self.errors = _errors(self.table, self.best, limit)

    def begin_round(self, done: int) -> int:
        self.controller.statistics.expect_error(float(np.median(self.errors)))
        if not self.guided:
            return 2500 + done // 2
        self.hard_rows = self.slots[self.errors > np.quantile(self.errors, 0.8)].tolist()
        return max(min(ROUND, 2 * self.memory.size), done // 2)

    def action_for(self, slot: int) -> int:
        return 0

    def compact(self, done: int) -> bool:
        before, drafts = self.best, [self.best.pieces, *self.drafts]
        self.best = _compact(self.controller, self.table, drafts, self.most, self.watch)
        self.drafts, self.errors = [], _errors(self.table, self.best, self.limit)
        self.score = _r_squared(self.table, self.errors)
        return bool(self.watch.curve) and self.best.cost > before.cost - 10

    def finish(self) -> Learned:
        search = PieceSearch(self.whole, self.best.pieces, (), self.most)
        best = search.refine(search.start(self.best.pieces))
        rules = as_formula_rules(self.whole, best.pieces, self.wishes.target, self.limit)
        return Learned(rules, [rules])


def _compact(
    controller: Controller, table: Table, drafts: list[Pieces], most: int, watch: Watch
) -> Scored:
    population = controller.population
    living = population.living()
    ranked = living[np.argsort(-population.rules["fitness"][living], kind="stable")]
    conditions = [population.conditions[rule] for rule in ranked.tolist()]
    stock = controller.memory.clauses.decode(controller.stock.numbers)
    search = PieceSearch(table, conditions, stock, most)
    best = cheapest([search.grow(draft) for draft in dict.fromkeys([(), *drafts])])
    if controller.representation.grower:
        owners = table.owners(best.pieces)
        regions = [owners == at for at in range(len(best.pieces) + 1)]
        regions += map(table.matched, search.conditions)
        planar = [search.start(pieces) for pieces in planar_lists(table, regions)]
        if planar:
            best = cheapest([best, search.refine(cheapest(planar))])
    return best if watch.out_of_time() else search.prune(best)


def _enter(controller: Controller, rules: Sequence[Rule]) -> Pieces:
    """Put some rules' conditions into the population. Their formulas are fitted afresh."""
    conditions = [clauses_of(rule.condition) for rule in rules if not is_guard(rule.condition)]
    pieces = tuple(localised(condition, controller) for condition in conditions)
    for condition in pieces:
        controller.discovery.adopt(condition, 0, controller.time)
    return pieces


def _sample(controller: Controller, rows: int, limit: int) -> Array:
    return np.sort(controller.rng.sample(range(rows), min(rows, limit)))


def _errors(table: Table, found: Scored, limit: int) -> Array:
    rules = as_formula_rules(table, found.pieces, "", limit)
    return np.abs(rules.predict(table.inputs) - table.targets)  # type: ignore[no-any-return]


def _r_squared(table: Table, errors: Array) -> float:
    spread = float(table.design[:, -1].var())
    return 1 - float(np.mean((errors / table.unit) ** 2)) / (spread or math.inf)
