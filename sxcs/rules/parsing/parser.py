"""From rule text to rules. Nothing in the text is ever run."""

import difflib
import math
import warnings
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from ...conditions.sorts import Sort, checked_call, require, sort_of
from ...primitives.basic import and_, equal, is_in, multiply, not_in, or_, unequal
from ...primitives.definition import Primitive
from ...primitives.errors import InputError
from ...primitives.extra import weigh
from ...primitives.terminals import Constant, Variable
from ...primitives.tree import Tree
from ...primitives.types import GENERIC, Boolean, Category, Number, Type
from ..rule import Label, Outcome, Rule
from ..ruleset import RuleSet
from .syntax import NAMES, Expression, Statement, read_statements
from .tokens import Token, error_at
from .usage import variables_from_use


def parse(
    text: str,
    variables: Iterable[Variable] | None = None,
    table: Any = None,
    primitives: Iterable[Primitive] = (),
) -> RuleSet:
    """A rule set, which ends with its default. See `RuleSet.parse`."""
    if variables is not None and table is not None:
        raise InputError("give either variables or a table, not both")
    primitives = [node for node in primitives if isinstance(node, Primitive)]
    statements = _statements(text, primitives)
    if not statements or statements[-1].condition:
        raise InputError("the rules need a default: end them with a line such as 'else 0'")
    target = _target(statements)
    if table is not None:
        variables = _table_variables(table, target, _used(statements))
    builder = _Builder(statements, variables, primitives)
    default = builder.outcome(statements[-1].outcome)
    return RuleSet(tuple(builder.rules()), default, tuple(builder.variables.values()), target)


def parse_rules(
    text: str, variables: Iterable[Variable] | None = None, primitives: Iterable[Primitive] = ()
) -> list[Rule]:
    """Rules alone, such as `a1 == a2 -> 1`. A default is allowed, and left out."""
    primitives = [node for node in primitives if isinstance(node, Primitive)]
    return _Builder(_statements(text, primitives), variables, primitives).rules()


def _statements(text: str, primitives: Sequence[Primitive]) -> list[Statement]:
    if not isinstance(text, str):
        raise InputError(f"expected the text of some rules, not a {type(text).__name__}")
    statements = read_statements(text, primitives)
    for statement in statements[:-1]:
        if statement.condition is None:
            raise error_at(statement.outcome.token.line, "the 'else' line must come last")
    return statements


def _target(statements: list[Statement]) -> str:
    named = [(s.target, s.outcome.token.line) for s in statements if s.target is not None]
    for target, line in named:
        if target != named[0][0]:
            raise error_at(line, f"this sets {target!r}, but an earlier rule sets {named[0][0]!r}")
    return named[0][0] if named else RuleSet.target


def _has_formulas(statements: list[Statement]) -> bool:
    return any(statement.formula or statement.outcome.primitive for statement in statements)


def _used(statements: list[Statement]) -> tuple[Variable, ...]:
    roots: list[tuple[Expression, Type]] = [
        (s.condition, Boolean) for s in statements if s.condition
    ]
    if _has_formulas(statements):
        roots += [(statement.outcome, Number) for statement in statements]
    return variables_from_use(roots)


def _table_variables(table: Any, target: str, used: Sequence[Variable]) -> list[Variable]:
    from ...data.columns import infer_variables

    columns = {str(name) for name in getattr(table, "columns", ())}
    categorical = [v.name for v in used if v.categories and v.name in columns]
    with warnings.catch_warnings():  # Which columns a learner would leave out is no news here.
        warnings.filterwarnings("ignore", "left out")
        known = {variable.name: variable for variable in infer_variables(table, categorical)}
    known.pop(target, None)
    return [*known.values(), *(v for v in used if v.name in columns and v.name not in known)]


