"""Which parts the parameters call for."""

from collections.abc import Sequence

from ..memory.memory import Memory
from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from .credit import Credit, Rehearsal
from .fitness import SCHEMES, Accuracy
from .internal_state.annealed_register import AnnealedRegister
from .internal_state.base import InternalState, Window
from .internal_state.xcsm import EvolvedRegister
from .parameters import Parameters
from .population import Population
from .statistics import PayoffStatistics
from .xcsf.credit import LinearCredit, LinearRehearsal


def internal_state(
    parameters: Parameters, sensors: Sequence[Variable], actions: int
) -> InternalState:
    bits, search = parameters.register_bits, parameters.register_search
    if not bits:
        return Window(sensors, parameters.history) if parameters.history else InternalState(sensors)
    if parameters.history:
        raise InputError("give register_bits or history, not both")
    if parameters.prediction != "constant" or parameters.fitness == "strength":
        raise InputError(
            "a register needs constant predictions and fitness by accuracy: set register_bits=0"
        )
    if search == "review":
        if not (parameters.review and parameters.fitness == "confidence"):
            raise InputError(
                'register_search="review" needs the reviews of the default preset: '
                'leave review and fitness as they are there, or use preset="classic"'
            )
        return AnnealedRegister(sensors, bits)
    if parameters.rehearsal or parameters.repair:
        raise InputError(
            f'register_search="{search}" works without rehearsal and repair: use preset="classic"'
        )
    return EvolvedRegister(sensors, bits, actions, wander=search == "xcsm")


def evaluators(
    parameters: Parameters, population: Population, memory: Memory, statistics: PayoffStatistics
) -> tuple[Credit, Accuracy]:
    """What gives rules their predictions and errors, and what gives them their fitness."""
    credit = Rehearsal if parameters.rehearsal else Credit
    if parameters.prediction == "linear":
        if parameters.fitness == "strength":
            raise InputError('a strength is one number, so it needs prediction="constant"')
        credit = LinearRehearsal if parameters.rehearsal else LinearCredit
    fitness = SCHEMES[parameters.fitness]
    return credit(parameters, population, memory, statistics), fitness(
        parameters, population, statistics
    )
