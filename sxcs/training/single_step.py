"""Training on a problem whose trials are single steps, and scoring the greedy policy."""

import numpy as np

from ..engine.controller import Controller
from ..primitives.inputs import Inputs
from ..primitives.types import Array
from ..problems import SingleStepProblem


def explore(controller: Controller, problem: SingleStepProblem, trials: int) -> None:
    for _ in range(trials):
        observation, _ = problem.reset()
        controller.learn(problem.step(controller.act(observation))[1])


def accuracy(controller: Controller, problem: SingleStepProblem, observations: Array) -> float:
    """The share of inputs on which the greedy action is a best one."""
    predictions = controller.predictions(as_inputs(controller, observations))
    chosen = np.nan_to_num(predictions, nan=-np.inf).argmax(axis=1)
    payoffs = problem.payoffs(observations)
    return float((payoffs[np.arange(len(chosen)), chosen] == payoffs.max(axis=1)).mean())


def as_inputs(controller: Controller, observations: Array) -> Inputs:
    memory = controller.memory
    values = np.array([memory.encode(observation) for observation in observations]).T.copy()
    columns = {variable.name: values[i] for i, variable in enumerate(memory.variables)}
    return Inputs(columns, len(observations), memory.vocabulary)
