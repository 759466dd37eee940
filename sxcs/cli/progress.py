"""A progress bar on standard error, when that is a terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from ..running.progress import PHASES
from .command import note

COMPILING = "compiling, which only the first run has to do"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[Any], None] | None]:
    """A callback for a learner, or None where nobody is watching."""
    if not sys.stderr.isatty():
        with _when_compiling(_note_compiling):
            yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        title,
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[phase]} {task.description}"),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, phase="starting")

        def show(progress: Any) -> None:
            figures = f"{progress.trials:,} trials, {progress.macroclassifiers:,} macroclassifiers"
            bar.update(
                task,
                completed=progress.trials,
                total=progress.budget,
                description=f"({figures}, score {progress.score:.3g})",
            )

        class Phases(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                bar.update(task, phase=record.getMessage())

        level = PHASES.level
        PHASES.setLevel(logging.INFO)
        PHASES.addHandler(handler := Phases())
        try:
            with _when_compiling(lambda: bar.update(task, phase=COMPILING)):
                yield show
        finally:
            PHASES.removeHandler(handler)
            PHASES.setLevel(level)


@cache
def _note_compiling() -> None:
    note(COMPILING)


@contextmanager
def _when_compiling(tell: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    class Compiling(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            tell()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Compiling()):
        yield
