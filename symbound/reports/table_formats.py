"""A table of exact figures, and its five formats. No format cuts or wraps a number's digits."""

import csv
import io
import json
import re
import textwrap
from dataclasses import dataclass, replace

from symbound.errors import InputError
from symbound.reports import render
from symbound.reports.document import Block, Document, Grid, Math, Paragraph, Section, visible

FORMATS = ("text", "csv", "json", "markdown", "latex")


class Digits(str):
    """A number in decimal. JSON keeps it as text, since a float would lose its digits."""


Cell = str | int | Math


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of cells under column names, with notes that say what the figures are."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return _text(self).rstrip()

    def _repr_html_(self) -> str:
        return render(_document(self), "fragment")


def render_table(table: Table, format: str = "text") -> str:
    """The table as text, CSV, JSON, Markdown or a whole LaTeX document."""
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if format == "latex":
        table = replace(table, rows=tuple(tuple(map(_breakable, row)) for row in table.rows))
    if format in ("markdown", "latex"):
        return render(_document(table), format)
    return {"text": _text, "csv": _csv, "json": _json}[format](table)


def _document(table: Table) -> Document:
    blocks: list[Block] = [Grid(table.columns, table.rows), *map(Paragraph, table.notes)]
    return Document(table.title, [Section("", blocks)])


def _text(table: Table) -> str:
    rows = [[visible(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    notes = [textwrap.fill(visible(note), 80) for note in table.notes]
    return "\n".join([visible(table.title), "", *lines, "", *notes]) + "\n"


def _csv(table: Table) -> str:
    def guarded(cell: Cell) -> str:
        """A spreadsheet would run text that starts like a formula."""
        text = str(cell)
        if isinstance(cell, Digits | int) or not text.startswith(tuple("=+-@\t\r")):
            return text
        return f"({text})" if isinstance(cell, Math) else f"'{text}"

    out = io.StringIO()
    rows = (map(guarded, row) for row in (table.columns, *table.rows))
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def _json(table: Table) -> str:
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    body = {"title": table.title, "rows": rows, "notes": table.notes}
    return json.dumps(body, indent=2, default=str) + "\n"


def _breakable(cell: Cell) -> Cell:
    """Digits as LaTeX that may break after every fifth one."""
    if not isinstance(cell, Digits):
        return cell
    figures, _, exponent = cell.partition("e")
    latex = re.sub(r"(\d{5})(?=\d)", r"\1\\allowbreak{}", figures).replace("oo", r"\infty")
    return Math(str(cell), latex + (rf"\times 10^{{{int(exponent)}}}" if exponent else ""))
