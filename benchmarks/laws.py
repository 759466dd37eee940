"""How many laws are recovered from noisy labels, and from noisy quantities.

Labels: 2,000 rows with 5% flipped; recovered if 99% right on 5,000 clean rows. Quantities: noise of
1% of their spread; recovered at R² 0.999. Either way within 1.5 times the law's nodes.
"""

import warnings
from statistics import mean, median
from typing import Any

import numpy as np
from common import Report, Row, options, progress, some_of, timed
from formulas import FURTHER, LAWS, Law

import sxcs

ROWS, TEST_ROWS = 2_000, 5_000
VARIANTS: dict[str, dict[str, Any]] = {
    "labels": {},
    "ga-off": {"parameters": {"ga_niche": "off"}},
    "crossover-off": {"parameters": {"crossover_rate": 0}},
    "quantities": {},
}
BARS = {"labels": 18, "quantities": 15}


def attempt(law: Law, variant: str, seed: int, **arguments: Any) -> Row:
    arguments = {
        "primitives": law.primitives,
        "random_state": seed,
        **VARIANTS[variant],
        **arguments,
    }
    if variant == "quantities":
        (X, y), test = law.quantities(ROWS, seed), law.quantities(TEST_ROWS, seed, fresh=True)
        y = y + np.random.default_rng([seed, 3]).normal(0, y.std() / 100, ROWS)
        model, bar, nodes = sxcs.SXCSRegressor(**arguments), 0.999, law.nodes - 2
    else:
        (X, y), test = law.labels(ROWS, seed, 0.05), law.labels(TEST_ROWS, seed, fresh=True)
        model, bar, nodes = sxcs.SXCSClassifier(**arguments), 0.99, law.nodes
    with warnings.catch_warnings(action="ignore"):
        _, seconds = timed(model.fit, X, y)
    rules = model.rules_
    score = rules.score(*test)
    recovered = score >= bar and rules.size <= 1.5 * nodes
    text = "; ".join(map(str, rules)) or str(rules).split("  #")[0]
    progress(
        law.text, "yes" if recovered else "NO", f"{score:.4f}", rules.size, seconds, text[:150]
    )
    return {"recovered": recovered, "score": score, "nodes": rules.size, "seconds": seconds}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--variants", type=some_of(VARIANTS), default=list(VARIANTS), metavar="A,B")
    parser.add_argument("--further", action="store_true", help="twelve more laws, in their place")
    arguments = parser.parse_args()
    report, rows = Report(arguments.json), []
    laws = (FURTHER if arguments.further else LAWS)[:: 5 if arguments.quick else 1]
    attempt(LAWS[0], "labels", 0)  # What is imported on first use is not timed.
    for variant in arguments.variants:
        own = [law for law in laws if law.is_numeric or variant != "quantities"]
        runs = [[attempt(law, variant, seed) for law in own] for seed in range(arguments.seeds)]
        counts = [sum(row["recovered"] for row in run) for run in runs]
        seconds = median(mean(row["seconds"] for row in run) for run in runs)
        each = " ".join(map(str, counts))
        rows.append(
            {
                "variant": variant,
                "laws": len(own),
                "recovered": median(counts),
                "by seed": each,
                "seconds": seconds,
            }
        )
        if variant in BARS and laws == LAWS:
            report.bar(f"laws from {variant}", median(counts), "at least", BARS[variant])
    report.table("Laws recovered", rows)
    report.close()


if __name__ == "__main__":
    main()
