"""Growing a card a term at a time, and mending its terms as it grows."""

from collections.abc import Callable

import numpy as np

from ...primitives.types import Array
from .card import Card, Term
from .pool import DESCRIPTION, Pool, Prices
from .scans import CLASS_PRICE, Scanner

# Noise is the mean of p(1 - p). The noisier the rows, the more the points are shrunk and the
# dearer a test is. Each pair is a setting without noise, and its growth with noise.
RIDGE = (0.2, 25.0)
PRICE = (0.15, 0.7)
JOIN_PRICE = (0.0, 10.0)  # A conjunction has far more ways to fit noise than a test has.
CLASS_RIDGE = 0.25  # With several classes a term must lift one over many, which takes more points.
NUMERIC_PRICE = Prices(0.15, 0.0)
REPEAT_BITS = 8.0  # For each further ramp on a column, since a pile of them is hard to read.
MERGE_SAVING = 0.4  # The share of a term's price that doing without it must save.
STRIDE = 7919  # A prime, so that mending visits every term in turn.


class Grower:
    """`card` is replaced at each change, so an earlier one may be kept."""

    def __init__(self, pool: Pool, card: Card) -> None:
        self.pool, self.card = pool, card
        self.price, self.turn = NUMERIC_PRICE, 0
        self.adapt()

    def adapt(self) -> None:
        """Suit the ridge and the price to the noise that is left."""
        card = self.card = self.card.copy()
        if not card.numeric:
            several = self.pool.outputs > 1
            noise = card.residuals()[1].sum() / card.weights.sum() / (1 + several)
            card.ridge = float(RIDGE[0] + RIDGE[1] * noise) * (CLASS_RIDGE if several else 1)
            self.price = Prices(*(low + rate * float(noise) for low, rate in (PRICE, JOIN_PRICE)))
        card.fit(steps=1)

    def step(self, mending: bool = True) -> float:
        """Add the best term, whether or not it pays, and mend another. Give the gain in nats."""
        self.turn += 1
        self.adapt()
        card = self.card
        scanner = Scanner(self.pool, card, self.price)
        conjunctions = [term.tests for term in card.terms if term.tests]
        # A term in the card leaves no residual, so a search from nothing would never pass it.
        parents = conjunctions[-1:] + conjunctions[self.turn % max(len(conjunctions), 1) :][:1]
        again = card.terms[1:] if self.pool.outputs > 1 else []  # For another class.
        gain = self._add_best(card, [*scanner.search(parents), *again], scanner)
        self._prune(card)
        if mending and len(card) > 1:
            self.mend(1 + self.turn * STRIDE % len(card))
        return gain

    def mend(self, position: int, widely: bool = False) -> bool:
        """Replace a term by a better one: one that differs by a test or, `widely`, any."""
        card, term = self.card.copy(), self.card.terms[position]
        card.drop(position)
        scanner, tests = Scanner(self.pool, card, self.price), term.tests
        shorter = [tests[:at] + tests[at + 1 :] for at in range(len(tests))]
        terms = [term, *map(Term, filter(None, shorter))]
        if widely:
            terms += scanner.search([*shorter, tests])
        else:
            terms += [Term(t) for parent in [tests, *shorter] for t in scanner.extensions(parent)]
            terms += scanner.ramps() if len(tests) < 2 else []
        self._add_best(card, terms, scanner)
        if better := self.cost(card) < self.cost(self.card) - 0.01:
            self.card = card
        return better

    def merge(self, exact: bool, stop: Callable[[], bool]) -> None:
        """Drop a column's lesser terms, where its others can be mended to do as well.

        Where the table is `exact`, any term goes that is not needed to get every row right.
        """
        needs = self.card.needs().sum(axis=1).tolist()
        for _, term in sorted(zip(needs[1:], self.card.terms[1:], strict=True)):
            before, own = self.card, self.pool.families(term)
            kin = [t for t in before.terms if t != term and self.pool.families(t) == own]
            if not (kin or exact) or term not in before.terms or stop():
                continue
            card = self.card = before.copy()
            card.drop(before.terms.index(term))
            if card.is_exact():
                continue
            for other in kin[:2]:
                if other in self.card.terms:
                    self.mend(self.card.terms.index(other))
            saving = MERGE_SAVING * self.pool.price(term, self.price)
            if exact or self.cost(self.card) > self.cost(before) - saving:
                self.card = before

    def adopt(self, term: Term) -> None:
        """Add a term for each total that it would serve."""
        self.card = self.card.copy()
        self._add_best(self.card, [term], Scanner(self.pool, self.card, self.price))
        self.adapt()

    def is_sure(self, share: float, price: float) -> bool:
        """Whether every term's evidence is past a share of its description length, and a price."""
        lengths = np.array([self.pool.price(term, DESCRIPTION) for term in self.card.terms[1:]])
        return bool((self.card.needs()[1:].sum(axis=1) > share * lengths + price).all())

    def shorten(self) -> None:
        """Drop the term that is least needed."""
        self.card = self.card.copy()
        self.card.drop(1 + int(self.card.needs()[1:].sum(axis=1).argmin()))
        self.adapt()

    def cost(self, card: Card) -> float:
        prices = sum(self.pool.price(term, self.price) for term in card.terms)
        prices += sum(self._repeat_price(t, card.terms[:at]) for at, t in enumerate(card.terms))
        further = int(card.moves[1:].sum()) - len(card)
        return card.loss() + card.penalty() + prices + CLASS_PRICE * further

    def _repeat_price(self, term: Term, others: list[Term]) -> float:
        if term.ramp < 0:
            return 0.0
        own = self.pool.families(term)
        repeats = sum(other.ramp >= 0 and self.pool.families(other) == own for other in others)
        return self.price.bit * REPEAT_BITS * repeats

    def _prune(self, card: Card) -> None:
        """Drop what later terms have made idle."""
        while len(card) > 1:
            needs = card.needs()[1:]
            lesser = card.moves[1:] & (needs < needs.max(axis=1, keepdims=True))
            if len(idle := np.argwhere(lesser & (needs < CLASS_PRICE / 2))):
                card.drop(1 + idle[0, 0], idle[0, 1:])
                continue
            paid = needs.sum(axis=1) / [self.pool.price(t, self.price) for t in card.terms[1:]]
            if paid[:-1].min() >= min(1, paid[-1]) / 2:
                return
            card.drop(1 + int(paid[:-1].argmin()))

    def _add_best(self, card: Card, terms: list[Term], scanner: Scanner) -> float:
        pool = self.pool
        if not (terms := list(filter(pool.fits, dict.fromkeys(terms)))):
            return 0.0
        columns = np.array([pool.column(term) for term in terms], float)
        signs = np.array([pool.signs(term) for term in terms])
        gains = card.gains(columns, signs, scanner.residuals)
        prices = np.array([pool.price(term, self.price) for term in terms])
        taken = {_rows_of(column) for column in card.columns if column.dtype == bool}
        for at, term in enumerate(terms):
            prices[at] += self._repeat_price(term, card.terms)
            if term in card.terms:
                gains[at, card.moves[card.terms.index(term)]] = 0
                prices[at] = CLASS_PRICE
            elif term.tests and _rows_of(pool.column(term)) in taken:
                gains[at] = 0  # A copy would only get round the ridge.
        top = gains.max(axis=1)
        whole = top + np.maximum(gains - CLASS_PRICE, 0).sum(axis=1)
        whole -= np.maximum(top - CLASS_PRICE, 0)
        best = int(np.where(top > 1e-6, whole - prices, -np.inf).argmax())
        if top[best] <= 1e-6:
            return 0.0
        order = np.argsort(-gains[best], kind="stable")
        outputs = order[: max(1, int(np.count_nonzero(gains[best] > CLASS_PRICE)))]
        card.add(terms[best], pool.column(terms[best]), signs[best], outputs)
        return float(whole[best])


def _rows_of(test: Array) -> bytes:
    """The same for a test and its opposite."""
    return np.packbits(test ^ test[0]).tobytes()
