"""Refusing sizes and options that make no sense."""

import math
from numbers import Integral, Real

from ..primitives.errors import InputError

MAX_VARIABLES = 10_000
MAX_STATES = 10_000


def check_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number{_span(low, high)}, not {value!r}.")


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise InputError(f"{name} must be a number{_span(low, high)}, not {value!r}.")


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""
