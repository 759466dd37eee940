"""The printed form, which `RuleSet.parse` reads back."""

from collections.abc import Sequence
from decimal import Decimal

from ..primitives.basic import MIRROR
from ..primitives.infix import literal_text, name_text, tests_of, within
from ..primitives.syntax import PRECEDENCE
from ..primitives.tree import TRUE
from ..primitives.types import Date
from .figures import plain_number
from .model import Model
from .rule import Points, outcome_text

ALIGNED = 64  # Figures line up after lines of at most this length.
WIDTH = 100  # A longer rule is printed with one test to a line.


def text(rules: Model) -> str:
    order = reading_order(rules)
    blocks = [_wrapped(_pieces(rules, position, shares=True)) for position in order]
    width = max((len(block[-1]) for block in blocks if len(block[-1]) <= ALIGNED), default=0)
    for block, position in zip(blocks, order, strict=True):
        if note := remark(rules, position):
            block[-1] = f"{block[-1]:<{width}}  # {note}"
    lines = [*heading(rules), *(line for block in blocks for line in block), *ending(rules)]
    notes = [*legend(rules), *figures_legend(rules)]
    return "\n".join([*lines, *(f"# {sentence}" for sentence in notes)]) + "\n"


def reading_order(rules: Model) -> list[int]:
    """The outcomes' positions. A list ends with its default; a scorecard opens with its start."""
    places = list(range(len(rules)))
    return [len(rules), *places] if rules.form == "points" else [*places, len(rules)]


def statements(rules: Model) -> list[str]:
    """A line for each rule and, last, one for the default, without their probabilities."""
    return [" ".join(_pieces(rules, position)) for position in range(len(rules) + 1)]


def essence(rules: Model) -> tuple[str, ...]:
    """The lines that settle the answers."""
    rest = [*heading(rules), *ending(rules)] if rules.form == "points" else []
    return (*statements(rules), *declarations(rules), *rest)


def heading(rules: Model) -> list[str]:
    """What a scorecard's points are for."""
    if rules.form == "list":
        return []
    title, labels = f"points for {name_text(rules.target)}", list(map(outcome_text, rules.classes))
    if rules.doubling is None:
        return [title]
    if rules.counted is not None:
        labels = [f"{labels[rules.counted]} against {labels[1 - rules.counted]}"]
    scale = f"odds double every {literal_text(rules.doubling)} point" + "s" * (rules.doubling != 1)
    return [f"{title} = {', '.join(labels)}", scale]


def ending(rules: Model) -> list[str]:
    """Limits, types, costs and, unless two rules make them plain, a list's classes."""
    limits = zip(("least", "most"), rules.limits, strict=True)
    lines = [f"at {word} {literal_text(end)}" for word, end in limits if end is not None]
    lines += declarations(rules)
    labels = list(map(outcome_text, rules.classes))
    if rules.form == "list" and labels and not len(labels) == len(set(rules.outcomes)) == 2:
        lines.append(f"classes {', '.join(labels)}")
    return lines + [
        f"cost of answering {labels[said]} for {labels[true]} is {literal_text(cost)}"
        for true, row in enumerate(rules.costs or ())
        for said, cost in enumerate(row)
        if cost != (said != true)
    ]


def declarations(rules: Model) -> list[str]:
    """The types that the rules' own text does not show."""
    used = rules.used_variables
    lines = [
        f"order of {name_text(v.name)} is {', '.join(map(literal_text, v.ret.levels))}"
        for v in used
        if v.ret.levels
    ]
    calls = [part for tree in rules.trees for _, part in tree.subtrees() if part.operands]
    shown = {
        operand.root
        for call in calls
        if Date in call.root.args or (call.root in MIRROR and len(call.variables) == 1)
        for operand in call.operands
    }
    dates = [name_text(v.name) for v in used if issubclass(v.ret, Date) and v not in shown]
    return lines + [f"dates in {', '.join(dates)}"] * bool(dates)


def answer_text(rules: Model, position: int) -> str:
    """What a rule answers or adds."""
    outcome = rules.outcomes[position]
    return points_text(rules, outcome) if isinstance(outcome, Points) else outcome_text(outcome)


