"""Refusing a bad argument by name."""

import math
from numbers import Integral, Real
from typing import Any

from .primitives.errors import InputError


def check(
    name: str,
    value: Any,
    default: Any = 0,
    *,
    options: tuple[Any, ...] = (),
    span: tuple[float, float] = (0, math.inf),
    kind: type = Real,
) -> None:
    """Refuse a setting that is not among its options or, without options, not within its span."""
    if value is None and default is None:
        return
    if options:
        if value not in options:
            wanted = ", ".join(map(str, options))
            raise InputError(f"{name} must be one of {wanted}; got {value!r}")
    elif isinstance(value, bool) or not isinstance(value, kind) or not span[0] <= value <= span[1]:  # type: ignore[operator]
        noun = "a whole number" if kind is Integral else "a number"
        limits = f"from {span[0]} to {span[1]}" if span[1] < math.inf else f"of at least {span[0]}"
        raise InputError(f"{name} must be {noun} {limits}; got {value!r}")
