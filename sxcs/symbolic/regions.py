"""Sets of values: what a comparison, a category test or `is_missing` allows."""

from collections.abc import Iterable
from math import inf, nan, nextafter
from typing import NamedTuple

from ..primitives.basic import at_least, at_most, equal, greater, is_in, less, unequal
from ..primitives.definition import Primitive
from ..primitives.terminals import Level


class Region(NamedTuple):
    """The values from `low` to `high`, among `only` if it is given, but none of `excluded`.

    Both ends are closed: among floats, `x > 1` is `x >=` the next float after 1.
    """

    low: float = -inf
    high: float = inf
    only: frozenset[Level] | None = None
    excluded: frozenset[Level] = frozenset()
    gap: bool = False

    def allows(self, value: Level) -> bool:
        if value != value:
            return self.gap
        return (
            (isinstance(value, str) or self.low <= value <= self.high)
            and (self.only is None or value in self.only)
            and value not in self.excluded
        )

    def meet(self, other: "Region") -> "Region":
        low, high = max(self.low, other.low), min(self.high, other.high)
        listed = other.only if self.only is None else self.only
        if listed is None and low >= high:
            listed = frozenset({low})
        if listed is None:
            return Region(low, high, None, self.excluded | other.excluded, self.gap and other.gap)
        only = frozenset(value for value in listed if self.allows(value) and other.allows(value))
        return Region(only=only, gap=self.gap and other.gap)

    def within(self, other: "Region") -> bool:
        if self.gap and not other.gap:
            return False
        if self.only is not None:
            return all(map(other.allows, self.only))
        if other.only is None and not (self.excluded or other.excluded):
            return other.low <= self.low and self.high <= other.high
        return all(other.allows(value) for value in samples([self, other]) if self.allows(value))


NOTHING = Region(only=frozenset())
KNOWN = Region()
MISSING = Region(only=frozenset(), gap=True)


def region_of(test: Primitive, constant: Level | tuple[Level, ...]) -> Region:
    """The values x for which `test(x, constant)` is true."""
    if isinstance(constant, tuple):
        levels = frozenset(constant)
        return Region(only=levels) if test is is_in else Region(excluded=levels)
    if test is equal:
        return Region(only=frozenset({constant}))
    if test is unequal:
        return Region(excluded=frozenset({constant}))
    cut = float(constant)
    low = {greater: nextafter(cut, inf), at_least: cut}.get(test, -inf)
    high = {less: nextafter(cut, -inf), at_most: cut}.get(test, inf)
    return Region(low, high)


def samples(regions: Iterable[Region]) -> list[Level]:
    """A value for every way of lying in and out of these regions, a gap first.

    The infinities stand for categories that no region names.
    """
    values: list[Level] = [nan]
    for region in regions:
        for value in (region.low, region.high, *(region.only or ()), *region.excluded):
            values.append(value)
            if not isinstance(value, str):
                values += nextafter(value, -inf), nextafter(value, inf)
    return values
