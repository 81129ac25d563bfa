"""A fast route to the maximiser of a large problem, and the float64 test that it must pass.

The route starts from the fit of a subsample and takes quasi-Newton steps, with float64 gradients
and at most two rough Hessians. None of that is trusted. For a concave L, the subsample's Hessian
is a lower bound on the whole one, so it bounds the length of the true Newton step from above, and
it shows full rank and that the maximiser exists. A point that fails is only a start for the solver.
"""

import math
from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.basis import conditioned, inverse_and_condition
from symbound.fitting.solver.inputs import is_sparse
from symbound.fitting.solver.newton import is_firm, sampling_scale
from symbound.fitting.solver.problem import Problem, gram
from symbound.fitting.solver.starts import first_ascent, highest

_TOLERANCE = 1e-15  # for the mean square of the last step in eta, in units of one row's variance
_PASSES = 30


class Shortcut(NamedTuple):
    theta: np.ndarray
    value: float
    passes: int
    verified: bool


def _sample(problem: Problem) -> Problem | None:
    """One row from each stretch, at an irregular place, so that no period in the data is hit."""
    n, p = problem.n, problem.p
    size = max(n // 20, 25 * p, 1000)
    if 4 * size > n or p == 0 or is_sparse(problem.X):
        return None
    stretch = np.arange(size)
    places = (stretch + (stretch * stretch * 0.6180339887498949) % 1) * (n / size)
    return problem.rows(np.minimum(places.astype(int), n - 1)).plain()


def _pass(problem: Problem, theta: np.ndarray, hessian_type: type | None) -> tuple:
    """L and its gradient in float64, and its Hessian too if a type is given for it."""

    def part(block: Problem) -> tuple:
        kernel = block.likelihood.slope if hessian_type is None else block.likelihood.terms
        values, scores, *curvatures = map(block.weighted, kernel(block.y, block.at(theta)))
        sums = values.sum(), scores @ block.X
        if hessian_type is None:
            return sums
        return *sums, gram(block.X, curvatures[0], hessian_type)

    return problem.total(part)


def _updated(inverse: np.ndarray, step: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """The BFGS update of an inverse Hessian, after a step over which the gradient fell."""
    if not (curvature := step @ fall) > 0:
        return inverse
    image = inverse @ fall
    change = np.outer(step, ((1 + fall @ image / curvature) / 2 * step - image) / curvature)
    return inverse + change + change.T


def shortcut(problem: Problem, start: np.ndarray | None) -> Shortcut | None:
    """A point at or near the maximiser; None if the problem is small or the route leads nowhere."""
    if (sample := _sample(problem)) is None:
        return None
    sample, basis, metric = conditioned(sample)
    if sample.p == 0:
        return None
    columns = np.eye(sample.p) if basis is None else basis.columns
    rough, scales = first_ascent(sample, metric, None, tolerance=sample.p / 2, limit=20)
    if not problem.likelihood.looks_concave:
        rough = highest(sample, scales, rough, False, tolerance=0.1, limit=30)
    if not rough.converged:
        return None
    share = sample.n / problem.n
    inverse, condition = inverse_and_condition(rough.point.hessian)
    if basis is not None:
        inverse, condition = columns @ inverse @ columns.T, math.inf
    inverse, scale = share * inverse, sampling_scale(rough.point, scales) * problem.n
    full_rank = sample.p == problem.p
    theta = columns @ rough.theta if start is None else start
    narrow = np.float32 if condition < 1e3 and problem.p > 12 else np.float64
    slow = sample.n < 500 * sample.p
    wanted, hessians = not full_rank, 0
    last, best, previous = theta, -math.inf, math.inf
    last_gradient = None
    for passes in range(1, _PASSES + 1):
        value, gradient, *hessian = _pass(problem, theta, narrow if wanted else None)
        if not (value >= best - 1e-12 * abs(best) and math.isfinite(value + gradient.sum())):
            if last_gradient is None:
                return None
            theta, wanted = last + (theta - last) / 4, hessians < 2
            continue
        if hessian:
            hessians += 1
            whole, condition = inverse_and_condition(hessian[0])
            if condition > 1e12:
                return Shortcut(theta, value, passes, False)
            inverse = whole
        elif last_gradient is not None:
            inverse = _updated(inverse, theta - last, last_gradient - gradient)
        step = inverse @ gradient
        gain = step @ gradient
        last, last_gradient, best, theta = theta, gradient, value, theta + step
        if gain <= _TOLERANCE * scale:
            break
        slow = (slow and not hessians) or (gain > previous / 100 and not hessian and passes > 2)
        wanted = slow and hessians < 2 and (gain < 0.1 * scale or passes > 2)
        previous = gain
    else:
        return Shortcut(last, best, passes, False)
    if not (full_rank and problem.likelihood.looks_concave):
        return Shortcut(last, best, passes, False)
    check = sample.evaluate(last if basis is None else np.linalg.solve(columns, last))
    slope = gradient if basis is None else gradient @ columns
    verified = (
        is_firm(check.hessian, scales)
        and slope @ np.linalg.solve(check.hessian, slope) * share
        <= 4 * _TOLERANCE * sampling_scale(check, scales) * problem.n
    )
    if verified and problem.likelihood.bounded:
        verified = problem.likelihood.allows(problem.eta(theta)).all()
    return Shortcut(theta, best + gain / 2, passes, bool(verified))
