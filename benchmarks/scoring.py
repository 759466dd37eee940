"""Scoring a learner on a table's held-out rows."""

import warnings
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from common import Row, combined, timed
from data import Split, splits
from peers import Learner, Model
from sklearn.metrics import log_loss, roc_auc_score

import sxcs
from sxcs.primitives.tree import TRUE, clauses_of

WIDE = 6  # A rule that names more columns is hard to read.


def rule_learner(**arguments: Any) -> Learner:
    def learn(X: Any, y: Any, seed: int) -> Model:
        model = sxcs.SXCSClassifier(random_state=seed, **arguments).fit(X, y)
        conditions = [rule.condition for rule in model.rules_]
        own = {
            "tests": sum(len(clauses_of(each)) + (each == TRUE) for each in conditions),
            "wide": sum(len(each.variables) > WIDE for each in conditions),
        }
        return Model(model.predict, len(conditions), model.rules_.size, model.predict_proba, own)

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
        shares = model.predict_proba and timed(model.predict_proba, split.X_test)[0]
    accuracy = 100 * np.mean(classes[answers] == split.y_test.to_numpy())
    row = {"accuracy": accuracy, "rules": model.rules, "nodes": model.nodes, "seconds": seconds}
    if shares is not None:
        seen = split.y_test.isin(classes).to_numpy()  # No learner has a share for another class.
        truth = np.searchsorted(classes, split.y_test[seen])
        row["log loss"] = 1000 * log_loss(truth, shares[seen], labels=range(len(classes)))
        if len(classes) == 2:
            row["auc"] = 1000 * roc_auc_score(truth, shares[seen, 1])
    return row | (model.further or {})
