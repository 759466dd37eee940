"""The best card of each size, and the size that the rows bear out.

Cards are grown in step on all the rows and on inner folds. What the folds' cards make of the rows
held out from them says when to stop, and how far to trust the points.
"""

import math
from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

import numpy as np

from ...primitives.tree import Tree
from ...primitives.types import Array
from .card import Card, is_flawless, loss
from .growth import RIDGE, Grower
from .pool import DESCRIPTION, Pool, Prices

FOLDS = 3
HELD_OUT_ROWS = 1000  # Once this many are held out, no further fold is grown.
FEWEST_ROWS = 30  # Below this, folds say nothing, and a term must pay its whole price.
FEWEST_GROUPS = 100  # Copies of a row share a fold, unless the table is a tally of a few cases.
LEAST_GAIN = 0.5  # Nats. Growth ends when terms gain less, even on the rows that chose them.
TERM_PRICE = 0.1  # Nats that a term must gain on held-out rows,
ROW_PRICE = 0.0001  # and more for each row, so that a long table need not give a long card.
NUMERIC_ROW_PRICE = 0.001
SLACK, SLACK_SHARE = 2.0, 0.005  # Nats, and a share of the card's whole gain.
SURE = 0.8  # Terms with evidence of this share of their length stay, whatever the folds say.
EXACT_LUCK = 0.35  # The loss to expect of a faultless card on new rows, as a share of its length.
NUMERIC_SLACK = 0.5  # Nats for each term: the longer a card, the noisier its held-out error.
PATIENCE = 12  # Steps.
MOST_TERMS = 100
TRUSTS = np.array([0.5, 0.65, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5])


class Candidate(NamedTuple):
    """`trust` scales the points to suit new rows. `loss` is an estimate, in nats, for new rows."""

    card: Card
    trust: float
    loss: float


def search(
    pool: Pool,
    empty: Card,
    twins: Array,
    faultless: Iterable[Tree],
    most: int | None,
    thrift: float,
    rng: Random,
    stop: Callable[[], bool],
) -> tuple[Candidate, list[Candidate]]:
    """The chosen card, of at most `most` terms, and the best found at each size.

    `faultless` are the conditions of a list that makes no mistake, if there is one.
    Rows that are copies of each other share a number in `twins`. `thrift` multiplies the price of a
    term.
    """
    whole, judge = Grower(pool, empty), Judge(pool, empty, twins, rng)
    rate = NUMERIC_ROW_PRICE if empty.numeric else ROW_PRICE
    price = thrift * (TERM_PRICE + rate * float(empty.weights.sum()))
    price += LEAST_GAIN * max(thrift - 1, 0)
    path, weak = [judge.candidate(whole)], 0
    costs, sure, last = [path[0].loss], 0, 0
    while weak < 2 and len(path) <= 2 * MOST_TERMS and len(whole.card) < MOST_TERMS:
        weak += whole.step() < max(LEAST_GAIN * min(thrift, 1), price / 2)
        if stop() or not judge.step(stop):
            if whole.is_sure(SURE, price):  # Then it needs no folds to vouch for it.
                path.append(path[-1]._replace(card=whole.card))
                sure = len(path) - 1
            break
        path.append(judge.candidate(whole))
        costs.append(path[-1].loss + price * len(whole.card))
        if len(whole.card) > len(path[sure].card) and whole.is_sure(SURE * max(thrift, 1), price):
            sure = len(path) - 1
        if costs[-1] <= min(costs) + _slack(path[int(np.argmin(costs))].card, costs, thrift):
            last = len(path) - 1
        if judge.flawless or len(path) - last > PATIENCE / min(thrift, 1):
            break
    chosen = path[max(sure, last)]
    front = {len(found.card): found for found in path}
    tidier = Grower(pool, chosen.card)
    if thrift >= 1:
        tidier.merge(judge.flawless and chosen is path[-1], stop)
    chosen = chosen._replace(card=tidier.card)
    exact = _exact(pool, empty, faultless, stop)
    if (
        len(exact)
        and exact.is_exact()
        and _length(pool, exact) < min(_length(pool, chosen.card), chosen.loss / EXACT_LUCK)
    ):
        chosen = Candidate(exact, TRUSTS.item(-2), exact.loss())
    front[len(chosen.card)] = chosen
    if most is not None and len(chosen.card) > most:
        short = front[max(size for size in front if size <= most)]
        chosen = front[len(short.card)] = _shortened(pool, chosen, short, stop)
    return chosen, [front[size] for size in sorted(front) if most is None or size <= most]


