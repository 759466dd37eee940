"""What an experiment is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Finding(NamedTuple):
    """One measured figure, beside the published one or the exact optimum where there is one."""

    what: str
    ours: str
    reference: str = ""


@dataclass(frozen=True)
class Runs:
    """How many seeds to run, if not the experiment's own number, and on how many workers."""

    seeds: int | None = None
    jobs: int | None = None

    def over_seeds(self, run: Callable[[int], Result], usual: int = 5) -> list[Result]:
        from joblib import Parallel, delayed

        seeds = range(self.seeds or usual)
        return list(Parallel(n_jobs=self.jobs)(delayed(run)(seed) for seed in seeds))


Experiment = Callable[[Runs], list[Finding]]
