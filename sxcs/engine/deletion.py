"""The shipped votes for deletion: by niche size and, after some experience, by low fitness."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..checks import breach, one_each
from ..primitives.types import Array
from . import kernels
from .parameters import Parameters
from .protocols import Deletion, Rules


def by_niche_size(patience: int, fraction: float, population: Rules) -> Array:
    return kernels.deletion_votes(population, patience, fraction)


def patience(parameters: Parameters) -> int:
    """The experience past which low fitness counts against a rule."""
    schemes = {"kovacs": int(parameters.deletion_threshold), "fitness": -1, "size": 2**62}
    return schemes[parameters.deletion]


def make_deletion(parameters: Parameters) -> Deletion:
    """It is given the free rows too, and has no vote for them."""
    if not isinstance(parameters.deletion, str):
        return CheckedDeletion(parameters.deletion)
    return partial(by_niche_size, patience(parameters), float(parameters.deletion_fraction))


@dataclass(frozen=True)
class CheckedDeletion:
    own: Deletion

    def __call__(self, population: Rules) -> Array:
        living, votes = population["numerosity"].nonzero()[0], np.zeros(len(population))
        rules = population.take(living)
        votes[living] = one_each("deletion", self.own, "a vote", self.own(rules), rules)
        if not votes.any():
            raise breach("deletion", self.own, "some vote above zero", votes[living])
        return votes
