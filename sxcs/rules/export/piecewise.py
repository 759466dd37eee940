"""A rule set as one sympy expression."""

from typing import Any

import sympy

from ...primitives.tree import Tree
from ...symbolic import to_sympy
from ..rule import Outcome
from ..ruleset import RuleSet


def piecewise(rules: RuleSet) -> Any:
    """Unevaluated, since sympy would otherwise merge and rewrite the rules, at no bounded cost."""
    cases = [(_outcome(rule.outcome), to_sympy(rule.condition)) for rule in rules]
    return sympy.Piecewise(*cases, (_outcome(rules.default), True), evaluate=False)


def _outcome(outcome: Outcome) -> Any:
    return to_sympy(outcome if isinstance(outcome, Tree) else Tree(outcome))
