"""Explore trials until a problem is solved from rewards alone, and time to solve beside xcsf."""

from common import Report, Row, combined, options, some_of
from solving import solve, with_sxcs, with_xcsf

import sxcs
from sxcs.agents.policies import RulePolicy
from sxcs.problems import make

LEARNERS = {
    "default": {},
    "classic": {"preset": "classic"},
    "ternary": {"preset": "classic", "conditions": "ternary"},
}
# The most trials that meet the bar, by learner. None is measured without a bar.
BARS: dict[str, dict[str, int | None]] = {
    "multiplexer-6": {"default": None, "classic": 3_000, "ternary": 3_000},
    "multiplexer-11": {"default": None, "classic": 10_000, "ternary": 10_000},
    "multiplexer-20": {"default": 5_000, "classic": 40_000, "ternary": None},
    "multiplexer-37": {"default": 10_000},
    "multiplexer-70": {"default": 25_000},
    "carry-12": {"default": 30_000},
    "parity-multiplexer-18": {"default": 100_000},
    "maze5": {"default": None},
    "multiplexer-135": {"default": 25_000},
    "multiplexer-264": {"default": 250_000},
    "multiplexer-521": {"default": None},
}
USUAL, QUICK = list(BARS)[:-2], list(BARS)[:2]
# How many times less CPU than xcsf meets the bar.
RACES = {
    "multiplexer-6": {"ternary": 1},
    "multiplexer-11": {"ternary": 1},
    "multiplexer-20": {"default": 30, "classic": 10},
    "maze5": {"default": 1},
}
LEEWAY = 2  # A run goes on to this many times its bar, so that a near miss shows as one.


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--problems",
        type=some_of(BARS),
        metavar="A,B",
        help="by default all but multiplexer-264 and multiplexer-521",
    )
    parser.add_argument(
        "--presets",
        type=some_of(LEARNERS),
        metavar="A,B",
        help="by default those that have a bar; classic takes hours on the larger multiplexers",
    )
    arguments = parser.parse_args()
    names = arguments.problems or (QUICK if arguments.quick else USUAL)
    report, rows = Report(arguments.json), []
    for name in names:
        runs = {}
        for preset in arguments.presets or BARS[name]:
            bar = BARS[name].get(preset)
            runs[preset] = solve(
                with_sxcs, name, arguments.seeds, bar and LEEWAY * bar, **LEARNERS[preset]
            )
            if bar:
                report.bar(f"{name}, {preset}: trials", runs[preset]["trials"], "at most", bar)
        if name in RACES:
            runs["xcsf"] = solve(with_xcsf, name, arguments.seeds)
            race(report, name, runs)
        rows += [{"problem": name, "learner": learner, **run} for learner, run in runs.items()]
        report.keep("Until solved", rows)
    report.table("Until solved", rows)
    if "multiplexer-11" in names:
        row = combined([compacted("multiplexer-11", seed) for seed in range(arguments.seeds)])
        report.bar("multiplexer-11, compacted: rules", row["rules"], "at most", 8)
        report.bar("multiplexer-11, compacted: inputs right", row["right"], "at least", 2048)
    report.close()


def race(report: Report, name: str, runs: dict[str, Row]) -> None:
    for preset, bar in RACES.get(name, {}).items():
        if preset in runs:
            work = f"{name}, {preset}: xcsf's CPU time over ours"
            ours = runs[preset]["seconds"]
            ratio = runs["xcsf"]["seconds"] / ours if ours < float("inf") else 0
            report.bar(work, ratio, "at least", bar)


def compacted(name: str, seed: int) -> Row:
    problem = make(name)
    agent = sxcs.XCS.for_problem(problem, random_state=seed)
    agent.train(problem, seed=seed)
    rules, inputs = agent.rules(), problem.all_inputs()
    chosen = RulePolicy(rules, problem.variables, problem.actions).choose_all(inputs)
    return {"rules": len(rules), "right": (chosen == problem.payoffs(inputs).argmax(axis=1)).sum()}


if __name__ == "__main__":
    main()
