"""Short scorecards, costs, intervals and a quantity's scorecard. tables.py has the usual ones."""

import warnings
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
import peers
from common import Report, Row, combined, options, progress, some_of
from data import TWENTY, Split, read, splits
from scoring import rule_learner, score
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold

import sxcs

PARTS = ("short", "costs", "intervals", "regression")
MISS = 5  # What a missed "bad" costs in credit-german. A false alarm costs 1.


def main() -> None:
    parser = options(__doc__, tables=True)
    parser.add_argument("--parts", type=some_of(PARTS), default=PARTS, metavar="A,B")
    arguments = parser.parse_args()
    report, seeds = Report(arguments.json), range(arguments.seeds)
    warnings.simplefilter("ignore")
    folder, parts = arguments.folder, arguments.parts
    if folder and "short" in parts:
        short(report, folder, TWENTY[: 2 if arguments.quick else None])
    if folder and "costs" in parts:
        costs(report, folder, seeds)
    if "intervals" in parts:
        intervals(report, seeds)
    if folder and "regression" in parts:
        regression(report, folder, seeds)
    report.close()


def short(report: Report, folder: Path, tables: tuple[str, ...]) -> None:
    learners = {"ten terms": rule_learner(form="points", max_rules=10), "boosting": peers.boosting}
    aucs = {}
    for table in tables:
        if read(folder / f"{table}.csv")[1].nunique() == 2:
            aucs[table] = {n: score(each, table, folder, 1)["auc"] for n, each in learners.items()}
            progress(table, aucs[table])
    means = aucs["mean"] = combined(list(aucs.values()), mean)
    rows = [{"table": table} | row for table, row in aucs.items()]
    report.table("AUC x 1000 of a scorecard of ten terms (seeds: 1)", rows)
    report.bar("ten terms: AUC x 1000", means["ten terms"], "at least", means["boosting"] - 15)


def costs(report: Report, folder: Path, seeds: range) -> None:
    def cost(name: str, split: Split, seed: int) -> Row:
        bad, truth = 1 * (split.y == "bad").to_numpy(), (split.y_test == "bad").to_numpy()
        if name == "logistic":
            model = peers.logistic(split.X, bad, seed)
            refused = model.predict_proba(split.X_test)[:, 1] > 1 / (1 + MISS)  # type: ignore[misc]
        else:
            model = rule_learner(form=name, costs={1: MISS}, max_rules=12)(split.X, bad, seed)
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
    title = f"credit-german: cost of 1,000 applicants (seeds: {len(seeds)})"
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
    report.table(f"Printed 90% intervals, on generated noisy tables (seeds: {len(seeds)})", rows)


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
    report.table(f"concrete (seeds: {len(seeds)})", rows)
    *own, theirs = (row["R² x 100"] for row in rows)
    report.bar("concrete: R² x 100, the better form", max(own), "at least", theirs - 3)


if __name__ == "__main__":
    main()
