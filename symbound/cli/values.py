"""Lists, assignments and ranges, as they are typed on a command line."""

import re
from collections.abc import Iterable

from symbound.errors import InputError
from symbound.symbolic.parser import parse_expression
from symbound.symbolic.ranges import Range


def items(texts: Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated, and may list them between commas."""
    found = []
    for text in texts or ():
        depth, start = 0, 0
        for token in re.finditer(r"[][(),;]|\band\b|$", text):
            depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
            if not token[0] or (depth == 0 and token[0] in (",", ";", "and")):
                found.append(text[start : token.start()].strip())
                start = token.end()
    return [item for item in found if item]


def _pairs(texts: Iterable[str] | None, joint: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    waiting: list[str] = []  # x in "x, y in (0, 1)"
    for item in items(texts):
        match = re.fullmatch(rf"(\w+)(?:\s*{joint}\s*(.+))?", item, re.DOTALL)
        waiting.append(match[1] if match else item)
        if not match:
            break
        while match[2] and waiting:
            if (name := waiting.pop(0)) in pairs:
                raise InputError(f"{name} is given twice")
            pairs[name] = match[2]
    if waiting:
        raise InputError(f"cannot read {waiting[-1]!r}: write it like {example}")
    return pairs


def assignments(texts: Iterable[str] | None) -> dict[str, str]:
    return _pairs(texts, r"(?:=|\bin\b)", "size=3")


def domain(texts: Iterable[str] | None) -> dict[str, str]:
    return _pairs(texts, r"(?:\bin\b|∈|[=:])", "--where 't in (0, oo)'")


def vector(text: str | None) -> list[float] | None:
    if text is None:
        return None
    values = [parse_expression(item) for item in items([text.strip().strip("[]")])]
    if not all(value.is_number for value in values):
        raise InputError(f"expected numbers between commas, not {text!r}")
    return [float(value) for value in values]


def box(texts: Iterable[str] | None, size: int) -> list[tuple[float, float]] | None:
    """A (low, high) for each of `size` coefficients."""
    ranges = [Range.parse(item).floats() for item in items(texts)]
    return ranges * size if len(ranges) == 1 else ranges or None
