"""A boat makes way unless it points within 45 degrees of the wind, or there is hardly any wind.

Bearings wrap round at north, which plain arithmetic can say only piece by piece. Their own type
keeps rules from adding a bearing to a speed.
"""

import numpy as np
import pandas as pd

import sxcs
from sxcs.primitives import DEFAULT, Number, primitive


class Bearing(Number):
    columns = ("heading", "wind_from", "current_to")
    constants = (0, 360)


@primitive(python="abs(({0} - {1} + 180) % 360 - 180)")
def bearing_gap(a: Bearing, b: Bearing) -> Number:
    """The smaller angle between two bearings."""
    return np.abs((a - b + 180) % 360 - 180)


PRIMITIVES = [*DEFAULT, bearing_gap]


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.integers(0, 360, rows) for name in Bearing.columns})
    X["wind_knots"] = rng.integers(0, 25, rows)
    off_the_wind = np.cos(np.radians(X.heading - X.wind_from)) < np.cos(np.radians(45.5))
    return X, pd.Series(np.where(off_the_wind & (X.wind_knots > 3), "sails", "stalls"), name="boat")


if __name__ == "__main__":
    model = sxcs.SXCSClassifier(primitives=PRIMITIVES, random_state=0).fit(*table(600, 0))
    print(model.rules_)
    print(f"Accuracy on new rows: {model.score(*table(5000, 1)):.1%}")
