"""Arguments and flags that several commands take, and how they are read."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from ..primitives.errors import InputError

TableFile = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, TSV, Parquet or xlsx; - is standard input.")
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A saved model, or a text file of rules.")
]
Target = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The true answers, if not in the rules' own target."),
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to the screen.")]
PrimitivesFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.py", help="Run this file and use its primitives and value types."),
]
Weight = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Count each row by its number in this column.")
]

CONDITIONS = "tree (the default), messy, ternary, interval or unordered."


def flag(panel: str, metavar: str | None, help: str, *names: str, **options: Any) -> Any:
    """An option that `--help` lists under the heading `panel`."""
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **options)


def check_jobs(jobs: int | None) -> None:
    if jobs == 0:
        raise InputError("--jobs cannot be 0: give a number of processes, or -1 for one a core")


def workers(scheduler: str | None) -> AbstractContextManager[Any]:
    """What `--scheduler` asks for. joblib is slow to import, so it waits until needed."""
    if scheduler is None:
        return nullcontext()
    from ..running.cluster import cluster

    return cluster(scheduler)
