"""What each part of learning buys: the default preset without each in turn."""

from common import Report, means, options, progress, some_of
from data import IN_FOLDER, TABLES
from scoring import rule_learner, score, warm_up
from solving import solve, with_sxcs

VARIANTS = {
    "default": {},
    "no rehearsal": {"rehearsal": False},
    "no repair": {"repair": False},
    "no proofs": {"proofs": False},
    "no GA": {"ga_niche": "off"},
    "no crossover": {"crossover_rate": 0},
}
BUDGETS = {"multiplexer-11": 20_000, "multiplexer-20": 40_000, "multiplexer-37": 40_000}
USUAL_TABLES = ("vote", "tic-tac-toe", "balance-scale", "wine")
TABLE_TRIALS = 1_000  # Left alone, a fit without repair takes a far larger budget.


def main() -> None:
    parser = options(__doc__, tables=True)
    parser.add_argument("--problems", type=some_of(BUDGETS), metavar="A,B")
    parser.add_argument("--tables", type=some_of(TABLES), metavar="A,B")
    parser.add_argument(
        "--trials", type=int, default=TABLE_TRIALS, help="every variant's budget on a table"
    )
    arguments = parser.parse_args()
    report, seeds = Report(arguments.json), arguments.seeds

    rows = [
        {"problem": name, "variant": variant} | solve(with_sxcs, name, seeds, BUDGETS[name], **off)
        for name in arguments.problems or list(BUDGETS)[: 1 if arguments.quick else 2]
        for variant, off in VARIANTS.items()
    ]
    report.table("Ablation: until solved", rows)

    tables = arguments.tables or (["wine"] if arguments.quick else USUAL_TABLES)
    tables = [table for table in tables if arguments.folder or table not in IN_FOLDER]
    rows = []
    for variant, off in VARIANTS.items() if tables else ():
        warm_up(rule_learner(parameters=off, trials=100))
        learn, scores = rule_learner(parameters=off, trials=arguments.trials), {}
        for table in tables:
            scores[table] = score(learn, table, arguments.folder, seeds)
            progress(table, variant, scores[table])
        accuracies = {table: row["accuracy"] for table, row in scores.items()}
        averages = {f"mean {k}": v for k, v in means(list(scores.values())).items()}
        rows.append({"variant": variant, **accuracies, **averages})
    report.table(f"Ablation: accuracy, %, after {arguments.trials:,} trials (seeds: {seeds})", rows)


if __name__ == "__main__":
    main()
