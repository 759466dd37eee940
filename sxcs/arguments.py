"""Turning a user's primitives and seed into what a controller takes."""

from numbers import Integral
from random import Random
from typing import Any

import numpy as np
from deap import gp

from .primitives import DEFAULT, deap_sets
from .primitives.definition import Primitive
from .primitives.errors import InputError
from .primitives.terminals import Variable
from .primitives.types import Type, Value


def unpack(primitives: Any) -> tuple[list[Primitive], list[Type]]:
    """The primitives in a list or a DEAP set, and the value types that it lists or they use."""
    items = flattened(DEFAULT if primitives is None else primitives)
    functions = [item for item in items if isinstance(item, Primitive)]
    listed = [item for item in items if not isinstance(item, Primitive)]
    used = [kind for function in functions for kind in (*function.args, function.ret)]
    return functions, [kind for kind in dict.fromkeys(listed + used) if kind.columns]


def to_deap(table: Any, primitives: Any = None, categorical: Any = None) -> gp.PrimitiveSetTyped:
    """The DEAP set for a table's conditions, for `gp.compile` and for operators that need one.

    `primitives` and `categorical` are as for an estimator. Variables, such as `rules.variables`,
    serve for a table.
    """
    from .data.columns import infer_variables

    functions, types = unpack(primitives)
    listed = isinstance(table, list | tuple) and all(isinstance(v, Variable) for v in table)
    variables = table if listed else infer_variables(table, categorical, types)
    return deap_sets.to_deap(functions, variables)


def generator(random_state: Any) -> Random:
    """From a seed, a numpy generator or None. Global random states are left alone."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return Random(random_state.bytes(16))
    if random_state is None:
        return Random()
    if not isinstance(random_state, Integral) or int(random_state) < 0:
        raise InputError(f"random_state must be a whole number from 0; got {random_state!r}")
    return Random(int(random_state))


def flattened(item: Any) -> list[Any]:
    if isinstance(item, gp.PrimitiveSetTyped):
        return deap_sets.from_deap(item)
    if isinstance(item, list | tuple):
        return [leaf for part in item for leaf in flattened(part)]
    if isinstance(item, Primitive) or (isinstance(item, type) and issubclass(item, Value)):
        return [item]
    raise InputError(f"{item!r} is not a primitive: decorate the function with @primitive")
