"""Which columns of a file a regression formula mentions, and in what role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_QUOTED = r"`[^`]*`|\"[^\"]*\"|'[^']*'"
_NAME = rf"{_QUOTED}|(?<![\w.])[^\W\d][\w.]*+(?!\()"


def _names(text: str, before: str = "") -> list[str]:
    return [name.strip("`\"'") for name in re.findall(rf"{before}({_NAME})", text)]


@dataclass(frozen=True)
class Mentions:
    """`spelling` maps a name in the header to the user's; the sets hold the user's spellings."""

    formula: str
    spelling: Mapping[str, str]
    responses: frozenset[str]
    factors: frozenset[str]
    everything: bool

    @classmethod
    def of(cls, formula: str, columns: Iterable[str], header: Sequence[str]) -> Mentions:
        """Match names exactly, or else apart from letter case where only one column fits."""
        for name in sorted(header, key=len, reverse=True):
            if re.search(r"\w\s+[\w(\[]", name):
                formula = re.sub(
                    rf"({_QUOTED})|(?<![\w.]){re.escape(name)}(?![\w.])",
                    lambda match: match[1] or f"`{match[0]}`",
                    formula,
                )
        wanted = _names(formula)
        for text in columns:  # a name, or an expression such as log(exposure)
            wanted += [text, *_names(text)]
        spelling = {name: name for name in wanted if name in header}
        for name in wanted:
            alike = [title for title in header if title.casefold() == name.casefold()]
            if len(alike) == 1:
                spelling.setdefault(alike[0], name)
        return cls(
            formula,
            spelling,
            responses=frozenset(_names(formula.partition("~")[0])),
            factors=frozenset(_names(formula, before=r"\b(?:C|factor|relevel)\(\s*")),
            everything=bool(re.search(r"(?<![\w.])\.(?![\w.])", re.sub(_QUOTED, "", formula))),
        )
