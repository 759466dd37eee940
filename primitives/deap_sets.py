"""DEAP's typed primitive sets, to and from ours."""

import math
import operator
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from deap import gp

from . import basic, extra
from .definition import Function, Primitive, primitive
from .errors import InputError
from .probe import agree, trial_rows
from .terminals import Constant, Variable
from .types import (
    BUILTIN,
    GENERIC,
    Array,
    Boolean,
    Categories,
    Category,
    Number,
    Quantity,
    Type,
    Value,
)

_TWINS: dict[Primitive, tuple[Function, ...]] = {
    basic.and_: (operator.and_, np.logical_and, np.bitwise_and),
    basic.or_: (operator.or_, np.logical_or, np.bitwise_or),
    basic.not_: (operator.not_, operator.invert, np.logical_not, np.invert),
    basic.xor: (operator.xor, np.logical_xor, np.bitwise_xor),
    basic.greater: (operator.gt, np.greater),
    basic.at_least: (operator.ge, np.greater_equal),
    basic.less: (operator.lt, np.less),
    basic.at_most: (operator.le, np.less_equal),
    basic.equal: (operator.eq, np.equal),
    basic.unequal: (operator.ne, np.not_equal),
    basic.add: (operator.add, np.add),
    basic.subtract: (operator.sub, np.subtract),
    basic.multiply: (operator.mul, np.multiply),
    basic.divide: (operator.truediv, np.divide),
    basic.absolute: (abs, operator.abs, math.fabs, np.abs, np.fabs),
    basic.minimum: (min, np.minimum),
    basic.maximum: (max, np.maximum),
    extra.sqrt: (math.sqrt, np.sqrt),
    extra.log: (math.log, np.log),
}
_SHIPPED = (*_TWINS, *basic.COMPARISON, *extra.COUNTING, *extra.GEOMETRY, *extra.WEIGHTED_SUMS)


def from_deap(pset: gp.PrimitiveSetTyped) -> list[Primitive]:
    """The primitives of a DEAP set. Python's and numpy's operators become the shipped ones.

    `float` is Number, `str` Category, and `bool` or the set's own result type Boolean. Any other
    type becomes a kind of number, with the set's arguments of that type as its columns and its
    terminals as its constants. Constants for plain numbers are learned, not taken from the set.
    """
    if not isinstance(pset, gp.PrimitiveSetTyped) or pset.ret is object:
        raise InputError("from_deap needs a deap.gp.PrimitiveSetTyped, with a type for each value")
    nodes = [node for node in pset.mapping.values() if isinstance(node, gp.Primitive)]
    used = dict.fromkeys(kind for node in nodes for kind in (*node.args, node.ret))
    kinds = {kind: _value_type(kind, pset) for kind in used}
    converted = [
        node
        if isinstance(node, Primitive)
        else _converted(node, pset.context.get(node.name), kinds)
        for node in nodes
    ]
    return list(dict.fromkeys(converted))


def _value_type(kind: type, pset: gp.PrimitiveSetTyped) -> Type:
    if issubclass(kind, Value):
        return kind
    if kind in (float, bool, str):
        return BUILTIN[kind]
    if kind is np.bool_ or (kind is pset.ret and not issubclass(kind, Real)):
        return Boolean
    inputs = {each for each in pset.ins if each not in (bool, str, pset.ret)}
    if inputs == {kind} or (kind is int and int in inputs):
        return Number
    columns = [name for name, each in zip(pset.arguments, pset.ins, strict=True) if each is kind]
    attributes = {"columns": columns, "constants": _constants(kind, pset)}
    if kind is int and not attributes["constants"]:
        return BUILTIN[int]
    return type(kind.__name__, (Number,), attributes)


def _constants(kind: type, pset: gp.PrimitiveSetTyped) -> Sequence[float]:
    values: list[Any] = []
    for terminal in pset.terminals.get(kind, ()):
        if isinstance(terminal, gp.MetaEphemeral):
            values += _draws(terminal.func)
        elif terminal.value not in pset.arguments:
            values.append(pset.context.get(terminal.name, terminal.value))
    numbers = sorted({float(value) for value in values if isinstance(value, Real)})
    return numbers if len(numbers) <= 400 else (numbers[0], numbers[-1])


def _draws(ephemeral: Function) -> list[Any]:
    """What an ephemeral can be. It uses the global generators, so seed them and put them back."""
    states = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        return [ephemeral() for _ in range(4000)]
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _converted(node: gp.Primitive, function: Any, kinds: dict[type, Type]) -> Primitive:
    args, ret = [kinds[kind] for kind in node.args], kinds[node.ret]
    if function is None:
        raise InputError(f"primitive {node.name}: an automatically defined function cannot be used")
    for shipped, twins in _TWINS.items():
        if any(function is twin for twin in twins) and _fits(shipped, args, ret):
            return shipped
    define = partial(primitive, name=node.name, args=args, returns=ret)
    casts = [int if issubclass(kind, int) and kind is not bool else None for kind in node.args]
    one_by_one = partial(_row_by_row, function, casts)
    try:
        whole = define(function)
    except InputError:
        return define(one_by_one)
    # A protected division takes arrays, but protects only scalars. DEAP passes scalars.
    with suppress(InputError):
        scalar, rows = define(one_by_one), trial_rows(args)
        if not agree(whole(*rows), scalar(*rows)).all():
            return scalar
    return whole


