"""A Markdown table."""

import re

from ..ruleset import RuleSet
from .table import FIRST_FIGURE, body, header, one_line
from .text import legend

# A * between spaces, a _ inside a word and a < before a space are never markup.
_MARKUP = re.compile(r"[\\`\[\]|~$]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def render(rules: RuleSet) -> str:
    titles, *rows = ([*map(_escaped, row)] for row in [header(rules), *body(rules)])
    rule = ["---" if column < FIRST_FIGURE else "---:" for column in range(len(titles))]
    lines = [f"| {' | '.join(row)} |" for row in [titles, rule, *rows]]
    return "\n".join([*lines, "", *legend(rules)]) + "\n"


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("&", "&amp;")
    return re.sub(r"<(?!=? )", "&lt;", text)
