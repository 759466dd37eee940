"""A controller's state as JSON values, from which it goes on exactly as it would have."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from random import Random
from typing import Any

import numpy as np

from ..conditions.sorts import SHIPPED
from ..primitives.definition import Primitive
from ..primitives.errors import InputError
from ..primitives.types import Array, Type
from ..rules import codec
from ..search.objective import Objective
from .controller import Controller
from .parameters import Parameters
from .trial import Trial

JUDGE_STATE = ("trials", "firsts", "system_error", "surprise", "recent_surprise")


def snapshot(controller: Controller) -> dict[str, Any]:
    """A step that still waits for its payoff is in it only where there is internal state."""
    memory, population, keeper = controller.memory, controller.population, controller.stock
    language, living = controller.representation.language, population.living()
    records, sequential = population.rules[living], controller.statistics.sequential
    conditions = [population.conditions[rule] for rule in living.tolist()]
    return {
        "parameters": asdict(controller.parameters),
        "variables": [codec.variable_to_json(variable) for variable in controller.state.sensors],
        "internal": _internal_state(controller),
        "primitives": [p.name if p.shipped else {"custom": p.name} for p in language.primitives],
        "random": controller.rng.getstate()[1],
        "time": controller.time,
        "judge": {name: getattr(controller.statistics, name) for name in JUDGE_STATE},
        "sequential": sequential,
        "objective": controller.statistics.objective,
        "credit": controller.credit.snapshot(),
        "review": controller.review.snapshot() if controller.review and sequential else None,
        "memory": {
            "values": _listed(memory.values[:, : memory.size]),
            "payoffs": _listed(memory.payoffs[:, : memory.size]),
            "visits": memory.visits[:, : memory.size].tolist(),
            "arrivals": memory.arrivals,
            "span": [memory.lowest, memory.highest] if memory.lowest <= memory.highest else None,
            "vocabulary": list(memory.vocabulary),
        },
        "clauses": [tree and codec.tree_to_json(tree) for tree in memory.clauses.trees[2:]],
        "stock": {"clauses": keeper.stock, "at": keeper.stocked_at, "sweep_at": keeper.sweep_at},
        "population": {
            "rows": living.tolist(),
            "top": population.top,
            "births": population.births,
            "conditions": [list(map(codec.tree_to_json, condition)) for condition in conditions],
            # Their order decides how description lengths round when they are added up.
            "numbers": [row[row > 0].tolist() for row in population.clauses[living]],
            **{name: records[name].tolist() for name in records.dtype.names or ()},
        },
    }


def restore(data: Any, supplied: Sequence[Primitive | Type], **operators: Any) -> Controller:
    """`operators` are the controller's arguments that are code, which a file cannot hold."""
    variables = [codec.variable_from_json(variable, supplied) for variable in data["variables"]]
    custom = [name["custom"] for name in data["primitives"] if not isinstance(name, str)]
    found = iter(codec.find(custom, supplied))
    primitives = [SHIPPED[n] if isinstance(n, str) else next(found) for n in data["primitives"]]
    rng = Random()
    rng.setstate((3, tuple(data["random"]), None))
    actions, parameters = len(data["memory"]["payoffs"]), Parameters(**data["parameters"])
    controller = Controller(variables, actions, primitives, parameters, rng, **operators)
    variables = list(controller.state.variables)
    controller.time = int(data["time"])
    for name in JUDGE_STATE:
        setattr(controller.statistics, name, data["judge"][name] + 0)
    controller.statistics.sequential = bool(data.get("sequential"))
    controller.statistics.objective = Objective(*map(float, data["objective"]))
    _restore_memory(controller, data["memory"])

    clauses = controller.memory.clauses
    for number, tree in enumerate(data["clauses"], start=2):
        if tree is None:
            clauses.reserve(number + 1)
            clauses.free.append(number)
        else:
            clauses.enter(number, codec.tree_from_json(tree, variables, supplied))
    keeper, stock = controller.stock, data["stock"]
    keeper.stocked_at, keeper.sweep_at = int(stock["at"]), int(stock["sweep_at"])
    keeper.stock = clauses.encode(clauses.decode(stock["clauses"]))
    controller.representation.take_stock(list(clauses.decode(keeper.stock)))

    conditions = [
        tuple(codec.tree_from_json(clause, variables, supplied) for clause in condition)
        for condition in data["population"]["conditions"]
    ]
    _restore_population(controller, data["population"], conditions)
    controller.credit.restore(data["credit"])
    if controller.review and data.get("review"):
        controller.review.restore(data["review"])
    if data.get("internal"):
        _restore_internal_state(controller, data["internal"])
    return controller


