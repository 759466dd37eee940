"""The laws from noisy labels, with the columns' units declared and without.

Each law's columns get units that make it consistent. The three columns that do not matter are in
metres, seconds and kilograms, as many of the others are, so that units do not give them away.
"""

from statistics import mean

import numpy as np
from common import Report, options
from formulas import LAWS
from laws import attempt

IDLE = "m s kg"
# For a, b, c... of each of the LAWS in turn. A user's function of Number takes plain numbers.
UNITS = (
    *("kg kg kg", "kg kg m", "m/s s s m", "kg kg m m", "m m s s", "m s m s", "m m/s s"),
    *("kg m kg m s", "m m m", "m/s s m m", "m/s kg", "m m", "m s s kg", "kg m m m s"),
    *("Hz s m", "m m/s^2 s", "N m rad rad", "1 1 m", "1 1 1 m", "1 1 m"),
)


def declared(units: str, seed: int) -> dict[str, str]:
    """By column, in the order in which `Law.quantities` shuffles them."""
    each = f"{units} {IDLE}".split()
    order = np.random.default_rng(seed).permutation(len(each))
    return {f"x{at}": each[letter] for at, letter in enumerate(order)}


def main() -> None:
    arguments = options(__doc__).parse_args()
    laws = list(zip(LAWS, UNITS, strict=True))[:: 5 if arguments.quick else 1]
    attempt(LAWS[0], "labels", 0, units=declared(UNITS[0], 0))  # Imports are not timed.
    runs: dict[str, list[dict[str, float]]] = {"without": [], "with": []}
    for seed in range(arguments.seeds):
        for law, units in laws:  # In turns, so that both meet the same load.
            runs["without"].append(attempt(law, "labels", seed))
            runs["with"].append(attempt(law, "labels", seed, units=declared(units, seed)))
    without, given = rows = [
        {
            "units": name,
            "fits": len(own),
            "recovered": sum(run["recovered"] for run in own),
            "seconds": mean(run["seconds"] for run in own),
        }
        for name, own in runs.items()
    ]
    report = Report(arguments.json)
    report.bar("laws recovered with units", given["recovered"], "at least", without["recovered"])
    report.bar("seconds with units", given["seconds"], "at most", without["seconds"])
    report.table("Laws and units", rows)
    report.close()


if __name__ == "__main__":
    main()
