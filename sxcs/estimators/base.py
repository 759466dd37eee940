"""What the classifier and the regressor share: arguments, tables, islands and saving."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from random import Random
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..conditions.tree import DeapOperator
from ..engine.controller import Controller
from ..engine.parameters import Parameters, check
from ..primitives.inputs import Inputs
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..rules import model_file
from ..rules.columns import encode, infer_variables
from ..rules.parser import parse_rules
from ..rules.rule import Rule, plain
from ..rules.ruleset import RuleSet
from ..training.populations import transfer
from ..training.progress import Callback, Progress, Watch
from ..training.setup import generator, unpack
from ..training.snapshot import restore, snapshot
from .frames import as_frame, continued, remembered

MAX_CELLS = 4_000_000  # A wide table is learned from fewer rows.
CODE = ("primitives", "crossover", "mutation", "callback", "initial_rules")


class RuleLearner(BaseEstimator, ABC):  # type: ignore[misc]
    """docs/parameters.md describes the arguments."""

    rules_: RuleSet
    _controller: Controller
    _batches: list[str]

    def __init__(
        self,
        *,
        primitives: Any = None,
        conditions: str = "tree",
        preset: str = "default",
        categorical: Any = None,
        max_rules: int | None = None,
        max_clauses: int = 12,
        max_depth: int = 12,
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
        learner = {
            "kind": next(
                c.__name__ for c in type(self).__mro__ if c.__module__.startswith("sxcs.")
            ),
            "arguments": self._saved_arguments(_plain(arguments)),
            "columns": getattr(self, "feature_names_in_", np.array([])).tolist(),
            "width": self.n_features_in_,
            "curve": self.curve_.to_dict("list"),
            "stopped_by": self.stopped_by_,
            "batches": self._batches,
            "targets": self._save_targets(),
            "controller": snapshot(self._controller),
        }
        model_file.write(path, self.rules_, learner)

    @classmethod
    def _load(cls, rules: RuleSet, learner: Any, supplied: Any) -> Self:
        controller = restore(learner["controller"], supplied)
        language = controller.representation.language
        kinds = [v.ret for v in language.variables if v.ret.columns]
        model = cls(
            primitives=[*language.primitives, *dict.fromkeys(kinds)], **learner["arguments"]
        )
        model.rules_, model._controller, model._batches = rules, controller, learner["batches"]
        model.n_features_in_ = int(learner["width"])
        if learner["columns"]:
            model.feature_names_in_ = np.array(learner["columns"], dtype=object)
        model.curve_, model.stopped_by_ = pd.DataFrame(learner["curve"]), learner["stopped_by"]
        model._load_targets(learner["targets"])
        return model

    def _learn(self, frame: Any, targets: Array, name: Any, resume: bool, keep_rows: bool) -> Self:
        """Learn from a checked table. `resume` starts from the last population."""
        self._check_arguments()
        primitives, types = unpack(self.primitives)
        before = self._controller if resume else None
        if before:
            variables = continued(before.memory.variables, frame)
        else:
            variables = infer_variables(frame, self.categorical, types)
        inputs = encode(frame, variables)
        rng = Random(before.rng.getrandbits(64)) if before else generator(self.random_state)

        batch = _digest(inputs, targets)
        seen = self._batches if before and keep_rows else []
        table = inputs, targets
        if before and seen:
            # The same batch again is another pass over it, not more evidence.
            table = remembered(
                before,
                self._remembered_targets(before),
                variables,
                None if batch in seen else table,
            )
        settings = self._settings(variables)
        starts = self._starting_rules(variables, primitives) if not before else list(self.rules_)
        controllers = []
        for _ in range(self.islands):
            controller = Controller(
                variables,
                self._actions(),
                primitives,
                settings,
                Random(rng.getrandbits(64)),
                self.crossover,
                self.mutation,
            )
            self._memorise(controller, *table)
            if before:
                transfer(before, controller)
            controllers.append(controller)

        watch = Watch(self.trials, self.time_limit, self.callback)
        rules = self._run_islands(controllers, starts, watch, str(name or "prediction"))
        self._controller, self._batches = controllers[0], [*seen[-1000:], batch]
        self._controller.population.make_room(self._controller.rng)
        self.curve_, self.stopped_by_ = (
            pd.DataFrame(watch.curve, columns=Progress._fields),
            watch.stopped_by,
        )
        self.rules_ = self._measured(rules, inputs, targets)
        return self

    def _run_islands(
        self, controllers: list[Controller], starts: list[Rule], watch: Watch, target: str
    ) -> RuleSet:
        """Leaves the merged population in `controllers[0]`."""
        study = self._study()
        if len(controllers) == 1:
            return study(controllers[0], [starts], watch, target)
        jobs = (
            delayed(_island)(study, controller, starts, self.trials, self.time_limit, target)
            for controller in controllers
        )
        results = Parallel(n_jobs=self.n_jobs)(jobs)
        controllers[0], _, first = results[0]
        for controller, _, _ in results[1:]:
            transfer(controller, controllers[0])
        rules = study(controllers[0], [list(found) for _, found, _ in results], Watch(0), target)
        watch.curve, watch.budget = first.curve[:-1], first.budget
        watch.report(first.curve[-1].trials, len(controllers[0].population), first.curve[-1].score)
        watch.stopped_by = first.stopped_by
        return rules

    def _settings(self, variables: Sequence[Variable]) -> Parameters:
        rows = max(2000, min(20_000, MAX_CELLS // len(variables)))
        settings = {
            "memory_size": rows,
            "conditions": self.conditions,
            "max_clauses": self.max_clauses,
            "max_depth": self.max_depth,
            **self._suggested(),
        }
        return Parameters.from_preset(self.preset, **settings | (self.parameters or {}))

    def _check_arguments(self) -> None:
        check("max_rules", self.max_rules, None, span=(1, np.inf), kind=Integral)
        check("trials", self.trials, None, span=(1, np.inf), kind=Integral)
        check("time_limit", self.time_limit, None)
        check("islands", self.islands, span=(1, 1024), kind=Integral)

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
    def _memorise(self, controller: Controller, inputs: Inputs, targets: Array) -> None: ...

    @abstractmethod
    def _remembered_targets(self, controller: Controller) -> Array: ...

    @abstractmethod
    def _study(self) -> Any:
        """A picklable `(controller, lists of starting rules, watch, target name) -> RuleSet`."""

    @abstractmethod
    def _measured(self, rules: RuleSet, inputs: Inputs, targets: Array) -> RuleSet:
        """The rules with their figures on the training rows."""

    @abstractmethod
    def _save_targets(self) -> Any: ...

    @abstractmethod
    def _load_targets(self, data: Any) -> None: ...


def _island(
    study: Any, controller: Controller, starts: list[Rule], trials: Any, seconds: Any, target: str
) -> tuple[Controller, RuleSet, Watch]:
    watch = Watch(trials, seconds)
    return controller, study(controller, [starts], watch, target), watch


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
