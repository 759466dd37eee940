"""Which parts the parameters call for."""

from .credit import Credit, Rehearsal
from .fitness import SCHEMES, Accuracy
from .judge import Judge
from .memory import Memory
from .parameters import Parameters
from .population import Population


def evaluators(
    parameters: Parameters, population: Population, memory: Memory, judge: Judge
) -> tuple[Credit, Accuracy]:
    """What gives rules their predictions and errors, and what gives them their fitness."""
    credit = Rehearsal if parameters.rehearsal else Credit
    fitness = SCHEMES[parameters.fitness]
    return credit(parameters, population, memory, judge), fitness(parameters, population, judge)
