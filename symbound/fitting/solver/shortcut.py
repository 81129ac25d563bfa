"""A fast route to the maximiser of a large problem, and the float64 test that it must pass.

The route starts from the fit of a subsample and takes quasi-Newton steps, with float64 gradients
and at most two rough Hessians. None of that is trusted. For a concave L, the subsample's Hessian
is a lower bound on the whole one, so it bounds the length of the true Newton step from above, and
it shows full rank and that the maximiser exists. A point that fails is only a start for the solver.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from symbound.fitting.solver.basis import conditioned, inverse_and_condition
from symbound.fitting.solver.inputs import is_sparse
from symbound.fitting.solver.newton import is_firm
from symbound.fitting.solver.problem import Problem, gram
from symbound.fitting.solver.starts import first_ascent, highest

# The most that any one coefficient may move eta, relative to its reach: in the last step, which is
# still taken, and in what is left after it at the rate seen so far.
_LAST_STEP = 1e-5
_LEFT = 4e-9
_PASSES = 14


class Shortcut(NamedTuple):
    theta: np.ndarray
    passes: int
    verified: bool


def _sample(problem: Problem) -> Problem | None:
    """One row from each stretch, at an irregular place, so that no period in the data is hit."""
    n, p = problem.n, problem.p
    size = max(min(n // 20, 1000 * p), 25 * p, 1000)
    if 4 * size > n or n * p < 40_000 or is_sparse(problem.X):
        return None
    stretch = np.arange(size)
    places = (stretch + (stretch * stretch * 0.6180339887498949) % 1) * (n / size)
    return problem.rows(np.minimum(places.astype(int), n - 1)).plain()


def _pass(problem: Problem, theta: np.ndarray, precision: type | None) -> tuple:
    """The gradient in float64, and the Hessian too if a precision is given for it."""
    likelihood = problem.likelihood

    def part(block: Problem) -> tuple:
        if precision is None:
            return (block.weighted(likelihood.score(block.y, block.at(theta))) @ block.X,)
        scores, curvatures = map(block.weighted, likelihood.terms(block.y, block.at(theta))[1:])
        return scores @ block.X, gram(block.X, curvatures, precision)

    return problem.total(part)


def _updated(inverse: np.ndarray, step: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """The BFGS update of an inverse Hessian, after a step over which the gradient fell."""
    if not (curvature := step @ fall) > 0:
        return inverse
    image = inverse @ fall
    change = np.outer(step, ((1 + fall @ image / curvature) / 2 * step - image) / curvature)
    return inverse + change + change.T


def _approach(
    problem: Problem, theta: np.ndarray, inverse: np.ndarray, units: Any, rate: float, cheap: bool
) -> tuple[np.ndarray | None, np.ndarray | None, int]:
    """Quasi-Newton steps: their end if they got near, the last gradient if they settled, the count.

    Steps are expected to shrink by the factor `rate`. If many more are to come, a pass near the
    maximum also renews the Hessian, in float32 if that may be `cheap`.
    """
    last, last_gradient, last_gain, last_size = theta, None, math.inf, math.inf
    renew, hessians = rate >= 1, 0
    for passes in range(1, _PASSES + 1):
        precision = (np.float32 if cheap else np.float64) if renew else None
        gradient, *hessian = _pass(problem, theta, precision)
        if hessian:
            (inverse, condition), hessians = inverse_and_condition(hessian[0]), hessians + 1
            if condition > 1e12:
                break
        elif last_gradient is not None:
            inverse = _updated(inverse, theta - last, last_gradient - gradient)
        step = inverse @ gradient
        gain, size = float(step @ gradient), float(np.abs(step * units).max())
        if not 0 <= gain < 2 * last_gain:
            if hessians or last_gradient is None:
                break
            theta, renew, last_gain = last, True, math.inf  # the subsample misjudged the curvature
            continue
        if measured := last_gain < math.inf:
            rate = max(math.sqrt(gain / last_gain), size / last_size)
        if size <= _LAST_STEP and size * (rate if measured else 1) <= _LEFT:
            return theta + step, gradient, passes
        worthwhile = (size * rate < 0.02 or passes > 1) and size * rate**3 > _LEFT
        renew = worthwhile and not renew and hessians < (2 if rate > 0.2 else 1)
        last, last_gradient, last_gain, last_size = theta, gradient, gain, size
        theta = theta + step
    return last if last_size < 0.02 else None, None, passes


def shortcut(problem: Problem, start: np.ndarray | None) -> Shortcut | None:
    """A point at or near the maximiser; None if the problem is small or the route leads nowhere."""
    if (sample := _sample(problem)) is None:
        return None
    likelihood, share = problem.likelihood, sample.n / problem.n
    widths = np.abs(sample.X.T, order="C").max(axis=1)
    sample, basis, metric = conditioned(sample)
    if sample.p == 0:
        return None
    rough, scales = first_ascent(sample, metric, None, tolerance=2 * sample.p, limit=20)
    if not likelihood.looks_concave:
        rough = highest(sample, scales, rough, False, tolerance=0.1, limit=30)
    if not rough.converged:
        return None
    theta, (inverse, condition) = rough.theta, inverse_and_condition(rough.point.hessian)
    if basis is not None:
        theta, inverse = basis.columns @ theta, basis.columns @ inverse @ basis.columns.T
    full_rank, units = sample.p == problem.p, widths / scales.reach
    end, gradient, passes = _approach(
        problem,
        theta if start is None else start,
        share * inverse,
        units,
        rate=math.sqrt(2 * sample.p / sample.n) if full_rank else 1.0,
        cheap=basis is None and condition < 1e3,
    )
    if end is None:
        return None
    if gradient is None or not (full_rank and likelihood.looks_concave):
        return Shortcut(end, passes, False)
    columns = np.eye(problem.p) if basis is None else basis.columns
    check = sample.evaluate(end if basis is None else np.linalg.solve(columns, end))
    step = columns @ lapack.dposv(check.hessian, share * gradient @ columns)[1]
    verified = (
        is_firm(check.hessian, scales)
        and np.abs(step * units).max() <= 3 * _LAST_STEP
        and (not likelihood.bounded or likelihood.allows(problem.eta(end)).all())
    )
    return Shortcut(end, passes, bool(verified))
