"""How well rules did on some rows: rule by rule, and as a whole."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..primitives.errors import InputError
from ..primitives.types import Array

ACCURACY, ABSOLUTE_ERROR = "accuracy", "mean absolute error"


@dataclass(frozen=True)
class Figures:
    """One entry for each rule and, last, one for the default.

    `rows` says which rows were counted, such as "training rows". A rule decides the rows that it
    matches and no earlier rule does; its score is the `measure` on those, or None without any.
    """

    rows: str
    measure: str
    decided: tuple[int, ...]
    scores: tuple[float | None, ...]

    def score_text(self, position: int) -> str:
        score = self.scores[position]
        if score is None:
            return ""
        if self.measure != ACCURACY:
            return f"{score:.4g}"
        return f"{score if score == 1 else min(score, 0.999):.1%}"  # 100% means no mistake.

    def describe(self, position: int) -> str:
        text = f"decides {self.decided[position]} of {sum(self.decided)} {self.rows}"
        score = self.score_text(position)
        return f"{text}, {self.measure} {score}" if score else text


def tally(deciders: Array, row_scores: Array, entries: int, rows: str, measure: str) -> Figures:
    """Average each row's score under the rule that decided it. NaN is a row with no score."""
    known = ~np.isnan(row_scores)
    counts = np.bincount(deciders[known], minlength=entries).tolist()
    totals = np.bincount(deciders[known], row_scores[known], minlength=entries).tolist()
    scores = tuple(total / n if n else None for total, n in zip(totals, counts, strict=True))
    return Figures(rows, measure, tuple(np.bincount(deciders, minlength=entries).tolist()), scores)


def hits(predictions: Array, y: Any) -> Array:
    """1 for each row whose label was predicted, else 0."""
    truth = _targets(y, len(predictions))
    if len(truth) and isinstance(predictions[0], str) != isinstance(truth[0], str):
        kinds = {isinstance(label, str) for label in predictions}
        if kinds.isdisjoint(isinstance(label, str) for label in truth):
            raise InputError(
                f"the rules answer labels such as {predictions[:1].tolist()[0]!r} but the target "
                f"holds {truth[:1].tolist()[0]!r}: make both text, or both numbers"
            )
    return np.asarray(predictions == truth, dtype=float)


def absolute_errors(predictions: Array, y: Any) -> Array:
    return np.abs(predictions - _numbers(y, len(predictions)))  # type: ignore[no-any-return]


def r_squared(predictions: Array, y: Any) -> float:
    """The share of variance explained. A missing prediction counts as the mean."""
    truth = _numbers(y, len(predictions))
    residual = np.sum((np.where(np.isnan(predictions), truth.mean(), predictions) - truth) ** 2)
    total = np.sum((truth - truth.mean()) ** 2)
    return float(1 - residual / total if total else residual == 0)


def _numbers(y: Any, rows: int) -> Array:
    truth = _targets(y, rows)
    try:
        return truth.astype(float)
    except ValueError as error:
        raise InputError(f"these rules answer numbers, but the target does not: {error}") from None


def _targets(y: Any, rows: int) -> Array:
    import pandas as pd

    truth = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if truth.shape not in ((rows,), (rows, 1)):
        raise InputError(f"expected one target for each of {rows} rows, got shape {truth.shape}")
    if not rows:
        raise InputError("there are no rows to score the rules on")
    if gaps := int(pd.isna(truth).sum()):
        raise InputError(f"the target is missing in {gaps} of {rows} rows: leave those rows out")
    return truth.ravel()
