"""Rules as a table, for each document format to escape in its own way."""

from typing import NamedTuple

from ...primitives.infix import literal_text, readable
from ...primitives.tree import TRUE
from .. import printing
from ..figures import RATE, Figures
from ..model import Model

FIRST_FIGURE = 3  # After the rule's number, its condition and its outcome.


class Cell(NamedTuple):
    text: str
    number: float | None = None  # What a spreadsheet should get instead, if anything.


def table(rules: Model) -> tuple[list[str], list[list[Cell]]]:
    """The titles, and a row for each outcome in reading order."""
    rows = [_row(rules, position) for position in printing.reading_order(rules)]
    return [title for title, _ in rows[0]], [[cell for _, cell in row] for row in rows]


def settings(rules: Model) -> list[str]:
    """What the printed form says beside the rules."""
    return [*printing.heading(rules), *printing.ending(rules)]


def notes(rules: Model) -> list[str]:
    return [*(f"{line[0].upper()}{line[1:]}." for line in settings(rules)), *printing.legend(rules)]


def one_line(text: str) -> str:
    """Text as it is, unless it holds a line break or the like, which is then shown as an escape."""
    return text if text.isprintable() else literal_text(text)


def _row(rules: Model, position: int) -> list[tuple[str, Cell]]:
    card, outcome = rules.form == "points", rules.outcomes[position]
    if position == len(rules):
        number, condition = ("start", "always") if card else ("default", "no rule matches")
    else:
        tree = rules[position].condition
        number, condition = str(position + 1), "always" if card and tree == TRUE else readable(tree)
    amount = outcome if type(outcome) in (int, float) else None
    if card and rules.counted is not None and not rules.points[position].per:
        amount = rules.points[position].amounts[rules.counted]
    text = outcome if isinstance(outcome, str) else printing.answer_text(rules, position)
    answer = Cell(text, amount)  # type: ignore[arg-type]
    row = [("rule", Cell(number)), ("if", Cell(condition))]
    row.append(("points" if card else rules.target, answer))
    for figures in filter(None, (rules.figures, rules.held_out)):
        row += _figures(rules, figures, position)
    if rules.probabilities:
        row.append(("probability", Cell(printing.shares_text(rules, position))))
    return row


def _figures(rules: Model, figures: Figures, position: int) -> list[tuple[str, Cell]]:
    count, title, score = figures.decided[position], figures.title, figures.score_text(position)
    if figures.measure == RATE:
        label = printing.subject_text(rules, position)
        if rules.counted is not None:
            title += f" of {label}"
        elif score:
            score += f" {label}"
    cells = [
        (figures.rows + " decided" * (not figures.of_terms), Cell(str(count), count)),
        (title, Cell(score, figures.score(position))),
    ]
    if figures.intervals and figures is rules.figures:
        cells.append(("90% interval", Cell(figures.interval_text(position))))
    return cells
