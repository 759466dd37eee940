"""Rows to learn from: inputs, targets and weights."""

import math
from random import Random
from typing import NamedTuple, Self

import numpy as np

from ..primitives.inputs import Inputs
from ..primitives.types import Array

MOST_REPEATS = 8  # On average. Larger weights count cases only where the table is a tally.
MOST_CASES = 20_000
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Rows(NamedTuple):
    """A target is a quantity or the number of a class. A weight of 1 is one row's evidence."""

    inputs: Inputs
    targets: Array
    weights: Array

    def take(self, rows: Array) -> Self:
        return type(self)(self.inputs.take(rows), self.targets[rows], self.weights[rows])

    def digests(self) -> Array:
        """A number for each row, which its copies share."""
        digests = np.zeros(len(self.targets), np.uint64)
        for column in (*self.inputs.columns.values(), self.targets):
            bits = (np.where(np.isnan(column), np.inf, column) + 0.0).view(np.uint64)
            digests = (digests ^ bits ^ bits >> np.uint64(32)) * _MIX
            digests ^= digests >> np.uint64(29)
        return digests

    def in_order(self) -> Self:
        """The same rows, in an order that does not depend on the one that they came in."""
        return self.take(np.lexsort([self.weights, self.digests()]))

    def as_evidence(self) -> Self:
        """Whole weights repeat rows. Others only say how the rows compare, and are rescaled."""
        weights = self.weights
        if (weights == 1).all():
            return self
        whole = (weights == weights.round()).all()
        if whole and (weights.mean() <= MOST_REPEATS or self._is_tally()):
            cases = weights * min(1, max(MOST_CASES, MOST_REPEATS * len(weights)) / weights.sum())
            copies = np.ceil(cases).astype(int)
            repeated = np.repeat(np.arange(len(weights)), copies)
            return self._replace(weights=cases / copies).take(repeated)
        weights = weights / weights.max()
        return self._replace(weights=weights * weights.sum() / (weights @ weights))

    def sample(self, most: int, rng: Random) -> Self:
        if len(self.targets) <= most:
            return self
        return self.take(np.sort(rng.sample(range(len(self.targets)), most)))

    def _is_tally(self) -> bool:
        """Whether the rows hold a good share of all the combinations of their columns' values."""
        cells = math.prod(len(np.unique(column)) for column in self.inputs.columns.values())
        return len(self.inputs.columns) > 1 and cells <= 2 * len(self.targets)
