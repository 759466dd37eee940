"""What sort of value a tree gives, and the checks on trees that come from a file."""

from collections.abc import Iterable
from enum import Enum

from ..primitives import basic, extra
from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.infix import infix
from ..primitives.terminals import Constant, Variable
from ..primitives.tree import Tree
from ..primitives.types import Boolean, Categories, Category, Type, Value

MAX_DEPTH = 200

SHIPPED = {
    node.name: node
    for module in (basic, extra)
    for node in vars(module).values()
    if isinstance(node, Primitive)
}


class Sort(Enum):
    """Coarser than a type: an angle and a price are both numbers."""

    TRUTH = "true or false"
    NUMBER = "a number"
    TEXT = "text"
    CODE = "a numbered category"
    UNLISTED = "a category"  # Its values are not known, so they may be text or numbers.
    SET = "a set"


def sort_of(tree: Tree) -> Sort:
    node = tree.root
    if isinstance(node, Constant):
        sorts = {bool: Sort.TRUTH, str: Sort.TEXT, tuple: Sort.SET}
        return sorts.get(type(node.value), Sort.NUMBER)
    if isinstance(node, Variable) and issubclass(node.ret, Category):
        return Sort.TEXT if node.is_text else Sort.CODE if node.categories else Sort.UNLISTED
    if node.ret is Value and Value in getattr(node, "args", ()):
        return sort_of(tree.operands[node.args.index(Value)])
    if issubclass(node.ret, Category):
        return Sort.CODE
    return Sort.TRUTH if issubclass(node.ret, Boolean) else Sort.NUMBER


def require(tree: Tree, kind: Type, where: str) -> Tree:
    """The tree, if it can stand where a value of this type belongs."""
    sort = sort_of(tree)
    if kind is Value:
        wanted, fits = "one value", sort is not Sort.SET
    elif issubclass(kind, Category):
        wanted = "a category"
        fits = sort not in (Sort.TRUTH, Sort.SET) and (sort is not Sort.NUMBER or tree.is_constant)
    else:
        needed = {Boolean: Sort.TRUTH, Categories: Sort.SET}.get(kind, Sort.NUMBER)
        wanted, fits = needed.value, sort is needed
    if not fits:
        raise InputError(f"{where} needs {wanted}, but {infix(tree)} is {sort.value}")
    return tree


def checked_call(node: Primitive, operands: list[Tree]) -> Tree:
    """A primitive applied to some operands, if it can take them."""
    title = f"'{node.symbol or node.name}'"
    if len(operands) != node.arity:
        raise InputError(f"{title} takes {node.arity} argument(s), not {len(operands)}")
    for operand, kind in zip(operands, node.args, strict=True):
        require(operand, kind, title)
    alike = [operand for operand, kind in zip(operands, node.args, strict=True) if kind is Value]
    if node in (basic.is_in, basic.not_in):
        alike = [operands[0], *map(Tree, operands[1].root.value)]
    for other in alike[1:]:
        if not _comparable({sort_of(alike[0]), sort_of(other)}):
            raise InputError(
                f"cannot compare {infix(alike[0])}, which is {sort_of(alike[0]).value}, "
                f"with {infix(other)}, which is {sort_of(other).value}"
            )
    tree = Tree(node, *operands)
    if tree.depth > MAX_DEPTH:
        raise InputError(f"an expression may be at most {MAX_DEPTH} levels deep; split the rule")
    return tree


def custom_primitives(trees: Iterable[Tree]) -> list[Primitive]:
    """The user's own primitives in some trees, in order of appearance."""
    nodes = (node for tree in trees for node in tree if isinstance(node, Primitive))
    return list(dict.fromkeys(node for node in nodes if not node.shipped))


def _comparable(sorts: set[Sort]) -> bool:
    if Sort.UNLISTED in sorts:
        return Sort.TRUTH not in sorts
    return len(sorts) == 1 or sorts == {Sort.NUMBER, Sort.CODE}
