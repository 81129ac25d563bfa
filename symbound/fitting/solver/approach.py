"""Quasi-Newton steps over all the rows: float64 gradients, and rough Hessians where they pay."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.basis import inverse_and_condition
from symbound.fitting.solver.problem import Problem, gram

# The most that any one coefficient may move eta, relative to its reach: in the last step, which is
# still taken, and in what is left after it at the rate seen so far.
LAST_STEP = 1e-5
_LEFT = 4e-9
_PASSES = 24
_FLOAT32_BELOW = 1e4  # the largest variance inflation factor
_BEND = 0.3  # the usual ratio of the error after a Newton step to the square of that step


class Approach(NamedTuple):
    """Where the steps ended. If they settled, `gradient` is the one from before the last step."""

    theta: np.ndarray
    gradient: np.ndarray | None
    passes: int


class _Visit(NamedTuple):
    theta: np.ndarray
    gradient: np.ndarray
    step: np.ndarray
    gain: float
    size: float
    newton: bool  # whether the step is from the Hessian of all the rows at theta


def hessian_cost(p: int) -> float:
    """The time that a float32 Hessian adds to a pass, in passes."""
    return 1 + p / 50


def gradient_at(problem: Problem, theta: np.ndarray) -> np.ndarray:
    def part(block: Problem) -> tuple:
        return (block.moments(block.weighted(block.likelihood.score(block.y, block.at(theta)))),)

    return problem.total(part)[0]


def derivatives(problem: Problem, theta: np.ndarray, more: Callable[..., tuple]) -> tuple:
    """The gradient, and the sums of `more(block, eta, curvatures)`."""

    def part(block: Problem) -> tuple:
        eta = block.at(theta)
        scores, curvatures = map(block.weighted, block.likelihood.terms(block.y, eta)[1:])
        return block.moments(scores), *more(block, eta, curvatures)

    return problem.total(part)


def with_hessian(problem: Problem, theta: np.ndarray) -> tuple:
    return derivatives(problem, theta, lambda block, _, w: (gram(block.X, w, block.precision),))


def _updated(inverse: np.ndarray, step: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """The BFGS update of an inverse Hessian, after a step over which the gradient fell."""
    if not (curvature := step.dot(fall)) > 0:
        return inverse
    image = inverse.dot(fall)
    other = ((1 + fall.dot(image) / curvature) / 2 * step - image) / curvature
    pair = np.array([step, other])
    return inverse + pair.T.dot(pair[::-1])


def _renewal_pays(size: float, rate: float, cost: float) -> bool:
    """Whether a Hessian in the next pass saves more passes than it costs."""
    if rate > 0.5:
        return True
    left = max(size * rate, _LEFT)
    with_old, with_new = (math.log(_LEFT / left, r) for r in (rate, _BEND * min(left, 1)))
    return with_old > max(with_new, 1) + cost


def approach(
    problem: Problem,
    theta: np.ndarray,
    opening: Callable[[Problem, np.ndarray], tuple],
    units: np.ndarray,
    rate: float,
) -> Approach | None:
    """Steps from theta; None if they get nowhere near a maximum.

    `opening` makes the first pass. It gives the gradient and a Hessian with which the steps are
    expected to shrink by the factor `rate`. `units` turns a step into changes of eta.
    """
    last: _Visit | None = None
    measure: Callable[[Problem, np.ndarray], tuple] | None = opening
    inverse, length = np.empty(0), 1.0
    for passes in range(1, _PASSES + 1):
        if measure is not None:
            gradient, hessian = measure(problem, theta)
            proposed, condition = inverse_and_condition(hessian)
            precision = np.float32 if condition < _FLOAT32_BELOW else np.float64
            problem = problem._replace(precision=precision)
        elif last is not None:
            gradient, condition = gradient_at(problem, theta), 1.0
            proposed = _updated(inverse, theta - last.theta, last.gradient - gradient)
        step = proposed.dot(gradient)
        gain, size = float(step.dot(gradient)), float(np.abs(step * units).max())
        usable = condition < 1e12 and 0 <= gain < math.inf
        if last is None and not usable:
            return None
        if last is not None and not (usable and gradient.dot(last.step) > -2 * last.gain):
            if not last.newton:  # the rough Hessian misjudged the curvature
                theta, last, measure = last.theta, None, with_hessian
            elif (length := length / 4) > 0.01:
                theta = last.theta + length * last.step
            else:
                break
            continue
        seen = 1.0 if last is None else max(math.sqrt(gain / last.gain), size / last.size)
        if last is not None and last.newton and measure is None:
            seen *= 2  # along that step, the Hessian was on average only half as stale as it is now
        if size <= LAST_STEP and size * seen <= _LEFT:
            return Approach(theta + step, gradient, passes)
        if measure is with_hessian:
            rate = _BEND * size
        elif last is not None:
            rate = math.sqrt(rate * seen)
        last = _Visit(theta, gradient, step, gain, size, measure is with_hessian)
        theta, inverse, length = theta + step, proposed, 1.0
        measure = with_hessian if _renewal_pays(size, rate, hessian_cost(problem.p)) else None
    return Approach(last.theta, None, passes) if last is not None and last.newton else None
