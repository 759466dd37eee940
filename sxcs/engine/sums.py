"""Sums of several variables that tell hits from misses, found by sparse logistic regression.

Growing a sum one term at a time stalls where there is noise, or where the terms need weights.
"""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from ..conditions.language import Language
from ..primitives import basic
from ..primitives.extra import weigh
from ..primitives.terminals import Constant
from ..primitives.tree import Tree
from ..primitives.types import Array, Number, Weight

MAX_TERMS = 10
RIDGE = float(os.environ.get("RI", 1.0))


def weight_path(values: Array, hits: int) -> Iterator[Array]:
    """Weights for ever fewer of some terms, given as rows whose first columns are the hits."""
    present = ~np.isnan(values)
    with np.errstate(all="ignore"):
        means = np.where(present, values, 0).sum(axis=1) / present.sum(axis=1)
        centred = np.where(present, values - means[:, None], 0)
        scales = np.sqrt((centred**2).mean(axis=1))
    kept = np.flatnonzero(np.isfinite(scales) & (scales > 1e-9 * np.abs(means)))
    design = np.vstack([centred[kept] / scales[kept, None], np.ones(values.shape[1])])
    target = np.arange(values.shape[1]) < hits
    weights, steps = np.zeros(len(design)), 5
    while len(kept) > 1:
        for _ in range(steps):
            chance = 0.5 + 0.5 * np.tanh(weights @ design / 2)
            curvature = (design * (chance * (1 - chance))) @ design.T
            covariance = np.linalg.inv(curvature + RIDGE * np.eye(len(design)))
            weights += covariance @ (design @ (target - chance) - RIDGE * weights)
        if len(kept) <= MAX_TERMS:
            raw = np.zeros(len(values))
            raw[kept] = weights[:-1] / scales[kept]
            yield raw
        # Drop the least significant terms, and let the others make up for them.
        significance = (weights**2 / np.diag(covariance))[:-1]
        order = np.argsort(significance, kind="stable")
        weakest, rest = np.split(order, [max(1, (len(kept) - MAX_TERMS) // 2)])
        block = covariance[np.ix_(weakest, weakest)]
        weights -= covariance[:, weakest] @ np.linalg.solve(block, weights[weakest])
        rows = [*sorted(rest), -1]
        kept, design, weights, steps = kept[rows[:-1]], design[rows], weights[rows], 2


def roundings(weights: Array, weighted: bool) -> list[Array]:
    """The signs alone and, if weights are allowed, two digits of each relative to the median."""
    forms = [np.sign(weights)]
    if weighted and weights.any():
        unit = np.sort(np.abs(weights[weights != 0]))[np.count_nonzero(weights) // 2]
        forms.append(np.array([float(f"{weight / unit:.2g}") for weight in weights.tolist()]))
    return forms


def spelled(terms: Sequence[Tree], weights: Array, language: Language) -> Tree | None:
    """The sum as a tree, up to its sign; None if the language cannot say it."""
    if (weights < 0).sum() > (weights > 0).sum():
        weights = -weights
    total = None
    plain = bool(np.isin(weights, (-1, 0, 1)).all())
    for position in np.argsort(weights < 0, kind="stable").tolist():
        term, weight = terms[position], float(weights[position])
        if weight == 0:
            continue
        minus = weight < 0 and language.has(basic.subtract)
        weight = -weight if minus else weight
        if weight != 1 or not (plain or term.root.ret is Number):
            term = Tree(weigh, Constant(weight, Weight), term)
        total = term if total is None else Tree(basic.subtract if minus else basic.add, total, term)
    return total if total and language.speaks(total) and language.type_of(total) else None