def _slack(best: Card, costs: list[float], thrift: float) -> float:
    """How far a longer card may trail the best. The folds have fewer rows, so they favour short."""
    gain = costs[0] - min(costs)
    slack = NUMERIC_SLACK * len(best) if best.numeric else SLACK + SLACK_SHARE * gain
    return min(slack / thrift**2, gain / (1 + 7 * thrift))


def _exact(pool: Pool, empty: Card, conditions: Iterable[Tree], stop: Callable[[], bool]) -> Card:
    """The fewest of a faultless list's conditions that serve, as terms."""
    grower = Grower(pool, empty)
    terms = [term for term in map(pool.term_for, conditions) if term is not None]
    for term in terms * 2:
        if not (stop() or grower.card.is_exact()):
            grower.adopt(term)
    grower.card.ridge = RIDGE[0]  # That for no noise.
    for _ in range(3):
        grower.card.fit()
    if grower.card.is_exact():
        grower.merge(True, stop)
    return grower.card


def _length(pool: Pool, card: Card) -> float:
    """In nats, with its mistakes. Evolution's toll is left out."""
    return card.loss() + sum(
        pool.price(t, DESCRIPTION) - pool.price(t, Prices(0, 0)) for t in card.terms
    )


def _shortened(
    pool: Pool, long: Candidate, short: Candidate, stop: Callable[[], bool]
) -> Candidate:
    """The better of a short card and a long one cut down to its size, once both are mended."""
    size, growers = len(short.card), [Grower(pool, short.card), Grower(pool, long.card)]
    while len(growers[1].card) > size:
        growers[1].shorten()
    for grower in growers:
        for position in [*range(size, 0, -1)] * 2:
            if position <= len(grower.card) and not stop():
                grower.mend(position, widely=True)
    for grower in growers:
        grower.card.ridge = growers[0].card.ridge
    return short._replace(card=min((grower.card for grower in growers), key=growers[0].cost))


class Judge:
    """Cards grown without some rows, and scored on them. `flawless`: the last made no mistake."""

    def __init__(self, pool: Pool, empty: Card, twins: Array, rng: Random) -> None:
        self.empty, self.flawless = empty, False
        targets, weights = empty.targets, empty.weights
        _, firsts, groups = np.unique(twins, return_index=True, return_inverse=True)
        if len(firsts) < FEWEST_GROUPS:
            firsts = groups = np.arange(len(weights))
        # Dealing the rows out in order of their targets makes the folds alike.
        ties = np.random.default_rng(rng.getrandbits(64)).permutation(len(firsts))
        folds = (np.lexsort([ties, *targets[:, firsts]]).argsort() % FOLDS)[groups]
        # Where one class has most of the rows, it is the others that say how good a card is.
        shares = np.append(targets.mean(axis=1), 1 - targets.mean(axis=1).sum())
        telling = len(weights) * (1 if empty.numeric else min(3 * (1 - shares.max()), 1))
        count = min(FOLDS, math.ceil(HELD_OUT_ROWS * FOLDS / max(telling, 1)))
        count *= len(weights) >= FEWEST_ROWS
        self.held = [np.flatnonzero(folds == fold) for fold in range(count)]
        self.growers = [
            Grower(pool, Card(targets, weights * (folds != fold), empty.offset, empty.numeric))
            for fold in range(count)
        ]

    def step(self, stop: Callable[[], bool]) -> bool:
        """Whether there was time to grow every fold's card."""
        for grower in self.growers:
            if stop():
                return False
            grower.step(mending=grower.pool.outputs == 1)  # With several totals it is too dear.
        return True

    def candidate(self, whole: Grower) -> Candidate:
        card, empty = whole.card, self.empty
        if not self.growers:
            return Candidate(card, 1.0, whole.cost(card))
        rows = np.concatenate(self.held)
        pairs = zip(self.growers, self.held, strict=True)
        base, weights, targets = empty.totals[:, rows], empty.weights[rows], empty.targets[:, rows]
        moved = np.hstack([grower.card.totals[:, held] for grower, held in pairs]) - base
        losses = [loss(targets, base + t * moved, weights, empty.numeric) for t in TRUSTS.tolist()]
        best = int(np.argmin(losses))
        self.flawless = card.is_exact() and is_flawless(targets, base + moved, empty.numeric)
        scale = float(empty.weights.sum() / weights.sum())
        return Candidate(card, TRUSTS.item(best), scale * losses[best])
