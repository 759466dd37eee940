"""SXCSRegressor beside a tuned regression tree and linear regression, and on known pieces."""

import numpy as np
import pandas as pd
from common import Report, combined, options, progress, timed
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from sxcs import SXCSRegressor

COLUMNS = ("sxcs", "tuned tree", "linear", "rules", "nodes", "seconds")
NOISES = {"friedman1": 1, "friedman2": 125, "friedman3": 0.1}
MANY_ROWS, TEST_ROWS = 8000, 5000
PARTS = ("tables", "pieces", "speed")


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
    for name in ("auto-mpg", "concrete") if folder else ():
        table = pd.read_csv(folder / f"{name}.csv", na_values="?")
        yield name, table.iloc[:, :-1], table.iloc[:, -1]
    yield "diabetes", *datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    for name in NOISES:
        yield name, *friedman(name, 1000, 0)


def friedman(name, rows, seed):
    X, y = getattr(datasets, f"make_{name}")(rows, noise=NOISES[name], random_state=seed)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def fitted(X, y, seed):
    return timed(SXCSRegressor(random_state=seed).fit, X, y)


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


def race(name, seed):
    (X, y), test = friedman(name, MANY_ROWS, seed), friedman(name, TEST_ROWS, seed + 1000)
    ours, seconds = fitted(X, y, seed)
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=seed)
    return {
        "seconds": seconds,
        "boosting's seconds": timed(boosting.fit, X, y)[1],
        "R² x 100": 100 * ours.score(*test),
        "boosting's R² x 100": 100 * boosting.score(*test),
    }


def main():
    parser = options(__doc__, tables=True)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--show", action="store_true", help="print the rules")
    arguments = parser.parse_args()
    report, seeds, show = Report(arguments.json), range(arguments.seeds), arguments.show
    parts, over = [arguments.only] if arguments.only else PARTS, f"(seeds: {len(seeds)})"
    some = slice(1 if arguments.quick else None)
    fitted(np.eye(9), np.arange(9), 0)  # What is imported on first use is not timed.
    rows = []
    for name, X, y in list(tables(arguments.folder))[some] if "tables" in parts else ():
        figures = np.median([compare(X, y, seed, show) for seed in seeds], axis=0).tolist()
        figures[:3] = [f"{score:.3f}" for score in figures[:3]]
        rows.append({"table": name, **dict(zip(COLUMNS, figures, strict=True))})
        progress(rows[-1])
    report.table(f"Held-out R² {over}", rows)
    rows = []
    for name, problem in list(PIECES.items())[some] if "pieces" in parts else ():
        pieces, scores, seconds = zip(*[recover(*problem, s, show) for s in seeds], strict=True)
        rows.append(
            {
                "function": name,
                "pieces by seed": " ".join(map(str, pieces)),
                "median R²": f"{np.median(scores):.5f}",
                "least R²": f"{min(scores):.5f}",
                "seconds": float(np.median(seconds)),
            }
        )
        progress(rows[-1])
    report.table(f"Three linear pieces {over}", rows)
    rows = []
    for name in list(NOISES)[some] if "speed" in parts else ():
        rows.append({"table": name} | combined([race(name, seed) for seed in seeds]))
        ratio = rows[-1]["seconds"] / rows[-1]["boosting's seconds"]
        report.bar(f"{name}, {MANY_ROWS:,} rows: time over boosting's", ratio, "at most", 20)
    report.table(f"Fit on {MANY_ROWS:,} rows {over}", rows)
    report.close()


if __name__ == "__main__":
    main()
