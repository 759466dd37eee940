"""Which parts the parameters call for."""

from ..primitives.errors import InputError
from .credit import Credit, Rehearsal
from .fitness import SCHEMES, Accuracy
from .judge import Judge
from .linear import LinearCredit, LinearRehearsal
from .memory import Memory
from .parameters import Parameters
from .population import Population


def evaluators(
    parameters: Parameters, population: Population, memory: Memory, judge: Judge
) -> tuple[Credit, Accuracy]:
    """What gives rules their predictions and errors, and what gives them their fitness."""
    credit = Rehearsal if parameters.rehearsal else Credit
    if parameters.prediction == "linear":
        if parameters.fitness == "strength":
            raise InputError('a strength is one number, so it needs prediction="constant"')
        credit = LinearRehearsal if parameters.rehearsal else LinearCredit
    fitness = SCHEMES[parameters.fitness]
    return credit(parameters, population, memory, judge), fitness(parameters, population, judge)
