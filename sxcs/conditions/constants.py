"""Constants inside an expression, such as a centre or a modulus: drawing and nudging them."""

import math
from collections.abc import Sequence
from random import Random

from ..primitives.terminals import Constant, Variable
from ..primitives.tree import Tree
from ..primitives.types import Category, Ordinal, Text, Type

PLAIN_NUMBERS = (0.1, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)
Span = tuple[float, float]


def span_of(kind: Type) -> Span | None:
    """The span that a type names for its constants, if it does not list them."""
    allowed = kind.constants
    if isinstance(allowed, tuple) and len(allowed) == 2 and not isinstance(allowed[0], str):
        return allowed[0], allowed[1]
    return None


def drawn(kind: Type, rng: Random, beside: Tree | None = None) -> Tree:
    """A constant from a type's span or list or, failing those, like the variable `beside` it."""
    cells = getattr(beside and beside.root, "categories", ())
    if kind.found_in and cells and (isinstance(cells[0], str) or not issubclass(kind, Text)):
        found = list(kind.found_in(rng.choice(cells)))
        return Tree(Constant(rng.choice(found or cells), kind))
    if issubclass(kind, Category) and not kind.constants:
        return Tree(Constant(rng.choice(kind.examples or ["a"]), kind))
    span = span_of(kind) if kind.constants else beside and _bounds(beside.root)
    if span:
        return _constant(rng.uniform(*span), (span[1] - span[0]) / 10, kind)
    return Tree(Constant(rng.choice(kind.constants or PLAIN_NUMBERS), kind))


def nudged(constant: Tree, variables: Sequence[Variable], scale: float, rng: Random) -> Tree:
    """A constant moved by about `scale` of its range. One from a list is drawn afresh."""
    kind, value = constant.root.ret, constant.root.value
    span = span_of(kind)
    if kind.found_in or (kind.constants and not span):
        return drawn(kind, rng, Tree(variables[0]) if variables else None)
    if issubclass(kind, Ordinal):  # A centre moves by a share of the map, not of the globe.
        span = next(filter(None, [_bounds(v) for v in variables if v.ret is kind]), span)
    if not span:
        spans = [s for s in map(_bounds, variables) if s and s[0] <= value <= s[1]]
        span = rng.choice(spans) if spans else (0, 2 * abs(value) or 1)
    step = (span[1] - span[0]) * scale
    return _constant(rng.gauss(value, step), step, kind)


def _bounds(node: object) -> Span | None:
    bounds = node.bounds if isinstance(node, Variable) else None
    return bounds if bounds and 0 < bounds[1] - bounds[0] < 1e300 else None


def _constant(value: float, step: float, kind: Type) -> Tree:
    """With no more digits than a step of this size calls for."""
    if step > 0:
        value = round(value, -math.floor(math.log10(step) - 0.3))
    low, high = span_of(kind) or (-1e300, 1e300)
    return Tree(Constant(min(max(value, low), high), kind))
