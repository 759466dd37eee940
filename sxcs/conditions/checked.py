"""A user's representation, held to its contract."""

from random import Random
from typing import Any

from ..checks import breach
from ..primitives.errors import InputError
from ..primitives.infix import infix
from ..primitives.inputs import Inputs
from ..primitives.tree import Tree, conjoin
from .base import Condition, Representation, Situation


class CheckedRepresentation(Representation):
    """The kernels rely on the limits, and covering would never end on a condition that fails."""

    def __init__(self, own: Representation) -> None:
        super().__init__(own.language, own.generality, own.mutation_rate)
        self.own, self.grower = own, own.grower

    def cover(self, situation: Situation, rng: Random) -> Condition:
        condition = self._vetted("cover", self.own.cover(situation, rng))
        if not all(map(situation.holds, condition)):
            raise self._breach(
                "cover", "a condition that matches the input", infix(conjoin(condition))
            )
        return condition

    def cross(self, a: Condition, b: Condition, rng: Random) -> tuple[Condition, Condition]:
        children = self.own.cross(a, b, rng)
        if not (isinstance(children, tuple | list) and len(children) == 2):
            raise self._breach("cross", "two conditions", children)
        return self._vetted("cross", children[0]), self._vetted("cross", children[1])

    def mutate(self, condition: Condition, situation: Situation, rng: Random) -> Condition:
        return self._vetted("mutate", self.own.mutate(condition, situation, rng))

    def specify(
        self, condition: Condition, situation: Situation, chance: float, rng: Random
    ) -> Condition:
        return self._vetted("specify", self.own.specify(condition, situation, chance, rng))

    def borrow(self, donor: Condition, situation: Situation, rng: Random) -> Condition:
        return self._vetted("borrow", self.own.borrow(donor, situation, rng))

    def stock(self, inputs: Inputs) -> list[Tree]:
        return self.own.stock(inputs)

    def take_stock(self, stock: list[Tree]) -> None:
        self.own.take_stock(stock)

    def _vetted(self, method: str, condition: Any) -> Condition:
        language = self.language
        if not (
            isinstance(condition, tuple | list)
            and not isinstance(condition, Tree)
            and all(isinstance(clause, Tree) for clause in condition)
        ):
            raise self._breach(method, "a tuple of clauses, each a Tree", condition)
        clauses = tuple(dict.fromkeys(condition))
        if not all(map(language.admits, clauses)) or language.trim(clauses) != clauses:
            wanted = "well-typed tests within max_clauses, max_depth and max_size"
            raise self._breach(method, wanted, infix(conjoin(clauses)))
        return clauses

    def _breach(self, method: str, wanted: str, got: Any) -> InputError:
        return breach("representation", self.own, f"{wanted} from {method}()", got)
