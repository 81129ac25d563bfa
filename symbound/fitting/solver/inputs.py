"""Checked input: every error names the row or column at fault."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from symbound.errors import InputError

MAX_COLUMNS = 5000
COPIED_BELOW = 2**20  # entries of X; a larger X is used where it lies


@dataclass(frozen=True)
class Responses:
    """The values that a family's response can take, on the scale of the mean."""

    name: str
    low: float
    high: float
    low_closed: bool
    high_closed: bool
    takes_trials: bool

    def holds(self, y: Any) -> Any:
        above = y >= self.low if self.low_closed else y > self.low
        return above & (y <= self.high if self.high_closed else y < self.high)

    def __str__(self) -> str:
        return f"{'(['[self.low_closed]}{self.low:g}, {self.high:g}{')]'[self.high_closed]}"


@dataclass(frozen=True, eq=False)
class Design:
    """A checked regression problem. X is an array, or a CSR matrix if it is large and sparse.

    `y` is on the scale of the mean, `weights` is trials times weights, and `dropped` counts the
    rows left out for missing values. `encoding` rebuilds a formula's columns from new data.
    Unless it is `scanned`, X may still hold NaN or infinity: a fit finds that out on its way.
    """

    X: Any
    y: Any
    trials: np.ndarray | None
    weights: np.ndarray
    offset: np.ndarray
    names: tuple[str, ...]
    dropped: int = 0
    encoding: Any = None
    scanned: bool = True

    def require_finite(self) -> None:
        if not self.scanned:
            _scan(self.X, self.names, position)

    def dense(self) -> np.ndarray:
        return as_dense(self.X)


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def as_dense(X: Any) -> np.ndarray:
    return X.toarray() if is_sparse(X) else np.asarray(X, dtype=float)


def is_constant(values: np.ndarray, value: float) -> bool:
    """Whether every entry is `value`; immediate for a broadcast scalar."""
    return values.item(0) == value and (not any(values.strides) or bool((values == value).all()))