def points_text(rules: Model, points: Points) -> str:
    """`+9`, `0.3 * x`, or for several classes `+2 for "a", -1 for "b" per x`."""
    if rules.counted is not None:
        moved = [(points.amounts[rules.counted], "")]
    else:
        whose = [f" for {outcome_text(label)}" for label in rules.classes]
        pairs = list(zip(points.amounts, whose, strict=True))
        moved = [pair for pair in pairs if pair[0]] or pairs[:1]
    per = points.per and within(points.per, PRECEDENCE["*"] + 1, ranges=True)
    if per and len(moved) == 1:
        return f"{literal_text(moved[0][0])} * {per}{moved[0][1]}"
    text = ", ".join("+" * (value > 0) + literal_text(value) + label for value, label in moved)
    return f"{text} per {per}" if per else text


def shares_text(rules: Model, position: int) -> str:
    """The probability of a rule's own class, then of all others but those that share the rest."""
    if rules.probabilities is None:
        return ""
    shares = dict(zip(rules.classes, rules.probabilities[position], strict=True))
    own = shares.pop(rules.outcomes[position])  # type: ignore[arg-type]
    named = [label for label, share in shares.items() if share > min(shares.values())]
    named.sort(key=lambda label: -shares[label])
    others = [f"{outcome_text(label)} {_percent(shares[label])}" for label in named]
    return ", ".join([_percent(own), *others])


def subject_text(rules: Model, position: int) -> str:
    subject = rules.subject(position)
    if subject is None:
        return ""
    return outcome_text(subject) if isinstance(subject, str | bool) else f"class {subject}"


def remark(rules: Model, position: int) -> str:
    """A rule's figures, on one line."""
    label, figures = subject_text(rules, position), rules.figures
    linear = rules.form == "points" and rules.points[position].per
    if linear and figures and figures.decided[position] == figures.decided[-1]:
        return ""  # It applies to every row, and has no rate.
    notes = [figures.describe(position, label)] if figures else []
    if held := rules.held_out:
        score, count = held.score_text(position), held.decided[position]
        brief = f"{score} on " * bool(score) + f"{count} {held.rows}"
        notes.append(brief if notes else held.describe(position, label))
    return " ".join("; ".join(notes).split())


def legend(rules: Model) -> list[str]:
    """How the rules answer."""
    if rules.form == "list":
        gaps = "with a value missing, a test and its opposite fail"
        return [f"The first true rule decides; {gaps}{', as do formulas' * rules.has_formulas}."]
    adds = "Every true rule adds its points; one that needs a missing value adds nothing."
    return [adds, _verdict(rules)]


def figures_legend(rules: Model) -> list[str]:
    sentences = ["Brackets hold probabilities."] * (rules.probabilities is not None)
    if any(figures and any(figures.intervals) for figures in (rules.figures, rules.held_out)):
        expected = rules.figures and rules.figures.estimates
        luck = " that allow for luck in choosing rules" if expected else ""
        sentences.append(f"Ranges are 90% intervals{luck}.")
    return [" ".join(sentences)] if sentences else []


def _verdict(rules: Model) -> str:
    if rules.doubling is None:
        return "The total is the answer."
    if rules.counted is None or rules.cutoff is None:
        chosen = "the least expected cost" if rules.costs else "the most points"
        return f"The class with {chosen} is the answer; in a tie, the first."
    label, cutoff = outcome_text(rules.classes[rules.counted]), plain_number(rules.cutoff, 6)
    reach = f"above {cutoff}" if rules.counted else f"at {cutoff} or above"
    why = ", where that costs least" if rules.cutoff else ""
    return f"0 points is 50% {label}. The answer is {label} {reach}{why}."


def _pieces(rules: Model, position: int, shares: bool = False) -> list[str]:
    """A statement, cut where it may wrap. `:=` tells a formula from a label."""
    answer, outcome = answer_text(rules, position), rules.outcomes[position]
    if isinstance(outcome, Points):
        if position == len(rules):
            return [f"start at {answer if rules.counted is None else answer.removeprefix('+')}"]
        if rules[position].condition == TRUE:
            return [f"add {answer}"]
        answer = f"add {answer}" if outcome.per else answer
    else:
        answer = f"{name_text(rules.target)} {':=' if rules.has_formulas else '='} {answer}"
        answer += f" ({shares_text(rules, position)})" if shares and rules.probabilities else ""
        if position == len(rules):
            return [f"else {answer}"]
    first, *rest = tests_of(rules[position].condition)
    return [f"if {first}", *rest, f"then {answer}"]


def _wrapped(pieces: Sequence[str]) -> list[str]:
    line = " ".join(pieces)
    return [line] if len(line) <= WIDTH else [pieces[0], *(f"    {piece}" for piece in pieces[1:])]


def _percent(share: float) -> str:
    return f"{(Decimal(f'{share:.12g}') * 100).normalize():f}%"
