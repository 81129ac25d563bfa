"""Documents as plain text in 80 columns. Nothing is ever cut short."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from symbound.reports import document as parts
from symbound.reports.document import visible

WIDTH = 80
_INDENT = "  "
_GAP = "  "
_NARROWEST = 12  # a column of words is never squeezed below this


def render(document: parts.Document) -> str:
    lines = _wrap(document.title, "", _INDENT)
    for section in document.sections:
        blocks = [body for block in section.blocks if (body := list(_lines(block)))]
        if blocks and section.title:
            lines += ["", *_wrap(section.title, "", "")]
        lines += [line for body in blocks for line in body]
    return "".join(line.rstrip() + "\n" for line in lines)


def _fill(text: parts.Cell, width: int) -> list[str]:
    lines = textwrap.wrap(visible(text), width, break_on_hyphens=False)
    return [piece for line in lines for piece in chop_cells(line, width)] or [""]


def _wrap(text: str, first: str, rest: str) -> list[str]:
    lines = _fill(text, WIDTH - max(len(first), len(rest)))
    return [(rest if index else first) + line for index, line in enumerate(lines)]


def _lines(block: parts.Block) -> Iterator[str]:
    match block:
        case parts.Paragraph(text):
            yield from _wrap(text, _INDENT, _INDENT)
        case parts.Items():
            for depth, text in block.nested():
                margin = _INDENT * min(depth + 1, 12)
                yield from _wrap(text, margin + "- " * (not block.depths), margin + "  ")
        case parts.Grid():
            yield from _grid(block)
        case parts.Figures():
            yield from _grid(block.grid())
        case parts.Equations(equations):
            column = max((len(equation.label) for equation in equations), default=0)
            for equation in equations:
                label = f"{_INDENT}{equation.label:{column}}{_GAP}"
                text = f"{equation.left} = {equation.right}"
                yield from _wrap(text, label, " " * (len(label) + 2))


def _grid(grid: parts.Grid) -> Iterator[str]:
    """Columns of words wrap. If the figures still do not fit, they go in several panels."""
    if not grid.rows:
        return
    rows = [[visible(cell) for cell in row] for row in (*grid.header(), *grid.rows)]
    widths = [max(1, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    numeric = [grid.is_numeric(column) for column in range(len(widths))]
    for index, panel in enumerate(_panels(widths, numeric)):
        fitted = _squeezed([widths[c] for c in panel], [numeric[c] for c in panel])
        if index:
            yield ""
        for row in rows:
            cells = [_fill(row[c], width) for c, width in zip(panel, fitted, strict=True)]
            for line in zip_longest(*cells, fillvalue=""):
                padded = map(_pad, line, fitted, (numeric[c] for c in panel), strict=True)
                yield _INDENT + _GAP.join(padded)


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _extent(widths: Sequence[int]) -> int:
    return len(_INDENT) + sum(widths) + len(_GAP) * (len(widths) - 1)


def _panels(widths: Sequence[int], numeric: Sequence[bool]) -> list[list[int]]:
    """Groups of columns that fit the screen, each led by the first column."""
    least = [w if n else min(w, 2 * _NARROWEST) for w, n in zip(widths, numeric, strict=True)]
    panels = [[0]]
    for column in range(1, len(widths)):
        crowded = _extent([least[c] for c in (*panels[-1], column)]) > WIDTH
        if numeric[column] and crowded and len(panels[-1]) > 1:
            panels.append([0])
        panels[-1].append(column)
    return panels


def _squeezed(widths: list[int], numeric: Sequence[bool]) -> list[int]:
    while _extent(widths) > WIDTH:
        widest = max(
            range(len(widths)), key=lambda c: (not numeric[c] and widths[c] > _NARROWEST, widths[c])
        )
        widths[widest] = min(widths[widest] - 1, WIDTH)
    return widths
