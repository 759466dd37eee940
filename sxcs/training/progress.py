"""Watching a run: its learning curve, and the reasons to stop early."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class Progress(NamedTuple):
    trials: int
    budget: int
    seconds: float
    macroclassifiers: int
    score: float


Callback = Callable[[Progress], bool | None]


@dataclass
class Watch:
    """`stopped_by` stays "budget" unless something else ends the run first."""

    budget: int | None  # None leaves it to the trainer.
    time_limit: float | None = None
    callback: Callback | None = None
    curve: list[Progress] = field(default_factory=list)
    stopped_by: str = "budget"
    started: float = field(default_factory=time.monotonic)

    def out_of_time(self) -> bool:
        if self.time_limit is not None and time.monotonic() - self.started > self.time_limit:
            self.stopped_by = "time limit"
        return self.stopped_by != "budget"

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
