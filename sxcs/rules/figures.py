"""How rules did on some rows, rule by rule."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..primitives.types import Array

# A list's rules are judged by their answers; a scorecard's terms, by the rows that they apply to.
ACCURACY, ABSOLUTE_ERROR, RATE, MEAN = MEASURES = "accuracy", "mean absolute error", "rate", "mean"
Z = 1.6448536269514722  # Standard deviations either side of a 90% interval's middle.

Interval: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Figures:
    """One entry for each rule and, last, one for the default or a scorecard's start.

    `rows` says which rows were counted, such as "training rows". A list's rule decides the rows
    that it matches and no earlier rule does; a term counts all that it is true of. A score is the
    `measure` on those, or None without any. `estimates`, if any, are the scores to expect on new
    rows, and `intervals` hold the true scores nine times in ten.
    """

    rows: str
    measure: str
    decided: tuple[int, ...]
    scores: tuple[float | None, ...]
    intervals: tuple[Interval | None, ...] = ()
    estimates: tuple[float | None, ...] = ()

    @property
    def of_terms(self) -> bool:
        return self.measure in (RATE, MEAN)

    @property
    def title(self) -> str:
        return f"expected {self.measure}" if self.estimates else self.measure

    def score(self, position: int) -> float | None:
        """The score that is printed."""
        return (self.estimates or self.scores)[position]

    def score_text(self, position: int) -> str:
        score = self.score(position)
        if score is None:
            return ""
        return percent(score) if self.measure in (ACCURACY, RATE) else plain_number(score)

    def interval_text(self, position: int) -> str:
        interval = self.intervals[position] if self.intervals else None
        if interval is None:
            return ""
        low, high = interval
        if self.measure not in (ACCURACY, RATE):
            return f"{plain_number(low, 3)} to {plain_number(high, 3)}"
        scale = 100 if high - low >= 0.05 else 1000  # Rounded outwards.
        low, high = math.floor(low * scale + 1e-9), math.ceil(high * scale - 1e-9)
        return f"{100 * low / scale:g}% to {100 * high / scale:g}%"

    def describe(self, position: int, subject: str = "") -> str:
        """`subject` is the class that a rate is of."""
        count, score = self.decided[position], self.score_text(position)
        if self.of_terms:
            text = f"applies to {count} of {self.decided[-1]} {self.rows}"
        else:
            text = f"decides {count} of {sum(self.decided)} {self.rows}"
        interval = self.interval_text(position)
        if interval and self.estimates and self.measure in (RATE, ACCURACY):
            return f"{text}, expect {interval} {subject if self.measure == RATE else 'right'}"
        if score and self.measure == RATE:
            text += f", {'expect ' * bool(self.estimates)}{score} {subject}".rstrip()
        elif score:
            text += f", {self.title} {score}"
        return f"{text} ({interval})" if score and interval else text


def percent(share: float) -> str:
    """100% means no mistake."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def plain_number(value: float, digits: int = 4) -> str:
    """Some significant digits and no exponent, unless the number is tiny or vast."""
    if value and not 1e-9 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def average(values: Array, weights: Array, share: bool) -> tuple[float | None, Interval | None]:
    """A weighted mean and its 90% interval: Wilson's for a share. NaN is a row with no value."""
    known = ~np.isnan(values) & (weights > 0)
    values, weights = values[known], weights[known]
    if not len(values):
        return None, None
    mean = float(np.average(values, weights=weights))
    rows = float(weights.sum() ** 2 / (weights**2).sum())  # Uneven weights tell less.
    if share:
        middle = (mean + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
        half = Z * math.sqrt(mean * (1 - mean) / rows + (Z / (2 * rows)) ** 2) / (1 + Z**2 / rows)
        return mean, (max(middle - half, 0.0), min(middle + half, 1.0))
    if rows < 10:  # Too few for a normal interval to hold.
        return mean, None
    unit = float(np.abs(values - mean).max()) or 1.0  # So that squares cannot overflow.
    half = (
        Z
        * unit
        * math.sqrt(np.average(((values - mean) / unit) ** 2, weights=weights) / (rows - 1))
    )
    return mean, (mean - half, mean + half)
