"""Rules for a table's labels, behind scikit-learn's interface."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ..checks import check
from ..compaction.tidy import turned
from ..conditions.deap_operators import DeapOperator
from ..data.columns import encode
from ..engine.controller import Controller
from ..engine.transfer import population_frame
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.types import Array
from ..rules.rule import plain
from ..rules.ruleset import RuleSet
from ..running.progress import Callback
from .base import RuleLearner
from .frames import as_targets
from .labels import Labels, load_labels
from .learning import MakeTask, Wishes

MAX_CLASSES = 200


class SXCSClassifier(ClassifierMixin, RuleLearner):  # type: ignore[misc]
    """Learns a short ordered list of rules, `rules_`, which is the model.

    docs/parameters.md describes the arguments and the fitted attributes.
    """

    classes_: Array

    def __init__(
        self,
        *,
        primitives: Any = None,
        conditions: Any = "tree",
        preset: str = "default",
        categorical: Any = None,
        class_weight: Any = None,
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
        # scikit-learn reads the arguments off the signature, so they have to be repeated here.
        shared = {
            k: v for k, v in locals().items() if k not in ("self", "class_weight", "__class__")
        }
        super().__init__(**shared)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        """With `warm_start`, the last population goes on learning from these rows alone."""
        with self._unchanged_on_failure():
            resume = self.warm_start and hasattr(self, "rules_")
            return self._fit(X, y, None, resume, keep_rows=False)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning, from these rows and those remembered. `classes` names all labels."""
        with self._unchanged_on_failure():
            return self._fit(X, y, classes, hasattr(self, "rules_"), keep_rows=True)

    def predict(self, X: Any) -> Array:
        frame = self._frame(X, reset=False)
        return self.classes_[self._answers()][self.rules_.deciders(frame)]

    def predict_proba(self, X: Any) -> Array:
        """The class shares among the training rows of the deciding rule, smoothed a little."""
        frame = self._frame(X, reset=False)
        answers, shares = self._answers(), self._counts() + 1 / len(self.classes_)
        # The rule's own class must come first, as in `predict`.
        shares[np.arange(len(answers)), answers] = shares.max(axis=1) + 1e-6
        return (shares / shares.sum(axis=1, keepdims=True))[self.rules_.deciders(frame)]  # type: ignore[no-any-return]

    def prediction_array(self, X: Any) -> Array:
        """The population's own payoff for each row and class, with NaN where no rule matches.

        The right class pays 1000. This scores XCS itself: `predict` uses the compacted rules.
        """
        frame, memory = self._frame(X, reset=False), self._controller.memory
        return self._controller.predictions(
            encode(frame, memory.variables, dict(memory.vocabulary))
        )

    @property
    def population_(self) -> Any:
        """Every macroclassifier, as a DataFrame."""
        check_is_fitted(self)
        return population_frame(self._controller, self._labels())

    def _fit(self, X: Any, y: Any, classes: Any, resume: bool, keep_rows: bool) -> Self:
        frame = self._frame(X, reset=not resume)
        targets = as_targets(self, y, len(frame))
        if targets.dtype == object and len({isinstance(label, str) for label in targets}) > 1:
            raise InputError("the target mixes text and numbers: make its labels all one kind")
        if targets.dtype.kind == "f" and (np.isinf(targets) | (targets != targets.round())).any():
            raise InputError("the target is continuous: give classes, or use SXCSRegressor")
        check_classification_targets(targets)
        present, labels = np.unique(targets, return_inverse=True)
        known = self.classes_ if resume else present if classes is None else np.unique(classes)
        if unknown := [plain(label) for label in present if label not in known]:
            raise InputError(
                f"the labels {unknown} are new: name all the classes at the first call"
            )
        if len(known) < 2:
            raise InputError(f"the target has only one class, {plain(known[0])!r}: it needs two")
        if len(known) > MAX_CLASSES:
            raise InputError(f"the target has {len(known)} classes; the limit is {MAX_CLASSES}")
        self.classes_ = known
        labels = np.searchsorted(known, present)[labels]
        self._learn(frame, labels, getattr(y, "name", None), resume, keep_rows)
        if len(set(self.rules_.outcomes)) == 1 and len(present) > 1:
            warnings.warn(
                f"the model is constant: no rule beat always answering {self.rules_.default!r}",
                stacklevel=3,
            )
        return self

    def _labels(self) -> list[Any]:
        return [plain(label) for label in self.classes_]

    def _answers(self) -> list[int]:
        labels = self._labels()
        if unknown := [outcome for outcome in self.rules_.outcomes if outcome not in labels]:
            raise InputError(f"rules_ answers {unknown[0]!r}, but the classes are {labels}")
        return list(map(labels.index, self.rules_.outcomes))

    def _counts(self) -> Array:
        """The remembered rows that each rule decides, by class and with the classes' weights.

        They are counted afresh, since a user may put other rules in `rules_` at any time.
        """
        controller = self._controller
        counts, inputs = (
            np.zeros((len(self.rules_) + 1, self._actions())),
            controller.memory.inputs(),
        )
        if {variable.name for variable in self.rules_.used_variables} <= set(inputs.columns):
            cells = self.rules_.deciders(inputs), self._remembered_targets(controller)
            np.add.at(counts, cells, controller.statistics.objective.hit_weight)
        return counts

    def _weights(self, labels: Array) -> Array:
        """The weight of each class."""
        weights = np.ones(len(self.classes_))
        if isinstance(self.class_weight, dict):
            if unknown := [label for label in self.class_weight if label not in self._labels()]:
                raise InputError(f"class_weight names {unknown}; the classes are {self._labels()}")
            for label, weight in self.class_weight.items():
                check(f"the class weight of {label!r}", weight, span=(0, 1e12))
            weights[:] = [self.class_weight.get(label, 1) for label in self._labels()]
        elif self.class_weight is not None:
            if self.class_weight != "balanced":
                raise InputError('class_weight must be "balanced", or a dict of weights by label')
            present = np.unique(labels)
            weights[present] = compute_class_weight(self.class_weight, classes=present, y=labels)
        if not weights[labels].any():
            raise InputError("class_weight gives every row a weight of zero")
        return weights

    def _actions(self) -> int:
        return len(self.classes_)

    def _suggested(self) -> dict[str, Any]:
        size = {"population_size": max(600, 100 * len(self.classes_))}
        suggested = {"default": size | {"ga_threshold": 0}, "classic": {"population_size": 2000}}
        return suggested.get(self.preset, {})

    def _load_rows(self, controller: Controller, inputs: Inputs, targets: Array) -> None:
        load_labels(controller, inputs, targets, self._weights(targets)[targets])

    def _remembered_targets(self, controller: Controller) -> Array:
        return controller.memory.payoffs[:, : controller.memory.size].argmax(axis=0)  # type: ignore[no-any-return]

    def _task(self, wishes: Wishes) -> MakeTask:
        return partial(Labels, wishes=wishes, labels=self._labels())

    def _measured(self, rules: RuleSet, inputs: Inputs, targets: Array) -> RuleSet:
        controller = self._controller
        rules = turned(rules, controller.memory.inputs(), controller.representation.language)
        return rules.scored(inputs, self.classes_[targets], rows="training rows")

    def _saved_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """JSON's keys are text, so weights by class go as pairs."""
        weights = arguments["class_weight"]
        return arguments | {
            "class_weight": list(weights.items()) if isinstance(weights, dict) else weights
        }

    def _save_targets(self) -> Any:
        return {"classes": self._labels()}

    def _load_targets(self, data: Any) -> None:
        classes = sorted(set(data["classes"]))
        if classes != data["classes"] or len(classes) != len(self._controller.memory.payoffs):
            raise InputError("the classes do not fit the remembered rows")
        self.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
        self._answers()
        if isinstance(self.class_weight, list):
            self.class_weight = dict(self.class_weight)
