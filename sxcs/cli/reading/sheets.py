"""From a file to named columns of cells, without its titles, blank rows and totals."""

import csv
import io
import re
import sys
import unicodedata
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ...data.cells import spell
from ...primitives.errors import InputError
from .layout import Layout

TEXT = "string[pyarrow]"
_TOP = 200  # Rows in which to look for the separator and the header.
_FOOTER = re.compile(r"(?i)(?:grand )?totals?:?$|sum:?$|(?:source|notes?):|# |```")


@dataclass(frozen=True)
class Sheet:
    """`cells` is indexed by the file's row numbers. It holds only text, unless `typed`."""

    cells: pd.DataFrame
    separator: str | None = None
    typed: bool = False


def tidy(text: str) -> str:
    """One spelling for texts that look the same."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def read_sheet(path: Path, layout: Layout) -> Sheet:
    """Read CSV, TSV, Parquet or xlsx. The path `-` is standard input."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".json", ".jsonl", ".arff", ".gz", ".zip"):
        raise InputError(f"{suffix} files cannot be read; save it as CSV, Parquet or xlsx")
    with io.BytesIO(sys.stdin.buffer.read()) if str(path) == "-" else path.open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        if suffix in (".parquet", ".pq"):
            sheet = Sheet(_parquet(file), typed=True)
        elif suffix in (".xlsx", ".xlsm"):
            sheet = Sheet(_body(_workbook(file, layout), layout, path))
        else:
            grid, separator = _delimited(file, layout)
            sheet = Sheet(_body(grid, layout, path), separator)
    if sheet.cells.empty:
        raise InputError("the table is empty: it has column names but no rows")
    return sheet


def _parquet(file: IO[bytes]) -> pd.DataFrame:
    try:
        table = pd.read_parquet(file)
    except (ValueError, OSError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from None
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return table.set_axis(table.index + 1)


def _workbook(file: IO[bytes], layout: Layout) -> pd.DataFrame:
    def text(cell: Any) -> str:
        if isinstance(cell, float):  # NaN stands for an error cell.
            return spell(cell).replace(".", layout.decimal or ".") if cell == cell else ""
        return str(cell).removesuffix(" 00:00:00")

    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl's are about styles.
            book = pd.ExcelFile(file, engine="openpyxl")
            names = book.sheet_names
            name = layout.sheet or names[0]
            grid = book.parse(name, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"not a readable xlsx workbook ({error})") from None
    except ValueError as error:
        raise InputError(f"{error}; name a sheet with --sheet") from None
    if layout.sheet is None and len(names) > 1:
        if grid.empty:
            raise InputError(f"the sheet {name!r} is empty; choose one of {names} with --sheet")
        warnings.warn(f"read the first sheet of {names}; --sheet chooses another", stacklevel=1)
    return grid.map(text).astype(TEXT)


def _delimited(file: IO[bytes], layout: Layout) -> tuple[pd.DataFrame, str]:
    try:
        with io.TextIOWrapper(file, encoding=layout.encoding) as text:
            return _grid(text, layout)
    except UnicodeError:
        raise InputError(
            f"this is not {layout.encoding} text; name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise InputError(f"--encoding {layout.encoding} is not a known text encoding") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(f"{cause}; check the quotes there, or give --separator") from None


def _grid(text: IO[str], layout: Layout) -> tuple[pd.DataFrame, str]:
    top = list(islice(text, _TOP + (layout.header_row or 0)))
    if "\0\0" in "".join(top) or "".join(top[:1]).count("\0") > 1:
        raise UnicodeError
    separator = _separator(top, layout)
    width = max(_widths(top, separator), default=0)
    if not width:
        raise InputError("the file is empty")
    text.seek(0)
    chunks = pd.read_csv(
        text,
        sep=separator,
        names=range(width),
        dtype=TEXT,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != " ",
        chunksize=2_000_000 // width + 1,
    )
    grid = pd.concat(chunks)
    if (grid.iloc[:, -1] == "").any():
        text.seek(0)
        _note_short_rows(text, separator)
    return grid, separator


def _note_short_rows(text: IO[str], separator: str) -> None:
    """pandas pads them in silence, but a lost cell shifts all those after it."""
    widest, short = 0, []
    for number, row in enumerate(csv.reader(text, delimiter=separator, skipinitialspace=True), 1):
        filled = [at for at, cell in enumerate(row, 1) if cell.strip()]
        if filled and len(row) < widest and not _FOOTER.match(row[filled[0] - 1].strip()):
            short.append(number)
        widest = max([widest, *filled[-1:]])
    if short:
        rows = ", ".join(map(str, short[:10])) + (" and others" if len(short) > 10 else "")
        warnings.warn(
            f"too few cells in row {rows}; the last columns are read as gaps", stacklevel=1
        )


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]


def _separator(lines: list[str], layout: Layout) -> str:
    """The one that splits most lines alike. The comma loses ties: it is a decimal mark too."""

    def agreement(separator: str) -> int:
        return max(Counter(n for n in _widths(lines, separator) if n > 1).values(), default=0)

    if layout.separator is None:
        best = max("\t;,|", key=agreement)
        return best if agreement(best) else ","
    separator = "\t" if layout.separator in ("tab", r"\t") else layout.separator
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"--separator takes one character, or 'tab', not {separator!r}")
    return separator


