"""The benchmark's tables, each as a list of training and test splits."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold

from sxcs.problems import make

SUITE = (
    "vote",
    "tic-tac-toe",
    "car",
    "mushroom",
    "balance-scale",
    "breast-cancer-wisconsin",
    "banknote",
    "segment",
    "heart-cleveland",
    "credit-german",
    "penguins",
)
FURTHER = ("sonar", "colic", "cmc", "ecoli", "soybean", "sick", "spambase", "vowel", "page-blocks")
TWENTY = (*SUITE, *FURTHER)
# A table with more rows, or more cells, is scored on its first fold alone.
ONE_FOLD, ONE_FOLD_CELLS = 2_500, 100_000
MONKS = ("monks-1", "monks-2", "monks-3")
BUNDLED = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "breast-cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}
# Defaults were tuned on the twenty, and against the bars that other tables have. Not on these.
UNTUNED = ("hypothyroid", "iris", "digits")
GENERATED = ("light-sensors", "noisy-light-sensors", "pure-noise")
IN_FOLDER = (*TWENTY, *MONKS, "letter", "hypothyroid")
TABLES = (*IN_FOLDER, *BUNDLED, *GENERATED)
TEST_ROWS = 10_000


class Split(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


def splits(name: str, folder: Path, seed: int) -> list[Split]:
    """Three folds of a real table, the official split of a MONK's problem, or fresh rows."""
    if name in GENERATED:
        return [_generated(name, seed)]
    if name in MONKS:
        train, test = (read(folder / f"{name}-{part}.csv", str) for part in ("train", "test"))
        return [Split(*train, *test)]
    if name in BUNDLED:
        X, y = BUNDLED[name](return_X_y=True, as_frame=True)
    else:
        X, y = read(folder / f"{name}.csv")
    with warnings.catch_warnings(action="ignore"):  # Of a class too rare to be in every fold.
        folds = list(StratifiedKFold(3, shuffle=True, random_state=seed).split(X, y))
    folds = folds[: 1 if len(y) > ONE_FOLD or X.size > ONE_FOLD_CELLS else 3]
    return [Split(X.iloc[seen], y.iloc[seen], X.iloc[rest], y.iloc[rest]) for seen, rest in folds]


def read(path: Path, dtype: type | None = None) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path, na_values=["?", "NA"], keep_default_na=False, dtype=dtype)
    return table.iloc[:, :-1], table.iloc[:, -1]


def _generated(name: str, seed: int) -> Split:
    table, train, test = make("light-sensors").table, 2 * seed, 2 * seed + 1
    if name == "noisy-light-sensors":
        return Split(
            *table(5000, train, flipped=0.1, irrelevant=20), *table(TEST_ROWS, test, irrelevant=20)
        )
    split = Split(*table(2000, train), *table(TEST_ROWS, test))
    if name == "pure-noise":
        toss = np.random.default_rng([seed, 1]).integers
        return split._replace(
            y=pd.Series(toss(2, size=len(split.y))), y_test=pd.Series(toss(2, size=TEST_ROWS))
        )
    return split
