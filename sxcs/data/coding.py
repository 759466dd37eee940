"""Observations, in which a category is a position, as the floats that conditions read."""

from collections.abc import Sequence

import numpy as np

from ..primitives.inputs import Inputs, Vocabulary
from ..primitives.terminals import Variable
from ..primitives.types import Array, Category


class Coding:
    """Observations, in which a category is a position, as conditions read them."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)
        self.vocabulary = vocabulary_of(variables)
        code = Inputs({}, 0, self.vocabulary).code
        self.codes = {
            position: np.array([*map(code, variable.categories), np.nan])
            for position, variable in enumerate(variables)
            if issubclass(variable.ret, Category)
        }

    def values(self, observations: Array) -> Array:
        """A row for each variable or, from one observation, a value for each."""
        values = np.array(np.transpose(observations), np.float64, order="C")
        for position, codes in self.codes.items():
            values[position] = codes[np.nan_to_num(values[position], nan=-1).astype(int)]
        return values

    def observations(self, values: Array) -> Array:
        """The inverse of `values`. A value that is not among the categories becomes a gap."""
        rows = np.array(values, np.float64)
        for position, codes in self.codes.items():
            same = rows[position, ..., None] == codes
            rows[position] = np.where(same.any(axis=-1), same.argmax(axis=-1), np.nan)
        return rows.T

    def inputs(self, observations: Array) -> Inputs:
        names = [variable.name for variable in self.variables]
        columns = dict(zip(names, self.values(observations), strict=True))
        return Inputs(columns, len(observations), self.vocabulary)


def vocabulary_of(variables: Sequence[Variable]) -> Vocabulary:
    """A code for each text that the variables list."""
    texts = [str(level) for v in variables if v.is_text for level in v.categories]
    return Vocabulary({text: code for code, text in enumerate(dict.fromkeys(texts))})
