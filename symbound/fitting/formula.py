"""Designs from regression formulas. As in R, a formula is trusted code."""

import math
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS
from pandas.api.types import infer_dtype

from symbound.errors import InputError, SymboundError
from symbound.fitting import frames
from symbound.fitting.notation import Side, placeholder, restore, rewrite, split_formula, unknown
from symbound.fitting.solver.inputs import (
    Design,
    Responses,
    as_numbers,
    check_matrix,
    check_rows,
    check_vector,
)

_DENSE_UP_TO = 4_000_000  # entries of X

_CODE_ERRORS = (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError)
_FROM_NUMPY = "sqrt abs sin cos tan tanh log1p expm1 floor round sign mean median min max"
_FUNCTIONS = MappingProxyType(
    {
        **{name: value for name, value in TRANSFORMS.items() if name not in ("lag", "Q")},
        **{name: getattr(np, name) for name in _FROM_NUMPY.split()},
        "log": lambda x, base=math.e: np.log(x) / math.log(base),
        "sd": lambda x: np.std(x, ddof=1),
        "pmin": np.minimum,
        "pmax": np.maximum,
        "ifelse": np.where,
        "pi": math.pi,
        "c": lambda *values: list(values),
        "numeric": lambda x: np.asarray(x, dtype=float),
        "factor": TRANSFORMS["C"],
        "relevel": lambda x, ref: TRANSFORMS["C"](x, TRANSFORMS["contr"].treatment(ref)),
        "offset": lambda x: x,
        "cbind": lambda successes, failures: (successes, failures),
    }
)


@contextmanager
def _evaluating(columns: tuple[str, ...]) -> Iterator[None]:
    """Turn whatever the formula's code raises into an InputError in the user's own names."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except SymboundError:
        raise
    except (FormulaicError, DataMismatchWarning, SyntaxError, *_CODE_ERRORS) as error:
        reason = restore(str(error).partition("\n")[0], columns)
        raise InputError(f"cannot evaluate the formula: {reason}") from None


def _value(code: str, table: pd.DataFrame) -> Any:
    return eval(code, dict(_FUNCTIONS), dict(table.items()))


@dataclass(frozen=True)
class Encoding:
    """How a formula turned columns into X and an offset, so that it can do so for new data."""

    formula: str
    columns: tuple[str, ...]
    terms: Side
    spec: Any
    offsets: tuple[str, ...]
    levels: Mapping[int, tuple]
    labels: pd.Index  # of the rows that were kept
    stated_offset: Any  # what was given as offset=; a name or an expression is applied again

    def apply(self, data: Any, offset: Any) -> tuple[Any, Any, np.ndarray]:
        """X and the offset for the complete rows of the data, and which rows those are."""
        frame = frames.as_frame(data).rename(columns=str)
        if offset is None and self.stated_offset is not None:
            if not isinstance(self.stated_offset, str):
                raise InputError("the fit had an offset, so the new rows need one: give offset=")
            offset = self.stated_offset
        given, gaps, _ = _row_values(0 if offset is None else offset, "offset", frame, tuple(frame))
        for index in self.terms.used:
            if self.columns[index] not in frame:
                raise unknown("column", self.columns[index], list(frame))
        used = {index: frame[self.columns[index]] for index in self.terms.used}
        table, complete = _table(used, self.columns, self.levels, frame.index, ~gaps)
        for index, levels in self.levels.items():
            column = table[placeholder(index)]
            if (strange := ~column.isin(levels)).any():
                raise InputError(
                    f"column {self.columns[index]!r} holds {column[strange].tolist()[0]!r}, "
                    "a level that the fit has not seen"
                )
            if index not in self.terms.factors or column.dtype == "category":
                table[placeholder(index)] = pd.Categorical(column.astype(object), levels)
        with _evaluating(self.columns):
            X = self.spec.get_model_matrix(table, context=_FUNCTIONS).__wrapped__
            offsets = (np.asarray(_value(code, table)) for code in self.offsets)
            return X, sum(offsets, given[complete]), complete


def _table(
    used: Mapping[int, pd.Series],
    columns: tuple[str, ...],
    factors: Any,
    index: pd.Index,
    complete: Any = True,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The complete rows of the used columns, under their placeholders, and which rows those are."""
    complete = np.full(len(index), complete)
    for column in used.values():
        complete &= ~frames.is_missing(column)
    if not complete.any():
        empty = [columns[j] for j, column in used.items() if frames.is_missing(column).all()]
        why = f"column {empty[0]!r} is empty" if empty else "every row has a missing value"
        raise InputError(f"there are no rows to use: {why if len(index) else 'the data has none'}")
    table = {
        placeholder(j): frames.interpret(column[complete], columns[j], j in factors).array
        for j, column in used.items()
    }
    return pd.DataFrame(table, index=range(complete.sum()), copy=False), complete


