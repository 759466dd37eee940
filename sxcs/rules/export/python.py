"""A Python module with `predict(row)`, which needs only the standard library."""

import builtins
import keyword
import re
import string
from collections.abc import Sequence

from ...conditions.sorts import Sort, sort_of
from ...data.cells import NOT_A_NUMBER, TRUTH
from ...primitives.definition import Primitive
from ...primitives.terminals import Literal, Variable
from ...primitives.tree import Tree
from ..rule import Outcome
from ..ruleset import RuleSet
from .program import Program
from .spelling import Code, Names, number, remark
from .text import legend

_GAPS = f"GAPS = {tuple(sorted({*NOT_A_NUMBER, 'none'}))!r}\n"
# Each is written out only if something above it calls it.
_SUPPORT = {
    "known": '''def known(true, false):
    """1 for true, 0 for false, and a gap for neither."""
    return 1.0 if true else 0.0 if false else math.nan
''',
    "finite": '''def finite(value):
    """An overflow, or a result that is not a real number, is a gap."""
    return math.nan if isinstance(value, complex) or math.isinf(value) else float(value)
''',
    "missing": """def missing(value):
    return value != value
""",
    "read_category": """def read_category(row, column):
    is_number = isinstance(row.get(column), numbers.Real)
    return read_number(row, column) if is_number else read_text(row, column)
""",
    "read_text": """def read_text(row, column):
    value = row.get(column)
    if isinstance(value, str):
        return value
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return math.nan
    return str(value).removesuffix(".0")
""",
    "read_truth": f"""def read_truth(row, column):
    value = str(row.get(column)).strip().lower().removesuffix(".0")
    truths = {TRUTH!r}
    if value not in truths and value not in GAPS:
        raise ValueError(f"{{column!r}} should be true or false, not {{value!r}}")
    return truths.get(value, math.nan)
""",
    "read_number": """def read_number(row, column):
    value = row.get(column)
    if not isinstance(value, numbers.Real):
        value = str(value).strip().lower()
        value = math.nan if value in GAPS else {"true": 1, "false": 0}.get(value, value)
    if math.isinf(float(value)):
        raise ValueError(f"{column!r} is infinite")
    return float(value)
""",
}
_READERS = {Sort.TRUTH: "read_truth", Sort.TEXT: "read_text", Sort.UNLISTED: "read_category"}
_IMPORTS = {"math": "import math", "numbers": "import numbers", "np": "import numpy as np"}
_RESERVED = {*keyword.kwlist, *dir(builtins), *_SUPPORT, *_IMPORTS, "predict", "row"}


def render(rules: RuleSet) -> str:
    program = _Python(rules.used_variables)
    lines = [
        "def predict(row):",
        '    """The answer for one row, a dict by column name. None, NaN or no entry is a gap."""',
    ]
    for variable in rules.used_variables:
        reader = _READERS.get(sort_of(Tree(variable)), "read_number")
        lines.append(f"    {program.variable(variable).text} = {reader}(row, {variable.name!r})")
    for position, outcome in enumerate(rules.outcomes):
        lines.append("")
        if note := remark(rules, position):
            lines.append(f"    # {note}")
        if position < len(rules):
            lines.append(f"    if {program.holds(rules[position].condition).text}:")
        lines.append(f"{'    ' * (1 + (position < len(rules)))}return {program.answer(outcome)}")
    blocks = ["\n".join(lines) + "\n", *(source for _, source in program.functions.values())]
    for name, source in _SUPPORT.items():
        if _mentions(blocks, rf"{name}\("):
            blocks.append(source)
    head = ['"""Rules exported by sxcs.\n\n' + "\n".join(legend(rules)) + '\n"""\n']
    head.append(
        "".join(f"{s}\n" for name, s in _IMPORTS.items() if _mentions(blocks, rf"{name}\."))
    )
    head.append(_GAPS if _mentions(blocks, "GAPS") else "")
    return "\n\n".join(["\n".join(filter(None, head)), *blocks])


def _mentions(blocks: list[str], pattern: str) -> bool:
    """Whether the code, leaving aside the user's text in single quotes, holds a pattern."""
    code = re.sub(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|#.*""", "", "".join(blocks))
    return bool(re.search(rf"\b{pattern}", code))


class _Python(Program):
    language, finite = "python", "finite"

    def __init__(self, variables: Sequence[Variable]) -> None:
        super().__init__(Names(_RESERVED))
        self.locals = {variable.name: self.names.fresh(variable.name) for variable in variables}
        self.names.taken.update(string.ascii_lowercase)

    def answer(self, outcome: Outcome) -> str:
        return self.value(outcome).text if isinstance(outcome, Tree) else repr(outcome)

    def literal(self, value: Literal) -> Code:
        if isinstance(value, tuple):
            return Code("{" + ", ".join(map(repr, value)) + "}")
        return number(repr(value))

    def variable(self, variable: Variable) -> Code:
        return Code(self.locals[variable.name])

    def is_text(self, tree: Tree) -> bool:
        return False  # One function serves text and numbers.

    def define(self, name: str, node: Primitive, texts: Sequence[bool]) -> str:
        parameters, body, strict = self.parameters(node)
        lines = [f"def {name}({', '.join(parameters)}):"]
        if strict:
            gap = " or ".join(f"missing({parameter})" for parameter in parameters)
            lines += [f"    if {gap}:", "        return math.nan"]
        lines += ["    try:", f"        return finite({body.text})"]
        lines += ["    except (ArithmeticError, ValueError):", "        return math.nan"]
        return "\n".join(lines) + "\n"
