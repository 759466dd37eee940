"""Learning a quantity from a table: there is one action, and a row's payoff is its target."""

import math
from collections.abc import Sequence

import numpy as np

from ..compaction.piecewise.formulas import as_rule_set, is_guard
from ..compaction.piecewise.planes import planar_lists
from ..compaction.piecewise.search import PieceSearch
from ..compaction.piecewise.table import Pieces, Scored, Table, cheapest
from ..conditions.tree import TreeConditions
from ..engine.controller import Controller
from ..engine.transfer import localised
from ..primitives.inputs import Inputs
from ..primitives.tree import clauses_of
from ..primitives.types import Array
from ..rules.rule import Rule
from ..rules.ruleset import RuleSet
from ..running.progress import Watch, gentle_interrupt

MAX_RULES = 10
ROUND = 300  # Trials before the first compaction; later rounds are longer.
MOST_TRIALS = 2000  # A run with no set budget ends here, or after a round that found nothing.
CLASSIC_TRIALS = 10_000
FOCUS = 0.4  # The share of trials that go to the rows that the rules fit worst.
SEARCH_ROWS = 2000  # Pieces are found on a sample, and then fitted to all the rows.


def memorise(controller: Controller, inputs: Inputs, targets: Array) -> None:
    """Remember a table, or a sample of it."""
    memory = controller.memory
    rows = _sample(controller, len(targets), memory.limit)
    values = np.array([inputs.columns[variable.name][rows] for variable in memory.variables])
    memory.remember_all(values, targets[None, rows])
    controller.stock.restock()


def study(
    controller: Controller,
    starts: Sequence[Sequence[Rule]],
    watch: Watch,
    target: str,
    max_rules: int | None,
) -> RuleSet:
    """Run trials, then compact. `starts` are lists of rules whose conditions to begin from."""
    memory, guided = controller.memory, controller.parameters.repair
    limit, language = max_rules or MAX_RULES, controller.representation.language
    most = limit - (limit > 3)  # Where rules are not scarce, one is kept for the guard.
    whole = Table(memory.inputs(), memory.payoffs[0, : memory.size], language)
    slots = _sample(controller, memory.size, SEARCH_ROWS)
    table = Table(memory.inputs(slots), whole.targets[slots], language)
    drafts = [_enter(controller, rules) for rules in starts if rules]
    patient = watch.budget is not None or not guided
    if watch.budget is None:
        watch.budget = MOST_TRIALS if guided else CLASSIC_TRIALS

    best, done = table.scored(()), 0
    errors = _errors(table, best, limit)
    with gentle_interrupt(watch):
        while True:
            length = max(min(ROUND, 2 * memory.size), done // 2) if guided else 2500 + done // 2
            controller.statistics.system_error = float(np.median(errors))
            worst = slots[errors > np.quantile(errors, 0.8)].tolist() if guided else []
            done += _replay(controller, min(length, watch.budget - done), worst, watch)
            before, best = best, _compact(controller, table, [best.pieces, *drafts], most, watch)
            drafts, errors = [], _errors(table, best, limit)
            stop = watch.report(done, len(controller.population), _r_squared(table, errors))
            stalled = len(watch.curve) > 1 and best.cost > before.cost - 10
            if not stop and not patient and stalled:
                watch.stopped_by = "no better rules"
            if watch.out_of_time() or done >= watch.budget:
                break
        search = PieceSearch(whole, best.pieces, (), most)
        best = search.start(best.pieces)
        return as_rule_set(whole, search.refine(best).pieces, target, limit)


def _compact(
    controller: Controller, table: Table, drafts: list[Pieces], most: int, watch: Watch
) -> Scored:
    population = controller.population
    living = population.living()
    ranked = living[np.argsort(-population.rules["fitness"][living], kind="stable")]
    conditions = [population.conditions[rule] for rule in ranked.tolist()]
    stock = controller.memory.clauses.decode(controller.stock.stock)
    search = PieceSearch(table, conditions, stock, most)
    best = cheapest([search.grow(draft) for draft in dict.fromkeys([(), *drafts])])
    if isinstance(controller.representation, TreeConditions):
        owners = table.owners(best.pieces)
        regions = [owners == at for at in range(len(best.pieces) + 1)]
        regions += map(table.matched, search.conditions)
        planar = [search.start(pieces) for pieces in planar_lists(table, regions)]
        if planar:
            best = cheapest([best, search.refine(cheapest(planar))])
    return best if watch.out_of_time() else search.prune(best)


def _replay(controller: Controller, trials: int, worst: list[int], watch: Watch) -> int:
    rng, size = controller.rng, controller.memory.size
    for done in range(trials):
        if done and watch.out_of_time():
            return done
        focused = worst and rng.random() < FOCUS
        controller.replay(rng.choice(worst) if focused else rng.randrange(size), 0)
    return trials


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
    rules = as_rule_set(table, found.pieces, "", limit)
    return np.abs(rules.predict(table.inputs) - table.targets)  # type: ignore[no-any-return]


def _r_squared(table: Table, errors: Array) -> float:
    spread = float(table.design[:, -1].var())
    return 1 - float(np.mean((errors / table.unit) ** 2)) / (spread or math.inf)
