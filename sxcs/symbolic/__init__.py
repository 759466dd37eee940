"""Proofs about conditions, and shorter ways to say them. sympy is imported only when needed."""

from .canonical import canonical
from .implication import implies, is_unsatisfiable
from .simplification import simplify

__all__ = ["canonical", "implies", "is_unsatisfiable", "simplify"]