class _Builder:
    """Looks up the names in expressions, and gives each constant the type of its place."""

    def __init__(
        self,
        statements: list[Statement],
        variables: Iterable[Variable] | None,
        primitives: Sequence[Primitive],
    ) -> None:
        self.statements = statements
        self.variables = {
            v.name: v for v in (_used(statements) if variables is None else variables)
        }
        self.formulas = _has_formulas(statements)
        self.weighs = weigh in primitives

    def rules(self) -> list[Rule]:
        return [
            Rule(self._root(s.condition, Boolean, "a condition"), self.outcome(s.outcome))
            for s in self.statements
            if s.condition
        ]

    def outcome(self, part: Expression) -> Outcome:
        return self._root(part, Number, "a formula") if self.formulas else _literal(part.token)

    def _root(self, part: Expression, kind: Type, where: str) -> Tree:
        tree = self._tree(part)
        try:
            return require(tree, kind, where)
        except InputError as error:
            raise error_at(part.token.line, str(error)) from None

    def _tree(self, part: Expression) -> Tree:
        node, token = part.primitive, part.token
        if node is None:
            return Tree(self._variable(token) if token.kind in NAMES else _literal(token))
        if node in (equal, unequal, is_in, not_in) and len(part.operands) == 2:
            operands = self._compared(*part.operands)
        else:
            operands = list(map(self._tree, part.operands))
        try:
            return self._call(node, operands)
        except InputError as error:
            raise error_at(token.line, str(error)) from None

    def _call(self, node: Primitive, operands: list[Tree]) -> Tree:
        tree = operands[0]
        if len(operands) != node.arity:
            return checked_call(node, operands)
        if node in (is_in, not_in) and sort_of(tree) in (Sort.NUMBER, Sort.TRUTH):
            test, join = (equal, or_) if node is is_in else (unequal, and_)
            levels = require(operands[1], node.args[1], f"'{node.symbol}'").root.value
            levels = map(bool, levels) if sort_of(tree) is Sort.TRUTH else levels
            tests = [self._call(test, [tree, Tree(level)]) for level in levels]
            return reduce(lambda a, b: checked_call(join, [a, b]), tests)
        if node is multiply and tree.is_constant and not operands[1].is_constant:
            node = weigh if self.weighs or _type_of(operands[1]) is not Number else multiply
        places = list(zip(operands, node.args, strict=True))
        shared = {kind: _type_of(o) for o, kind in places if kind in GENERIC and not o.is_constant}
        return checked_call(node, [_typed(o, shared.get(kind, kind)) for o, kind in places])

    def _compared(self, left: Expression, right: Expression) -> list[Tree]:
        """The sides of an equality or a membership, where a value is read as the column needs."""
        if self._is_value(left) and not self._is_value(right) and right.token.kind != "set":
            return self._compared(right, left)[::-1]
        subject = self._tree(left)
        if right.token.kind == "set":
            levels = [self._level(member.token, subject) for member in right.operands]
            if len({isinstance(level, str) for level in levels}) > 1:
                raise error_at(right.token.line, "a set may hold text or numbers, not both")
            return [subject, Tree(tuple(levels))]
        if self._is_value(right):
            return [subject, Tree(self._level(right.token, subject))]
        return [subject, self._tree(right)]

    def _is_value(self, part: Expression) -> bool:
        token = part.token
        return not part.primitive and not (token.kind in NAMES and token.text in self.variables)

    def _level(self, token: Token, subject: Tree) -> Label:
        """A known category needs no quotes, and 1 and 0 serve for true and false."""
        if token.kind != "name" and token.text in getattr(subject.root, "categories", ()):
            return token.text
        if token.kind in NAMES:
            raise self._unknown(token, "; a category goes in quotes")
        value = _literal(token)
        truth = sort_of(subject) is Sort.TRUTH and value in (0, 1)
        if sort_of(subject) is Sort.TRUTH and token.kind == "number" and not truth:
            raise error_at(token.line, f"expected true or false, but found {token.text:.60}")
        return bool(value) if truth else value

    def _variable(self, token: Token) -> Variable:
        if token.text not in self.variables:
            raise self._unknown(token)
        return self.variables[token.text]

    def _unknown(self, token: Token, hint: str = "") -> InputError:
        names = list(self.variables)
        names = difflib.get_close_matches(token.text, names, 10, 0) if len(names) > 10 else names
        columns = ", ".join(map(repr, names)) + (", ..." if len(self.variables) > 10 else "")
        return error_at(token.line, f"no column {token.text!r:.60} among {columns}{hint}")


def _literal(token: Token) -> Label:
    if token.kind != "number":
        return {"true": True, "false": False}.get(token.kind, token.text)
    if not math.isfinite(float(token.text)) or len(token.text) > 400:
        raise error_at(token.line, f"the number {token.text:.60} is too large")
    return int(token.text) if token.text.lstrip("+-").isdigit() else float(token.text)


def _type_of(tree: Tree) -> Type:
    node = tree.root
    if node.ret not in GENERIC or node.ret not in getattr(node, "args", ()):
        return node.ret  # type: ignore[no-any-return]
    return _type_of(tree.operands[node.args.index(node.ret)])


def _typed(tree: Tree, kind: Type) -> Tree:
    if tree.is_constant and sort_of(tree) is Sort.NUMBER and issubclass(kind, Number | Category):
        return Tree(Constant(tree.root.value, kind))
    return tree