@lru_cache(maxsize=16)
def _repeated(value: float, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only array of one value that takes no memory."""
    return np.ndarray(shape, float, np.float64(value).tobytes(), 0, (0,) * len(shape))


def position(index: Sequence[int]) -> str:
    """The words for an entry of a vector, or of a stack of vectors with one for each replicate."""
    row = f"row {index[-1]}"
    return (row if len(index) == 1 else f"replicate {index[0]}, {row}") + " (counting from 0)"


Locator = Callable[[Sequence[int]], str]


def _refuse(bad: np.ndarray, values: np.ndarray, what: str, why: str, locate: Locator) -> None:
    if bad.any():
        index = np.unravel_index(np.argmax(bad), bad.shape)
        raise InputError(
            f"{what} is {values[index]:.15g} in {locate(list(map(int, index)))}: {why}"
        )


def as_numbers(values: Any, what: str) -> np.ndarray:
    """A real array, not yet converted to float64 if it is numeric already."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype.kind in "OUS":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise InputError(f"{what} must hold real numbers, not {array.dtype}")
    return array


def check_matrix(
    X: Any, names: Sequence[str] | None = None, locate: Locator = position
) -> tuple[Any, tuple[str, ...]]:
    """X as a finite matrix, and the names of its columns."""
    X, labels = _as_matrix(X, names)
    _scan(X, labels, locate)
    return X, labels


def _as_matrix(X: Any, names: Sequence[str] | None) -> tuple[Any, tuple[str, ...]]:
    if names is None and hasattr(X, "columns"):
        names = [str(name) for name in X.columns]
    X = X.tocsr().astype(float, copy=False) if is_sparse(X) else as_numbers(X, "X")
    if X.ndim == 1:
        X = X[:, None]
    if X.ndim != 2:
        raise InputError(f"X must be a matrix with a row for each observation, not shape {X.shape}")
    n, p = X.shape
    if n == 0 or p == 0:
        raise InputError(f"X is empty: it has {n} rows and {p} columns")
    if p > MAX_COLUMNS:
        raise InputError(f"X has {p} columns; the limit is {MAX_COLUMNS}")
    labels = tuple(names) if names is not None else _numbered(p)
    if not is_sparse(X) and n * p <= COPIED_BELOW:
        X = in_fast_order(X, copy=True)
    return X, labels


def in_fast_order(X: np.ndarray, copy: bool | None = None) -> np.ndarray:
    """X in float64, and by columns if its rows are so short that loops along them are slow."""
    return np.array(X, dtype=float, order="F" if X.shape[1] < 32 else "K", copy=copy)


@lru_cache(maxsize=16)
def _numbered(p: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(p))


def _scan(X: Any, labels: tuple[str, ...], locate: Locator) -> None:
    if not _all_finite(X.data if is_sparse(X) else X):
        for first in range(0, X.shape[0], 1024):
            part = as_dense(X[first : first + 1024])
            for i, j in np.argwhere(~np.isfinite(part))[:1]:
                where = f"{locate([first + int(i)])}, column {labels[j]!r}"
                raise InputError(f"X is {part[i, j]} in {where}: every value must be finite")


def borrowed_rows(X: Any) -> bytes:
    """A few rows of an X that was too large to copy, by which to notice that it has changed."""
    borrowed = X.size > COPIED_BELOW and not is_sparse(X)
    return X[:: 1 + len(X) // 32].tobytes() if borrowed else b""


def _all_finite(values: np.ndarray) -> bool:
    """False if any entry is NaN or infinite, and perhaps if one is merely huge."""
    if values.dtype.kind != "f":
        return True
    if values.size <= 10_000:
        return math.isfinite(np.vdot(flat := values.ravel(order="K"), flat))
    with np.errstate(all="ignore"):
        return math.isfinite(values.sum())


def check_vector(values: Any, what: str, shape: tuple[int, ...], locate: Locator) -> np.ndarray:
    """A finite float64 copy with a value for each row; a scalar or one replicate's is repeated."""
    array = np.array(as_numbers(values, what), dtype=float, order="C")
    if len(shape) == 1 and array.shape == (*shape, 1):
        array = array[:, 0]
    if array.shape not in (shape, shape[-1:], ()):
        raise InputError(f"{what} has shape {array.shape}, but X has {shape[-1]} rows")
    if not _all_finite(array):
        full = np.broadcast_to(array, array.shape or shape)
        _refuse(~np.isfinite(full), full, what, "every value must be finite", locate)
    return array if array.shape == shape else np.broadcast_to(array, shape)


def check_rows(
    responses: Responses,
    shape: tuple[int, ...],
    y: Any,
    trials: Any,
    weights: Any,
    offset: Any,
    locate: Locator = position,
) -> tuple[Any, np.ndarray | None, np.ndarray, np.ndarray]:
    """y on the scale of the mean, the trials, trials times weights, and the offset."""
    total = _repeated(1.0, shape)
    if weights is not None:
        total = check_vector(weights, "weights", shape, locate)
        _refuse(total < 0, total, "the weight", "weights cannot be negative", locate)
    if trials is not None:
        if not responses.takes_trials:
            raise InputError(
                f"the {responses.name} family takes no trials; use weights or an offset"
            )
        trials = check_vector(trials, "trials", shape, locate)
        odd = (trials < 0) | (trials != np.round(trials))
        _refuse(odd, trials, "the number of trials", "it must be a whole number, 0 or more", locate)
        total = total * trials
    if (weights is not None or trials is not None) and not total.any(axis=-1).all():
        raise InputError("every row has zero weight or zero trials, so there is nothing to fit")
    if y is not None:
        y = _on_mean_scale(responses, shape, y, trials, locate)
    if offset is None:
        return y, trials, total, _repeated(0.0, shape)
    return y, trials, total, check_vector(offset, "offset", shape, locate)


def _on_mean_scale(
    responses: Responses, shape: tuple[int, ...], y: Any, trials: Any, locate: Locator
) -> np.ndarray:
    if isinstance(y, int | float):
        raise InputError(f"y is a single number, but X has {shape[-1]} rows")
    given = y = check_vector(y, "y", shape, locate)
    if trials is not None:
        _refuse((y < 0) | (y > trials), y, "y", "successes lie between 0 and the trials", locate)
        if y.max() <= 1 < trials.max():
            why = "with trials, y counts successes and is not a proportion"
            _refuse(y != np.round(y), y, "y", why, locate)
        y = y / np.maximum(trials, 1)
    if not (responses.holds(y.item(y.argmin())) and responses.holds(y.item(y.argmax()))):
        why = f"outside the support {responses} of the {responses.name} family"
        if responses.takes_trials:
            why += " (give trials if y counts successes)"
        _refuse(~responses.holds(y), given, "the response", why, locate)
    return y


def check_start(start: Any, p: int) -> np.ndarray | None:
    if start is None:
        return None
    theta = np.atleast_1d(as_numbers(start, "start")).astype(float)
    if theta.shape != (p,) or not np.isfinite(theta).all():
        raise InputError(f"start must hold {p} finite numbers, one for each column of X")
    return theta


def design_from_arrays(
    responses: Responses, X: Any, y: Any, trials: Any, weights: Any, offset: Any
) -> Design:
    """The design, with X not yet scanned."""
    X, names = _as_matrix(X, None)
    rows = check_rows(responses, X.shape[:1], y, trials, weights, offset)
    return Design(X, *rows, names, scanned=False)
