"""CPU time spent learning, without the time that numba takes to compile or load its kernels."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Stopwatch(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.get_ident()
        self._depth = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        self.seconds -= time.thread_time()
        with event.install_listener("numba:compiler_lock", self):
            yield
        self.seconds += time.thread_time()

    def on_start(self, event: object) -> None:
        if threading.get_ident() == self._thread:
            self.seconds += time.thread_time() * (self._depth == 0)
            self._depth += 1

    def on_end(self, event: object) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            self.seconds -= time.thread_time() * (self._depth == 0)
