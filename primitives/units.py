"""Units as types: reading `kg/m^3`, and the type of a product, a ratio or a root."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from .errors import InputError
from .types import Latitude, Longitude, Number, Type, made

# A base is a dimension such as "mass", a unit that sympy does not know, a user's own type, or a
# prime factor of the scale: exactly so, a litre is a cubic decimetre and a gram is no kilogram.
Powers = Mapping[Any, float]

MAX_POWER = 1000
_NAMED: dict[str, Type] = {"latitude": Latitude, "longitude": Longitude}
_ALIASES = {"min": "minute", "hr": "hour", "d": "day", "lb": "pound", "%": "percent", "°": "deg"}
_FACTOR = re.compile(r"(?P<name>[^\d\s^()+.-]+)(?:\^?(?P<power>-?\d\d?(?:\.\d+)?))?|1")
_of_own_types: "WeakValueDictionary[Any, Type]" = WeakValueDictionary()


def unit_type(unit: str) -> Type:
    """The type of numbers in a unit. A name that sympy does not know is a unit of its own."""
    if not isinstance(unit, str):
        raise InputError(f"a unit is text such as 'kg' or 'km/h', not {unit!r}")
    if unit in _NAMED:
        return _NAMED[unit]
    plain = unicodedata.normalize("NFKC", unit).replace("**", "^").replace("\N{MINUS SIGN}", "-")
    factors: list[tuple[Type, float]] = []
    for position, side in enumerate(map(str.strip, plain.split("/"))):
        bracketed = side.startswith("(") and side.endswith(")")
        words = re.split(r"\s*[*·]\s*|\s+", side[1:-1] if bracketed else side)
        for word in words:
            factor = _FACTOR.fullmatch(word)
            if not factor or (position and words[1:] and not bracketed):
                raise InputError(
                    f"cannot read the unit {unit!r:.60}; write it as in kg, km/h or kg/(m*s^2)"
                )
            if factor["name"]:
                power = float(factor["power"] or 1) * (-1 if position else 1)
                factors.append((_single(factor["name"]), power))
    if (kind := product(factors)) is None:
        raise InputError(f"the powers in the unit {unit!r:.60} are too high")
    return kind


def product(factors: Iterable[tuple[Type, float]]) -> Type | None:
    """The type of a product of numbers, each to some power. None where the powers run wild."""
    powers: Counter[Any] = Counter()
    for kind, power in factors:
        recipe = vars(kind).get("recipe")
        bases = recipe["unit"] if recipe else {} if kind is Number else {kind: 1}
        powers.update({base: exponent * power for base, exponent in bases.items()})
    return _type(powers) if all(abs(power) < MAX_POWER for power in powers.values()) else None


def _type(powers: Powers) -> Type:
    powers = {base: float(power) for base, power in powers.items() if power}
    own = [base for base in powers if not isinstance(base, str)]
    if powers == dict.fromkeys(own[:1], 1):
        return own[0] if own else Number
    if not own:
        return made({"unit": powers})
    name = " ".join(f"{getattr(base, '__name__', base)}^{n:g}" for base, n in powers.items())
    fresh = type(name, (Number,), {"recipe": {"unit": powers}})
    return _of_own_types.setdefault(frozenset(powers.items()), fresh)


@lru_cache(maxsize=256)
def _single(name: str) -> Type:
    from sympy import Rational, factorrat
    from sympy.physics import units
    from sympy.physics.units.prefixes import PREFIXES
    from sympy.physics.units.quantities import PhysicalConstant
    from sympy.physics.units.systems.si import SI, dimsys_SI

    readings = [(1, name)]
    if name[0] in "GMkcm" and len(name) <= 4:  # sympy names few multiples, and kW is not one.
        readings.append((PREFIXES[name[0]].scale_factor, name[1:]))
    for multiple, rest in readings:
        unit = getattr(units, _ALIASES.get(rest, rest), None)
        if isinstance(unit, units.Quantity) and not isinstance(unit, PhysicalConstant):
            bases = dimsys_SI.get_dimensional_dependencies(SI.get_quantity_dimension(unit))
            scale, irrational = (multiple * SI.get_quantity_scale_factor(unit)).as_coeff_Mul()
            factors = {**factorrat(Rational(scale)), irrational: 1}
            powers = {str(base.name): power for base, power in bases.items()}
            powers |= {str(factor): power for factor, power in factors.items()}
            return _type({b: power for b, power in powers.items() if b not in ("1", "angle")})
    return _type({name: 1})
