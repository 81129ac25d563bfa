"""The parts of a report, in no particular format. A `str` in it is always plain text.

A part's `key` is its name in JSON; a part without one is for people only.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any, Literal

Rounding = Literal["up", "down", "nearest"]
_MODES = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}
_LAST_DIGIT = 17
_SYMBOLS = {
    **{"theta": "θ", "theta0": "θ₀", "eta": "η", "eta0": "η₀", "mu": "μ", "rho": "ρ"},
    **{"alpha": "α", "oo": "∞", "<=": "≤", ">=": "≥", "^2": "²"},
}


@dataclass(frozen=True)
class Number:
    """A float, and how to shorten it: an upper bound goes up and a lower bound down."""

    value: float
    rounding: Rounding = "nearest"
    digits: int = 6

    def __str__(self) -> str:
        value = float(self.value)
        if not math.isfinite(value):
            return "NA" if math.isnan(value) else str(value)
        short = Context(self.digits, _MODES[self.rounding]).create_decimal_from_float(value + 0.0)
        if float(short) == value and self.rounding == "nearest":  # 0.05, not 0.0500000
            short = Decimal(repr(value + 0.0).removesuffix(".0"))
        if not -5 < short.adjusted() < self.digits:
            return f"{short:e}"
        return f"{short:f}"


@dataclass(frozen=True)
class Span:
    """An interval. A certified one is printed rounded outward."""

    low: float
    high: float
    outward: bool = False

    def __str__(self) -> str:
        low, high = float(self.low), float(self.high)
        digits = 4
        if 0 < high - low < math.inf:  # show three digits of the width, however narrow it is
            size, width = Decimal(max(abs(low), abs(high))), Decimal(high - low)
            digits = min(max(digits, 3 + size.adjusted() - width.adjusted()), _LAST_DIGIT)
        left = Number(low, "down" if self.outward else "nearest", digits)
        right = Number(high, "up" if self.outward else "nearest", digits)
        return f"{'[('[math.isinf(low)]}{left}, {right}{'])'[math.isinf(high)]}"


@dataclass(frozen=True)
class Math:
    """A formula, as text that the parser reads and as LaTeX."""

    text: str
    latex: str

    @classmethod
    def of(cls, expression: Any) -> Math:
        from sympy import latex

        from symbound.symbolic.parser import to_text

        return cls(to_text(expression), latex(expression))

    def __str__(self) -> str:
        return self.text


class Notation(str):
    """Text with mathematics spelled in ASCII, which formats other than the terminal set nicely."""

    def typeset(self) -> str:
        pattern = r"\b(?:theta0?|eta0?|mu|rho|alpha|oo)\b|[<>]=|\^2\b(?!\.\d)"
        return re.sub(pattern, lambda match: _SYMBOLS[match[0]], self)


Cell = str | int | Number | Span | Math


@dataclass(frozen=True)
class Paragraph:
    text: str
    key: str | None = None


@dataclass(frozen=True)
class Items:
    """A list. With `depths`, from 0, the items nest and carry their own labels."""

    texts: Sequence[str]
    key: str | None = None
    depths: Sequence[int] = ()

    def nested(self) -> list[tuple[int, str]]:
        return list(zip(self.depths or [0] * len(self.texts), self.texts, strict=True))


@dataclass(frozen=True)
class Grid:
    """A table. `kinds`, if given, says under each title what its figures may claim."""

    titles: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    key: str | None = None
    kinds: Sequence[str] = ()

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int | Number | Span) for row in self.rows)

    def header(self) -> list[Sequence[str]]:
        """The rows above the rule: none, the titles, or the titles and the kinds."""
        kinds = [kind and f"({kind})" for kind in self.kinds]
        return [row for row in (self.titles, kinds) if any(row)]


@dataclass(frozen=True)
class Figure:
    """A named value, with its kind: exact, certified or approximate."""

    key: str
    label: str
    value: Cell
    kind: str


@dataclass(frozen=True)
class Figures:
    """Figures, one a line."""

    figures: Sequence[Figure]

    def grid(self) -> Grid:
        return Grid(("", "", ""), [(f.label, f.value, f.kind) for f in self.figures])


@dataclass(frozen=True)
class Equation:
    """`whole` is the right side without the abbreviations that other equations define."""

    key: str | None
    label: str
    left: Math
    right: Math
    whole: Math | None = None


@dataclass(frozen=True)
class Equations:
    equations: Sequence[Equation]


@dataclass(frozen=True)
class Picture:
    """A plot as SVG. Only HTML shows it."""

    svg: str
    caption: str


@dataclass(frozen=True)
class Data:
    """A value for programs. Only JSON shows it."""

    key: str
    value: Any
    kind: str | None = None


Block = Paragraph | Items | Grid | Figures | Equations | Picture | Data


@dataclass(frozen=True)
class Section:
    """Blocks under a title, which may be empty. Without a key they stand at the top of the JSON."""

    title: str
    blocks: Sequence[Block]
    key: str | None = None


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]

    def pieces(self, heading: Callable[[str], str], body: Callable[[Block], str]) -> Iterator[str]:
        """Each section's heading and blocks in one format, but for those that it leaves empty."""
        for section in self.sections:
            blocks = [text for block in section.blocks if (text := body(block))]
            if blocks and section.title:
                yield heading(section.title)
            yield from blocks


def typeset(text: str) -> str:
    """Text as one line for a format that has symbols."""
    return visible(text.typeset() if isinstance(text, Notation) else text)


def visible(cell: Cell) -> str:
    """A cell as one line of text, with its control characters spelled out."""
    text = str(cell)
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