def _internal_state(controller: Controller) -> Any:
    contents, trial = controller.state.contents, controller.previous
    if contents is None or trial is None:
        return None
    sets = {"match_set": trial.match_set.tolist(), "action_set": trial.action_set.tolist()}
    known = {name: value for name, value in (asdict(trial) | sets).items() if value == value}
    before = controller.state.before
    return {
        "contents": _listed(contents[None])[0],
        "before": None if before is None else _listed(before[None])[0],
        "trial": known,
    }


def _restore_internal_state(controller: Controller, data: Any) -> None:
    state, memory = controller.state, controller.memory
    contents, trial = np.array(data["contents"], float), Trial(**data["trial"])
    trial.match_set = np.array(trial.match_set, np.int64)
    trial.action_set = np.array(trial.action_set, np.int64)
    before = None if data["before"] is None else np.array(data["before"], float)
    held = np.append(contents, [] if before is None else before[len(state.sensors) :])
    if not (
        contents.shape == (len(state.own),)
        and (before is None or before.shape == (len(state.variables),))
        and (not controller.parameters.register_bits or np.isin(held, (0, 1)).all())
        and trial.slot in range(memory.size)
        and trial.action in range(len(memory.payoffs))
        and np.isin([*trial.match_set, *trial.action_set], range(controller.population.top)).all()
    ):
        raise InputError("the internal state is out of range")
    state.contents, state.before, controller.previous = contents, before, trial


def _restore_memory(controller: Controller, data: Any) -> None:
    memory = controller.memory
    values, payoffs = np.array(data["values"], float), np.array(data["payoffs"], float)
    if values.shape != (len(memory.variables), payoffs.shape[1]) or values.shape[1] > memory.limit:
        raise InputError("the remembered rows do not fit the variables")
    memory.vocabulary.update({str(text): code for code, text in enumerate(data["vocabulary"])})
    if values.shape[1]:
        slots = memory.remember_all(values, payoffs)
        memory.visits[:, slots] = data["visits"]
    memory.lowest, memory.highest = map(float, data["span"] or (math.inf, -math.inf))
    memory.arrivals = max(int(data["arrivals"]), memory.size)
    memory.reindex()


def _restore_population(controller: Controller, data: Any, conditions: list[Any]) -> None:
    population, settings, top = controller.population, controller.parameters, int(data["top"])
    rows, actions = data["rows"], data["action"]
    pairs = len(controller.memory.payoffs) * controller.state.choices
    # The kernels index by these without checking.
    if not (
        len(set(rows)) == len(rows)
        and all(0 <= row < top <= 64 * settings.population_size for row in rows)
        and all(0 <= action < pairs for action in actions)
        and all(len(c) <= controller.representation.language.limits.clauses for c in conditions)
        and all(1 <= numerosity <= settings.population_size for numerosity in data["numerosity"])
    ):
        raise InputError("a rule of the population is out of range")
    population.reserve(top if rows else 0)
    orders = data.get("numbers", [[]] * len(rows))
    for row, condition, action, order in zip(rows, conditions, actions, orders, strict=True):
        numbers = controller.memory.clauses.encode(condition)
        if sorted(order) == sorted(numbers):
            numbers = list(map(int, order))
        population.place(row, condition, numbers, int(action))
    for name in population.rules.dtype.names or ():
        population.rules[name][rows] = data[name]
    population.free = sorted(set(range(population.top)) - set(rows))
    population.size, population.births = sum(data["numerosity"]), int(data["births"])


def _listed(values: Array) -> Any:
    """JSON has no NaN, and whole numbers are shorter without their point."""
    return [
        [
            None
            if value != value
            else int(value)
            if abs(value) < 1e15 and value.is_integer()
            else value
            for value in row
        ]
        for row in values.tolist()
    ]
