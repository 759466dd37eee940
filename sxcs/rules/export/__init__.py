"""Rule sets in other languages and documents.

To add a format, add a module with `FORMATS = {"name": render}`, where `render` takes a `Model` and
any options by keyword. Modules whose names start with an underscore are what the formats share.
"""

import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from ...primitives.errors import InputError
from ..model import Model


@cache
def formats() -> dict[str, Callable[..., str]]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    modules = [import_module(f".{name}", __name__) for name in names]
    modules.sort(key=lambda module: -len(module.FORMATS))  # Documents first, then languages.
    return {name: write for module in modules for name, write in module.FORMATS.items()}


def render(rules: Model, to: str, **options: Any) -> str:
    write = formats().get(str(to).lower())
    if write is None:
        raise InputError(f"cannot export to {to!r}; choose from {', '.join(formats())}")
    options = {name: value for name, value in options.items() if value is not None}
    for name in options:
        if name not in inspect.signature(write).parameters:
            takers = [f for f, w in formats().items() if name in inspect.signature(w).parameters]
            hint = f"; it is for {' and '.join(takers)}" if takers else ""
            raise InputError(f"the option {name} does not apply to {to}{hint}")
    return write(rules, **options)
