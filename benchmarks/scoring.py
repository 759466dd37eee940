"""Scoring a learner on a table's held-out rows."""

import warnings
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from common import Row, combined, timed
from data import Split, splits
from peers import Learner, Model

import sxcs

WIDE = 6  # A rule that names more columns is hard to read.


class Rules(Model):
    wide = 0


def rule_learner(**arguments: Any) -> Learner:
    def learn(X: Any, y: Any, seed: int) -> Model:
        model = sxcs.SXCSClassifier(random_state=seed, **arguments).fit(X, y)
        found = Rules(model.predict, len(model.rules_), model.rules_.size)
        found.wide = sum(len(rule.condition.variables) > WIDE for rule in model.rules_)
        return found

    return learn


def warm_up(learn: Learner) -> None:
    """Whatever a learner imports on first use is imported here, and so is not timed."""
    X, y = sxcs.problems.make("light-sensors").table(100, 0)
    _score(learn, Split(X, y, X, y), 0)


def score(learn: Learner, table: str, folder: Path, seeds: int) -> Row:
    """The median over seeds of the mean over folds. A seed sets both the folds and the learner."""
    return combined(
        [
            combined([_score(learn, split, seed) for split in splits(table, folder, seed)], mean)
            for seed in range(seeds)
        ]
    )


def _score(learn: Learner, split: Split, seed: int) -> Row:
    classes, labels = np.unique(split.y, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):
        model, seconds = timed(learn, split.X, labels, seed)
        answers, _ = timed(model.predict, split.X_test)
    accuracy = 100 * np.mean(classes[answers] == split.y_test.to_numpy())
    sizes = {"rules": model.rules, "nodes": model.nodes, "wide": getattr(model, "wide", 0)}
    return {"accuracy": accuracy, **sizes, "seconds": seconds}
