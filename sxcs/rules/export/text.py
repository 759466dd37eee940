"""The printed form, which `RuleSet.parse` reads back."""

from typing import TYPE_CHECKING

from ...primitives.infix import infix, name_text
from ..rule import outcome_text

if TYPE_CHECKING:
    from ..ruleset import RuleSet

ALIGNED = 64  # Figures line up after rules of at most this length.


def render(rules: "RuleSet") -> str:
    lines = statements(rules)
    if rules.figures:
        width = max((len(line) for line in lines if len(line) <= ALIGNED), default=0)
        notes = [" ".join(rules.figures.describe(at).split()) for at in range(len(lines))]
        lines = [f"{line:<{width}}  # {note}" for line, note in zip(lines, notes, strict=True)]
    return "\n".join([*lines, *(f"# {sentence}" for sentence in legend(rules))]) + "\n"


def statements(rules: "RuleSet") -> list[str]:
    """A line for each rule and one for the default. `:=` tells a formula from a label."""
    target = f"{name_text(rules.target)} {':=' if rules.has_formulas else '='}"
    return [
        *(f"if {infix(r.condition)} then {target} {outcome_text(r.outcome)}" for r in rules),
        f"else {target} {outcome_text(rules.default)}",
    ]


def legend(rules: "RuleSet") -> list[str]:
    """How to read the rules."""
    sentences = ["The first true rule decides; with a value missing, a test and its opposite fail."]
    if rules.has_formulas:
        sentences.append("A formula that needs a missing value gives a missing value.")
    return sentences
