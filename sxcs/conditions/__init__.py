"""The representations of a condition. Each is an AND of clauses."""

import warnings
from collections.abc import Iterable, Sequence

from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from .base import Representation
from .interval import IntervalConditions, UnorderedConditions
from .language import Language, Limits
from .messy import MessyConditions
from .ternary import TernaryConditions
from .tree import DeapOperator, TreeConditions

SYNTAXES: dict[str, type[Representation]] = {
    "messy": MessyConditions,
    "ternary": TernaryConditions,
    "interval": IntervalConditions,
    "unordered": UnorderedConditions,
}


def make_representation(
    name: str,
    variables: Sequence[Variable],
    primitives: Iterable[Primitive],
    limits: Limits,
    generality: float,
    mutation_rate: float,
    crossover: DeapOperator | None = None,
    mutation: DeapOperator | None = None,
) -> Representation:
    if name == "tree":
        language = Language(variables, primitives, limits)
        return TreeConditions(language, generality, mutation_rate, crossover, mutation)
    if crossover or mutation:
        raise InputError(f"a DEAP crossover or mutation needs tree conditions, not {name}")
    if custom := [primitive.name for primitive in primitives if not primitive.shipped]:
        warnings.warn(f"{name} conditions leave out {', '.join(custom)}: use trees", stacklevel=2)
    syntax = SYNTAXES[name]
    for variable in variables:
        if objection := syntax.objection(variable):
            raise InputError(f"{name} conditions cannot test {variable.name!r}, {objection}")
    clauses = min(limits.clauses, syntax.tests_per_variable * len(variables))
    language = Language(variables, syntax.primitives, Limits(clauses, 1, limits.size))
    return syntax(language, generality, mutation_rate)
