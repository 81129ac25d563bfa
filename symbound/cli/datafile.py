"""Data files to data frames: CleverCSV finds the delimiter, and pandas reads the cells."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from symbound.cli.columns import Cells, decimal_mark, interpret
from symbound.cli.mentions import Mentions
from symbound.errors import InputError

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq"}
_HEAD = 100  # lines that are searched for the delimiter and the header

Grid = tuple[list[str], pd.DataFrame]  # the header, and the cells below it by line and position


def read_data(
    path: Path,
    formula: str,
    columns: Iterable[str] = (),
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """Return the table in a file, and the formula with its spaced column names quoted.

    Only the columns that the formula or `columns` mention are interpreted, and they take the
    spelling used there. The others are passed on as read, so that a typo can be matched to them.
    """
    if not path.exists():
        raise InputError(f"there is no file {path}")
    formula = unicodedata.normalize("NFC", formula)
    if path.suffix.lower() in _PARQUET:
        header, body = _parquet(path)
    elif path.suffix.lower() in _WORKBOOKS:
        header, body = _workbook(path, formula, sheet)
    else:
        header, body = _delimited(path, formula, encoding or "utf-8-sig", delimiter)
    if body.empty:
        raise InputError(f"{path} has no rows of data below its header")

    mentions = Mentions.of(formula, columns, header)
    frame, used = {}, []
    for position, title in enumerate(header):
        if not title:
            continue
        name = mentions.spelling.get(title, title)
        frame[name] = body[position]
        if mentions.everything or title in mentions.spelling:
            if header.count(title) > 1:
                raise InputError(f"{path} has {header.count(title)} columns named {title!r}")
            if not isinstance(body[position].dtype, pd.CategoricalDtype):
                used.append(Cells.of(name, body[position]))
    mark = decimal_mark(used, decimal)
    for cells in used:
        frame[cells.name] = interpret(
            cells,
            mark,
            as_factor=cells.name in mentions.factors,
            as_response=cells.name in mentions.responses,
        )
    return pd.DataFrame(frame).rename_axis("line"), mentions.formula


def _parquet(path: Path) -> Grid:
    try:
        body = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a Parquet file: {error}") from None
    header = _titles(body.columns)
    lines = pd.RangeIndex(1, len(body) + 1)
    return header, body.set_axis(range(len(header)), axis="columns").set_axis(lines)


def _workbook(path: Path, formula: str, sheet: str | None) -> Grid:
    from python_calamine import CalamineError

    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet {sheet!r}; its sheets are {', '.join(book.sheet_names)}"
                )
            parse = partial(pd.read_excel, book, header=None, dtype=object, na_filter=False)
            heads = {
                name: parse(name, nrows=_HEAD).to_numpy().tolist()
                for name in ([sheet] if sheet else book.sheet_names)
            }
            chosen = max(heads, key=lambda name: _mentioned(heads[name], formula))
            cells = parse(chosen)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    line, header = _header(heads[chosen], formula, path)
    return header, _below(line, cells.iloc[line:])


def _delimited(path: Path, formula: str, encoding: str, delimiter: str | None) -> Grid:
    try:
        with path.open(encoding=encoding) as file:
            sample = list(islice(file, _HEAD))
            delimiter = _delimiter(sample, formula, delimiter)
            head = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
            line, header = _header(head, formula, path)
            file.seek(0)
            cells = pd.read_csv(
                file,
                sep=delimiter,
                skipinitialspace=True,
                skiprows=line,
                header=None,
                names=range(max(map(len, head))),
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text: "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{path} is not a table: {str(error).split('error: ')[-1]}") from None
    body = _below(line, cells)
    overhang = ~_blank(body.iloc[:, len(header) :])
    if overhang.any():  # a stray delimiter has shifted a row
        raise InputError(
            f"line {overhang.idxmax()} of {path} has more cells than the header "
            f"({', '.join(header)}) has names: name every column, quote a cell that holds "
            f"{delimiter!r}, or state another --delimiter"
        )
    short = body[len(header) - 1].isna()
    if delimiter == " " and short.any():  # spaces cannot show which cell is the empty one
        raise InputError(
            f"line {short.idxmax()} of {path} has fewer cells than the header "
            f"({', '.join(header)}) has names: write NA for a missing value"
        )
    return header, body


def _delimiter(sample: Sequence[str], formula: str, stated: str | None) -> str:
    if stated is not None:
        stated = "\t" if stated in ("tab", r"\t") else stated
        if len(stated) != 1:
            raise InputError(f"the delimiter is one character or 'tab', not {stated!r}")
        return stated
    from clevercsv import Detector

    one_column = any(" " in line.strip() and line.strip() in formula for line in sample)
    candidates = ",;\t|" if one_column else ",;\t| "
    dialect = Detector().detect("".join(sample).replace("\0", ""), delimiters=candidates)
    return (dialect and dialect.delimiter) or ","


def _titles(row: Iterable[object]) -> list[str]:
    titles = [unicodedata.normalize("NFC", str(cell)).strip() for cell in row]
    while titles and not titles[-1]:
        titles.pop()
    return titles


def _mentioned(rows: Sequence[Iterable[object]], formula: str) -> int:
    """The most of the formula's columns that one of the rows names."""
    return max((len(Mentions.of(formula, (), _titles(row)).spelling) for row in rows), default=-1)


def _header(head: Sequence[Iterable[object]], formula: str, path: Path) -> tuple[int, list[str]]:
    """The first line that names the most of what the formula mentions, and its number."""
    rows = [_titles(row) for row in head]
    if not any(rows):
        raise InputError(f"{path} is empty")

    def likeness(row: list[str]) -> tuple[int, int, bool]:
        words = sum(bool(re.search(r"[^\W\deE]", cell)) for cell in row)
        return _mentioned([row], formula), words, bool(row)

    header = max(rows, key=likeness)
    return rows.index(header) + 1, header


def _below(line: int, cells: pd.DataFrame) -> pd.DataFrame:
    """Number the lines that follow the header's, and leave out the empty ones."""
    cells = cells.set_axis(pd.RangeIndex(line + 1, line + 1 + len(cells)))
    return cells[~_blank(cells)]


def _blank(cells: pd.DataFrame) -> pd.Series:
    suspects = cells[cells.select_dtypes("number").isna().all(axis="columns")]
    for position in suspects:
        column = suspects[position]
        suspects = suspects[column.isna() | (column.astype(str).str.strip() == "")]
    return pd.Series(cells.index.isin(suspects.index), cells.index)
