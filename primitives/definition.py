"""A primitive: one numpy function with its types, its sympy form and its spellings."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from deap import gp

from .errors import InputError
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
        if self.ret is not Boolean and (infinite := np.isinf(result)).any():
            return np.where(infinite, np.nan, result)
        return result

    def _around_gaps(self, values: Sequence[Any]) -> Any:
        gap: Any = False
        plain = []
        for value, kind in zip(values, self.args, strict=True):
            if kind is not Categories:
                gap = gap | (value != value)
            plain.append(np.equal(value, 1) if kind is Boolean else value)
        result = self.function(*plain)
        return np.where(gap, np.nan, result) if np.any(gap) else result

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

    def __deepcopy__(self, memo: object) -> "Primitive":
        return self

    def __reduce__(self) -> tuple[Function, tuple[Any, ...]]:
        """Pickle by name where another process can import it, and by value otherwise."""
        import cloudpickle

        attribute = getattr(self.function, "__name__", "")
        importable = getattr(sys.modules.get(self.module), attribute, None) is self
        if importable and self.module != "__main__":
            return _imported, (self.module, attribute)
        options = ("symbol", "sympy", "spellings", "commutative", "sees_gaps")
        parts = (self.function, self.name), {option: getattr(self, option) for option in options}
        return _rebuilt, (cloudpickle.dumps(parts), self.args, self.ret)


def _imported(module: str, name: str) -> Any:
    return getattr(__import__(module, fromlist=[name]), name)


def _rebuilt(parts: bytes, args: Sequence[Type], ret: Type) -> Primitive:
    import cloudpickle

    (function, name), options = cloudpickle.loads(parts)
    return Primitive(function, name, args, ret, **options)


@overload
def primitive(function: Function, /, **options: Any) -> Primitive: ...
@overload
def primitive(**options: Any) -> Callable[[Function], Primitive]: ...
def primitive(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    symbol: str | None = None,
    sympy: Function | None = None,
    commutative: bool = False,
    sees_gaps: bool = False,
    **spellings: str,
) -> Primitive | Callable[[Function], Primitive]:
    """Turn an annotated, element-wise numpy function into a primitive.

    `symbol` prints it infix. `sympy` builds its symbolic form. `python=`, `sql=`, `c=` and
    `latex=` spell it in exports, with `{0}`, `{1}`... for the arguments. A gap in any argument
    gives a gap, unless `sees_gaps` hands them to the function as NaN.
    """

    def define(function: Function) -> Primitive:
        title = name or function.__name__
        args, ret = _signature(function, title)
        return Primitive(
            function,
            title,
            args,
            ret,
            symbol=symbol,
            sympy=sympy,
            spellings=spellings,
            commutative=commutative,
            sees_gaps=sees_gaps,
        )

    return define if function is None else define(function)


def _signature(function: Function, name: str) -> tuple[list[Type], Type]:
    signature = inspect.signature(function, eval_str=True)

    def value_type(annotation: Any, what: str) -> Type:
        annotation = BUILTIN.get(annotation, annotation)
        if not (isinstance(annotation, type) and issubclass(annotation, Value)):
            raise InputError(
                f"primitive {name}: annotate {what} with Number, Boolean, Category or your own type"
            )
        return annotation

    args = [value_type(p.annotation, p.name) for p in signature.parameters.values()]
    return args, value_type(signature.return_annotation, "the result")
