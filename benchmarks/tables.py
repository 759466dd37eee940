"""Lists and scorecards beside their peers: held-out scores, size and CPU time, on one thread."""

import json
from pathlib import Path

import peers
from common import Report, Row, means, options, progress, some_of
from data import IN_FOLDER, TABLES, TWENTY, UNTUNED
from scoring import rule_learner, score, warm_up

from sxcs.primitives import COUNTING, DEFAULT

OURS = {"sxcs": rule_learner(), "points": rule_learner(form="points")}
LEARNERS = {**OURS, **peers.USUAL, **peers.SLOW}
COUNTER = rule_learner(primitives=[*DEFAULT, *COUNTING])  # The bar for monks-2 allows these.
USUAL = [table for table in TABLES if table != "letter"]
QUICK = ("vote", "tic-tac-toe", "penguins", "monks-1", "wine", "light-sensors")
MEAN = "mean of the twenty tuned on"
GROUPS = {MEAN: TWENTY, "mean of those not tuned on": UNTUNED}
MEASURES = {
    "accuracy": "Held-out accuracy, %",
    "auc": "AUC x 1000, on the two-class tables",
    "log loss": "Log loss x 1000",
    "rules": "Rules (a scorecard's terms; a tree's leaves; FIGS's splits)",
    "tests": "Tests; a numeric term counts as one",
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
# The peer whose accuracy sets a list's bar, which is so many points below it.
RIVALS = dict.fromkeys(TWENTY, "cart") | dict.fromkeys(("wine", "breast-cancer"), "logistic")
SLACK = 1.5
Results = dict[str, dict[str, Row]]  # By table, then by learner.


def main() -> None:
    parser = options(__doc__, tables=True)
    parser.add_argument(
        "--learners", type=some_of(LEARNERS), default=[*OURS, *peers.USUAL], metavar="A,B"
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
    results = with_means(results)
    report.keep("results", [results])
    for measure, title in MEASURES.items():
        rows = [
            {"table": table} | {name: row[measure] for name, row in by.items() if measure in row}
            for table, by in results.items()
        ]
        report.table(f"{title} (seeds: {arguments.seeds})", [row for row in rows if len(row) > 1])
    list_bars(report, results)
    if {*OURS, *peers.USUAL} <= set(arguments.learners) and MEAN in results:
        suite_bars(report, results)
    report.close()


def include(results: Results, earlier: Results) -> None:
    for table, by_learner in results.items():
        for name, row in earlier.get(table, {}).items():
            by_learner.setdefault(name, {k: v for k, v in row.items() if k != "seconds"})


def with_means(results: Results) -> Results:
    """Each whole group of tables, then its means; last, the tables of neither group."""
    ordered: Results = {}
    for title, group in GROUPS.items():
        if all(table in results for table in group):
            ordered |= {table: results[table] for table in group}
            whole = [name for name in LEARNERS if all(name in results[table] for table in group)]
            ordered[title] = {name: means([results[t][name] for t in group]) for name in whole}
    return ordered | results


def list_bars(report: Report, results: Results) -> None:
    for table, by_learner in results.items():
        if not (ours := by_learner.get("sxcs")):
            continue
        for measure, limit in BARS.get(table, {}).items():
            relation = "at least" if measure == "accuracy" else "at most"
            report.bar(f"{table}: {measure}", ours[measure], relation, limit)
        if (rival := RIVALS.get(table)) in by_learner:
            least = by_learner[rival]["accuracy"] - SLACK
            report.bar(f"{table}: accuracy, by {rival}", ours["accuracy"], "at least", least)


def suite_bars(report: Report, results: Results) -> None:
    listed, boosting = results[MEAN]["sxcs"], results[MEAN]["boosting"]
    report.bar("share of rules over six columns", listed["wide"] / listed["rules"], "at most", 0.05)
    for measure, relation, limit in (
        ("accuracy", "at least", boosting["accuracy"]),
        ("rules", "at most", 25),
        ("tests", "at most", 60),
        ("auc", "at least", boosting["auc"] - 5),
        ("log loss", "at most", results[MEAN]["logistic"]["log loss"]),
    ):
        report.bar(f"points: {measure}", results[MEAN]["points"][measure], relation, limit)
    for name in OURS:
        pairs = [(results[table][name], results[table]["constant"]) for table in TWENTY]
        worst = max(ours["log loss"] / constant["log loss"] for ours, constant in pairs)
        report.bar(f"{name}: log loss over a constant model's, at worst", worst, "at most", 1)
        ratio = results[MEAN][name]["seconds"] / boosting["seconds"]
        report.bar(f"{name}: fit time over boosting's", ratio, "at most", 4)


if __name__ == "__main__":
    main()
