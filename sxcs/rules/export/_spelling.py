"""How a primitive is written in a language, or in a dialect of SQL."""

from collections.abc import Sequence
from typing import Any

from ...primitives.definition import Primitive
from ...primitives.errors import InputError
from ...primitives.tree import Tree
from ._code import Code, applied


def spell(
    node: Primitive, language: str, operands: Sequence[Code], constants: Sequence[Any] = ()
) -> Code:
    """A primitive applied to present values."""
    return applied(node, template(node, language, constants), language, operands)


def constants_of(call: Tree) -> list[Any]:
    """Each operand's value if it is a constant, since a spelling may depend on that."""
    return [operand.root.value if operand.is_constant else None for operand in call.operands]


def template(node: Primitive, language: str, constants: Sequence[Any] = ()) -> str:
    form = node.spelling(language, constants)
    if form is None and node.sympy is not None and (language == "latex" or not node.sees_gaps):
        from ._derived import derived  # It brings sympy.

        form = derived(node, language)
    if form is not None:
        return form
    if language == "sql" and (dialects := sorted({"sqlite", "duckdb"} & set(node.spellings))):
        raise InputError(
            f"{node.name} is written differently in each database: name a dialect, as in "
            f'dialect="{dialects[0]}" or --dialect {dialects[0]}'
        )
    arguments = ", ".join(f"{{{position}}}" for position in range(node.arity))
    raise InputError(
        f"primitive {node.name} has no {language} spelling. Give it one, as in "
        f'@primitive({language}="f({arguments})"), or export to text, markdown, csv or json'
    )
