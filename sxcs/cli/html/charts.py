"""The report's charts, as SVG. They hold no user's text, so a page can take them unescaped."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ...primitives.types import Array

BLUE, ORANGE, GREY = "#2563a8", "#c2620a", "#8a919c"
COLOURS = (BLUE, ORANGE, "#1b7f5c", "#a23b72", "#6b5bb5", "#7a6a00")
_MOST_POINTS = 2000


def learning_curve(curve: Mapping[str, Sequence[float]], percent: bool) -> str:
    axes = _axes("Trials", "Recent training " + ("accuracy" if percent else "score"), percent)
    trials = np.array(curve["trials"], dtype=float)
    marker = "o" if len(trials) < 3 else ""
    axes.plot(trials, np.array(curve["score"], dtype=float), color=BLUE, marker=marker)
    if percent:  # A narrow scale would make noise look like progress.
        low, high = axes.get_ylim()
        axes.set_ylim(max(0, min(low, high - 0.1)), min(high + 0.005, 1.005))
    axes.set_xlim(left=0)
    axes.yaxis.label.set_color(BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    right = axes.twinx()
    sizes = np.array(curve["macroclassifiers"], dtype=float)
    right.plot(trials, sizes, color=ORANGE, linestyle="--", linewidth=1.2, marker=marker)
    right.set_ylabel("Macroclassifiers (dashed)", color=ORANGE)
    right.set_ylim(0, 1.15 * sizes.max() + 1)
    right.spines["top"].set_visible(False)
    return _svg(axes, "curve")


def score_by_size(
    sizes: Sequence[int], scores: Sequence[float], title: str, across: str, own: int
) -> str:
    """`own` is the position of the model that the report is about."""
    axes = _axes(across, title, percent=title == "Accuracy")
    axes.plot(sizes, scores, color=BLUE, marker="o", markersize=4)
    axes.plot(sizes[own], scores[own], "o", color=ORANGE, markersize=11, fillstyle="none", mew=2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _svg(axes, "sizes")


def roc(curves: Sequence[tuple[Array, Array]], answers: Sequence[tuple[float, float]]) -> str:
    """`answers` says where on each curve the model's own answers lie."""
    axes = _unit_square("False positive rate", "True positive rate")
    for (across, up), point, colour in zip(curves, answers, COLOURS, strict=False):
        axes.plot(across, up, color=colour)
        axes.plot(*point, "o", color=colour)
    return _svg(axes, "roc")


def calibration(predicted: Array, observed: Array, lows: Array, highs: Array, shares: Array) -> str:
    """`shares` is the part of all rows in each group."""
    axes = _unit_square("Predicted probability", "Observed share")
    axes.vlines(predicted, lows, highs, color=BLUE, alpha=0.3, linewidth=1.5)
    axes.scatter(predicted, observed, 8 + 250 * shares, BLUE, linewidths=0, zorder=3)
    return _svg(axes, "calibration")


def residuals(predictions: Array, truth: Array) -> str:
    axes = _axes("Prediction", "Residual (true \u2212 predicted)", percent=False)
    rows = np.random.default_rng(0).permutation(len(truth))[:_MOST_POINTS]
    axes.axhline(0, color=GREY, linewidth=1)
    errors = truth[rows] - predictions[rows]
    axes.plot(predictions[rows], errors, ".", color=BLUE, alpha=0.5, markeredgewidth=0)
    return _svg(axes, "residuals")


def _unit_square(across: str, up: str) -> Axes:
    axes = _axes(across, up, percent=True)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=":")
    return axes


def _axes(across: str, up: str, percent: bool) -> Axes:
    axes = Figure(figsize=(5.2, 3.1), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e5e7eb")
    axes.ticklabel_format(scilimits=(-9, 15), useOffset=False)
    if percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _svg(axes: Axes, name: str) -> str:
    text = io.StringIO()
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    # With a fixed salt and no date, the same model gives the same page.
    with matplotlib.rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
