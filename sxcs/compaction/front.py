"""The best decision list found at each size."""

import copy
import math
from collections.abc import Iterator

from .description import DecisionList
from .list_search import ListSearch

GROWTH = 1.35  # From one size of a shortened list to the next.
FEW = 6  # In a longer list only whole rules are dropped.
LOOSER = (0.6, 0.3)  # The shares of the usual price at which longer lists are sought.


def front_of(search: ListSearch, chosen: DecisionList) -> list[DecisionList]:
    """Shorter and longer lists than the chosen one, each with fewer errors than any smaller."""
    found = [*_shortened(search, chosen), *_lengthened(search, chosen)]
    front, least = [], math.inf
    for rules in sorted(
        [chosen, *found], key=lambda rules: (search.nodes(rules), search.errors(rules))
    ):
        if search.errors(rules) < least and rules is not chosen:
            front.append(rules)
        least = min(least, search.errors(rules))
    return front


def _shortened(search: ListSearch, rules: DecisionList) -> Iterator[DecisionList]:
    """Again and again, drop the rule or the clause that is missed least for its size."""
    last = search.nodes(rules)
    while rules.entries and not search.stop():
        errors = search.errors(rules)
        options = list(_less(search, rules))
        losses = [(search.errors(less) - errors) / saved for less, saved in options]
        rules = search.supported(options[losses.index(min(losses))][0])
        if search.nodes(rules) * GROWTH <= last:
            last = search.nodes(rules)
            yield rules
    yield search.listed([])


def _less(search: ListSearch, rules: DecisionList) -> Iterator[tuple[DecisionList, int]]:
    """Each list that is one step shorter, with the nodes that it saves."""
    entries, sizes = rules.entries, search.clauses.facts["size"]
    for at, entry in enumerate(entries):
        yield (
            rules._replace(entries=entries[:at] + entries[at + 1 :]),
            max(search.nodes(DecisionList((entry,), 0)), 1),
        )
        if len(entries) <= FEW and len(entry.numbers) > 1 and search.polish:
            for dropped in entry.numbers:
                looser = search.entry([n for n in entry.numbers if n != dropped], entry.action)
                yield (
                    rules._replace(entries=(*entries[:at], looser, *entries[at + 1 :])),
                    sizes[dropped] + 1,
                )


def _lengthened(search: ListSearch, rules: DecisionList) -> Iterator[DecisionList]:
    looser = copy.copy(search)
    for share in LOOSER:
        looser.parsimony = share * search.parsimony
        rules = looser.refine(rules, sweeps=1)
        yield rules