def _fits(shipped: Primitive, args: list[Type], ret: Type) -> bool:
    bound: dict[Type, Type] = {}
    return len(args) == shipped.arity and all(
        issubclass(kind, slot) and bound.setdefault(slot, kind) is kind
        if slot in GENERIC
        else kind is slot
        for kind, slot in zip((*args, ret), (*shipped.args, shipped.ret), strict=True)
    )


def _row_by_row(function: Function, casts: Sequence[Function | None], *columns: Array) -> Array:
    """A scalar function over arrays. Where it is undefined, the result is a gap."""
    results = []
    for row in zip(*[column.tolist() for column in columns], strict=True):
        try:
            results.append(function(*[c(v) if c else v for c, v in zip(casts, row, strict=True)]))
        except (ArithmeticError, ValueError):
            results.append(np.nan)
    return np.array([np.nan if isinstance(r, complex) else r for r in results], dtype=float)


def to_deap(primitives: Iterable[Primitive], variables: Iterable[Variable]) -> gp.PrimitiveSetTyped:
    """A set with which DEAP's tools compile, grow and vary our trees.

    `gp.compile` gives a function of raw values in the order of `variables`, with None or NaN for
    a gap. It returns True, False, or None for unknown; for arrays, 1, 0 and NaN.
    DEAP knows no generic types, so its operators may mix unlike quantities.
    """
    variables = list(variables)
    nodes = list(dict.fromkeys([basic.and_, *primitives]))
    for twins in (basic.COMPLEMENT, basic.MIRROR):  # Canonical forms bring these in.
        nodes += [twins[node] for node in nodes if node in twins and twins[node] not in nodes]
    pset = gp.PrimitiveSetTyped("condition", [], Boolean)
    pset.ins = [variable.ret for variable in variables]
    pset.arguments = [variable.value for variable in variables]
    for node in nodes:
        if pset.mapping.setdefault(node.name, node) is not node:
            raise InputError(f"two primitives are called {node.name}; DEAP needs a name for each")
    pset.mapping |= {variable.value: variable for variable in variables}
    pset.context |= {node.name: partial(_on_raw_values, node) for node in (*_SHIPPED, *nodes)}

    # A generic argument is filled with one type, so that `==` compares like with like.
    numeric = [kind for kind in pset.ins if issubclass(kind, Quantity)]
    main = Number if Number in numeric or not numeric else numeric[0]
    stands_for = {Quantity: main, Value: main if numeric or not variables else pset.ins[0]}
    kinds = dict.fromkeys([*pset.ins, *(k for node in nodes for k in (*node.args, node.ret))])
    for kind in kinds:
        pset.terminals[kind] = _terminals(stands_for.get(kind, kind), variables)
    usable = [node for node in nodes if all(pset.terminals[kind] for kind in node.args)]
    for kind in kinds:
        exact = stands_for.get(kind, kind)
        makers = [node for node in usable if stands_for.get(node.ret, node.ret) is exact]
        # DEAP fails where it wants a primitive and a type has none, so offer it a leaf.
        pset.primitives[kind] = makers or [_as_primitive(leaf) for leaf in pset.terminals[kind]]
    pset.prims_count = len(usable)
    pset.terms_count = sum(len(pset.terminals[kind]) for kind in kinds if kind not in GENERIC)
    return pset


def _terminals(kind: Type, variables: list[Variable]) -> list[Variable | Constant]:
    own = [variable for variable in variables if variable.ret is kind]
    levels = dict.fromkeys(level for variable in variables for level in variable.categories)
    if kind is Boolean:
        return [*own] or [Constant(True), Constant(False)]
    if kind is Category:
        return [*own, *(Constant(level, Category) for level in levels)]
    if kind is Categories:
        return [Constant((level,)) for level in levels]
    values: Iterable[float] = kind.constants
    if isinstance(values, tuple):
        spans = [values] if values else [v.bounds for v in own if v.bounds] or [(-1.0, 1.0)]
        values = dict.fromkeys(v for low, high in spans for v in np.linspace(low, high, 5))
    return [*own, *(Constant(value, kind) for value in values)]


def _as_primitive(leaf: Variable | Constant) -> Variable | Constant:
    leaf = copy(leaf)
    leaf.args = []
    return leaf


def _on_raw_values(node: Primitive, *values: Any) -> Any:
    sets = [value for value, kind in zip(values, node.args, strict=True) if kind is Categories]
    arrays = np.broadcast_arrays(*map(_column, values[: len(values) - len(sets)]))
    result = node(*[array.flatten() for array in arrays], *sets).reshape(arrays[0].shape)
    if result.ndim:
        return result
    if node.ret is Boolean:
        return None if np.isnan(result) else bool(result)
    return float(result)


def _column(value: Any) -> Array:
    array = np.asarray(value, dtype=object)
    if any(isinstance(each, str) for each in array.flat):
        return np.where(np.equal(array, np.array(None)), np.nan, array)
    return array.astype(float)
