"""Linear models: scaling columns, choosing among them, fitting, and spelling a sum."""

from collections.abc import Iterable

import numpy as np

from ..primitives.basic import add, multiply, subtract
from ..primitives.tree import Tree
from ..primitives.types import Array

SETTLED = 0.05  # Twice the nats that a Newton step must promise for another to follow.
SURE = 9.0  # A weight's squared z-score that chance seldom gives.
WILD = 100.0  # Mean deviations, past which a value would only spoil a fit.


def linear_tree(intercept: float, terms: Iterable[tuple[float, Tree]]) -> Tree:
    """A constant and some weighted terms as one sum, with nothing said that need not be."""
    total = Tree(intercept) if intercept else None
    for weight, term in terms:
        if weight:
            size = weight if total is None else abs(weight)
            product = term if size == 1 else Tree(multiply, size, term)
            total = (
                product if total is None else Tree(add if weight > 0 else subtract, total, product)
            )
    return total or Tree(0.0)


def standardised(columns: Array) -> tuple[Array, Array, Array]:
    """Each of some columns less its median, over its mean deviation; then those two. Gaps are 0."""
    present = [column[~np.isnan(column)] for column in columns]
    origin = np.array([np.quantile(c, 0.5, method="lower") if len(c) else 0.0 for c in present])
    centred = np.nan_to_num(columns - origin[:, None])
    scale = np.array([_deviation(np.abs(column)) for column in centred])
    return centred / scale[:, None], origin, scale


def _deviation(distances: Array) -> float:
    """Their mean, with a few wild values cut down so that they do not flatten the rest."""
    if not distances.any():
        return 1.0
    usual = np.quantile(distances[distances > 0], 0.9, method="lower")
    mean = (np.minimum(distances / 10, usual) / len(distances)).sum() * 10
    return float(max(mean, distances.max() / 1e15))


def sigmoid(odds: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-odds, 700)))  # type: ignore[no-any-return]


def logistic(
    design: Array,
    targets: Array,
    ridge: Array,
    *,
    weights: Array | float = 1.0,
    offset: Array | float = 0.0,
    start: Array | None = None,
    steps: int = 8,
) -> tuple[Array, Array]:
    """Ridge logistic regression by Newton's method: the coefficients, and their covariance.

    `design` is (terms, rows), `targets` are from 0 to 1, and `offset` is added to the log-odds.
    """

    def loss(odds: Array, coefficients: Array) -> float:
        misfit = weights * (np.logaddexp(0, odds) - targets * odds)
        return float(misfit.sum() + ridge @ coefficients**2 / 2)

    coefficients = np.zeros(len(design)) if start is None else start
    odds, prior = coefficients @ design + offset, np.diag(ridge)
    for _ in range(steps):
        chances = sigmoid(odds)
        scaled = design * np.sqrt(weights * chances * (1 - chances))
        covariance = np.linalg.inv(scaled @ scaled.T + prior)
        slope = design @ (weights * (targets - chances)) - ridge * coefficients
        step = covariance @ slope
        move = step @ design
        if np.abs(move).max() > 1:  # Only so long a step can overshoot.
            before = loss(odds, coefficients)
            while loss(odds + move, coefficients + step) > before and np.abs(move).max() > 1:
                step, move = step / 2, move / 2
        coefficients, odds = coefficients + step, odds + move
        if slope @ step < SETTLED:
            break
    return coefficients, covariance


def plain_odds(columns: Array, labels: Array) -> tuple[Array, int]:
    """The log-odds of labels by a weighted sum of all the columns, and how many surely count."""
    design = np.vstack([standardised(columns)[0].clip(-WILD, WILD), np.ones(len(labels))])
    weights, covariance = logistic(design, 1.0 * labels, np.ones(len(design)))
    return weights @ design, int((weights**2 > SURE * covariance.diagonal())[:-1].sum())


def most_telling(columns: Array, targets: Array, limit: int) -> Array:
    """The positions, in order, of up to `limit` columns, chosen by forward selection."""
    if len(columns) <= limit:
        return np.arange(len(columns))
    columns = columns - columns.mean(axis=1, keepdims=True)
    sizes = np.einsum("ij,ij->i", columns, columns)
    chosen: list[int] = []
    for _ in range(limit):
        left = np.einsum("ij,ij->i", columns, columns) + 1e-9 * sizes + 1e-300
        gains = (np.einsum("ij,kj->ik", columns, targets) ** 2).sum(axis=1) / left
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        columns -= np.outer(
            np.einsum("ij,j->i", columns, columns[best]) / left[best], columns[best]
        )
    return np.sort(chosen)


TABLE_TERMS = 24  # A wider table's formulas read the columns that follow its payoffs most.
