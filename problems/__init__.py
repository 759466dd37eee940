"""Benchmark problems as Gymnasium environments, and the base classes for your own."""

from .gym import named
from .multi_step import MultiStepProblem
from .names import catalogue, make
from .problem import Problem, noisy
from .single_step import SingleStepProblem
from .switch import switched

__all__ = [
    "MultiStepProblem",
    "Problem",
    "SingleStepProblem",
    "catalogue",
    "make",
    "named",
    "noisy",
    "switched",
]
