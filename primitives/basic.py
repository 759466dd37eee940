"""Logic, comparisons and arithmetic. Missing values behave as in SQL."""

import numpy as np

from .definition import primitive
from .types import Boolean, Categories, Category, Number, Quantity, Value


@primitive(symbol="and", commutative=True, sees_gaps=True)
def and_(a: Boolean, b: Boolean) -> Boolean:
    return np.where((a == 0) | (b == 0), 0.0, np.multiply(a, b))


@primitive(symbol="or", commutative=True, sees_gaps=True)
def or_(a: Boolean, b: Boolean) -> Boolean:
    return np.where((a == 1) | (b == 1), 1.0, np.add(a, b))


@primitive(symbol="not", sees_gaps=True)
def not_(a: Boolean) -> Boolean:
    return 1.0 - a


@primitive(symbol="xor", commutative=True, sees_gaps=True)
def xor(a: Boolean, b: Boolean) -> Boolean:
    return np.abs(1.0 * a - b)


@primitive(symbol=">")
def greater(a: Quantity, b: Quantity) -> Boolean:
    return a > b


@primitive(symbol=">=")
def at_least(a: Quantity, b: Quantity) -> Boolean:
    return a >= b


@primitive(symbol="<")
def less(a: Quantity, b: Quantity) -> Boolean:
    return a < b


@primitive(symbol="<=")
def at_most(a: Quantity, b: Quantity) -> Boolean:
    return a <= b


@primitive(symbol="==", commutative=True)
def equal(a: Value, b: Value) -> Boolean:
    return a == b


@primitive(symbol="!=", commutative=True)
def unequal(a: Value, b: Value) -> Boolean:
    return a != b


@primitive(symbol="in")
def is_in(a: Category, options: Categories) -> Boolean:
    return np.logical_or.reduce([a == option for option in options])


@primitive(symbol="not in")
def not_in(a: Category, options: Categories) -> Boolean:
    return np.logical_and.reduce([a != option for option in options])


@primitive(sees_gaps=True)
def is_missing(a: Value) -> Boolean:
    return a != a


# NaN passes through numpy's arithmetic by itself, so these need no masking.
@primitive(symbol="+", commutative=True, sees_gaps=True)
def add(a: Quantity, b: Quantity) -> Quantity:
    return np.add(a, b)


@primitive(symbol="-", sees_gaps=True)
def subtract(a: Quantity, b: Quantity) -> Quantity:
    return np.subtract(a, b)


@primitive(symbol="*", commutative=True, sees_gaps=True)
def multiply(a: Quantity, b: Number) -> Quantity:
    return np.multiply(a, b)


@primitive(symbol="/", sees_gaps=True)
def divide(a: Quantity, b: Quantity) -> Number:
    return np.divide(a, b)


@primitive(name="abs", sees_gaps=True)
def absolute(a: Quantity) -> Quantity:
    return np.abs(a)


@primitive(name="min", commutative=True, sees_gaps=True)
def minimum(a: Quantity, b: Quantity) -> Quantity:
    return np.minimum(a, b)


@primitive(name="max", commutative=True, sees_gaps=True)
def maximum(a: Quantity, b: Quantity) -> Quantity:
    return np.maximum(a, b)


LOGIC = (and_, or_, not_, xor)
COMPARISON = (greater, at_least, less, at_most, equal, unequal, is_in, not_in, is_missing)
ARITHMETIC = (add, subtract, multiply, divide, absolute, minimum, maximum)

# Each pair is exact on gaps too: both members are unknown there.
_COMPLEMENTS = {greater: at_most, less: at_least, equal: unequal, is_in: not_in}
COMPLEMENT = _COMPLEMENTS | {b: a for a, b in _COMPLEMENTS.items()}
MIRROR = {greater: less, less: greater, at_least: at_most, at_most: at_least}
