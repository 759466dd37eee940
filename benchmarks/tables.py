"""sxcs beside its peers on tables: held-out accuracy, size and CPU time, on one thread."""

import json
from pathlib import Path
from statistics import mean

import peers
from common import Report, Row, combined, options, progress, some_of
from data import BUNDLED, IN_FOLDER, TABLES, TWENTY
from scoring import rule_learner, score, warm_up

from sxcs.primitives import COUNTING, DEFAULT

LEARNERS = {"sxcs": rule_learner(), **peers.USUAL, **peers.SLOW}
COUNTER = rule_learner(primitives=[*DEFAULT, *COUNTING])  # The bar for monks-2 allows these.
USUAL = [table for table in TABLES if table not in ("letter", "hypothyroid")]
QUICK = ("vote", "tic-tac-toe", "balance-scale", "penguins", "monks-1", "wine", "light-sensors")
MEAN = "mean of the twenty"
MEASURES = {
    "accuracy": "Held-out accuracy, %",
    "rules": "Rules (a tree's leaves; FIGS's splits)",
    "nodes": "Nodes",
    "seconds": "CPU seconds a fit, with any tuning",
}
BARS = {
    MEAN: {"accuracy": 89.5, "nodes": 70},
    "tic-tac-toe": {"accuracy": 99.5, "rules": 10},
    "mushroom": {"accuracy": 99.8, "rules": 10},
    "balance-scale": {"accuracy": 99.5, "rules": 3},
    "monks-1": {"accuracy": 100, "rules": 2},
    "monks-2": {"accuracy": 100, "rules": 2},
    "monks-3": {"accuracy": 97},
    "light-sensors": {"accuracy": 99.9, "rules": 1, "nodes": 17},
    "noisy-light-sensors": {"accuracy": 98, "rules": 3},
    "pure-noise": {"rules": 1},
}
# The peers whose best accuracy sets a bar, and how many points below it the bar is.
RIVALS = {
    **dict.fromkeys(TWENTY, (("cart",), 1.5)),
    **dict.fromkeys(BUNDLED, (("logistic",), 1.5)),
}
Results = dict[str, dict[str, Row]]  # By table, then by learner.


def main() -> None:
    parser = options(__doc__, tables=True)
    parser.add_argument(
        "--learners", type=some_of(LEARNERS), default=["sxcs", *peers.USUAL], metavar="A,B"
    )
    parser.add_argument(
        "--tables", type=some_of([*TABLES, "suite"]), metavar="A,B", help='"suite" is the twenty'
    )
    parser.add_argument(
        "--include",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="show an earlier run's accuracy and sizes too; its times are not comparable",
    )
    arguments = parser.parse_args()
    asked = arguments.tables or (QUICK if arguments.quick else USUAL)
    named = (table for name in asked for table in (TWENTY if name == "suite" else [name]))
    tables = list(dict.fromkeys(named))
    if not arguments.folder:
        tables = [table for table in tables if table not in IN_FOLDER]
    for table in set(tables) & set(TWENTY):
        if not (arguments.folder / f"{table}.csv").is_file():
            parser.error(f"there is no {table}.csv in {arguments.folder}")

    results: Results = {table: {} for table in tables}
    report = Report(arguments.json)
    for name in arguments.learners:
        if name not in peers.SLOW:
            warm_up(LEARNERS[name])
    for table in tables:
        for name in arguments.learners:
            learn = COUNTER if (name, table) == ("sxcs", "monks-2") else LEARNERS[name]
            results[table][name] = score(learn, table, arguments.folder, arguments.seeds)
            progress(table, name, results[table][name])
            report.keep("results", [results])
    for path in arguments.include:
        include(results, json.loads(path.read_text())["results"][0])
    results = with_mean(results)
    report.keep("results", [results])
    for measure, title in MEASURES.items():
        rows = [
            {"table": table} | {name: row[measure] for name, row in by.items() if measure in row}
            for table, by in results.items()
        ]
        report.table(title, rows)
    add_bars(report, results)
    report.close()


def include(results: Results, earlier: Results) -> None:
    for table, by_learner in results.items():
        for name, row in earlier.get(table, {}).items():
            by_learner.setdefault(name, {k: v for k, v in row.items() if k != "seconds"})


def with_mean(results: Results) -> Results:
    """Add the mean of each learner that was run on the whole suite."""
    if not all(table in results for table in TWENTY):
        return results
    whole = [name for name in LEARNERS if all(name in results[table] for table in TWENTY)]
    means = {name: combined([results[table][name] for table in TWENTY], mean) for name in whole}
    return {table: results[table] for table in TWENTY} | {MEAN: means} | results


def add_bars(report: Report, results: Results) -> None:
    for table, by_learner in results.items():
        if not (ours := by_learner.get("sxcs")):
            continue
        for measure, limit in BARS.get(table, {}).items():
            relation = "at least" if measure == "accuracy" else "at most"
            report.bar(f"{table}: {measure}", ours[measure], relation, limit)
        rivals, slack = RIVALS.get(table, ((), 0))
        if rivals and all(name in by_learner for name in rivals):
            best, name = max((by_learner[name]["accuracy"], name) for name in rivals)
            report.bar(f"{table}: accuracy, by {name}", ours["accuracy"], "at least", best - slack)
        theirs = by_learner.get("boosting", {})
        if table == MEAN:
            report.bar(
                "share of rules over six columns", ours["wide"] / ours["rules"], "at most", 0.05
            )
        if table == MEAN and "seconds" in ours and "seconds" in theirs:
            ratio = ours["seconds"] / theirs["seconds"]
            report.bar("fit time over boosting's", ratio, "at most", 4)


if __name__ == "__main__":
    main()
