"""A scorecard being built: its terms, their points, and how well they fit the rows."""

from copy import copy
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ...primitives.types import Array
from ...search.linear_models import logistic, sigmoid
from ..monotone import ADD, SUBTRACT

START_RIDGE = 0.01  # Enough to keep the start of a class with no rows finite.
EXACT = 1e-4  # A share of a quantity's variance that is not worth explaining.


class Term(NamedTuple):
    """The AND of some tests of the pool, or one of its ramps."""

    tests: tuple[int, ...] = ()
    ramp: int = -1


class Card:
    """`targets` is (totals, rows): a 0 or 1 for each class but, of two, only the second.

    With `numeric` it is one standardised quantity. `offset` is what pinned terms add. A row of
    weight zero shapes nothing, but has its totals kept, so that it can be held out.
    """

    def __init__(self, targets: Array, weights: Array, offset: Array, numeric: bool) -> None:
        self.targets, self.weights, self.offset = targets, weights, offset
        self.numeric, self.ridge = numeric, 1.0
        outputs, rows = targets.shape
        # The start comes first, as a term that is always true.
        self.terms = [Term()]
        self.columns = [np.ones(rows)]
        self.signs = np.full((1, outputs), ADD | SUBTRACT, np.uint8)
        self.moves = np.ones((1, outputs), bool)
        self.points = np.zeros((1, outputs))
        self.totals = offset.copy()
        self.covariances = [np.eye(1)] * outputs
        self.variance = 1.0
        for _ in range(3):
            self.fit(steps=8)

    def __len__(self) -> int:
        return len(self.terms) - 1

    def copy(self) -> Self:
        twin = copy(self)
        twin.moves, twin.points = self.moves.copy(), self.points.copy()
        twin.totals, twin.covariances = self.totals.copy(), list(self.covariances)
        return twin

    def add(self, term: Term, column: Array, signs: Array, outputs: Array) -> None:
        if term not in self.terms:
            self.terms = [*self.terms, term]
            self.columns = [*self.columns, column]
            self.signs = np.vstack([self.signs, signs])
            self.moves = np.vstack([self.moves, np.zeros(len(signs), bool)])
            self.points = np.vstack([self.points, np.zeros(len(signs))])
        self.moves[self.terms.index(term), outputs] = True
        self.fit(outputs)

    def drop(self, position: int, outputs: Array | None = None) -> None:
        """Take away a term's points, for some totals or for all."""
        outputs = np.flatnonzero(self.moves[position]) if outputs is None else outputs
        for k in outputs.tolist():
            # The other terms make up for it.
            active, covariance = np.flatnonzero(self.moves[:, k]), self.covariances[k]
            at = np.searchsorted(active, position)
            self.points[active, k] -= covariance[at] * self.points[position, k] / covariance[at, at]
        self.moves[position, outputs] = False
        self.fit(outputs)

    def fit(self, outputs: Array | None = None, steps: int = 4) -> None:
        """Refit some totals, each with the others held."""
        several, top = len(self.totals) > 1, self.totals.max(axis=0)
        whole = np.exp(self.totals - top).sum(axis=0) if several else top
        for k in range(len(self.targets)) if outputs is None else outputs.tolist():
            others = np.maximum(whole - np.exp(self.totals[k] - top), 1e-13) if several else top
            while True:
                self._fit(k, steps, top + np.log(others) if several else 0.0)
                wrong = self.moves[:, k] & ~agrees(self.signs[:, k], self.points[:, k])
                if not wrong.any():
                    break
                self.moves[wrong, k] = False
            if several:
                whole = others + np.exp(self.totals[k] - top)
        kept: Array = np.any(self.moves, axis=1)
        if not kept.all():
            self.terms = list(compress(self.terms, kept.tolist()))
            self.columns = list(compress(self.columns, kept.tolist()))
            self.signs, self.moves = self.signs[kept], self.moves[kept]
            self.points = self.points[kept]

    def _fit(self, k: int, steps: int, rivals: Array | float) -> None:
        """`rivals` is the total that the other classes have between them."""
        active = self.moves[:, k]
        design, ridge = self._design(k), np.full(active.sum(), self.ridge)
        ridge[0] = START_RIDGE
        if self.numeric:
            weighted = design * (self.weights / self.variance)
            covariance = np.linalg.inv(weighted @ design.T + np.diag(ridge))
            points = covariance @ (weighted @ (self.targets[k] - self.offset[k]))
        else:
            points, covariance = logistic(
                design,
                self.targets[k],
                ridge,
                weights=self.weights,
                offset=self.offset[k] - rivals,
                start=self.points[active, k],
                steps=steps,
            )
        self.points[:, k] = 0
        self.points[active, k], self.covariances[k] = points, covariance
        self.totals[k] = self.offset[k] + points @ design
        if self.numeric:
            errors = (self.targets[0] - self.totals[0]) ** 2
            self.variance = errors @ self.weights / self.weights.sum() + EXACT

    def _design(self, k: int) -> Array:
        return np.array(list(compress(self.columns, self.moves[:, k])), float)

    def residuals(self) -> tuple[Array, Array]:
        """Minus the loss's gradient in each total of each row, and its curvature."""
        if self.numeric:
            precision = self.weights[None] / self.variance
            return (self.targets - self.totals) * precision, precision
        chances = probabilities(self.totals)
        spread = np.maximum(chances * (1 - chances), 1e-9)
        return (self.targets - chances) * self.weights, spread * self.weights

    def loss(self) -> float:
        return loss(self.targets, self.totals, self.weights, self.numeric)

    def is_exact(self) -> bool:
        """Whether it gets every row right and, for classes, has no ramp whose margin could grow."""
        smooth = not self.numeric and any(term.ramp >= 0 for term in self.terms)
        return not smooth and is_flawless(self.targets, self.totals, self.numeric)

    def penalty(self) -> float:
        return float(self.ridge * (self.points[1:] ** 2).sum() / 2)

    def needs(self) -> Array:
        """About how much the loss would grow without each term's points for each total."""
        needs = np.zeros_like(self.points)
        for k, covariance in enumerate(self.covariances):
            active = self.moves[:, k]
            needs[active, k] = self.points[active, k] ** 2 / (2 * covariance.diagonal())
        return needs

    def gains(self, columns: Array, signs: Array, residuals: tuple[Array, Array]) -> Array:
        """About how much the loss would fall with each new column in each total, after a refit."""
        gradient, curvature = residuals
        slopes, spreads = columns @ gradient.T, columns**2 @ curvature.T
        for k, covariance in enumerate(self.covariances):
            shared = (columns * curvature[k]) @ self._design(k).T
            known = ((shared @ covariance) * shared).sum(axis=1)
            spreads[:, k] = np.maximum(spreads[:, k] - known, 0.02 * spreads[:, k])
        return agrees(signs, slopes) * slopes**2 / (2 * (spreads + self.ridge))  # type: ignore[no-any-return]


