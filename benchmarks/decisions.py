"""Scorecards, probabilities, costs and intervals, beside boosting, logistic regression and EBM."""

import json
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
import peers
from common import Report, Row, combined, options, progress, some_of, timed
from data import TWENTY, Split, splits
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold

import sxcs
from sxcs.primitives.tree import TRUE, clauses_of

PARTS = ("tables", "costs", "intervals", "regression")
MISS = 5  # What a missed "bad" costs in credit-german. A false alarm costs 1.
MEASURES = {
    "accuracy": "Held-out accuracy, %",
    "auc": "AUC x 1000, on the two-class tables",
    "log loss": "Log loss x 1000",
    "rules": "Rules or terms",
    "tests": "Tests; a numeric term counts as one",
    "seconds": "CPU seconds a fit",
}


def ours(X: Any, y: Any, seed: int, **arguments: Any) -> peers.Model:
    """Its `nodes` are tests."""
    model = sxcs.SXCSClassifier(random_state=seed, **arguments).fit(X, y)
    conditions = [rule.condition for rule in model.rules_]
    tests = sum(len(clauses_of(each)) + (each == TRUE) for each in conditions)
    return peers.Model(model.predict, len(conditions), tests, model.predict_proba)


def constant(X: Any, y: Any, seed: int) -> peers.Model:
    model = DummyClassifier().fit(X, y)
    return peers.Model(model.predict, 0, 0, model.predict_proba)


OURS = {
    "points": partial(ours, form="points"),
    "points-10": partial(ours, form="points", max_rules=10),
    "list": ours,
}
PEERS = {"boosting": peers.boosting, "logistic": peers.logistic, "constant": constant}
LEARNERS: dict[str, peers.Learner] = {**OURS, **PEERS, "ebm": peers.ebm}
TWO_CLASS_ONLY = ("points-10", "ebm")


def main() -> None:
    parser = options(__doc__, tables=True)
    parser.add_argument("--parts", type=some_of(PARTS), default=PARTS, metavar="A,B")
    parser.add_argument("--learners", type=some_of(LEARNERS), default=LEARNERS, metavar="A,B")
    parser.add_argument("--tables", type=some_of(TWENTY), default=TWENTY, metavar="A,B")
    parser.add_argument(
        "--cache", type=Path, metavar="FILE", help="keep the peers' results here, and reuse them"
    )
    arguments = parser.parse_args()
    report, seeds = Report(arguments.json), range(1 if arguments.quick else arguments.seeds)
    warnings.simplefilter("ignore")
    folder, parts = arguments.folder, arguments.parts
    if folder and "tables" in parts:
        tables(report, folder, seeds, arguments.tables, arguments.learners, arguments.cache)
    if folder and "costs" in parts:
        costs(report, folder, seeds)
    if "intervals" in parts:
        intervals(report, seeds)
    if folder and "regression" in parts:
        regression(report, folder, seeds)
    report.close()


def tables(
    report: Report, folder: Path, seeds: range, names: Any, learners: Any, cache: Path | None
) -> None:
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    results: dict[str, dict[str, Row]] = {}
    for table in names:
        folds = [splits(table, folder, seed) for seed in seeds]
        for name in learners:
            if name in TWO_CLASS_ONLY and folds[0][0].y.nunique() > 2:
                continue
            for seed in seeds:
                if name in OURS or f"{table} {name} {seed}" not in known:
                    rows = [scored(LEARNERS[name], split, seed) for split in folds[seed]]
                    known[f"{table} {name} {seed}"] = combined(rows, mean)
            row = combined([known[f"{table} {name} {seed}"] for seed in seeds])
            results.setdefault(table, {})[name] = row
            progress(table, name, row)
            if cache and name not in OURS:
                cache.write_text(json.dumps(known))

    def average(name: str, measure: str) -> float:
        return mean(by[name][measure] for by in results.values() if measure in by.get(name, ()))

    for measure, title in MEASURES.items():
        shown = [n for n in learners if n in OURS or measure != "tests"]
        rows = [
            {"table": table} | {n: by[n][measure] for n in shown if measure in by.get(n, ())}
            for table, by in results.items()
        ]
        if rows := [row for row in rows if len(row) > 1]:
            means = {n: average(n, measure) for n in shown if all(n in row for row in rows)}
            report.table(title, [*rows, {"table": "mean", **means}])
    if tuple(names) == TWENTY and {*OURS, *PEERS} <= set(learners):
        table_bars(report, results, average)


def table_bars(
    report: Report, results: dict[str, dict[str, Row]], average: Callable[[str, str], float]
) -> None:
    for name, measure, relation, limit in (
        ("points", "accuracy", "at least", average("boosting", "accuracy")),
        ("points", "rules", "at most", 25),
        ("points", "tests", "at most", 60),
        ("points", "auc", "at least", average("boosting", "auc") - 5),
        ("points-10", "auc", "at least", average("boosting", "auc") - 15),
        ("points", "log loss", "at most", average("logistic", "log loss")),
    ):
        report.bar(f"{name}: {MEASURES[measure]}", average(name, measure), relation, limit)
    for name in ("points", "list"):
        worst = max(by[name]["log loss"] / by["constant"]["log loss"] for by in results.values())
        report.bar(f"{name}: log loss over a constant model's, at worst", worst, "at most", 1)


