"""`sxcs report`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..primitives.errors import InputError
from .arguments import ModelFile, PrimitivesFile, TableFile, Target
from .output import check_writable, write
from .reading.layout import Layout

PLOTTED = ("trials", "score", "macroclassifiers")


def report(
    model: ModelFile,
    table: TableFile,
    layout: Layout,
    out: Annotated[Path, typer.Option(metavar="PAGE.html", help="Write the page here.")],
    target: Target = None,
    primitives: PrimitivesFile = None,
) -> None:
    """Write one HTML page on how a model does on a table."""
    check_writable(out, model, table, primitives)
    if not (find_spec("jinja2") and find_spec("matplotlib")):
        raise InputError("a report needs jinja2 and matplotlib: pip install 'sxcs[report]'")

    import numpy as np

    from ..rules.model_file import decoding
    from .html.page import render
    from .models import read_model, scoring_rows
    from .reading.tables import Table

    rows = Table(table, layout)
    rules, learner = read_model(model, primitives, rows)
    X, y = scoring_rows(rows, rules, target)
    curve = None
    if learner and learner.get("curve"):
        with decoding(model):
            parts = np.array([learner["curve"][name] for name in PLOTTED], float)
            curve = dict(zip(PLOTTED, parts.reshape(len(PLOTTED), -1).tolist(), strict=True))
    write(render(rules, X, y, curve, model.name, table.name), out)
