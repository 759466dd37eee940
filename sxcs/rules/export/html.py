"""An HTML table, as notebooks show it."""

from html import escape

from ..ruleset import RuleSet
from .table import FIRST_FIGURE, body, header, one_line
from .text import legend


def render(rules: RuleSet) -> str:
    # The classes keep a notebook from typesetting whatever stands between two dollar signs.
    return (
        '<div class="sxcs-rules tex2jax_ignore mathjax_ignore">\n<table>\n'
        f"<thead>{_row(header(rules), 'th')}</thead>\n<tbody>\n"
        + "".join(_row(row, "td") + "\n" for row in body(rules))
        + f"</tbody>\n</table>\n<p>{escape(' '.join(legend(rules)))}</p>\n</div>"
    )


def _row(texts: list[str], tag: str) -> str:
    cells = []
    for column, text in enumerate(texts):
        style = f"text-align: {'left' if column < FIRST_FIGURE else 'right'}"
        style += "; font-family: monospace" * (column == 1 and tag == "td")
        cells.append(f'<{tag} style="{style}">{escape(one_line(text))}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"
