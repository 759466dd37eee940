"""A shorter rule set that gives the same answer on every input. Each step rests on a proof."""

from collections.abc import Sequence
from dataclasses import replace

from ..primitives.basic import and_, or_
from ..primitives.tree import TRUE, Tree, clauses_of, conjoin
from ..symbolic import implies, is_unsatisfiable, simplify
from .rule import Outcome, Rule, outcome_text
from .ruleset import RuleSet

# A rule is weighed against this many neighbours together, and against the others one by one.
MAX_TOGETHER = 16


def simplified(rules: RuleSet) -> RuleSet:
    kept = [Rule(simplify(rule.condition), rule.outcome) for rule in rules]
    default = rules.default
    while True:
        before = list(kept)
        # Each change is proved against the list as it then stands.
        for position in reversed(range(len(kept))):
            rule, earlier, later = kept[position], kept[:position], kept[position + 1 :]
            if rule.condition == TRUE:
                kept, default = earlier, rule.outcome
            elif _needless(rule, earlier, later, default):
                del kept[position]
            else:
                kept[position] = _loosened(rule, earlier)
        if kept == before:
            shorter = replace(rules, rules=tuple(kept), default=default, figures=None)
            return rules if shorter == rules else shorter


def _needless(rule: Rule, earlier: Sequence[Rule], later: Sequence[Rule], default: Outcome) -> bool:
    """Whether each input that the rule matches is taken earlier, or would get its answer later."""
    taken = [other.condition for other in earlier]
    for other in later:
        if _same(other.outcome, rule.outcome):
            taken.append(other.condition)
        elif not _covered(Tree(and_, rule.condition, other.condition), taken):
            return _covered(rule.condition, taken)
    return _same(default, rule.outcome) or _covered(rule.condition, taken)


def _loosened(rule: Rule, earlier: Sequence[Rule]) -> Rule:
    """The rule without the clauses that only repeat what its place in the list already ensures."""
    clauses = list(clauses_of(rule.condition))
    taken = [*(other.condition for other in earlier), rule.condition]
    for position in reversed(range(len(clauses)) if earlier else ()):
        rest = clauses[:position] + clauses[position + 1 :]
        if _covered(conjoin(rest), taken):
            clauses = rest
    loosened = conjoin(clauses)
    return Rule(simplify(loosened), rule.outcome) if len(loosened) < len(rule.condition) else rule


def _covered(condition: Tree, others: Sequence[Tree]) -> bool:
    """Whether it is proved that one of the others is true wherever the condition is."""
    if is_unsatisfiable(condition) or any(implies(condition, other) for other in others):
        return True
    return len(others) > 1 and implies(condition, _any_of(others[-MAX_TOGETHER:]))


def _any_of(conditions: Sequence[Tree]) -> Tree:
    first, *rest = conditions
    return Tree(or_, first, _any_of(rest)) if rest else first


def _same(a: Outcome, b: Outcome) -> bool:
    return outcome_text(a) == outcome_text(b)
