"""Documents as GitHub-flavoured Markdown, with formulas between dollar signs."""

import re

from symbound.reports import document as parts

_SPECIAL = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])(?=\s|$)")


def escape(text: str) -> str:
    """Markdown that shows exactly this text."""
    return _LIST_MARK.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", parts.typeset(text)))


def render(document: parts.Document) -> str:
    pieces = [f"# {escape(document.title)}"]
    pieces += document.pieces(lambda title: f"## {escape(title)}", _block)
    return "\n\n".join(pieces) + "\n"


def _cell(cell: parts.Cell) -> str:
    if isinstance(cell, parts.Math):
        return "$" + cell.latex.replace("|", r"\vert ").strip() + "$"
    return escape(cell) if isinstance(cell, str) else str(cell)


def _block(block: parts.Block) -> str:
    match block:
        case parts.Paragraph(text):
            return escape(text)
        case parts.Items():
            return "\n".join(f"{'  ' * depth}- {escape(text)}" for depth, text in block.nested())
        case parts.Figures():
            return _block(block.grid())
        case parts.Grid(titles, rows) if rows:
            header = [" ".join(column).strip() for column in zip(*block.header(), strict=True)]
            rule = ["---:" if block.is_numeric(column) else "---" for column in range(len(titles))]
            lines = [map(_cell, header or titles), rule, *(map(_cell, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case parts.Equations(equations):
            return "\n\n".join(
                f"{escape(e.label)}:\n\n$${e.left.latex} = {e.right.latex}$$" for e in equations
            )
    return ""
