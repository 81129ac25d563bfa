"""Ranges of real numbers with exact ends, each open or closed."""

from dataclasses import dataclass

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from symbound.errors import InputError
from symbound.symbolic.parser import Source, parse_expression, to_text
from symbound.symbolic.syntax import quoted, split_range


def _is_below(low: sp.Expr, high: sp.Expr) -> bool:
    if {low, high} & {sp.oo, -sp.oo}:
        return sp.oo not in (low, -high)
    return bool((high - low).evalf().is_positive)


@dataclass(frozen=True)
class Range:
    """The reals between `low` and `high`. It is never empty, and an infinite end is open."""

    low: sp.Expr
    high: sp.Expr
    low_closed: bool = False
    high_closed: bool = False

    def __post_init__(self) -> None:
        for side in ("low", "high"):
            end = parse_expression(getattr(self, side))
            if end.free_symbols:
                raise InputError(f"the ends of a range must be numbers, not {quoted(to_text(end))}")
            closed = bool(getattr(self, f"{side}_closed")) and end not in (sp.oo, -sp.oo)
            object.__setattr__(self, side, end)
            object.__setattr__(self, f"{side}_closed", closed)
        point = self.low == self.high and self.low_closed and self.high_closed
        if not (point or _is_below(self.low, self.high)):
            raise InputError(f"the range {self} is empty")

    @classmethod
    def parse(cls, source: str | Range | tuple[Source, Source]) -> Range:
        """Read text such as "(0, 1]", a SymPy Interval, or a pair, whose finite ends are closed."""
        if isinstance(source, Range):
            return source
        if isinstance(source, sp.Interval):
            return cls(source.start, source.end, not source.left_open, not source.right_open)
        if isinstance(source, str):
            return cls(*split_range(source))
        if isinstance(source, tuple | list | np.ndarray) and len(source) == 2:
            return cls(source[0], source[1], True, True)
        raise InputError(f"a range is text such as '(0, 1]' or a pair, not {quoted(str(source))}")

    def __str__(self) -> str:
        opening, closing = "(["[self.low_closed], ")]"[self.high_closed]
        return f"{opening}{to_text(self.low)}, {to_text(self.high)}{closing}"

    def floats(self) -> tuple[float, float]:
        """The floats nearest to the ends."""
        return float(self.low), float(self.high)

    def contains(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Which of the values lie in the range, with its ends rounded to the nearest floats."""
        points, (low, high) = np.asarray(values, dtype=float), self.floats()
        above = points >= low if self.low_closed else points > low
        return above & (points <= high if self.high_closed else points < high)
