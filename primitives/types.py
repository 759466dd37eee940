"""The types of value that flow through a condition."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


class Value(Array):
    """Any type of value. Arguments annotated `Value` must share one type in each call."""

    columns: ClassVar[Sequence[str]] = ()
    constants: ClassVar[Sequence[Any]] = ()


class Boolean(Value):
    """True, false or, on a gap, unknown."""


class Category(Value):
    """One of a column's unordered values. A subclass may list texts as its `constants`."""


class Categories(Value):
    """A constant set of categories."""


class Quantity(Value):
    """Any numeric type. Arguments annotated `Quantity` must share one type in each call."""


class Number(Quantity):
    """A plain number. Subclass it for a quantity that must not be mixed with others.

    A subclass may name the `columns` that hold it, and its `constants`: a `(low, high)` tuple
    for any value in that span, or a list or range of the only values allowed.
    """


class Integer(Number):
    """A small whole constant; what the annotation `int` means."""

    constants = range(1, 11)


class Weight(Number):
    """The coefficient of a term in a weighted sum."""

    constants = (-2.0, 2.0)


Type: TypeAlias = type[Value]
GENERIC: tuple[Type, ...] = (Value, Quantity)
BUILTIN: dict[object, Type] = {float: Number, bool: Boolean, int: Integer, str: Category}
