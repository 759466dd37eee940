"""The one check that a problem has the sensors and actions that something was made for."""

from collections.abc import Sequence
from typing import Any

from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..problems import Problem
from ..problems.gym import as_problem


def fitting(env: Any, sensors: Sequence[Variable], actions: int, owner: object) -> Problem:
    problem, kind = as_problem(env), type(owner).__name__
    mine, theirs = (
        [(variable.name, variable.categories) for variable in variables]
        for variables in (sensors, problem.variables)
    )
    if mine != theirs or actions != len(problem.actions):
        raise InputError(
            f"this {kind} was made for other sensors or actions: make one with {kind}.for_problem"
        )
    return problem
