"""A scorecard from some rows and the conditions that evolution proposes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ...conditions.language import Language
from ...conditions.literals import among
from ...data.rows import Rows
from ...primitives.tree import Tree
from ...primitives.types import Array, Category
from ...rules.ruleset import RuleSet
from ..monotone import Slopes
from .card import Card
from .pool import Pool
from .search import ROW_PRICE, Candidate, search
from .spelling import DOUBLINGS, Speller

FEWEST_ROWS = 10
MANY_CATEGORIES = range(6, 33)  # The stock has every set of fewer; sets of more are unreadable.


class Builder:
    """`frame` is a scorecard of any pinned terms. Its classes number the rows' targets.

    Of two classes, points count for `counted`. With `rescale`, the frame's scale is to be chosen.
    """

    def __init__(
        self, rows: Rows, frame: RuleSet, slopes: Slopes, counted: int = 1, rescale: bool = False
    ) -> None:
        self.rows, self.counted, classes = rows, counted, len(frame.classes)
        self.centre, self.unit = 0.0, 1.0
        self.slopes = {name: each[1:] if classes == 2 else each for name, each in slopes.items()}
        pinned = frame.totals(rows.inputs).T
        if not classes:
            left = rows.targets - pinned[0]
            self.centre = float(np.average(left, weights=rows.weights))
            self.unit = _spread(left - self.centre)
            targets = (left[None] - self.centre) / self.unit
            self.frame, self.empty = frame, Card(targets, rows.weights, 0 * targets, numeric=True)
            return
        targets = 1.0 * (np.arange(classes)[:, None] == rows.targets)
        if classes == 2:
            targets, pinned = targets[1:], pinned[1:] - pinned[:1]
        cards = {
            doubling: Card(targets, rows.weights, pinned * math.log(2) / doubling, numeric=False)
            for doubling in (DOUBLINGS[2:8] if rescale and len(frame) else [frame.doubling or 1])
        }
        doubling = min(cards, key=lambda doubling: cards[doubling].loss())
        self.frame, self.empty = replace(frame, doubling=doubling), cards[doubling]

    def build(
        self,
        language: Language,
        stock: Sequence[Tree],
        rng: Random,
        stop: Callable[[], bool],
        *,
        evolved: Iterable[Tree] = (),
        formulas: Iterable[Tree] = (),
        faultless: Sequence[Tree] = (),
        max_terms: int | None = None,
        min_rows: int | None = None,
        parsimony: float = 1.0,
        whole: "Builder | None" = None,
    ) -> tuple[RuleSet, list[RuleSet]]:
        """The chosen scorecard, and the best of each size. Sets `loss`, per new row.

        Where these rows are a sample of those of `whole`, the chosen points are fitted to them all.
        """
        rows, empty = self.rows, self.empty
        outputs = len(empty.targets)
        if min_rows is None and empty.numeric:  # The ridge does this for classes.
            min_rows = min(FEWEST_ROWS, len(rows.targets) // 40)
        stock = [*stock, *self._category_sets(language)] if stock and outputs == 1 else stock
        parts = stock, [*evolved, *faultless], formulas
        pool = Pool(language, rows.inputs, *parts, self.slopes, outputs, stop, min_rows)
        chosen, front = search(
            pool, empty, rows.digests(), faultless, max_terms, parsimony, rng, stop
        )
        self.loss = chosen.loss / float(rows.weights.sum())
        speller = self.speller(pool)
        if whole and not stop():
            best = whole.speller(pool).spell(whole.refitted(chosen, pool))
        else:
            best = speller.spell(chosen)
        others = [speller.spell(found) for found in _thinned(front) if found is not chosen]
        by_size = {len(card): card for card in [*others, best]}
        return best, [by_size[size] for size in sorted(by_size)]

    def speller(self, pool: Pool) -> Speller:
        return Speller(pool, self.empty, self.frame, self.counted, self.centre, self.unit)

    def refitted(self, found: Candidate, pool: Pool) -> Candidate:
        """A card from other rows, fitted to these, less the terms that they do not bear out."""
        card, empty = found.card.copy(), self.empty
        card.targets, card.weights, card.offset = empty.targets, empty.weights, empty.offset
        columns = [pool.column_on(self.rows.inputs, term) for term in card.terms[1:]]
        card.columns = [*empty.columns, *columns]
        card.totals = empty.offset + card.points.T @ np.array(card.columns, float)
        card.fit()
        price = ROW_PRICE * card.weights.sum()
        while len(card) and (needs := card.needs()[1:].sum(axis=1)).min() < price:
            card.drop(1 + int(needs.argmin()))
        return found._replace(card=card, trust=1.0)

    def _category_sets(self, language: Language) -> Iterator[Tree]:
        """For a column of many categories, those with the highest targets against the rest."""
        inputs, _, weights = self.rows
        excess = (
            self.empty.targets[0] - np.average(self.empty.targets[0], weights=weights)
        ) * weights
        for variable in language.variables:
            if variable.ret is Category and len(variable.categories) in MANY_CATEGORIES:
                column = inputs.columns[variable.name]
                held = column == np.array([[inputs.code(c)] for c in variable.categories])
                order = np.argsort(held @ excess / (held @ weights + FEWEST_ROWS), kind="stable")
                ranked = [variable.categories[at] for at in order.tolist()]
                sets = (among(language, variable, ranked[:n]) for n in range(2, len(ranked) - 1))
                yield from filter(None, sets)


def _thinned(front: list[Candidate]) -> list[Candidate]:
    """Every size up to twenty terms, and then steps of a tenth."""
    sizes = {*range(21), len(front) - 1, *(round(20 * 1.1**step) for step in range(20))}
    return [found for size, found in enumerate(front) if size in sizes]


def _spread(values: Array) -> float:
    """The standard deviation, even where squares would overflow; 1 if there is none."""
    largest = float(np.abs(values).max())
    return largest * float((values / largest).std()) or 1.0 if largest else 1.0
