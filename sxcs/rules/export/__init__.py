"""Rule sets in other languages and documents. Each format is a module with a `render`."""

from importlib import import_module
from typing import TYPE_CHECKING

from ...primitives.errors import InputError

if TYPE_CHECKING:
    from ..ruleset import RuleSet

FORMATS = ("text", "markdown", "latex", "json", "csv", "python", "sql", "c")


def render(rules: "RuleSet", to: str) -> str:
    if str(to).lower() not in FORMATS:
        raise InputError(f"cannot export to {to!r}; choose from {', '.join(FORMATS)}")
    return str(import_module(f".{to.lower()}", __name__).render(rules))