def _row_values(given: Any, what: str, frame: pd.DataFrame, columns: tuple[str, ...]) -> Any:
    """Trials, weights or an offset, given as numbers, a column's name or an expression."""
    if hasattr(given, "iloc") and len(given) == len(frame) and given.index.is_unique:
        given = given.loc[frame.index] if frame.index.isin(given.index).all() else given
    if not isinstance(given, str):
        values = as_numbers(given, what).astype(float)
        if values.ndim and values.shape != (len(frame),):
            raise InputError(f"{what} has shape {values.shape}, but the data has {len(frame)} rows")
        return np.broadcast_to(values, len(frame)), np.isnan(values), frozenset()
    is_name = given in columns or not re.search(r"[-+*/(^`]", given)
    side = rewrite(
        f"`{given}`" if is_name and "`" not in given else given, columns, _FUNCTIONS, None
    )
    table, complete = _table({j: frame.iloc[:, j] for j in side.used}, columns, (), frame.index)
    values = np.full(len(frame), np.nan)
    with _evaluating(columns):
        values[complete] = as_numbers(_value(side.code, table), f"{what} ({given!r})")
    return values, ~complete, side.used


def design_from_formula(
    responses: Responses, formula: str, data: Any, trials: Any, weights: Any, offset: Any
) -> Design:
    frame = frames.as_frame(data)
    columns = tuple(map(str, frame.columns))
    left, right = split_formula(formula)
    response = rewrite(left, columns, _FUNCTIONS, None)
    extras, taken, missing = {}, response.used, np.zeros(len(frame), bool)
    for what, given in (("trials", trials), ("weights", weights), ("offset", offset)):
        if given is not None:
            extras[what], gaps, used = _row_values(given, what, frame, columns)
            taken, missing = taken | used, missing | gaps
    terms = rewrite(right, columns, _FUNCTIONS, [j for j in range(len(columns)) if j not in taken])
    used_columns = {j: frame.iloc[:, j] for j in sorted(terms.used | response.used)}
    table, complete = _table(used_columns, columns, terms.factors, frame.index, ~missing)
    extras = {what: values[complete] for what, values in extras.items()}
    labels = frame.index[complete]

    def locate(index: Any) -> str:
        return frames.row_name(labels, index[-1])

    for j in terms.used - terms.in_calls:
        if infer_dtype(used_columns[j]) == "boolean":  # a factor, as in R
            table[placeholder(j)] = pd.Categorical(table[placeholder(j)].astype(bool))
    levels = {
        j: frames.levels_of(table[placeholder(j)], columns[j])
        for j in terms.used
        if j in terms.factors or isinstance(table[placeholder(j)].dtype, pd.CategoricalDtype)
    }
    with _evaluating(columns):
        X, spec, offsets = _model_matrix(terms.code, table, math.prod(map(len, levels.values())))
        y = _value(response.code, table) if left else None
        for code in offsets:
            more = check_vector(_value(code, table), restore(code, columns), (len(table),), locate)
            extras["offset"] = extras.get("offset", 0) + more
    if isinstance(y, tuple):
        if trials is not None:
            raise InputError("cbind(successes, failures) gives the trials: leave out trials=")
        y, extras["trials"] = y[0], y[0] + y[1]
    declared = any(
        j in response.factors or used_columns[j].dtype == "category" for j in response.used
    )
    y = frames.as_response(y, left, responses.takes_trials, declared)
    X, names = check_matrix(X, [restore(name, columns) for name in spec.column_names], locate)
    trials, weights, shift = map(extras.get, ("trials", "weights", "offset"))
    rows = check_rows(responses, (len(table),), y, trials, weights, shift, locate)
    encoding = Encoding(formula, columns, terms, spec, offsets, levels, labels, offset)
    return Design(X, *rows, names, len(frame) - len(table), encoding)


def _model_matrix(code: str, table: pd.DataFrame, cells: int) -> tuple[Any, Any, tuple[str, ...]]:
    """X, how it was made, and the offset terms. Factors with many levels give a sparse X."""
    terms = list(Formula(code))  # type: ignore[call-overload]
    shifts = [term for term in terms if any(f.expr.startswith("offset(") for f in term.factors)]
    if any(len(term.factors) > 1 for term in shifts):
        raise InputError("an offset cannot be part of an interaction")
    offsets = tuple(term.factors[0].expr for term in shifts)
    terms = [term for term in terms if term not in shifts]
    if not terms:
        raise InputError("the formula has no terms, not even an intercept")
    sparse = cells > 20 and cells * len(table) > _DENSE_UP_TO
    matrix = Formula(terms).get_model_matrix(  # type: ignore[abstract]
        table, context=_FUNCTIONS, output="sparse" if sparse else "numpy", na_action="ignore"
    )
    X = matrix.__wrapped__
    if sparse and math.prod(X.shape) <= max(_DENSE_UP_TO, 4 * X.nnz):
        X = X.toarray()
    return X, matrix.model_spec, offsets