def loss(targets: Array, totals: Array, weights: Array, numeric: bool) -> float:
    """Minus the log-likelihood, in nats."""
    if numeric:
        squares = (targets[0] - totals[0]) ** 2 @ weights
        return float(weights.sum() / 2 * np.log(squares / weights.sum() + EXACT))
    whole = np.logaddexp(0, totals[0]) if len(totals) == 1 else _log_sum_exp(totals)
    return float((whole - (targets * totals).sum(axis=0)) @ weights)


def is_flawless(targets: Array, totals: Array, numeric: bool) -> bool:
    if numeric:
        return bool(np.mean((targets - totals) ** 2) < EXACT)
    return bool((np.abs(targets - probabilities(totals)) < 0.5).all())


def agrees(signs: Array, amounts: Array) -> Array:
    return (signs & np.where(amounts > 0, ADD, SUBTRACT)) > 0


def probabilities(totals: Array) -> Array:
    if len(totals) == 1:
        return sigmoid(totals)
    powers = np.exp(totals - totals.max(axis=0))
    return powers / powers.sum(axis=0)  # type: ignore[no-any-return]


def _log_sum_exp(totals: Array) -> Array:
    top = totals.max(axis=0)
    return top + np.log(np.exp(totals - top).sum(axis=0))  # type: ignore[no-any-return]
