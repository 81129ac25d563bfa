"""The columns of a data frame as numbers, factors or responses. Doubt is an error."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from symbound.errors import InputError
from symbound.fitting.solver.inputs import MAX_COLUMNS

_ANSWERS = ({"no": 0, "yes": 1}, {"false": 0, "true": 1}, {"n": 0, "y": 1}, {"f": 0, "t": 1})


def as_frame(data: Any) -> pd.DataFrame:
    if data is None or isinstance(data, str):
        raise InputError("a formula needs data=, a data frame or a dictionary of columns")
    if isinstance(data, pd.DataFrame):
        return data
    try:
        return data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot read the data as a table: {error}") from None


def row_name(index: pd.Index, position: int) -> str:
    return f"{index.name or 'row'} {index[position]}"


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "OSU" and not isinstance(column.dtype, pd.CategoricalDtype)


def is_missing(column: pd.Series) -> np.ndarray:
    missing = column.isna()
    if _is_text(column):
        blanks = [
            value for value in column.unique() if isinstance(value, str) and not value.strip()
        ]
        missing = missing | column.isin(blanks)
    return missing.to_numpy()


def _alphabetical(level: Any) -> tuple[str, str]:
    """R's order of levels in a Western locale, where case and accents only break ties."""
    letters = unicodedata.normalize("NFKD", str(level))
    return "".join(
        c for c in letters if not unicodedata.combining(c)
    ).casefold(), letters.swapcase()


def interpret(column: pd.Series, name: str, as_factor: bool) -> pd.Series:
    """Floats or a categorical column, from one without missing values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    if column.dtype.kind in "fiub":
        if as_factor and column.dtype.kind == "f" and (column.abs() < 2**53).all():
            return column.astype("int64") if (column % 1 == 0).all() else column
        return column if as_factor else column.astype(float)
    if not _is_text(column):
        raise InputError(f"column {name!r} holds {column.dtype} values: convert them to numbers")
    codes, distinct = pd.factorize(column)
    values = pd.Series(distinct, dtype=object)
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
    odd = np.isnan(numbers)
    if not as_factor:
        if not odd.any():
            return pd.Series(numbers[codes], column.index)
        with_comma = values.astype(str).str.fullmatch(r"\s*[-+]?[\d.]*\d,\d[\d,.]*\s*").to_numpy()
        if np.mean((~odd | with_comma)[codes]) >= 0.5:
            first = int(np.argmax(odd[codes]))
            raise InputError(
                f"column {name!r} is mostly numbers, but {row_name(column.index, first)} holds "
                f"{column.iloc[first]!r}: mend it, or write C({name}) if the column is a factor"
            )
    order = sorted(distinct, key=_alphabetical) if odd.any() else distinct[np.argsort(numbers)]
    return pd.Series(pd.Categorical(column, categories=order), column.index)


def levels_of(column: pd.Series, name: str) -> tuple:
    """The levels of a factor, of which there are neither too few nor too many."""
    levels = tuple(column.astype("category").cat.categories)
    if len(levels) == 1:
        raise InputError(f"the factor {name!r} has only the level {levels[0]!r}: leave it out")
    if len(levels) > MAX_COLUMNS:
        raise InputError(
            f"the factor {name!r} has {len(levels)} levels; the limit is {MAX_COLUMNS}"
        )
    return levels


def as_response(values: Any, name: str, binary: bool, declared: bool) -> Any:
    """Numbers for a response. Yes is 1; so, as in R, is the second of two declared levels."""
    if not isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return values
    levels, codes = list(values.cat.categories), values.cat.codes.to_numpy()
    words = [str(level).strip().casefold() for level in levels]
    for answers in _ANSWERS:
        if set(words) <= answers.keys():
            return np.array([answers[word] for word in words])[codes]
    if values.cat.categories.dtype.kind in "fiu" and not (binary and len(levels) == 2):
        return np.array(levels)[codes]
    if binary and declared and len(levels) == 2:
        return codes
    shown = ", ".join(map(repr, levels[:5])) + ", ..." * (len(levels) > 5)
    hint = f'; to count one of them as success, write {name} == "{levels[-1]}" ~ ...' * binary
    raise InputError(f"the response {name!r} must be numbers or yes/no, but it holds {shown}{hint}")
