"""Published experiments. Each module here may list some in `EXPERIMENTS`."""

import difflib
import pkgutil
from importlib import import_module

from ..primitives.errors import InputError
from .base import Experiment


def experiments() -> dict[str, Experiment]:
    modules = [
        import_module(f".{found.name}", __name__) for found in pkgutil.iter_modules(__path__)
    ]
    return {name: run for m in modules for name, run in getattr(m, "EXPERIMENTS", {}).items()}


def find(name: str) -> Experiment:
    known = experiments()
    if name not in known:
        hint = "".join(f" The nearest is {n}." for n in difflib.get_close_matches(name, known, 1))
        raise InputError(
            f"There is no experiment called {name!r}.{hint} `sxcs reproduce` lists all."
        )
    return known[name]


def describe(experiment: Experiment) -> str:
    return (experiment.__doc__ or "").strip().partition("\n")[0]
