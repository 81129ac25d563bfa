"""The linear predictor of rows that a fit has not seen."""

from typing import Any

import numpy as np

from symbound.errors import InputError
from symbound.fitting.solver.basis import conditioned
from symbound.fitting.solver.inputs import (
    Design,
    as_numbers,
    check_matrix,
    check_vector,
    is_constant,
    is_sparse,
    position,
)
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.solve import Solution


def linear_predictor(design: Design, solution: Solution, new: Any, offset: Any) -> np.ndarray:
    """Eta for a matrix or, after a formula, a table. NaN where the fit does not determine it."""
    is_matrix = is_sparse(new) or (isinstance(new, np.ndarray) and new.dtype.names is None)
    complete: Any = None
    if design.encoding is None or is_matrix:
        X, offset = _from_matrix(design, new, offset)
    else:
        X, offset, complete = design.encoding.apply(new, offset)
    with np.errstate(all="ignore"):
        eta = X @ solution.theta + offset
        if solution.aliased.any():
            basis = conditioned(Problem.of(solution.problem.likelihood, design))[1]
            assert basis is not None
            eta[(np.abs(X @ basis.null) > 1e-7 * (abs(X) @ np.abs(basis.null))).any(axis=1)] = (
                np.nan
            )
    if complete is None:
        return eta
    every = np.full(len(complete), np.nan)
    every[complete] = eta
    return every


def _from_matrix(design: Design, new: Any, offset: Any) -> tuple[Any, Any]:
    p = len(design.names)
    if hasattr(new, "columns"):
        given = [str(name) for name in new.columns]
        if len(set(given)) == len(given) and set(design.names) <= set(given):
            new = new.iloc[:, [given.index(name) for name in design.names]]
        elif design.names != tuple(f"x{j}" for j in range(p)):
            raise InputError(f"the new rows must have the columns {', '.join(design.names)}")
    elif not is_sparse(new) and (new := as_numbers(new, "X")).shape == (p,):
        new = new[None]
    X, _ = check_matrix(new)
    if X.shape[1] != p:
        raise InputError(f"the new rows have {X.shape[1]} columns, but the fit has {p}")
    if offset is None and not is_constant(design.offset, 0.0):
        raise InputError("the fit had an offset, so the new rows need one: give offset=")
    return X, check_vector(0 if offset is None else offset, "offset", X.shape[:1], position)
