"""`sxcs fit` on 150 rows as a whole process: the first time, when it compiles, and after that."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import Report, options, progress
from sklearn.datasets import load_iris

HERE = Path(__file__).resolve().parent.parent


def fit(checkout: Path, folder: Path, cache: str, seed: int) -> tuple[float, str]:
    """The CPU seconds that the command took, and its notes."""
    settings = {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(folder / cache)}
    settings |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # An installed package has its bytecode.
    command = [sys.executable, "-m", "sxcs", "fit", "iris.csv", "--target=target", f"--seed={seed}"]
    before = spent()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True, check=True
    )
    return spent() - before, done.stderr


def spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("other", type=Path, nargs="?", help="a checkout of the last release")
    arguments = parser.parse_args()
    checkouts = {"this": HERE} | ({"other": arguments.other.resolve()} if arguments.other else {})
    with tempfile.TemporaryDirectory() as name:
        folder, iris = Path(name), load_iris(as_frame=True)
        table = iris.data.assign(target=iris.target_names[iris.target])
        table.to_csv(folder / "iris.csv", index=False)
        firsts = {name: fit(path, folder, name, 0) for name, path in checkouts.items()}
        later: dict[str, list[float]] = {name: [] for name in checkouts}
        for seed in range(arguments.seeds):
            for name, path in checkouts.items():  # In turns, so that both meet the same load.
                later[name].append(fit(path, folder, name, seed)[0])
                progress(name, later[name][-1])
    ours, *theirs = rows = [
        {"checkout": name, "first fit": firsts[name][0], "later fits": median(later[name])}
        for name in checkouts
    ]
    report = Report(arguments.json)
    report.table(f"CPU seconds of sxcs fit on iris (seeds: {arguments.seeds})", rows)
    report.bar("notes that say compiling", firsts["this"][1].count("compiling"), "at least", 1)
    for other in theirs:
        for which, limit in ("first fit", 1), ("later fits", 0.5):
            report.bar(f"{which} over the other's", ours[which] / other[which], "at most", limit)
    report.close()


if __name__ == "__main__":
    main()
