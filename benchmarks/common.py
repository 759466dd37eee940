"""What the benchmark scripts share: options, timing, medians, and tables with their bars."""

import argparse
import json
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sxcs.running.stopwatch import Stopwatch

Row = dict[str, Any]
T = TypeVar("T")

RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


def options(about: str | None, *, tables: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    if tables:
        parser.add_argument(
            "folder", type=Path, nargs="?", help="the tables' folder; without it they are left out"
        )
    parser.add_argument("--seeds", type=int, default=3, help="medians are over this many")
    parser.add_argument("--quick", action="store_true", help="the short form")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    return parser


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    """An option's type: names with commas between them."""

    def parse(text: str) -> list[str]:
        if unknown := [name for name in text.split(",") if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(known)}")
        return text.split(",")

    return parse


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The result, and the CPU seconds that it took on one thread, without any compiling."""
    stopwatch = Stopwatch()
    with threadpool_limits(1), stopwatch.running():
        result = work(*arguments)
    return result, stopwatch.seconds


def combined(rows: Sequence[Row], how: Callable[[list[float]], float] = median) -> Row:
    return {name: float(how([row[name] for row in rows])) for name in rows[0]}


def means(rows: Sequence[Row]) -> Row:
    """Each measure over the tables that have it: only those with two classes have an AUC."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: mean(row[name] for row in rows if name in row) for name in names}


def progress(*parts: Any) -> None:
    print(*map(shown, parts), file=sys.stderr, flush=True)


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {shown(item)}" for name, item in value.items())
    if isinstance(value, str) or value is None:
        return value or ""
    if value == float("inf"):
        return "unsolved"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2g}" if abs(value) < 0.1 else f"{round(value, 2):g}"


class Report:
    """Prints Markdown tables, and keeps their rows in a JSON file if given one."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.tables: dict[str, list[Row]] = {}
        self.bars: list[Row] = []

    def table(self, title: str, rows: list[Row]) -> None:
        if rows:
            names = list(dict.fromkeys(name for row in rows for name in row))
            lines = [names, ["---"] * len(names), *([row.get(n) for n in names] for row in rows)]
            text = "\n".join(f"| {' | '.join(map(shown, line))} |" for line in lines)
            print(f"### {title}\n\n{text}\n", flush=True)
            self.keep(title, rows)

    def keep(self, title: str, rows: list[Row]) -> None:
        self.tables[title] = rows
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(self.tables, indent=1) + "\n")

    def bar(self, work: str, figure: float, relation: str, limit: float) -> None:
        met = "yes" if RELATIONS[relation](round(figure, 9), limit) else "**no**"
        self.bars.append(
            {"work": work, "figure": figure, "bar": f"{relation} {shown(limit)}", "met": met}
        )

    def close(self) -> None:
        self.table("Bars", self.bars)
