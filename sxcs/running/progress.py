"""Watching a run: its learning curve, and the reasons to stop early, Ctrl-C among them."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class Progress(NamedTuple):
    trials: int
    budget: int
    seconds: float
    macroclassifiers: int
    score: float


PHASES = logging.getLogger("sxcs.progress")
Callback = Callable[[Progress], bool | None]


@dataclass
class Watch:
    """`stopped_by` stays "budget" unless something else ends the run first."""

    budget: int | None  # None leaves it to the trainer.
    time_limit: float | None = None
    callback: Callback | None = None
    curve: list[Progress] = field(default_factory=list)
    stopped_by: str = "budget"
    started: float = field(default_factory=lambda: time.monotonic())

    def out_of_time(self) -> bool:
        if self.time_limit is not None and time.monotonic() - self.started > self.time_limit:
            self.stopped_by = "time limit"
        return self.stopped_by != "budget"

    def deadline(self, share: float, least: float = 0.0) -> Callable[[], bool]:
        """A test of whether to stop a phase: on Ctrl-C, or at this share of the time limit.

        Either way the phase gets `least` seconds from now.
        """
        earliest = time.monotonic() + least

        def is_past() -> bool:
            now, limit = time.monotonic(), self.time_limit
            if now < earliest or self.stopped_by == "interrupt":
                return now >= earliest
            if late := limit is not None and now > self.started + share * limit:
                self.stopped_by = "time limit"
            return late

        return is_past

    def enter(self, phase: str) -> None:
        """Log what the run is doing now, for a progress display."""
        PHASES.info(phase)

    def report(self, trials: int, macroclassifiers: int, score: float) -> bool:
        """Note a point of the curve, and say whether to stop."""
        seconds = time.monotonic() - self.started
        self.curve.append(
            Progress(trials, self.budget or 0, seconds, macroclassifiers, float(score))
        )
        try:
            if self.callback and self.callback(self.curve[-1]):
                self.stopped_by = "callback"
        except KeyboardInterrupt:
            self.stopped_by = "interrupt"
        return self.out_of_time()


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
