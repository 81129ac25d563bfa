"""Many fits at once.

Newton's method runs on a whole block of replicates. It keeps an answer only if that passes the
solver's own tests for an easy fit, and hands every other replicate to the solver itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.errors import ConvergenceError, InputError
from symbound.fitting.bridge import likelihood_of, threads
from symbound.fitting.solver.existence import free_sides
from symbound.fitting.solver.inputs import (
    Design,
    as_numbers,
    check_matrix,
    check_rows,
    is_sparse,
    position,
)
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.solve import Solution, maximise
from symbound.fitting.solver.starts import NoValidStart
from symbound.fitting.stacked import Stack, easy_fits

if TYPE_CHECKING:
    from symbound.families import Formulas
    from symbound.kernels import Kernels

_STACKED_UP_TO = 2_000_000  # rows times columns squared; beyond it one fit at a time is as fast


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """A row of `coef`, a status and a supremum of sum(weights * loglik) for each replicate.

    The status is "converged", "boundary", "separated" or "failed". In the last two cases the
    coefficients are NaN, as aliased ones are. The supremum is NaN only where the fit failed.
    """

    coef: np.ndarray
    status: np.ndarray
    supremum: np.ndarray
    names: tuple[str, ...]

    @property
    def converged(self) -> np.ndarray:
        """Which replicates have a maximiser, on the boundary or not."""
        return (self.status == "converged") | (self.status == "boundary")

    def __len__(self) -> int:
        return len(self.status)

    def __repr__(self) -> str:
        counts = zip(*np.unique(self.status, return_counts=True), strict=True)
        return f"<{len(self)} fits: {', '.join(f'{n} {status}' for status, n in counts)}>"


def fit_many(
    formulas: Formulas,
    kernels: Kernels,
    X: Any,
    Y: Any,
    *,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    start: Any = None,
) -> Fits:
    """Fit each row of Y. Every other argument is shared, or has one entry for each replicate."""
    likelihood = likelihood_of(kernels)
    X, names = _check_designs(X)
    Y = as_numbers(Y, "Y")
    n, p = X.shape[-2:]
    if Y.ndim == 1 and np.ndim(weights) == 2:
        Y = np.broadcast_to(Y, (len(weights), len(Y)))
    if Y.ndim != 2 or Y.shape[1] != n or not len(Y):
        raise InputError(f"Y has shape {Y.shape}: it needs a row of {n} values for each replicate")
    if X.ndim == 3 and len(X) != len(Y):
        raise InputError(f"X holds {len(X)} designs, but Y has {len(Y)} replicates")
    Y, _, weights, offset = check_rows(likelihood.responses, Y.shape, Y, trials, weights, offset)
    if start is not None:
        start = as_numbers(start, "start").astype(float)
        if start.shape not in ((p,), (len(Y), p)) or not np.isfinite(start).all():
            raise InputError(f"start must hold {p} finite numbers, or as many for each replicate")
    return Fits(*_fit_stack(Stack(likelihood, X, Y, weights, offset, start)), names)


def _check_designs(X: Any) -> tuple[Any, tuple[str, ...]]:
    if is_sparse(X) or hasattr(X, "columns") or (X := as_numbers(X, "X")).ndim != 3:
        X, names = check_matrix(X)
        return X.astype(float, copy=False), names
    replicates, n, p = X.shape
    rows = X.reshape(replicates * n, p)
    _, names = check_matrix(rows, locate=lambda index: position(divmod(index[0], n)))
    return X.astype(float, copy=False), names


def _fit_stack(stack: Stack) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients, statuses and suprema."""
    (replicates, n), p = stack.Y.shape, stack.X.shape[-1]
    coef, values = np.full((replicates, p), np.nan), np.full(replicates, np.nan)
    status = np.full(replicates, "converged")
    if n * p * p <= _STACKED_UP_TO and not is_sparse(stack.X):
        with threads(stack.Y.size * p) as workers, ThreadPoolExecutor(workers) as pool:
            easy_fits(stack, coef, values, pool.map if workers > 1 else map)

    def data(k: int) -> tuple:
        return stack.Y[k], stack.weights[k], stack.offset[k]

    def pattern(k: int) -> tuple:
        return stack.likelihood.pull(stack.Y[k]), stack.weights[k] > 0

    # Small discrete problems repeat often; and separation depends only on the pattern of the data.
    for similar in _groups(stack, np.flatnonzero(np.isnan(values)), pattern):
        for same in _groups(stack, similar, data):
            found = _fit_one(stack, same[0])
            if found is None or found.status == "failed":
                status[same] = "failed"
                continue
            status[same], values[same] = found.status, found.value
            if found.escaped is None:
                coef[same] = np.where(found.aliased, np.nan, found.theta)
            elif len(similar) > len(same) + 1 and free_sides(found.problem)[found.escaped].all():
                values[similar] = _separated_suprema(stack, similar, found.escaped)
                status[similar] = np.where(np.isnan(values[similar]), "failed", "separated")
                break
    return coef, status, values


def _groups(stack: Stack, chosen: Any, key: Callable[[int], tuple]) -> Iterator[list[int]]:
    """The chosen replicates, gathered where they share their design and the arrays of `key`."""
    groups: dict[Any, list[int]] = {}
    for k in chosen:
        digest = k if stack.X.ndim == 3 else sha256(b"".join(a.tobytes() for a in key(k))).digest()
        groups.setdefault(digest, []).append(k)
    yield from groups.values()


def _fit_one(stack: Stack, k: int) -> Solution | None:
    X = stack.X[k] if stack.X.ndim == 3 else stack.X
    design = Design(X, stack.Y[k], None, stack.weights[k], stack.offset[k], ())
    start = stack.start if stack.start is None or stack.start.ndim == 1 else stack.start[k]
    try:
        with threads(X.size) as workers:
            return maximise(Problem.of(stack.likelihood, design, workers), start)
    except NoValidStart, ConvergenceError:
        return None


def _separated_suprema(stack: Stack, chosen: list[int], escaped: np.ndarray) -> np.ndarray:
    """For replicates in which the same rows escape: their limits, and a stack of the other rows."""
    used = np.flatnonzero(stack.weights[chosen[0]] > 0)
    gone, kept = np.ix_(chosen, used[escaped]), np.ix_(chosen, used[~escaped])
    limits = stack.likelihood.limit(stack.Y[gone].ravel()).reshape(len(chosen), -1)
    values = (stack.weights[gone] * limits).sum(axis=1)
    if escaped.all():
        return values
    rows = stack.Y[kept], stack.weights[kept], stack.offset[kept]
    return values + _fit_stack(Stack(stack.likelihood, stack.X[used[~escaped]], *rows, None))[2]
