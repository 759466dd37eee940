"""What the classifier and the regressor share: arguments, tables and saving."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from random import Random
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..arguments import generator, unpack
from ..checks import check
from ..conditions.deap_operators import DeapOperator
from ..data.columns import encode, infer_variables
from ..engine.assembly import assemble
from ..engine.controller import Controller
from ..engine.parameters import Parameters
from ..engine.snapshot import named, restore, snapshot
from ..engine.transfer import transfer
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.tree import Tree
from ..primitives.types import Array
from ..rules import model_file
from ..rules.codec import expect, front_to_json
from ..rules.parsing.parser import parse_rules
from ..rules.rule import Rule, plain
from ..rules.ruleset import RuleSet, read_front
from ..running.progress import Callback, Progress, Watch
from ..symbolic.trees import reading_order
from ..systems import configure
from .frames import as_bit, as_frame, continued, refuse_new_columns, remembered
from .islands import learn_apart
from .learning import MakeTask, Wishes, learn

MAX_CELLS = 4_000_000  # A wide table is learned from fewer rows.
CODE = ("primitives", "crossover", "mutation", "callback", "initial_rules")


class RuleLearner(BaseEstimator, ABC):  # type: ignore[misc]
    """docs/parameters.md describes the arguments."""

    rules_: RuleSet
    front_: list[RuleSet]
    _controller: Controller
    _batches: list[str]

    def __init__(
        self,
        *,
        primitives: Any = None,
        conditions: Any = "tree",
        preset: str = "default",
        categorical: Any = None,
        max_rules: int | None = None,
        max_clauses: int = 12,
        max_depth: int = 12,
        min_rows: int | None = None,
        parsimony: float = 1.0,
        max_weights: int = 4,
        trials: int | None = None,
        time_limit: float | None = None,
        callback: Callback | None = None,
        initial_rules: str | RuleSet | None = None,
        crossover: DeapOperator | None = None,
        mutation: DeapOperator | None = None,
        parameters: dict[str, Any] | None = None,
        islands: int = 1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        self.primitives = primitives
        self.conditions = conditions
        self.preset = preset
        self.categorical = categorical
        self.max_rules = max_rules
        self.max_clauses = max_clauses
        self.max_depth = max_depth
        self.min_rows = min_rows
        self.parsimony = parsimony
        self.max_weights = max_weights
        self.trials = trials
        self.time_limit = time_limit
        self.callback = callback
        self.initial_rules = initial_rules
        self.crossover = crossover
        self.mutation = mutation
        self.parameters = parameters
        self.islands = islands
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def save(self, path: model_file.Location) -> None:
        """Write the rules and all that is needed to go on learning, training rows included."""
        check_is_fitted(self)
        arguments = {k: v for k, v in self.get_params().items() if k not in CODE}
        if not isinstance(self.random_state, Integral):
            arguments["random_state"] = None
        components = named(self._controller.parameters.components)
        arguments |= _among(components, ["conditions"])
        if self.parameters:
            arguments["parameters"] = self.parameters | _among(components, self.parameters)
        learner = {
            "kind": next(
                c.__name__ for c in type(self).__mro__ if c.__module__.startswith("sxcs.")
            ),
            "arguments": self._saved_arguments(_plain(arguments)),
            "columns": getattr(self, "feature_names_in_", np.array([])).tolist(),
            "width": self.n_features_in_,
            "curve": self.curve_.to_dict("list"),
            "stopped_by": self.stopped_by_,
            "front": front_to_json(self.front_),
            "batches": self._batches,
            "targets": self._save_targets(),
            "controller": snapshot(self._controller),
        }
        model_file.write(path, self.rules_, learner)

    @classmethod
    def _load(cls, rules: RuleSet, learner: Any, supplied: Any, code: Any) -> Self:
        controller = restore(learner["controller"], supplied, code)
        language = controller.representation.language
        kinds = [v.ret for v in language.variables if v.ret.columns]
        model = cls(
            primitives=[*language.primitives, *dict.fromkeys(kinds)], **learner["arguments"]
        )
        model.set_params(**_among(code, ["conditions", "crossover", "mutation"]))
        if model.parameters:
            model.parameters = model.parameters | _among(code, model.parameters)
        model.rules_, model._controller = rules, controller
        model.front_ = read_front(learner, rules, supplied) or [rules]
        model._batches = expect(learner["batches"], list)
        model.n_features_in_ = expect(learner["width"], int)
        columns = [expect(name, str) for name in expect(learner["columns"], list)]
        if columns:
            model.feature_names_in_ = np.array(columns, dtype=object)
        if model.n_features_in_ != len(columns or language.variables) or (
            columns and not {variable.name for variable in language.variables} <= set(columns)
        ):
            raise InputError("the table's columns do not fit the variables")
        texts = {level for v in language.variables if v.is_text for level in v.categories}
        if texts != set(controller.memory.vocabulary):
            raise InputError("the remembered categories do not fit the variables")
        model.curve_ = pd.DataFrame({name: learner["curve"][name] for name in Progress._fields})
        model.stopped_by_ = expect(learner["stopped_by"], str)
        model._load_targets(learner["targets"])
        model._check_arguments()
        return model

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """Learning only ever replaces attributes, so putting the old ones back undoes it."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _learn(self, frame: Any, targets: Array, name: Any, resume: bool, keep_rows: bool) -> Self:
        """Learn from a checked table. `resume` starts from the last population."""
        self._check_arguments()
        watch = Watch(self.trials, self.time_limit, self.callback)
        watch.enter("reading the table")
        primitives, types = unpack(self.primitives)
        before = self._controller if resume else None
        if before:
            refuse_new_columns(self, frame)
            variables = continued(before.memory.variables, frame)
            rng, starts = Random(copy(before.rng).getrandbits(64)), list(self.rules_)
        else:
            # By name, so that the order of a table's columns does not steer learning.
            found = infer_variables(frame, self.categorical, types)
            if self.conditions == "ternary":  # It has no thresholds, but 0 and 1 need none.
                found = tuple(map(partial(as_bit, encode(frame, found)), found))
            variables = tuple(sorted(found, key=lambda variable: reading_order(Tree(variable))))
            rng, starts = generator(self.random_state), self._starting_rules(found, primitives)
        table = inputs, targets = encode(frame, variables), targets
        batch = _digest(inputs, targets)
        seen = self._batches if before and keep_rows else []
        if before and seen:
            # The same batch again is another pass over it, not more evidence.
            more = None if batch in seen else table
            table = remembered(before, self._remembered_targets(before), variables, more)

        design = variables, self._actions(), primitives, self._settings(variables)
        operators = self.crossover, self.mutation
        controllers = [
            assemble(*design, Random(rng.getrandbits(64)), *operators) for _ in range(self.islands)
        ]
        for controller in controllers:
            self._load_rows(controller, *table)
            if before:
                transfer(before, controller)

        target = self.rules_.target if name is None and before else name
        target = "prediction" if target is None else str(target)
        wishes = Wishes(target, self.max_rules, self.min_rows, self.parsimony, self.max_weights)
        make_task = self._task(wishes)
        if self.islands == 1:
            learned = learn(make_task, controller, [starts], watch)
        else:
            controller, learned = learn_apart(make_task, controllers, starts, watch, self.n_jobs)
        controller.population.make_room(controller.rng)
        self._controller, self._batches = controller, [*seen[-1000:], batch]
        self.curve_ = pd.DataFrame(watch.curve, columns=Progress._fields)
        self.stopped_by_ = watch.stopped_by
        self.front_ = [
            self._measured(self._in_table_order(r), inputs, targets) for r in learned.front
        ]
        self.rules_ = self.front_[learned.front.index(learned.rules)]
        return self

    def _in_table_order(self, rules: RuleSet) -> RuleSet:
        """Rules read an array's columns in the order of their variables."""
        place = {name: at for at, name in enumerate(getattr(self, "feature_names_in_", ()))}
        ordered = sorted(rules.variables, key=lambda variable: place.get(variable.name, 0))
        return replace(rules, variables=tuple(ordered))

    def _settings(self, variables: Sequence[Variable]) -> Parameters:
        rows = max(2000, min(20_000, MAX_CELLS // len(variables)))
        settings = {
            "memory_size": rows,
            "conditions": self.conditions,
            "max_clauses": self.max_clauses,
            "max_depth": self.max_depth,
            **self._suggested(),
        }
        return configure(self.preset, **settings | (self.parameters or {}))

    def _check_arguments(self) -> None:
        check("max_rules", self.max_rules, None, span=(1, np.inf), kind=Integral)
        check("min_rows", self.min_rows, None, span=(1, np.inf), kind=Integral)
        check("parsimony", self.parsimony, span=(0.01, 100))
        check("max_weights", self.max_weights, span=(1, 40), kind=Integral)
        check("trials", self.trials, None, span=(1, np.inf), kind=Integral)
        check("time_limit", self.time_limit, None)
        check("islands", self.islands, span=(1, 1024), kind=Integral)
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(f"n_jobs must be a number of processes, or -1; got {self.n_jobs!r}")
        if not isinstance(self.parameters, dict | None):
            raise InputError(f"parameters must be a dict of settings; got {self.parameters!r}")
        if not isinstance(self.initial_rules, str | RuleSet | None):
            raise InputError("initial_rules must be a RuleSet, or text with a rule on each line")
        for name in ("callback", "crossover", "mutation"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise InputError(f"{name} must be a function; got {getattr(self, name)!r}")

    def _starting_rules(self, variables: Sequence[Variable], primitives: Any) -> list[Rule]:
        if isinstance(self.initial_rules, RuleSet):
            return list(self.initial_rules)
        return parse_rules(self.initial_rules, variables, primitives) if self.initial_rules else []

    def _frame(self, X: Any, reset: bool) -> Any:
        if not reset:
            check_is_fitted(self)
        return as_frame(self, X, reset)

    def _saved_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments

    @abstractmethod
    def _actions(self) -> int: ...

    @abstractmethod
    def _suggested(self) -> dict[str, Any]:
        """Controller settings that suit this kind of table, whatever the preset."""

    @abstractmethod
    def _load_rows(self, controller: Controller, inputs: Inputs, targets: Array) -> None: ...

    @abstractmethod
    def _remembered_targets(self, controller: Controller) -> Array: ...

    @abstractmethod
    def _task(self, wishes: Wishes) -> MakeTask:
        """It must pickle, for islands in other processes."""

    @abstractmethod
    def _measured(self, rules: RuleSet, inputs: Inputs, targets: Array) -> RuleSet:
        """The rules with their figures on the training rows."""

    @abstractmethod
    def _save_targets(self) -> Any: ...

    @abstractmethod
    def _load_targets(self, data: Any) -> None: ...


def _among(items: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: items[name] for name in names if name in items}


def _digest(inputs: Inputs, targets: Array) -> str:
    digest = hashlib.blake2b(np.ascontiguousarray(targets, float).data, digest_size=8)
    for column in inputs.columns.values():
        digest.update(np.ascontiguousarray(column[:100_000]).data)
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | pd.Index | set | range | list | tuple):
        return [_plain(item) for item in value]
    return plain(value)
