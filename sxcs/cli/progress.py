"""A progress bar on standard error, when that is a terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..running.progress import PHASES


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[Any], None] | None]:
    """A callback for a learner, or None where nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from numba.core import event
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

        class Compiling(event.Listener):  # type: ignore[misc]
            def on_start(self, _: object) -> None:
                bar.update(task, phase="compiling, which only the first run has to do")

            def on_end(self, _: object) -> None:
                pass

        class Phases(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                bar.update(task, phase=record.getMessage())

        level = PHASES.level
        PHASES.setLevel(logging.INFO)
        PHASES.addHandler(handler := Phases())
        try:
            with event.install_listener("numba:compile", Compiling()):
                yield show
        finally:
            PHASES.removeHandler(handler)
            PHASES.setLevel(level)
