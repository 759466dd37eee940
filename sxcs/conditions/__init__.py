"""The representations of a condition. Each is an AND of clauses."""

from collections.abc import Iterable, Sequence

from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from .base import Representation
from .language import Language, Limits
from .tree import DeapOperator, TreeConditions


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
    raise InputError(f"{name} conditions are not built yet")
