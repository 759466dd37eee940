"""Plot accuracy against size on the table suite, from the JSON file of tables.py."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from tables import MEAN, OURS

NAMES = {
    "sxcs": "sxcs list",
    "points": "sxcs scorecard",
    "cart": "CART",
    "ripper": "RIPPER",
    "figs": "FIGS",
    "logistic": "Logistic regression",
    "boosting": "Boosting",
    "exstracs": "ExSTraCS",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("out", type=Path, help="an .svg or .png file")
    arguments = parser.parse_args()
    means = json.loads(arguments.figures.read_text())["results"][0].get(MEAN)
    if not means:
        parser.error("the plot needs a run of tables.py on the whole suite")

    means.pop("constant", None)  # It has no size.
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name, row in means.items():
        point, colour = (row["nodes"], row["accuracy"]), "#c2410c" if name in OURS else "#475569"
        axes.plot(*point, "o", color=colour, markersize=8)
        label = f"{NAMES.get(name, name)}, {row['accuracy']:.1f}"
        crowded = any(
            1 < other["nodes"] / point[0] < 8 and abs(other["accuracy"] - point[1]) < 0.4
            for other in means.values()
        )
        offset, align = ((0, 13), "center") if crowded else ((8, 0), "left")
        axes.annotate(
            label, point, offset, textcoords="offset points", color=colour, ha=align, va="center"
        )
    axes.set(xscale="log", xlabel="Mean size in nodes", ylabel="Mean held-out accuracy, %")
    axes.set_title("Twenty tables: higher and further left is better", loc="left")
    sizes = [row["nodes"] for row in means.values()]
    axes.set_xlim(min(sizes) / 2, max(sizes) * 5)
    axes.margins(y=0.1)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e2e8f0")
    with matplotlib.rc_context({"svg.hashsalt": "sxcs"}):  # The same figures give the same file.
        figure.savefig(arguments.out, metadata={"Date": None})


if __name__ == "__main__":
    main()
