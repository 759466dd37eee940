"""Rules as a table of plain text, for each document format to escape in its own way."""

from ...primitives.infix import infix, literal_text
from ..rule import outcome_text
from ..ruleset import RuleSet

FIRST_FIGURE = 3  # After the rule's number, its condition and its outcome.


def header(rules: RuleSet) -> list[str]:
    figures = [f"{rules.figures.rows} decided", rules.figures.measure] if rules.figures else []
    return ["rule", "if", rules.target, *figures]


def body(rules: RuleSet) -> list[list[str]]:
    rows = [[str(number), infix(rule.condition)] for number, rule in enumerate(rules, 1)]
    rows.append(["default", "no rule matches"])
    for position, (row, outcome) in enumerate(zip(rows, rules.outcomes, strict=True)):
        row.append(outcome if isinstance(outcome, str) else outcome_text(outcome))
        if rules.figures:
            row += [str(rules.figures.decided[position]), rules.figures.score_text(position)]
    return rows


def one_line(text: str) -> str:
    """Text as it is, unless it holds a line break or the like, which is then shown as an escape."""
    return text if text.isprintable() else literal_text(text)
