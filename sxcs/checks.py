"""Refusing by name a bad argument, or a user's component that breaks its contract."""

import math
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from .primitives.errors import InputError
from .primitives.types import Array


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


def name_of(component: Any) -> str:
    function = getattr(component, "func", component)
    return str(getattr(function, "__name__", type(function).__name__))


def breach(role: str, component: Any, wanted: str, got: Any) -> InputError:
    return InputError(f"the {role} {name_of(component)} must give {wanted}; it gave {got!r:.80}")


def one_each(role: str, component: Any, what: str, result: Any, rules: Array) -> Array:
    """A component's result, if it is a finite number of at least zero for each rule."""
    with suppress(TypeError, ValueError):
        values = np.asarray(result, np.float64)
        if values.shape == rules.shape and (np.isfinite(values) & (values >= 0)).all():
            return values
    wanted = f"{what} for each of {len(rules)} rules, finite and not negative"
    raise breach(role, component, wanted, result)
