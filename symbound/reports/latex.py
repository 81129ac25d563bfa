"""Documents as LaTeX that pdflatex compiles with only its standard packages."""

import unicodedata
from collections.abc import Sequence

from symbound.reports import document as parts

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb,array,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\LTleft}{0pt}
\setlength{\tabcolsep}{4pt}
\setcounter{LTchunksize}{200}
\begin{document}
\raggedright
"""
_LINE = 100  # characters across the page, roughly
_GREEK = (  # LaTeX spells lambda with a b, and has no command for a letter that looks Latin
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_MATH = {
    **{chr(0x3B1 + k): f"\\{name}" for k, name in enumerate(_GREEK.split()) if name != "o"},
    **{c: "\\" + _GREEK.split()[ord(c) - 0x391].title() for c in "ΓΔΘΛΞΠΣΥΦΨΩ"},
    **{c: c for c in "<>|"},
    **{c: f"\\{c}" for c in "{}"},
    **{c: f"{{}}_{k}" for k, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{c: f"{{}}^{k}" for k, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{"\\": r"\backslash", "~": r"\sim", "*": r"{\ast}", "−": "-", "≤": r"\le", "≥": r"\ge"},
    **{"∞": r"\infty", "×": r"\times", "±": r"\pm", "µ": r"\mu", "°": r"{}^\circ"},
}
_TEXT = {
    **{c: f"\\{c}" for c in "#%&_"},
    **{c: f"{{{c}}}" for c in "[]-'"},  # no optional argument, and no ligature
    **{"$": r"{\char36}", "^": r"\^{}", '"': r"\texttt{\char34}", "`": r"\texttt{\char18}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "œ": r"\oe{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "–": "--", "—": "---", "’": "'"},
    **{c: rf"\ensuremath{{{symbol}}}" for c, symbol in _MATH.items()},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """LaTeX that shows this text. A character that the standard fonts lack shows as its number."""
    return "".join(map(_character, unicodedata.normalize("NFC", parts.typeset(text))))


def _character(character: str) -> str:
    if character in _TEXT or character.isascii():
        return _TEXT.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\texttt{{U+{ord(character):04X}}}"


def standalone(body: str) -> str:
    """A whole document around this LaTeX."""
    return f"{_PREAMBLE}{body}\n\\end{{document}}\n"


def render(document: parts.Document) -> str:
    pieces = [rf"\section*{{{escape(document.title)}}}"]
    pieces += document.pieces(lambda title: rf"\subsection*{{{escape(title)}}}", _block)
    return standalone("\n\n".join(pieces))


def _cell(cell: parts.Cell) -> str:
    if isinstance(cell, str):
        return escape(cell)
    if isinstance(cell, parts.Math):
        return f"${cell.latex}$"
    text = str(cell).replace("inf", r"\infty").replace("NA", r"\mathrm{NA}")
    return "$" + text.replace("e", r"\mathrm{e}").replace("{e}-", "{e}{-}").replace("+", "") + "$"


def _block(block: parts.Block) -> str:
    match block:
        case parts.Paragraph(text):
            return escape(text)
        case parts.Items(depths=depths):  # itemize stops at four levels
            bullet = "" if depths else r"\makebox[0pt][r]{$\bullet$ }"
            return "\n".join(
                rf"{{\leftskip={min(depth, 12) + 1}em {bullet}{escape(text)}\par}}"
                for depth, text in block.nested()
            )
        case parts.Figures():
            return _block(block.grid())
        case parts.Grid(_, rows) if rows:
            header = [_row(row) for row in block.header()]
            if header:  # as ordinary rows on the first page, which one pass then aligns
                header = [r"\endfirsthead", *header, r"\hline\endhead", *header, r"\hline"]
            return "\n".join(
                [
                    rf"\begin{{longtable}}{{{_columns(block)}}}",
                    *header,
                    *map(_row, rows),
                    r"\end{longtable}",
                ]
            )
        case parts.Equations(equations):  # inline, so that a long formula breaks across lines
            return "\n\n".join(
                rf"{escape(e.label)}:\quad $\displaystyle {e.left.latex} = {e.right.latex}$"
                for e in equations
            )
    return ""


def _row(row: Sequence[parts.Cell]) -> str:
    return " & ".join(map(_cell, row)) + r" \\"


def _columns(grid: parts.Grid) -> str:
    """Figures go right. Columns of long text share what the others leave, and wrap."""
    sizes = [max(len(str(cell)) for cell in column) for column in zip(*grid.rows, strict=True)]
    long = [c for c, size in enumerate(sizes) if size > 24 and not grid.is_numeric(c)]
    if sum(sizes) + 2 * len(sizes) <= _LINE:
        long = []
    left = max(_LINE - sum(size + 2 for c, size in enumerate(sizes) if c not in long), 20)
    total = sum(sizes[c] for c in long)
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{{0.95 * left * size / total / _LINE:.2f}\linewidth}}"
        if c in long
        else "lr"[grid.is_numeric(c)]
        for c, size in enumerate(sizes)
    )
