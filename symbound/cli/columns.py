"""What a column of cells means: numbers or a factor. Doubt is an error."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from symbound.errors import InputError

_MISSING = {"", ".", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[ T][\d:.+Z-]+)?")
_WITH_UNIT = re.compile(r"[^\w\s]{0,2} ?\d[\d.,' ]*(?:[^\W\d]{0,4}|[^\w\s]\w?)")


@dataclass(frozen=True)
class Cells:
    """A column by line: `numbers` is NaN except at plain numbers, `words` holds the other cells."""

    name: str
    numbers: pd.Series
    words: pd.Series

    @classmethod
    def of(cls, name: str, column: pd.Series) -> Cells:
        """Split a column, tidy its words, and leave out those that mean a missing value."""
        if column.dtype.kind in "fiu":
            return cls(name, column.astype(float), pd.Series([], dtype=object))
        texts = column.dropna().astype(str).astype(object)
        distinct = pd.Series(texts.unique(), dtype=object)
        plain = pd.to_numeric(distinct, errors="coerce").notna()
        numbers = texts[texts.isin(distinct[plain])].astype(float).reindex(column.index)
        tidy = {
            text: unicodedata.normalize("NFC", text).strip("\0").strip()
            for text in distinct[~plain]
        }
        kept = {text: word for text, word in tidy.items() if word.casefold() not in _MISSING}
        return cls(name, numbers, texts.map(kept).dropna().astype(object))

    def place(self, word: str) -> str:
        return f"column {self.name!r} holds {word!r} on line {(self.words == word).idxmax()}"


def _number(word: str, mark: str) -> float | None:
    """The value of a number written with this decimal mark, perhaps with grouped thousands."""
    text = unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER[mark].fullmatch(text):
        return None
    digits = text.replace("," if mark == "." else ".", "").replace("'", "").replace(" ", "")
    return float(digits.replace(mark, "."))


def decimal_mark(columns: Sequence[Cells], stated: str | None) -> str:
    """The file's decimal mark. A value such as 1,234 needs another value, or the user, to tell."""
    if stated is not None:
        if stated not in _NUMBER:
            raise InputError(f"the decimal mark is '.' or ',', not {stated!r}")
        return stated
    doubt = None
    for cells in columns:
        for word in cells.words.unique():
            comma, point = _number(word, ","), _number(word, ".")
            if comma != point:
                if comma is None or point is None:
                    return "," if point is None else "."
                doubt = doubt or cells.place(word)
    if doubt:
        raise InputError(
            f"{doubt}, where the comma may mark decimals or thousands: "
            "state --decimal , or --decimal ."
        )
    return "."


def interpret(cells: Cells, mark: str, *, as_factor: bool, as_response: bool) -> pd.Series:
    """Floats or levels, with NaN for missing values; `as_factor` permits any levels."""
    numbers = cells.numbers.dropna()
    pointed = numbers[numbers.abs().between(1, 1000)]  # 1.250 may mean 1250
    pointed = pointed[(pointed == pointed.round(3)) & (pointed != np.floor(pointed))]
    if mark == "," and len(pointed):
        raise InputError(
            f"column {cells.name!r} holds {pointed.iloc[0]} on line {pointed.index[0]}, with a "
            "point, but the file's decimal mark is a comma: use one decimal mark, "
            "and no separator of thousands"
        )
    values = {word: _number(word, mark) for word in cells.words.unique()}
    levels = [word for word, value in values.items() if value is None]
    if not levels:
        return cells.numbers.fillna(cells.words.map(values).astype(float))
    name = cells.name if cells.name.isidentifier() else f"`{cells.name}`"
    otherwise = "" if as_response else f", or write C({name}) in the formula if it is a factor"
    if not as_factor:
        if len(numbers) or len(levels) < len(values):
            raise InputError(f"{cells.place(levels[0])}, among numbers: mend it{otherwise}")
        if all(map(_WITH_UNIT.fullmatch, levels)):
            raise InputError(f"{cells.place(levels[0])}: leave only the number{otherwise}")
        if all(map(_DATE.fullmatch, levels)):
            raise InputError(
                f"{cells.place(levels[0])}: give a date as a number of days{otherwise}"
            )
        if not as_response:
            _refuse_respelled(cells, levels, name)
    labels = numbers.map("{:.15g}".format).astype(object)
    return cells.words.reindex(cells.numbers.index).where(cells.numbers.isna(), labels)


def _refuse_respelled(cells: Cells, levels: Sequence[str], name: str) -> None:
    seen: dict[str, str] = {}
    for word in levels:
        key = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        if seen.setdefault(key, word) != word:
            raise InputError(
                f"{cells.place(word)} and also {seen[key]!r}: spell a level one way, "
                f"or write C({name}) in the formula if they are different levels"
            )
