"""What every command shares: flags for reading tables, notes, and errors without a traceback."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from ..primitives.errors import InputError
from .reading.layout import Layout


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plain_flags(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plain_flags(super().get_params(ctx))


def _plain_flags(parameters: list[Any]) -> list[Any]:
    """Recent versions of typer show a flag as `--explain <bool>`, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap a function for typer. A parameter called `layout` becomes the flags of `Layout`."""
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    flags = inspect.signature(Layout).parameters if parameters.pop("layout", None) else {}

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        if flags:
            arguments["layout"] = Layout(**{name: arguments.pop(name) for name in flags})
        with _plain_messages():
            function(**arguments)
            sys.stdout.flush()

    merged = [p.replace(kind=p.KEYWORD_ONLY) for p in (*parameters.values(), *flags.values())]
    command.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in merged}
    return command


def note(message: object) -> None:
    print(f"note: {message}", file=sys.stderr)


@contextmanager
def _plain_messages() -> Iterator[None]:
    note_once = functools.lru_cache(maxsize=1000)(note)
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: note_once(str(message))
        try:
            yield
        except BrokenPipeError:
            raise  # The reader has seen enough, and typer exits quietly.
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
        except InputError as error:
            _fail(error)


def _fail(message: object) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    raise typer.Exit(1)
