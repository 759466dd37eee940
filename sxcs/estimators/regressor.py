"""Rules with formulas for a table's quantity, behind scikit-learn's interface."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..engine.controller import Controller
from ..engine.transfer import population_frame
from ..primitives.errors import InputError
from ..primitives.inputs import Inputs
from ..primitives.types import Array
from ..rules.ruleset import RuleSet
from .base import RuleLearner
from .frames import as_targets
from .learning import MakeTask, Wishes
from .quantity import Quantity, load_quantity

LARGEST = 1e250


class SXCSRegressor(RegressorMixin, RuleLearner):  # type: ignore[misc]
    """Learns a short ordered list of rules with linear formulas, `rules_`, which is the model.

    docs/regression.md describes it, and docs/parameters.md the arguments.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """With `warm_start`, the last population goes on learning from these rows alone."""
        with self._unchanged_on_failure():
            return self._fit(X, y, self.warm_start and hasattr(self, "rules_"), keep_rows=False)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Go on learning, from these rows and those remembered."""
        with self._unchanged_on_failure():
            return self._fit(X, y, hasattr(self, "rules_"), keep_rows=True)

    def predict(self, X: Any) -> Array:
        frame = self._frame(X, reset=False)
        return self.rules_.predict(frame)

    @property
    def population_(self) -> Any:
        """Every macroclassifier, with its formula, as a DataFrame."""
        check_is_fitted(self)
        return population_frame(self._controller, [None]).drop(columns="action")

    def _fit(self, X: Any, y: Any, resume: bool, keep_rows: bool) -> Self:
        frame = self._frame(X, reset=not resume)
        targets = as_targets(self, y, len(frame))
        try:
            targets = targets.astype(
                float, casting="unsafe" if targets.dtype.kind in "OU" else "same_kind"
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the target must be real numbers ({error}): for labels, use SXCSClassifier"
            ) from None
        if not (np.abs(targets) < LARGEST).all():
            raise InputError(
                f"the target holds NaN, infinity or a value past {LARGEST:g}: drop those rows"
            )
        return self._learn(frame, targets, getattr(y, "name", None), resume, keep_rows)

    def _actions(self) -> int:
        return 1

    def _suggested(self) -> dict[str, Any]:
        guided = {"population_size": 400, "ga_threshold": 0}
        return {"prediction": "linear"} | (guided if self.preset == "default" else {})

    def _load_rows(self, controller: Controller, inputs: Inputs, targets: Array) -> None:
        load_quantity(controller, inputs, targets)

    def _remembered_targets(self, controller: Controller) -> Array:
        return controller.memory.payoffs[0, : controller.memory.size]

    def _task(self, wishes: Wishes) -> MakeTask:
        return partial(Quantity, wishes=wishes)

    def _measured(self, rules: RuleSet, inputs: Inputs, targets: Array) -> RuleSet:
        return rules.scored(inputs, targets, rows="training rows")

    def _save_targets(self) -> Any:
        return None

    def _load_targets(self, data: Any) -> None:
        """The memory's payoffs are the targets, so there is nothing more to load."""
