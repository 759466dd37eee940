"""`@primitive`: reading a function's types, and trying it out."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, overload

from .definition import Function, Primitive, Spelling
from .errors import InputError
from .probe import probe
from .types import BUILTIN, Type, Value


@overload
def primitive(function: Function, /, **options: Any) -> Primitive: ...
@overload
def primitive(**options: Any) -> Callable[[Function], Primitive]: ...
def primitive(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    args: Sequence[type] | None = None,
    returns: type | None = None,
    symbol: str | None = None,
    sympy: Function | None = None,
    commutative: bool = False,
    sees_gaps: bool = False,
    **spellings: Spelling,
) -> Primitive | Callable[[Function], Primitive]:
    """Turn an element-wise numpy function into a primitive, trying it out first.

    Types come from its annotations, or from `args` and `returns`; a lambda needs those and a
    `name`. `symbol` prints it infix. `sympy` builds its symbolic form. `python=`, `sql=`, `c=` and
    `latex=` spell it in exports, with `{0}`, `{1}`... for the arguments; a dialect's name, such as
    `postgres=`, overrides `sql=`. A gap in any argument gives a gap, unless `sees_gaps` hands them
    to the function as NaN.
    """

    def define(function: Function) -> Primitive:
        if not callable(function):
            raise InputError(f"primitive needs a function, not {function!r}; give a name as name=")
        title = name or getattr(function, "__name__", "<unnamed>")
        defined = Primitive(
            function,
            title,
            *_signature(function, title, args, returns),
            symbol=symbol,
            sympy=sympy,
            spellings=spellings,
            commutative=commutative,
            sees_gaps=sees_gaps,
        )
        if not defined.shipped:  # The tests probe those, so that no import has to.
            probe(defined)
        return defined

    return define if function is None else define(function)


def _signature(
    function: Function, name: str, args: Sequence[Any] | None, returns: Any
) -> tuple[list[Type], Type]:
    def value_type(annotation: Any, what: str) -> Type:
        kind = BUILTIN.get(annotation, annotation) if isinstance(annotation, type) else None
        if kind is None or not issubclass(kind, Value):
            raise InputError(
                f"primitive {name}: annotate {what} with Number, Boolean, Category or a subclass "
                "of Number, or list such types in args= and returns="
            )
        return kind

    if args is not None and not isinstance(args, list | tuple):
        raise InputError(f"primitive {name}: args must be a list with a type for each argument")
    annotated = [(kind, f"argument {number}") for number, kind in enumerate(args or (), 1)]
    if args is None or returns is None:
        try:
            signature = inspect.signature(function, eval_str=True)
        except (AttributeError, NameError, ValueError) as error:
            raise InputError(
                f"primitive {name}: its types cannot be read ({error}); give args= and returns="
            ) from error
        returns = returns or signature.return_annotation
        if args is None:
            annotated = [(p.annotation, p.name) for p in _parameters(signature, name)]
    return [value_type(*pair) for pair in annotated], value_type(returns, "the result")


def _parameters(signature: inspect.Signature, name: str) -> list[inspect.Parameter]:
    """The parameters that a tree fills. Keyword-only ones keep their defaults."""
    parameters = signature.parameters.values()
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise InputError(f"primitive {name}: *args has no fixed arity; list the types in args=")
    return [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
