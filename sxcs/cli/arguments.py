"""Arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

TableFile = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, TSV, Parquet or xlsx; - is standard input.")
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A saved model, or a text file of rules.")
]
Target = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The true answers, if not in the rules' own target."),
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to the screen.")]
PrimitivesFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.py", help="Run this file and use its primitives and value types."),
]
Weight = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Count each row by its number in this column.")
]
