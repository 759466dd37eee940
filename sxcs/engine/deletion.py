"""The shipped votes for deletion: by niche size and, after some experience, by low fitness."""

from dataclasses import dataclass
from functools import partial

from ..checks import breach, one_each
from ..primitives.types import Array
from . import kernels
from .parameters import Parameters
from .protocols import Deletion, Rules


def by_niche_size(patience: int, fraction: float, population: Rules) -> Array:
    return kernels.deletion_votes(population, patience, fraction)


def make_deletion(parameters: Parameters) -> Deletion:
    if not isinstance(parameters.deletion, str):
        return CheckedDeletion(parameters.deletion)
    patience = {"kovacs": int(parameters.deletion_threshold), "fitness": -1, "size": 2**62}
    return partial(
        by_niche_size, patience[parameters.deletion], float(parameters.deletion_fraction)
    )


@dataclass(frozen=True)
class CheckedDeletion:
    own: Deletion

    def __call__(self, population: Rules) -> Array:
        votes = one_each("deletion", self.own, "a vote", self.own(population), population)
        if not votes.any():
            raise breach("deletion", self.own, "some vote above zero", votes)
        return votes
