"""What a condition may say: value types, the shipped primitives, and `@primitive` for your own."""

from .basic import ARITHMETIC, COMPARISON, LOGIC
from .definition import primitive
from .extra import COUNTING, FUNCTIONS, GEOMETRY, WEIGHTED_SUMS
from .terminals import Variable
from .types import Boolean, Category, Number, Quantity

DEFAULT = (*LOGIC, *COMPARISON, *ARITHMETIC, *WEIGHTED_SUMS)

__all__ = [
    "ARITHMETIC",
    "COMPARISON",
    "COUNTING",
    "DEFAULT",
    "FUNCTIONS",
    "GEOMETRY",
    "LOGIC",
    "WEIGHTED_SUMS",
    "Boolean",
    "Category",
    "Number",
    "Quantity",
    "Variable",
    "primitive",
]
