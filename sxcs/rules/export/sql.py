"""One SQL CASE expression that gives the same answers in SQLite and DuckDB.

NULL already behaves as a gap does. But DuckDB also has NaN, which it ranks above every number,
and both engines overflow to infinity. So an expression comes with guards, tests that must hold for
its value to count. `x * 0 = 0` is the guard that x is finite.
"""

import math
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from ...conditions.sorts import Sort, sort_of
from ...primitives import basic, extra
from ...primitives.definition import Primitive
from ...primitives.errors import InputError
from ...primitives.infix import ATOM, COMPARES, PRECEDENCE
from ...primitives.terminals import Constant, Literal, Variable
from ...primitives.tree import Tree
from ..rule import Outcome
from ..ruleset import RuleSet
from .program import CARRY_OVERFLOW
from .spelling import AND, Code, bounded, joined, number, remark, spell
from .text import legend

_SMALL = 2**24  # Whole numbers below this are exact in every numeric column type.
_FALSE_ON_NAN = (basic.less, basic.at_most, basic.equal, basic.is_in)


class _Value(NamedTuple):
    code: Code
    guards: tuple[Code, ...] = ()
    unchecked: Code | None = None  # What may be NaN or infinite, with no guard as yet.


def render(rules: RuleSet) -> str:
    _refuse_unusable(rules)
    as_text = any(isinstance(outcome, str) for outcome in rules.outcomes)
    # In SQLite a column called "true" or "false" hides the keyword.
    hidden = any(variable.name.lower() in ("true", "false") for variable in rules.variables)

    def answer(outcome: Outcome) -> str:
        if isinstance(outcome, Tree):
            return _nullable(_double(outcome)).text
        if isinstance(outcome, str) or as_text:
            return _quoted(str(outcome), "'")
        if isinstance(outcome, bool):
            return _literal(outcome).text if hidden else str(outcome).upper()
        return numeral(outcome) if isinstance(outcome, float) else str(outcome)

    lines = []
    for position, outcome in enumerate(rules.outcomes):
        if note := remark(rules, position):
            lines.append(f"  /* {note} */")
        if position == len(rules):
            lines += [] if position else [f"  WHEN 1 = 0 THEN {answer(outcome)}"]
            lines.append(f"  ELSE {answer(outcome)}")
            continue
        test, guards, _ = _holds(rules[position].condition)
        lines.append(f"  WHEN {test.within(AND) if guards else test.text}")
        lines += [f"    AND {_all(guards).text}"] if guards else []
        lines.append(f"    THEN {answer(outcome)}")
    guarded = any(" * 0 = 0" in line for line in lines)
    notes = [*legend(rules), *["x * 0 = 0 checks that x is neither NaN nor an overflow."] * guarded]
    comments = [f"  /* {note.replace(';', ':')} */" for note in notes]
    return "\n".join(["CASE", *comments, *lines, "END"]) + "\n"


def numeral(value: float) -> str:
    """A literal that both engines read as exactly this double.

    Without an exponent DuckDB reads a decimal. SQLite rounds twice, so it needs more digits where
    the shortest form lies almost halfway between two doubles.
    """
    text = repr(value)
    if abs(Fraction(text) - Fraction(value)) / Fraction(math.ulp(value)) > 0.495:
        return f"{value:.17e}"
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _holds(tree: Tree, wanted: bool = True) -> _Value:
    """A test and guards that all hold just where the tree is true or, if not `wanted`, false."""
    node, operands = tree.root, tree.operands
    if isinstance(node, Variable):
        return _Value(Code(f"{_column(node)} = {int(wanted)}", COMPARES))
    if node is basic.not_:
        return _holds(operands[0], not wanted)
    if node in (basic.and_, basic.or_):
        parts = [_holds(operand, wanted) for operand in operands]
        if (node is basic.and_) == wanted:
            return _Value(_all([part.code for part in parts]), _guards(parts))
        return _Value(joined(basic.or_, "sql", [_all([p.code, *p.guards]) for p in parts]))
    if node in basic.COMPLEMENT:
        test = node if wanted else basic.COMPLEMENT[node]
        value = _value(Tree(test, *operands))
        column, other = operands
        if isinstance(column.root, Variable) and other.is_constant:
            safe = test in _FALSE_ON_NAN or not column.root.gaps
            return _Value(value.code) if safe and sort_of(column) is not Sort.TRUTH else value
        return value
    value = _value(tree)
    return value if wanted else value._replace(code=spell(basic.not_, "sql", [value.code]))


