"""Ctrl-C between trials rather than in the middle of one, so that the model stays whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .progress import Watch


@contextmanager
def gentle_interrupt(watch: Watch) -> Iterator[None]:
    """The first Ctrl-C stops the run at its next check; a second one stops the program."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return

    def stop(*_: object) -> None:
        watch.stopped_by = "interrupt"
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