def scored(learn: peers.Learner, split: Split, seed: int) -> Row:
    classes, labels = np.unique(split.y, return_inverse=True)
    model, seconds = timed(learn, split.X, labels, seed)
    assert model.predict_proba is not None
    seen = split.y_test.isin(classes).to_numpy()  # No learner has a probability for another class.
    truth = np.searchsorted(classes, split.y_test[seen])
    shares = model.predict_proba(split.X_test)[seen]
    row = {
        "accuracy": 100 * np.mean(classes[model.predict(split.X_test)] == split.y_test.to_numpy()),
        "log loss": 1000 * log_loss(truth, shares, labels=range(len(classes))),
        "rules": model.rules,
        "tests": model.nodes,
        "seconds": seconds,
    }
    return row | ({"auc": 1000 * roc_auc_score(truth, shares[:, 1])} if len(classes) == 2 else {})


def costs(report: Report, folder: Path, seeds: range) -> None:
    def cost(name: str, split: Split, seed: int) -> Row:
        bad, truth = 1 * (split.y == "bad").to_numpy(), (split.y_test == "bad").to_numpy()
        if name == "logistic":
            model = peers.logistic(split.X, bad, seed)
            refused = model.predict_proba(split.X_test)[:, 1] > 1 / (1 + MISS)  # type: ignore[misc]
        else:
            model = ours(split.X, bad, seed, form=name, costs={1: MISS}, max_rules=12)
            refused = model.predict(split.X_test) == 1
        return {
            "cost": 1000 * np.mean(np.where(truth, MISS * ~refused, refused)),
            "rules": model.rules,
        }

    rows = {
        name: combined(
            [
                combined([cost(name, s, seed) for s in splits("credit-german", folder, seed)], mean)
                for seed in seeds
            ]
        )
        for name in ("points", "list", "logistic")
    }
    title = "credit-german: cost of 1,000 applicants"
    report.table(title, [{"learner": name} | row for name, row in rows.items()])
    report.bar(title, rows["points"]["cost"], "at most", rows["logistic"]["cost"] + 30)


def noisy_table(kind: int, rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Any]:
    """Twelve columns, and each row's true chance of the second class."""
    X = pd.DataFrame(rng.normal(size=(rows, 9)).round(2), columns=list("abcdefghi"))
    X[["p", "q", "r"]] = rng.choice(list("vwxyz"), (rows, 3))
    odds = [
        0.7 * X.a + 0.5 * X.b - 0.4 * X.c + 0.3 * X.d + 0.8 * (X.p == "x") - 0.5,
        np.select([(X.a > 0.5) & (X.p != "x"), (X.b < 0) & (X.c > 0)], [1.4, 0.6], -1.2),
        1.2 * X.a * X.b + X.c - 1,
        np.where((X.a > 0) & (X.b > -0.5) | (X.q == "v"), 2.5, -2.5),
    ][kind]
    return X, 1 / (1 + np.exp(-np.asarray(odds)))


def intervals(report: Report, seeds: range) -> None:
    """A rule's true rate is its mean chance over 50,000 fresh rows."""
    rows = []
    for form in ("list", "points"):
        covered, widths, errors = [], [], []
        for seed, kind, size in ((s, k, n) for s in seeds for k in range(4) for n in (300, 1000)):
            rng = np.random.default_rng([seed, kind, size])
            (X, chances), (fresh, truth) = (noisy_table(kind, n, rng) for n in (size, 50_000))
            model = sxcs.SXCSClassifier(form=form, random_state=seed)
            rules = model.fit(X, 1 * (rng.random(size) < chances)).rules_
            deciders = rules.deciders(fresh) if form == "list" else None
            for at, interval in enumerate(rules.figures.intervals):
                if deciders is not None:
                    taken, label = deciders == at, rules.outcomes[at]
                elif interval and at < len(rules):
                    alone = rules[at : at + 1].totals(fresh) != rules.points[-1].amounts
                    taken, label = alone.any(axis=1), rules.subject(at)
                else:
                    continue
                rate = truth[taken].mean() if label else 1 - truth[taken].mean()
                covered.append(interval[0] <= rate <= interval[1])
                widths.append(interval[1] - interval[0])
                errors.append(rules.figures.estimates[at] - rate)
        figures = {"covered, %": covered, "width, points": widths, "bias, points": errors}
        rows.append({"form": form, "rules": len(covered)})
        rows[-1] |= {name: 100 * float(np.mean(values)) for name, values in figures.items()}
        report.bar(f"{form}: 90% intervals that cover, %", rows[-1]["covered, %"], "at least", 80)
    report.table("Printed 90% intervals, on generated noisy tables", rows)


def regression(report: Report, folder: Path, seeds: range) -> None:
    table = pd.read_csv(folder / "concrete.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]

    def fold_scores(make: Any, seed: int) -> Row:
        rows = []
        for seen, rest in KFold(3, shuffle=True, random_state=seed).split(X):
            model = make(random_state=seed).fit(X.iloc[seen], y.iloc[seen])
            rows.append({"R² x 100": 100 * model.score(X.iloc[rest], y.iloc[rest])})
            rows[-1] |= {"rules": len(model.rules_)} if hasattr(model, "rules_") else {}
        return combined(rows, mean)

    makers = {form: partial(sxcs.SXCSRegressor, form=form) for form in ("points", "list")}
    rows = [
        {"learner": name} | combined([fold_scores(make, seed) for seed in seeds], median)
        for name, make in (makers | {"boosting": HistGradientBoostingRegressor}).items()
    ]
    report.table("concrete", rows)
    *own, theirs = (row["R² x 100"] for row in rows)
    report.bar("concrete: R² x 100, the better form", max(own), "at least", theirs - 3)


if __name__ == "__main__":
    main()
