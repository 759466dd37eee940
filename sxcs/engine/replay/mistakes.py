"""Finding the remembered trials that the population now gets wrong, so as to replay them.

Once most of a problem is learned, what is left lies in rare niches that new trials seldom reach.
"""

from random import Random

import numpy as np

from .. import kernels
from ..fitness import Accuracy
from ..statistics import CALM

INTERVAL = 256  # Trials between checks, while the memory is small.


def is_due(fitness: Accuracy, time: int) -> bool:
    statistics = fitness.statistics
    interval = INTERVAL << max(0, (statistics.memory.size // (16 * INTERVAL)).bit_length() - 1)
    return time % interval == 0 and statistics.surprise < CALM


def mistakes(fitness: Accuracy, rng: Random) -> list[list[int]]:
    """Some slots, each with an action whose payoff there is far from its prediction."""
    population, statistics, memory = (
        fitness.population,
        fitness.statistics,
        fitness.statistics.memory,
    )
    arrays = np.zeros((memory.size, 2, len(memory.payoffs)))
    kernels.prediction_arrays(
        population.rules, population.clauses, memory.clauses.truth, fitness.weighting, arrays
    )
    errors = np.abs(arrays[:, 0] - memory.payoffs[:, : memory.size].T)
    wrong = np.argwhere(errors > 2 * statistics.tolerance).tolist()
    return rng.sample(wrong, min(len(wrong), max(INTERVAL // 4, memory.size // 64)))
