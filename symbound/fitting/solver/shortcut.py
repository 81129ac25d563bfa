"""A fast route to the maximiser of a large problem, and the float64 test that it must pass.

The route starts from the fit of a subsample and takes quasi-Newton steps. None of that is trusted.
For a concave L, the subsample's Hessian is a lower bound on the whole one, so it bounds the length
of the true Newton step from above, and it shows full rank and that the maximiser exists. A point
that fails is only a start for the solver.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from symbound.fitting.solver.approach import (
    LAST_STEP,
    approach,
    derivatives,
    gradient_at,
    hessian_cost,
    with_hessian,
)
from symbound.fitting.solver.basis import conditioned
from symbound.fitting.solver.inputs import is_sparse
from symbound.fitting.solver.newton import is_firm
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
    places = (stretch + (stretch * stretch * 0.6180339887498949) % 1) * (problem.n / size)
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
    full_rank, units = sample.p == problem.p, widths / scales.reach
    opening: Callable[[Problem, np.ndarray], tuple] = with_hessian
    rate = 1.0
    if basis is None and (variances := _uncorrelated(rows, metric)) is not None:
        opening, rate = partial(_as_uncorrelated, variances), math.sqrt(2 * problem.p / problem.n)
    elif full_rank:
        back = np.eye(problem.p) if basis is None else np.linalg.inv(basis.columns)
        hessian = rough.point.hessian if basis is None else back.T @ rough.point.hessian @ back
        opening, rate = partial(_as_sampled, hessian / share), math.sqrt(2 * sample.p / sample.n)
    end = approach(problem, theta if start is None else start, opening, units, rate)
    if end is None:
        return None
    columns = None if basis is None else basis.columns
    verified = (
        end.gradient is not None
        and full_rank
        and likelihood.looks_concave
        and _confirms(sample, columns, scales, end.theta, share * end.gradient, units)
        and (not likelihood.bounded or bool(likelihood.allows(problem.eta(end.theta)).all()))
    )
    return Shortcut(end.theta, end.passes, verified)


def _as_sampled(hessian: np.ndarray, problem: Problem, theta: np.ndarray) -> tuple:
    return gradient_at(problem, theta), hessian


def _uncorrelated(rows: Problem, metric: np.ndarray) -> np.ndarray | None:
    """The variances of the columns, if a Hessian is dear and the sample shows no correlation.

    That is, if the eigenvalues of its correlation matrix stay within the Marchenko-Pastur band of
    independent columns. What the sample says of correlations is then only noise.
    """
    if hessian_cost(rows.p) < 2:
        return None
    means = rows.moments(np.full(rows.n, 1 / rows.n))
    covariance = metric - np.outer(means, means)
    varies = covariance.diagonal() > 1e-9 * metric.diagonal()
    inner = covariance[np.ix_(varies, varies)]
    diagonal, spread = np.diag(inner.diagonal()), 1.15 * math.sqrt(rows.p / rows.n)
    for gap in (inner - (1 - spread) ** 2 * diagonal, (1 + spread) ** 2 * diagonal - inner):
        if lapack.dpotrf(gap)[1]:
            return None
    return np.where(varies, covariance.diagonal(), 0.0)


def _as_uncorrelated(variances: np.ndarray, problem: Problem, theta: np.ndarray) -> tuple:
    """The gradient, and a Hessian that is exact along the constant and theta, and else diagonal."""

    def along(block: Problem, eta: np.ndarray, curvatures: np.ndarray) -> tuple:
        moves = eta if block.offset is None else eta - block.offset
        return curvatures.sum(), block.moments(curvatures), block.moments(curvatures * moves)

    gradient, total, sums, image = derivatives(problem, theta, along)
    image = image - sums * (sums.dot(theta) / total)
    diagonal = total * variances
    expected = diagonal * theta
    hessian = np.outer(sums, sums / total) + np.diag(diagonal)
    hessian += np.outer(image, image / image.dot(theta))
    hessian -= np.outer(expected, expected / expected.dot(theta))
    return gradient, hessian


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

    if hessian_cost(sample.p) >= 2:  # the least curvature of a row gives a lower bound for free
        least = sample.weighted(sample.likelihood.terms(sample.y, sample.eta(theta))[2]).min()
        if holds(least * sample.n * scales.metric):
            return True
    return holds(sample.evaluate(theta).hessian)
