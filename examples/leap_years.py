"""The Gregorian calendar's leap years, from examples alone.

No threshold tells anything here. The divisor is a type with constants and no columns, so the
learner picks it from a list.
"""

import calendar

import numpy as np
import pandas as pd

import sxcs
from sxcs.primitives import LOGIC, Boolean, Number, primitive


class Period(Number):
    constants = [2, 3, 4, 5, 10, 25, 100, 400, 1000]  # noqa: RUF012


@primitive(python="{0} % {1} == 0", sql="MOD({0}, {1}) = 0", c="fmod({0}, {1}) == 0")
def multiple_of(year: Number, period: Period) -> Boolean:
    return year % period == 0


PRIMITIVES = [*LOGIC, multiple_of]


def table(rows, seed):
    """Random years, with more than their share of round ones."""
    rng = np.random.default_rng(seed)
    step = rng.choice([1, 1, 10, 100], rows)
    years = rng.integers(1600, 10_000, rows) // step * step
    return pd.DataFrame({"year": years}), pd.Series(map(calendar.isleap, years), name="leap")


if __name__ == "__main__":
    model = sxcs.SXCSClassifier(primitives=PRIMITIVES, random_state=0).fit(*table(600, 0))
    print(model.rules_)
    print(f"Accuracy on new rows: {model.score(*table(5000, 1)):.1%}")
