"""Sets beyond the basics: counting, geometry, weighted sums, roots and logarithms."""

import numpy as np

from .basic import add
from .definition import primitive
from .types import Boolean, Number, Quantity, Weight


@primitive(sees_gaps=True)
def count(test: Boolean) -> Number:
    """1 where the test holds, else 0 (unknown too). A sum of these says how many tests hold."""
    return np.equal(test, 1)


@primitive(commutative=True, sees_gaps=True)
def distance(east: Quantity, north: Quantity) -> Quantity:
    """The length of an offset in the plane."""
    return np.sqrt(east * east + north * north)


@primitive(commutative=True, sees_gaps=True)
def angle_gap(a: Quantity, b: Quantity) -> Quantity:
    """The smaller angle between two bearings, in degrees."""
    turn = np.fmod(np.abs(a - b), 360.0)
    return np.minimum(turn, 360.0 - turn)


@primitive(symbol="*", sees_gaps=True)
def weigh(weight: Weight, a: Quantity) -> Number:
    """A term of a weighted sum. The weight carries the unit, so unlike terms may be added."""
    return np.multiply(weight, a)


@primitive(sees_gaps=True)
def sqrt(a: Number) -> Number:
    return np.sqrt(a)


@primitive(sees_gaps=True)
def log(a: Number) -> Number:
    return np.log(a)


COUNTING = (count, add)
GEOMETRY = (distance, angle_gap)
WEIGHTED_SUMS = (weigh, add)
FUNCTIONS = (sqrt, log)
