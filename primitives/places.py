"""Distances on the Earth, which is taken for a sphere."""

import math
import re
from collections.abc import Iterable

import numpy as np

from .decorator import primitive
from .terminals import Variable
from .types import Latitude, Longitude, Number, Type

DIAMETER = 12_742  # Kilometres.
_HALF = math.pi / 360  # From degrees to half the angle in radians.
_WORDS: dict[str, Type] = dict.fromkeys(["lat", "latitude"], Latitude) | dict.fromkeys(
    ["lon", "lng", "long", "longitude"], Longitude
)
# The haversine formula. ABS keeps a rounding past 1, at the antipodes, from failing.
_HAVERSINE = (
    f"POWER(SIN(({{2}} - {{0}}) * {_HALF:.17e}), 2) + COS({{0}} * {2 * _HALF:.17e}) "
    f"* COS({{2}} * {2 * _HALF:.17e}) * POWER(SIN(({{3}} - {{1}}) * {_HALF:.17e}), 2)"
)
_SQL = f"({DIAMETER} * ASIN(1 - ABS(1 - SQRT(ABS({_HAVERSINE})))))"
_C = _SQL.lower().replace("power", "pow").replace("abs", "fabs")


@primitive(
    python=re.sub(r"([a-z]+)\(", r"math.\1(", _C),
    sql=_SQL,
    c=_C,
    latex=r"\mathrm{km}(({0}, {1}), ({2}, {3}))",
)
def km_between(north: Latitude, east: Longitude, to_north: Latitude, to_east: Longitude) -> Number:
    """Kilometres along the great circle between two positions."""
    shrink = np.cos(north * (2 * _HALF)) * np.cos(to_north * (2 * _HALF))
    up, across = np.sin((to_north - north) * _HALF), np.sin((to_east - east) * _HALF)
    return DIAMETER * np.arcsin(1 - np.abs(1 - np.sqrt(np.abs(up**2 + shrink * across**2))))


def named_coordinates(names: Iterable[str]) -> dict[str, Type]:
    """The columns whose names make pairs, as `pickup_lat` and `pickup_lon` do."""
    parsed = {name: _parsed(name) for name in names}
    known = set(parsed.values())
    return {
        name: kind
        for name, (kind, stem) in parsed.items()
        if kind and {(Latitude, stem), (Longitude, stem)} <= known
    }


def positions(variables: Iterable[Variable]) -> list[tuple[Variable, Variable]]:
    """Each latitude with its longitude: that of the same name or, failing that, the next."""
    listed = list(variables)
    norths = [variable for variable in listed if variable.ret is Latitude]
    easts = {v: _parsed(v.name)[1] for v in listed if v.ret is Longitude}
    pairs = {}
    for north in norths:
        if twins := [east for east, stem in easts.items() if stem == _parsed(north.name)[1]]:
            pairs[north] = twins[0]
            del easts[twins[0]]
    return [*pairs.items(), *zip([n for n in norths if n not in pairs], easts, strict=False)]


def _parsed(name: str) -> tuple[Type | None, tuple[str, ...]]:
    """The coordinate that a name mentions, and its other words."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]", name)]
    kind = next((_WORDS[word] for word in words if word in _WORDS), None)
    return kind, tuple(word for word in words if word not in _WORDS)


PLACES = (km_between,)
