"""SXCSRegressor beside a tuned regression tree and linear regression, and on known pieces.

python benchmarks/regression.py TABLES [--seeds N] [--only tables|pieces] [--show]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from sxcs import SXCSRegressor


def three(first, second, a, b, c):
    return np.where(first, a, np.where(second, b, c))


# Each has its number of columns, which are uniform on [0, 1].
PIECES = {
    "1 column, bends": (1, lambda x: np.interp(x[0], [0, 0.3, 0.7, 1], [0, 3, 1, 2.5])),
    "1 column, slight bends": (1, lambda x: np.interp(x[0], [0, 0.15, 0.6, 1], [0, 0.3, 1.5, 3])),
    "1 column of 4, jumps": (
        4,
        lambda x: three(x[2] < 1 / 3, x[2] < 0.71, 2 * x[2], 5 - 3 * x[2], 4 * x[2] - 1),
    ),
    "2 columns, jumps": (
        2,
        lambda x: three(x[0] < 0.4, x[1] < 0.55, x[0] + 2 * x[1], 3 - x[1], 4 * x[0] - x[1]),
    ),
    "2 columns, a box": (
        2,
        lambda x: three(
            (abs(x[0] - 0.5) < 0.2) & (x[1] > 0.4), x[1] < 0.25, 5 + x[0], -2 * x[1], x[0] + x[1]
        ),
    ),
    "2 columns of 4, bends on a sum": (
        4,
        lambda x: np.interp(x[0] + x[1], [0, 0.7, 1.3, 2], [0, 2, 1, 4]),
    ),
    "2 columns, greatest of three": (
        2,
        lambda x: np.max([2 * x[0] - x[1], 1.5 * x[1] - 0.3, 0.8 - x[0] - 0.4 * x[1]], axis=0),
    ),
    "3 columns of 5, slanted jumps": (
        5,
        lambda x: three(
            x[0] + 0.5 * x[1] > 1, x[2] > x[1], 3 + x[2], 2 * x[0] - x[1], -1 - x[0] + 3 * x[2]
        ),
    ),
    "5 columns of 8, jumps": (
        8,
        lambda x: three(
            x[0] > 0.6, x[3] > 0.45, x[1] + 2 * x[2] - x[4], 3 * x[0] - x[1] + x[3], 2 + x[2] + x[4]
        ),
    ),
    "5 columns, least of three": (
        5,
        lambda x: np.min([x[0] + 2 * x[1], 1 + x[2] - x[3] + x[0], 3 * x[4] + 0.3 * x[1]], axis=0),
    ),
}


def tables(folder):
    for name in ("auto-mpg", "concrete"):
        table = pd.read_csv(folder / f"{name}.csv", na_values="?")
        yield name, table.iloc[:, :-1], table.iloc[:, -1]
    yield "diabetes", *datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    for name, noise in (("friedman1", 1), ("friedman2", 125), ("friedman3", 0.1)):
        X, y = getattr(datasets, f"make_{name}")(1000, noise=noise, random_state=0)
        yield name, pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def fitted(X, y, seed):
    started = time.process_time()
    return SXCSRegressor(random_state=seed).fit(X, y), time.process_time() - started


def compare(X, y, seed, show):
    """Means over three folds: R² of ours, the tree and the line; then rules, nodes and seconds."""
    folds, ours = KFold(3, shuffle=True, random_state=seed), []
    for seen, unseen in folds.split(X):
        model, seconds = fitted(X.iloc[seen], y.iloc[seen], seed)
        score = model.score(X.iloc[unseen], y.iloc[unseen])
        ours.append((score, len(model.rules_), model.rules_.size, seconds))
    if show:
        print(model.rules_)
    grid = {"max_depth": [3, 5, 8, None], "min_samples_leaf": [1, 2, 5, 10, 20]}
    tree = GridSearchCV(DecisionTreeRegressor(random_state=seed), grid, cv=folds)
    line = make_pipeline(SimpleImputer(), LinearRegression())
    score, *costs = np.mean(ours, axis=0)
    return score, *(cross_val_score(peer, X, y, cv=folds).mean() for peer in (tree, line)), *costs


def recover(columns, function, seed, show):
    """From 1,000 rows: the pieces that decide any of 5,000 new ones, R² on those, and seconds."""
    X = np.random.default_rng(seed).random((6000, columns))
    y = function(X.T)
    model, seconds = fitted(X[:1000], y[:1000], seed)
    if show:
        print(model.rules_)
    return len(set(model.rules_.deciders(X[1000:]))), model.score(X[1000:], y[1000:]), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the folder with auto-mpg.csv and concrete.csv")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=["tables", "pieces"])
    parser.add_argument("--show", action="store_true", help="print the rules")
    options = parser.parse_args()
    seeds = range(options.seeds)
    fitted(np.eye(9), np.arange(9), 0)  # Loads the compiled kernels.
    if options.only != "pieces":
        print("table | sxcs | tuned tree | linear | rules | nodes | CPU s a fit (medians)")
        for name, X, y in tables(options.tables):
            row = np.median([compare(X, y, seed, options.show) for seed in seeds], axis=0)
            print("{} | {:.3f} | {:.3f} | {:.3f} | {:.1f} | {:.0f} | {:.1f}".format(name, *row))
    if options.only != "tables":
        print("function | pieces by seed | median R² | least R² | CPU s")
        for name, problem in PIECES.items():
            pieces, scores, seconds = zip(
                *[recover(*problem, seed, options.show) for seed in seeds], strict=True
            )
            figures = f"{np.median(scores):.5f} | {min(scores):.5f} | {np.median(seconds):.1f}"
            print(f"{name} | {' '.join(map(str, pieces))} | {figures}")


if __name__ == "__main__":
    main()
