"""Opening a saved model."""

from typing import Any

import sxcs

from .arguments import flattened
from .primitives.errors import InputError
from .rules import model_file

KINDS = ("SXCSClassifier", "SXCSRegressor", "XCS")


def load(path: model_file.Location, primitives: Any = ()) -> Any:
    """The estimator or agent that was saved, or a `RuleSet` from a file that holds only rules.

    `primitives` supplies your own, which a file only names. Nothing in the file is run.
    """
    supplied = flattened(primitives)
    rules, learner = model_file.read(path, supplied)
    if learner is None:
        return rules
    with model_file.decoding(path):
        if learner["kind"] not in KINDS:
            raise InputError(f"sxcs has no model called {learner['kind']!r:.60}")
        return getattr(sxcs, learner["kind"])._load(rules, learner, supplied)
