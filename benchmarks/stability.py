"""How far models from different seeds agree, and what a time limit leaves."""

import time
import warnings
from itertools import combinations
from pathlib import Path
from statistics import mean, median

import numpy as np
from common import Report, Row, options
from data import read
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import sxcs

SEEDS = 5


def agreement(folder: Path, split: int) -> Row:
    """One 70/30 split, and a model for each seed of the learner."""
    X, y = read(folder / "credit-german.csv")
    X, unseen, y, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=split)
    models = [sxcs.SXCSClassifier(random_state=seed).fit(X, y) for seed in range(SEEDS)]
    answers = [model.predict(unseen) for model in models]
    return {
        "split": split,
        "agreement": 100 * mean(np.mean(a == b) for a, b in combinations(answers, 2)),
        "accuracy": 100 * mean(np.mean(each == truth) for each in answers),
        "rules": mean(len(model.rules_) for model in models),
    }


def limited(folder: Path, limit: float, seed: int) -> Row:
    """By the clock on the wall, beside CART with a leaf for each rule and the default."""
    X, y = read(folder / "letter.csv")
    X, unseen, y, truth = train_test_split(X, y, test_size=0.2, stratify=y, random_state=seed)
    started = time.monotonic()
    model = sxcs.SXCSClassifier(time_limit=limit, random_state=seed).fit(X, y)
    seconds, leaves = time.monotonic() - started, max(len(model.rules_) + 1, 2)
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=seed).fit(X, y)
    scores = {"accuracy": 100 * model.score(unseen, truth), "cart": 100 * tree.score(unseen, truth)}
    return {"limit": limit, "seconds": seconds, "rules": len(model.rules_), **scores}


def main() -> None:
    arguments = options(__doc__, tables=True).parse_args()
    report, seeds = Report(arguments.json), range(arguments.seeds)
    if not arguments.folder:
        return
    warnings.simplefilter("ignore")
    rows = [agreement(arguments.folder, split) for split in seeds]
    report.table("credit-german: held-out rows on which two seeds agree, %", rows)
    report.bar("agreement", median(row["agreement"] for row in rows), "at least", 92)
    rows = [limited(arguments.folder, limit, seed) for limit in (1, 10) for seed in seeds]
    report.table("letter under a time limit", rows)
    report.bar("seconds over", max(row["seconds"] - row["limit"] for row in rows), "at most", 1.5)
    leads = [row["accuracy"] - row["cart"] for row in rows if row["limit"] == 10]
    report.bar("lead on CART at 10 s", median(leads), "at least", 0)
    report.close()


if __name__ == "__main__":
    main()
