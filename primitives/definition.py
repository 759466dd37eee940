"""A primitive: one numpy function with its types, its sympy form and its spellings."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, overload

import numpy as np
from deap import gp

from .errors import InputError
from .pickling import ByValue, importable
from .types import BUILTIN, Array, Boolean, Categories, Type, Value

Function = Callable[..., Any]


class Primitive(gp.Primitive):  # type: ignore[misc]
    """A function that conditions may use. Make one with `@primitive`."""

    name: str
    arity: int
    args: list[Type]
    ret: Type

    def __init__(
        self,
        function: Function,
        name: str,
        args: Sequence[Type],
        ret: Type,
        *,
        symbol: str | None = None,
        sympy: Function | None = None,
        spellings: Mapping[str, str] | None = None,
        commutative: bool = False,
        sees_gaps: bool = False,
    ) -> None:
        super().__init__(name, list(args), ret)
        self.function = function
        self.symbol = symbol
        self.sympy = sympy
        self.spellings = dict(spellings or {})
        self.commutative = commutative
        self.sees_gaps = sees_gaps
        self.module: str = getattr(function, "__module__", None) or ""
        self.shipped = self.module.startswith("sxcs.primitives.")
        self.__doc__ = function.__doc__

    def __call__(self, *values: Any) -> Array:
        """Apply the function. The result is floats: NaN is a gap, and 1 and 0 are truth values."""
        with np.errstate(all="ignore"):
            result = self.function(*values) if self.sees_gaps else self._around_gaps(values)
        result = np.asarray(result, dtype=np.float64)
        if self.ret is not Boolean and np.count_nonzero(infinite := np.isinf(result)):
            return np.where(infinite, np.nan, result)
        return result

    def _around_gaps(self, values: Sequence[Any]) -> Any:
        gap: Any = False
        plain = []
        for value, kind in zip(values, self.args, strict=True):
            if kind is not Categories and np.count_nonzero(absent := value != value):
                gap = gap | absent
            plain.append(np.equal(value, 1) if kind is Boolean else value)
        if gap is False:
            return self.function(*plain)
        if self.shipped:
            return np.where(gap, np.nan, self.function(*plain))
        # A user's function never meets a gap: a NaN among text would break most.
        result, known = np.full(np.shape(gap), np.nan), np.logical_not(gap)
        if known.any():
            result[known] = self.function(*[np.broadcast_to(v, known.shape)[known] for v in plain])
        return result

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Primitive)
            and self.name == other.name
            and self.shipped == other.shipped
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"

    def __copy__(self) -> "Primitive":
        return self

    def __deepcopy__(self, memo: object) -> "Primitive":
        return self

    def __reduce__(self) -> tuple[Function, tuple[Any, ...]]:
        """Pickle by name where another process can import it, and by value otherwise."""
        attribute = getattr(self.function, "__name__", "")
        if importable(self, self.module, attribute):
            return _imported, (self.module, attribute)
        options = ("symbol", "sympy", "spellings", "commutative", "sees_gaps")
        parts = self.function, self.name, self.args, self.ret
        return _rebuilt, (ByValue((parts, {name: getattr(self, name) for name in options})),)


def _imported(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def _rebuilt(state: tuple[tuple[Any, ...], dict[str, Any]]) -> Primitive:
    parts, options = state
    return Primitive(*parts, **options)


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
    **spellings: str,
) -> Primitive | Callable[[Function], Primitive]:
    """Turn an element-wise numpy function into a primitive, trying it out first.

    Types come from its annotations, or from `args` and `returns`; a lambda needs those and a
    `name`. `symbol` prints it infix. `sympy` builds its symbolic form. `python=`, `sql=`, `c=` and
    `latex=` spell it in exports, with `{0}`, `{1}`... for the arguments. A gap in any argument
    gives a gap, unless `sees_gaps` hands them to the function as NaN.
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
            from .probe import probe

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
