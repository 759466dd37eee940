"""A C99 source file with `struct row` and `predict`."""

import re
from collections.abc import Sequence

from ...conditions.sorts import Sort, sort_of
from ...primitives import basic
from ...primitives.definition import Primitive
from ...primitives.errors import InputError
from ...primitives.infix import COMPARES
from ...primitives.terminals import Literal, Variable
from ...primitives.tree import Tree
from ..rule import Outcome
from ..ruleset import RuleSet
from .program import Program
from .spelling import Code, Names, joined, number, remark, spell
from .text import legend

_HEAD = """#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Fusing a * b + c into one step would round it differently. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
"""
_SUPPORT = {
    "checked": """/* An overflow is a gap. */
static inline double checked(double value) { return isinf(value) ? NAN : value; }
""",
    "known": """/* 1 for true, 0 for false, and a gap for neither. */
static inline double known(bool yes, bool no) { return yes ? 1.0 : no ? 0.0 : NAN; }
""",
    "same": """static inline bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}
""",
}
# The keywords of C and C++, and the lower-case macros of common compilers and headers.
_RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex
    concept const const_cast consteval constexpr constinit continue decltype default delete do
    double dynamic_cast else enum errno explicit export extern false float for friend goto i386 if
    imaginary inline int linux long math_errhandling mutable namespace new noexcept noreturn not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    restrict return short signed sizeof static static_assert static_cast stderr stdin stdout struct
    switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual
    union unix unsigned using virtual void volatile wchar_t while xor xor_eq
"""
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n", ord("?"): "\\?"}


def render(rules: RuleSet) -> str:
    program = _C(rules)
    fields = [
        f"    {_declared(program.is_text(Tree(variable)), program.fields[variable.name])};"
        f" /* {_commented(variable)} */"
        for variable in rules.used_variables
    ]
    struct = [
        "/* A gap is NAN, or NULL for text. True is 1, false is 0, and text is UTF-8. */",
        "struct row {",
        *(fields or ["    char unused;"]),
        "};\n",
    ]
    lines = [f"{program.result}predict(const struct row *row)", "{"]
    for position, outcome in enumerate(rules.outcomes):
        if note := remark(rules, position):
            lines.append(f"    /* {note} */")
        if position < len(rules):
            lines.append(f"    if ({program.holds(rules[position].condition).text})")
        lines.append(f"{'    ' * (1 + (position < len(rules)))}return {program.answer(outcome)};")
    if not fields:
        lines.insert(2, "    (void)row;")
    blocks = [*(source for _, source in program.functions.values()), "\n".join([*lines, "}\n"])]
    support = [source for name, source in _SUPPORT.items() if f"{name}(" in "".join(blocks)]
    title = "\n * ".join(
        ["/* Rules exported by sxcs. Compile without -ffast-math.", *legend(rules)]
    )
    return "\n".join([f"{title} */\n", _HEAD, "\n".join(struct), *support, *blocks])


class _C(Program):
    language, finite = "c", "checked"

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(_Prefixed(()))
        names = Names(_RESERVED.split())
        self.fields = {v.name: names.fresh(v.name) for v in rules.used_variables}
        kinds = set(map(type, rules.outcomes))
        self.result = "const char *" if str in kinds else "double "
        if kinds <= {bool, int}:
            self.result = "long long " if int in kinds else "bool "
        # A category with no listed values is text, unless it is compared with a number.
        self.numbered = {
            operand.root
            for tree in rules.trees
            for _, part in tree.subtrees()
            if any(map(_is_numeric, part.operands))
            for operand in part.operands
            if part.root in basic.COMPLEMENT
        }

    def answer(self, outcome: Outcome) -> str:
        if isinstance(outcome, Tree):
            return self.value(outcome).text
        return self.literal(str(outcome) if "char" in self.result else outcome).text

    def literal(self, value: Literal) -> Code:
        if isinstance(value, tuple):
            raise InputError("C has no sets, so a primitive that takes one cannot be exported to c")
        return Code(_string(value)) if isinstance(value, str) else number(repr(value).lower())

    def variable(self, variable: Variable) -> Code:
        return Code(f"row->{self.fields[variable.name]}")

    def is_text(self, tree: Tree) -> bool:
        sort = sort_of(tree)
        return sort is Sort.TEXT or (sort is Sort.UNLISTED and tree.root not in self.numbered)

    def compare(self, node: Primitive, left: Tree, right: Tree) -> Code:
        if node in (basic.is_in, basic.not_in):
            inside = node is basic.is_in
            test, join = (basic.equal, basic.or_) if inside else (basic.unequal, basic.and_)
            return joined(join, "c", [self.compare(test, left, Tree(v)) for v in right.root.value])
        if not self.is_text(left):
            return super().compare(node, left, right)
        same = Code(f"same({self.value(left).text}, {self.value(right).text})")
        return same if node is basic.equal else spell(basic.not_, "c", [same])

    def missing(self, tree: Tree, wanted: bool) -> Code:
        if self.is_text(tree):
            return Code(f"{self.value(tree).text} {'==' if wanted else '!='} NULL", COMPARES)
        return super().missing(tree, wanted)

    def define(self, name: str, node: Primitive, texts: Sequence[bool]) -> str:
        parameters, body, strict = self.parameters(node)
        lines = [f"static double {name}({', '.join(map(_declared, texts, parameters))})", "{"]
        if strict:
            gaps = [f"!{p}" if t else f"isnan({p})" for p, t in zip(parameters, texts, strict=True)]
            lines += [f"    if ({' || '.join(gaps)})", "        return NAN;"]
        return "\n".join([*lines, f"    return checked({body.text});", "}\n"])


class _Prefixed(Names):
    """Function names that cannot meet those of the C library."""

    def fresh(self, name: str) -> str:
        return super().fresh(f"sxcs_{name}")


def _is_numeric(tree: Tree) -> bool:
    if sort_of(tree) is Sort.SET:
        return not isinstance(tree.root.value[0], str)
    return sort_of(tree) in (Sort.NUMBER, Sort.CODE)


def _declared(is_text: bool, name: str) -> str:
    return f"const char *{name}" if is_text else f"double {name}"


def _string(text: str) -> str:
    """A string literal in plain ASCII. `?` is escaped since two of them can start a trigraph."""
    if "\0" in text:
        raise InputError(f"cannot export {text!r} to c, where a NUL character ends the text")
    escaped = (_ESCAPES.get(b, chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in text.encode())
    return f'"{"".join(escaped)}"'


def _commented(variable: Variable) -> str:
    return re.sub(r"(?<=\*)/|/(?=\*)", r"\\057", _string(variable.name.replace("\0", " ")))