def _body(grid: pd.DataFrame, layout: Layout, path: Path) -> pd.DataFrame:
    grid = grid.set_axis(grid.index + 1).loc[layout.header_row :]
    grid = pd.DataFrame({label: cells.fillna("").str.strip() for label, cells in grid.items()})
    filled = (grid != "").astype(bool)
    grid = grid.loc[filled.any(axis=1), filled.any(axis=0)]
    if grid.empty:
        raise InputError("the table is empty")
    counts = filled.loc[grid.index[:_TOP]].sum(axis=1)
    # A title fills a cell or two; the header fills most of the widest row.
    is_header = (counts > counts.max() / 2) | (layout.header_row is not None)
    header = is_header.idxmax()
    body = grid.loc[header + 1 :]
    extra = [*grid.loc[: header - 1].index, *_footer(body), *_repeats(body, grid.loc[header])]
    if extra:
        rows = ", ".join(map(str, extra[:10]))
        warnings.warn(f"{path.name}: skipped titles, notes or totals in row {rows}", stacklevel=1)
        body = body.drop(extra, errors="ignore")
    named = (grid.loc[header] != "") | (body != "").any()
    body = body.loc[:, named.astype(bool)]
    return body.set_axis(_names(grid.loc[header, body.columns], body, layout), axis=1)


def _footer(body: pd.DataFrame) -> list[int]:
    rows: list[int] = []
    for row in body.index[:-6:-1]:
        filled = body.loc[row][body.loc[row] != ""]
        label, others = filled.iloc[0], filled.iloc[1:]
        ordinary = (body[filled.index[0]] == label).sum() > 1
        if ordinary or not _FOOTER.match(label) or others.str.contains("[a-df-zA-DF-Z]").any():
            break
        rows.insert(0, row)
    return rows


def _repeats(body: pd.DataFrame, header: pd.Series) -> list[int]:
    """Rows that repeat the header, as when files are joined."""
    alike = body[body.iloc[:, -1] == header.iloc[-1]]
    return list(alike.index[(alike == header).all(axis=1)]) if len(header) > 1 else []


def _names(header: pd.Series, body: pd.DataFrame, layout: Layout) -> list[str]:
    names = []
    for position, (label, name) in enumerate(header.items()):
        # pandas and R leave the first column, of row names, unnamed.
        if not name and position and layout.header_row is None:
            row = (body[label] != "").idxmax()
            raise InputError(
                f"column {label + 1} has no name in row {header.name}, but row {row} has "
                f"{body.at[row, label]!r} there; mend the row, or give --header-row or --separator"
            )
        names.append(tidy(name) or f"Unnamed: {label}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"more than one column is called {repeated[0]!r} in row {header.name}; "
            "rename them or, if the names are in another row, give --header-row"
        )
    return names
