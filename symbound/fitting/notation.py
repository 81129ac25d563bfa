"""R's formula notation, rewritten so that formulaic and Python read it as R would.

Every column becomes a plain placeholder. So a name may hold spaces, dots or accents, be a Python
keyword, or be the name of a function, and it is never run as code.
"""

import keyword
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from symbound.errors import InputError

_TOKEN = re.compile(
    r"""`(?P<ticked>[^`]*)`|Q\(\s*["'](?P<quoted>[^"']*)["']\s*\)|"[^"]*"|'[^']*'"""
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?P<name>[^\W\d][\w.]*)|%in%|.",
    re.DOTALL,
)
_R_WORDS = {"TRUE": "True", "FALSE": "False", "as.factor": "factor", "as.numeric": "numeric"}
_FACTOR_CALLS = ("C", "factor", "relevel")


def unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    """The error for a mistyped name, with the nearest one that exists."""
    folded = {other.casefold().strip(): other for other in known}
    if near := get_close_matches(name.casefold(), folded, n=1):
        return InputError(f"there is no {kind} {name!r}; did you mean {folded[near[0]]!r}?")
    listed = ", ".join(list(known)[:20]) + ", ..." * (len(known) > 20)
    return InputError(f"there is no {kind} {name!r}; the {kind}s are {listed}")


def placeholder(index: int) -> str:
    return f"_column{index}_"


@dataclass(frozen=True)
class Side:
    """One side of a formula, and which columns it uses, marks as factors, and computes with."""

    code: str
    used: frozenset[int]
    factors: frozenset[int] = frozenset()
    in_calls: frozenset[int] = frozenset()


def restore(text: str, columns: Sequence[str]) -> str:
    """Put the names back in place of the placeholders."""
    return re.sub(r"_column(\d+)_", lambda match: columns[int(match[1])], text)


def split_formula(formula: str) -> tuple[str, str]:
    """The response, which may be empty, and the terms."""
    marks = [token.start() for token in _TOKEN.finditer(formula) if token[0] == "~"]
    left, right = (formula[: marks[0]], formula[marks[0] + 1 :]) if marks else ("", formula)
    if len(marks) > 1 or not right.strip():
        raise InputError(f"cannot read the formula {formula!r}: write it like 'y ~ x1 + x2'")
    return left.strip(), right.strip()


def rewrite(
    text: str, columns: Sequence[str], functions: Collection[str], others: Sequence[int] | None
) -> Side:
    """Rewrite terms, in which `.` stands for the columns `others`; without those, an expression."""
    positions = {name: index for index, name in enumerate(columns)}
    used: set[int] = set()
    factors: set[int] = set()
    in_calls: set[int] = set()
    calls = [] if others is not None else ["I"]  # for each open bracket, its function or ""
    pieces = [""]
    for token in _TOKEN.finditer(text):
        piece, after = token[0], text[token.end() :].lstrip()
        column, name = token["ticked"] or token["quoted"], token["name"]
        if name and not (any(calls) and re.match("=(?!=)", after)):
            column, piece = _resolve(name, after.startswith("("), positions, functions, any(calls))
        if column is not None:
            if column not in positions:
                raise unknown("column", column, columns)
            if columns.count(column) > 1:
                raise InputError(f"the data has more than one column named {column!r}")
            used.add(positions[column])
            if any(calls):
                in_calls.add(positions[column])
            if calls and calls[-1] in _FACTOR_CALLS and after[:1] in (",", ")"):
                factors.add(positions[column])
            piece = placeholder(positions[column]) + (piece if name else "")
        elif piece in "([{":
            called = piece == "(" and re.fullmatch(r"[^\W\d][\w.]*", pieces[-1])
            calls.append(pieces[-1] if called else "I" * (piece != "("))
        elif piece in ")]}":
            calls = calls[:-1]
        elif piece == "^" and any(calls):
            piece = "**"
        elif piece == "." and not any(calls) and others is not None:
            used.update(others)
            piece = f"({' + '.join(map(placeholder, others)) or 1})"
        elif piece == "|" and not any(calls):
            raise InputError("'|' has no meaning in a formula here: there are no random effects")
        elif piece == "%in%" and not any(calls):
            piece = ":"
        elif piece in ("&", "|") and re.search("[<>]|[=!]=", text):
            # Python would apply these before the comparisons, and R applies them after.
            if not (text[: token.start()].rstrip().endswith(")") and after.startswith("(")):
                raise InputError(f"put both sides of {piece} in brackets: (a > 0) {piece} (b > 0)")
        elif piece.isspace():
            piece = "" if after.startswith("(") and pieces[-1] in functions else " "
        if piece:
            pieces.append(piece)
    return Side("".join(pieces), frozenset(used), frozenset(factors), frozenset(in_calls))


def _resolve(
    name: str, called: bool, columns: Collection[str], functions: Collection[str], in_call: bool
) -> tuple[str | None, str]:
    """The column that a name stands for, if any, and the code that takes or follows its place."""
    if name in columns and not called:
        return name, ""
    name = _R_WORDS.get(name, name)
    head, dot, rest = name.partition(".")
    if dot and called and head in columns:
        return head, dot + rest
    if in_call and (keyword.iskeyword(name) or name == "pi"):
        return None, name
    if head in functions and (called or (in_call and (dot or head[0].isupper()))):
        return None, name
    raise unknown("function", name, functions) if called else unknown("column", name, list(columns))
