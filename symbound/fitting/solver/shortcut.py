"""A fast route to the maximiser of a large problem, and the float64 test that it must pass.

The route starts from the fit of a subsample and takes quasi-Newton steps. None of that is trusted.
For a concave L, the subsample's Hessian is a lower bound on the whole one, so it bounds the length
of the true Newton step from above, and it shows full rank and that the maximiser exists. A point
that fails is only a start for the solver.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from symbound.fitting.solver.approach import LAST_STEP, approach
from symbound.fitting.solver.basis import conditioned
from symbound.fitting.solver.inputs import is_sparse
from symbound.fitting.solver.newton import is_firm, sampling_scale
from symbound.fitting.solver.opening import opening
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.starts import first_ascent, highest
from symbound.fitting.solver.steps import Scales


class Shortcut(NamedTuple):
    theta: np.ndarray
    passes: int
    verified: bool


def shortcut(problem: Problem, start: np.ndarray | None) -> Shortcut | None:
    """A point at or near the maximiser; None if the problem is small or the route leads nowhere."""
    n, p = problem.n, problem.p
    if n * p < 40_000 or is_sparse(problem.X):
        return None
    size = max(min(n // 20, 1000 * p), 25 * p, 1000)
    if 4 * size > n:
        return None
    with problem.threaded() as shared:
        return _from_sample(shared, _sample(shared, size), start)


def _sample(problem: Problem, size: int) -> Problem:
    """One row from each stretch, at an irregular place, so that no period in the data is hit."""
    stretch = np.arange(size)
    turns = stretch * stretch * 0.6180339887498949
    places = (stretch + (turns - np.floor(turns))) * (problem.n / size)
    return problem.rows(np.minimum(places.astype(int), problem.n - 1)).plain()


def _widths(block: Problem) -> tuple:
    return (np.abs(block.X, order="F" if block.p < 32 else "K").max(axis=0),)


def _from_sample(problem: Problem, rows: Problem, start: np.ndarray | None) -> Shortcut | None:
    likelihood, share = problem.likelihood, rows.n / problem.n
    (widths,) = rows.total(_widths, np.maximum)
    if not math.isfinite(widths.sum()):
        return None
    sample, basis, metric = conditioned(rows)
    if sample.p == 0:
        return None
    quick = sample._replace(precision=np.float32)
    rough, scales = first_ascent(quick, metric, None, tolerance=2 * sample.p, limit=20)
    if not likelihood.looks_concave:
        rough = highest(quick, scales, rough, False, tolerance=0.1, limit=30)
    if not rough.converged:
        return None
    theta = rough.theta if basis is None else basis.columns @ rough.theta
    # The maximiser is about p / 2 short of the sample's own, so a start far below it is no help.
    passable = rough.value - 5 * sample.p * sampling_scale(rough.point, scales)
    if start is not None and (not likelihood.looks_concave or rows.value(start) > passable):
        theta = start
    units = widths / scales.reach
    end = approach(problem, theta, *opening(sample, basis, metric, rough.point, share), units)
    if end is None:
        return None
    columns = None if basis is None else basis.columns
    verified = (
        end.gradient is not None
        and sample.p == problem.p
        and likelihood.looks_concave
        and _confirms(sample, columns, scales, end.theta, share * end.gradient, units)
        and (not likelihood.bounded or bool(likelihood.allows(problem.eta(end.theta)).all()))
    )
    return Shortcut(end.theta, end.passes, verified)


def _confirms(
    sample: Problem,
    columns: np.ndarray | None,
    scales: Scales,
    theta: np.ndarray,
    gradient: np.ndarray,
    units: np.ndarray,
) -> bool:
    """Whether, by the sample's float64 Hessian at theta, L is firm and the gradient is tiny."""
    if columns is not None:
        theta, gradient = np.linalg.solve(columns, theta), gradient @ columns

    def holds(hessian: np.ndarray) -> bool:
        step = lapack.dposv(hessian, gradient)[1]
        moves = units * (step if columns is None else columns @ step)
        return bool(np.abs(moves).max() <= 3 * LAST_STEP) and is_firm(hessian, scales)

    # The least curvature of a row gives a lower bound that costs no Hessian, and mostly suffices.
    least = sample.weighted(sample.likelihood.row_terms(sample.y, sample.eta(theta))[2]).min()
    return holds(least * sample.n * scales.metric) or holds(sample.evaluate(theta).hessian)
