"""Time and peak memory as tables grow and runs lengthen, and `predict` on a million rows."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from common import Report, Row, combined, options, progress, some_of, timed
from peers import boosting
from scoring import rule_learner, warm_up
from sklearn.ensemble import HistGradientBoostingClassifier

import sxcs

COLUMNS, ROWS, TEST_ROWS = 20, 10_000, 10_000
FLIPPED = 0.05
FORMS = ("list", "points")
LEARNERS = {form: rule_learner(form=form) for form in FORMS} | {"boosting": boosting}
MOST_MEGABYTES = 2_000
FLAT = 1.1  # Memory counts as flat if it grows by no more than this factor.


def table(rows: int, columns: int, seed: int, flipped: float = FLIPPED) -> tuple[Any, Any]:
    """Uniform columns, six of which set the label. Some labels are then flipped."""
    rng = np.random.default_rng(seed)
    x = rng.random((columns, rows))
    label = (x[0] > 0.6) & (x[1] < 0.5) | (x[2] + x[3] > 1.4) | (x[4] < 0.2) & (x[5] > 0.3)
    return pd.DataFrame(x.T, copy=False).add_prefix("x"), label ^ (rng.random(rows) < flipped)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def apart(work: Callable[[int], Row], seeds: int) -> Row:
    """Medians over seeds, each run in a fresh process so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        row = combined(list(pool.map(work, range(seeds))))
    progress(row)
    return row


def fit(rows: int, columns: int, name: str, seed: int) -> Row:
    warm_up(LEARNERS[name])
    X, y = table(rows, columns, seed)
    model, seconds = timed(LEARNERS[name], X, 1 * y, seed)
    megabytes, (X, y) = peak_megabytes(), table(TEST_ROWS, columns, seed + 1000, 0)
    return {
        "rows": rows,
        "columns": columns,
        "seconds": seconds,
        "peak MB": megabytes,
        "rules": model.rules,
        "accuracy on clean rows": 100 * np.mean(timed(model.predict, X)[0] == y),
    }


def more_rows(report: Report, sizes: list[int], seeds: int) -> None:
    rows = []
    for size in sizes:
        by = {name: apart(partial(fit, size, COLUMNS, name), seeds) for name in LEARNERS}
        rows += [{"learner": name} | row for name, row in by.items()]
        for form in FORMS:
            ratio = by[form]["seconds"] / by["boosting"]["seconds"]
            report.bar(f"{form}, {size:,} rows: time over boosting's", ratio, "at most", 10)
    report.table(f"Fit as the rows grow (seeds: {seeds})", rows)
    peak = max(row["peak MB"] for row in rows if row["learner"] in FORMS)
    report.bar("rows: peak MB", peak, "under", MOST_MEGABYTES)


def more_columns(report: Report, sizes: list[int], seeds: int) -> None:
    rows = [apart(partial(fit, ROWS, size, "list"), seeds) for size in sizes]
    report.table(f"Fit as the columns grow (seeds: {seeds})", rows)
    for (few, small), (many, large) in pairwise(zip(sizes, rows, strict=True)):
        growth = large["seconds"] / small["seconds"]
        report.bar(f"{few:,} to {many:,} columns: growth in time", growth, "at most", many / few)
    report.bar("columns: peak MB", max(row["peak MB"] for row in rows), "under", MOST_MEGABYTES)


def predict(rows: int, seed: int) -> Row:
    train, (X, _) = table(ROWS, COLUMNS, seed), table(rows, COLUMNS, seed + 1000)
    seconds = {}
    for name, kind in ("sxcs", sxcs.SXCSClassifier), ("boosting", HistGradientBoostingClassifier):
        model, _ = timed(kind(random_state=seed).fit, *train)
        timed(model.predict, X[:100])
        seconds[name] = timed(model.predict, X)[1]
    return {"rows": rows, **seconds}


def long_run(trials: int, seed: int) -> Row:
    """On noisy numbers no input comes twice and the search never settles, so every cache fills."""
    problem = sxcs.problems.make("real-multiplexer-6", payoff_noise=100)
    agent = sxcs.XCS.for_problem(problem, memory_size=trials // 2, random_state=seed)
    peaks = {}
    for name, more in ("peak MB", trials), ("peak MB at ten times", 9 * trials):
        agent.train(problem, more, until_solved=False)
        peaks[name] = peak_megabytes()
    return {"trials": trials, **peaks}


def main() -> None:
    parts = ["rows", "columns", "predict", "long-run"]
    parser = options(__doc__)
    parser.add_argument("--parts", type=some_of(parts), default=parts, metavar="A,B")
    arguments = parser.parse_args()
    report, seeds, parts = Report(arguments.json), arguments.seeds, arguments.parts
    steps, shrink = (1, 10) if arguments.quick else (3, 1)
    if "rows" in parts:
        more_rows(report, [ROWS * 10**step for step in range(steps)], seeds)
    if "columns" in parts:
        more_columns(report, [COLUMNS, 100, 1000][:steps], seeds)
    if "predict" in parts:
        row = apart(partial(predict, 1_000_000 // shrink), seeds)
        report.table(f"CPU seconds to predict (seeds: {seeds})", [row])
        report.bar("predict: time over boosting's", row["sxcs"] / row["boosting"], "under", 1)
    if "long-run" in parts:
        row = apart(partial(long_run, 5_000 // shrink), seeds)
        report.table(f"A run ten times longer (seeds: {seeds})", [row])
        ratio = row["peak MB at ten times"] / row["peak MB"]
        report.bar("ten times longer: growth in memory", ratio, "at most", FLAT)
    report.close()


if __name__ == "__main__":
    main()