def _value(tree: Tree) -> _Value:
    node, operands = tree.root, tree.operands
    if isinstance(node, Constant):
        return _Value(_literal(node.value))
    if isinstance(node, Variable):
        if sort_of(tree) is Sort.TRUTH:
            return _Value(_holds(tree).code, (Code(f"{_column(node)} IN (0, 1)", COMPARES),))
        column = Code(_column(node))
        return _Value(column, (), column if _is_number(tree) else None)
    if not node.shipped or node is extra.fill:
        return _custom(tree)
    if node in (basic.and_, basic.or_, basic.is_missing):
        code = spell(node, "sql", [_nullable(_value(operand)) for operand in operands])
        return _Value(code._replace(level=min(code.level, COMPARES)))
    if node is extra.count:
        test = _holds(operands[0])
        return _Value(spell(node, "sql", [_all([test.code, *test.guards])]))
    parts = _operands(node, operands)
    carried = node.arity if node in CARRY_OVERFLOW else 0
    if node is basic.divide:  # Only a computed divisor can be infinite, and so give zero.
        carried = 1 if operands[1].operands else 2
    parts[carried:] = map(_checked, parts[carried:])
    unchecked = _is_number(tree) and node not in (basic.minimum, basic.maximum)
    code = spell(node, "sql", [part.code for part in parts])
    return _Value(code, _guards(parts), code if unchecked else None)


def _operands(node: Primitive, operands: tuple[Tree, ...]) -> list[_Value]:
    """Integer columns are cast, so that they neither overflow nor divide as integers."""
    exact = any(o.is_constant and not _is_huge(o.root.value) for o in operands)
    if node in CARRY_OVERFLOW and node.arity == 2:  # One double makes the result a double.
        left, right = operands
        return [_value(left) if right.operands else _double(left), _value(right)]
    return list(map(_value if exact and node in basic.COMPLEMENT else _double, operands))


def _custom(tree: Tree) -> _Value:
    """A user's spelling is evaluated only on present values, unless it sees gaps."""
    node = tree.root
    parts = [_checked(_double(operand)) for operand in tree.operands]
    if node.sees_gaps:
        code = spell(node, "sql", list(map(_nullable, parts)))
    else:
        present = [
            Code(f"{part.code.within(ATOM)} IS NOT NULL", COMPARES)
            for part, operand in zip(parts, tree.operands, strict=True)
            if not operand.is_constant and not _is_number(operand)
        ]
        guards = (*_guards(parts), *present)
        code = _nullable(_Value(spell(node, "sql", [part.code for part in parts]), guards))
    if _is_number(tree):
        code = Code(f"CAST({code.text} AS DOUBLE)")
        return _Value(code, (), code)
    return _Value(code)


def _double(tree: Tree) -> _Value:
    if tree.operands or not _is_number(tree):
        return _value(tree)
    if tree.is_constant:
        return _Value(number(numeral(tree.root.value)))
    return _value(tree)._replace(code=Code(f"CAST({_column(tree.root)} AS DOUBLE)"))


def _checked(value: _Value) -> _Value:
    if not value.unchecked:
        return value
    guard = Code(f"{value.unchecked.within(PRECEDENCE['*'])} * 0 = 0", COMPARES)
    return _Value(value.code, (*value.guards, guard))


def _nullable(value: _Value) -> Code:
    """The value as one expression, which is NULL on a gap."""
    code, guards, _ = _checked(value)
    if not guards:
        return code
    return Code(bounded(f"CASE WHEN {_all(guards).text} THEN {code.text} END", "sql"))


def _all(tests: list[Code] | tuple[Code, ...]) -> Code:
    return joined(basic.and_, "sql", tests)


def _guards(parts: list[_Value]) -> tuple[Code, ...]:
    return tuple(dict.fromkeys(guard for part in parts for guard in part.guards))


def _is_number(tree: Tree) -> bool:
    return sort_of(tree) in (Sort.NUMBER, Sort.CODE)


def _is_huge(value: Literal) -> bool:
    """Whether a big integer column could hold values that the model would round to this."""
    if isinstance(value, tuple):
        return any(map(_is_huge, value))
    return isinstance(value, float) and abs(value) >= 2**53


def _literal(value: Literal) -> Code:
    if isinstance(value, tuple):
        return Code(f"({', '.join(_literal(level).text for level in value)})")
    if isinstance(value, str):
        return Code(_quoted(value, "'"))
    if isinstance(value, bool):
        return Code(f"1 = {int(value)}", COMPARES)
    return number(str(int(value)) if value % 1 == 0 and abs(value) < _SMALL else numeral(value))


def _column(variable: Variable) -> str:
    return _quoted(variable.name, '"')


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"cannot export {text!r} to sql, which has no NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def _refuse_unusable(rules: RuleSet) -> None:
    folded = Counter(variable.name.encode().lower() for variable in rules.variables)
    for variable in rules.used_variables:
        if not variable.name:
            raise InputError("cannot export to sql: a column has no name; give it one")
        if folded[variable.name.encode().lower()] > 1:
            raise InputError(
                f"cannot export to sql, which ignores case in names: rename {variable.name!r} or "
                "the column that differs from it only in case"
            )
