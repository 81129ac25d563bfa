"""Quasi-Newton steps over all the rows: float64 gradients, and rough Hessians where they pay."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.inverse import Inverse
from symbound.fitting.solver.problem import Problem, gram

# The most that any one coefficient may move eta, relative to its reach: in the last step, which is
# still taken, and in what is left after it at the rate seen so far.
LAST_STEP = 1e-5
_LEFT = 4e-9
# Where eta is large beside the noise, that is too coarse. So what is left must also be within this
# many standard errors, unless the step is down to rounding.
_LEFT_IN_ERRORS = 1e-5
_ROUNDED_STEP = 1e-14
_PASSES = 30
_BEND = 0.3  # the usual ratio of the error after a Newton step to the square of that step


# A pass that gives what `gradient_at` does, and the inverse of a rough Hessian.
Measure = Callable[[Problem, np.ndarray], tuple[np.ndarray, float, Inverse]]


class Approach(NamedTuple):
    """Where the steps ended. If they settled, `gradient` is the one from before the last step."""

    theta: np.ndarray
    gradient: np.ndarray | None
    passes: int


class _Visit(NamedTuple):
    """A pass, and the step that it proposes."""

    theta: np.ndarray
    gradient: np.ndarray
    score_squares: float
    inverse: Inverse
    newton: bool  # whether `inverse` is of the Hessian of all the rows at theta
    step: np.ndarray
    gain: float
    size: float

    @property
    def usable(self) -> bool:
        ascends = 0 < self.gain < math.inf or self.size == 0
        return ascends and self.size < math.inf

    def is_last(self, shrinkage: float, information: float) -> bool:
        """Whether little enough is left after the step, if the next would shrink by this factor."""
        dispersion = self.score_squares / information
        precise = self.gain * shrinkage * shrinkage <= _LEFT_IN_ERRORS**2 * dispersion < math.inf
        small = self.size <= LAST_STEP and self.size * shrinkage <= _LEFT
        return small and (precise or self.size <= _ROUNDED_STEP)


def _hessian_cost(p: int) -> float:
    """The time that a float32 Hessian adds to a pass, in passes."""
    return 1 + p / 40


def gradient_at(problem: Problem, theta: np.ndarray) -> tuple:
    """The gradient, and the sum of the squared scores."""

    def part(block: Problem) -> tuple:
        scores = block.weighted(block.likelihood.score(block.y, block.at(theta)))
        return block.moments(scores), scores.dot(scores)

    return problem.total(part)


def derivatives(problem: Problem, theta: np.ndarray, more: Callable[..., tuple]) -> tuple:
    """What `gradient_at` gives, and the sums of `more(block, eta, curvatures)`."""

    def part(block: Problem) -> tuple:
        eta = block.at(theta)
        scores, curvatures = map(block.weighted, block.likelihood.row_terms(block.y, eta)[1:])
        return block.moments(scores), scores.dot(scores), *more(block, eta, curvatures)

    return problem.total(part)


def _with_hessian(problem: Problem, theta: np.ndarray, kept: np.ndarray | None) -> tuple:
    *slope, hessian = derivatives(
        problem, theta, lambda block, _, w: (gram(block.X, w, block.precision),)
    )
    if kept is None:
        return *slope, Inverse.of(hessian)
    return *slope, Inverse.of(kept.T @ hessian @ kept).through(kept)


def _renewal_pays(size: float, rate: float, cost: float) -> bool:
    """Whether a Hessian in the next pass saves more passes than it costs."""
    if rate > 0.5:
        return True
    left = max(size * rate, _LEFT)
    with_old, with_new = (math.log(_LEFT / left, r) for r in (rate, _BEND * min(left, 1)))
    return with_old > max(with_new, 1) + cost


def _visit(
    problem: Problem,
    theta: np.ndarray,
    how: Measure | _Visit | None,
    units: np.ndarray,
    kept: np.ndarray | None,
) -> _Visit:
    """A pass with the true Hessian, a rough one, or that of an earlier visit brought up to date."""
    if how is None:
        gradient, squares, inverse = _with_hessian(problem, theta, kept)
    elif isinstance(how, _Visit):
        gradient, squares = gradient_at(problem, theta)
        inverse = how.inverse.updated(theta - how.theta, how.gradient - gradient)
    else:
        gradient, squares, inverse = how(problem, theta)
    step = inverse.times(gradient)
    gain, size = float(step.dot(gradient)), float(np.abs(step * units).max())
    return _Visit(theta, gradient, squares, inverse, how is None, step, gain, size)


def _shrinkage(last: _Visit, here: _Visit) -> float:
    """The factor by which the next step should be shorter, judged by the last two."""
    seen = max(math.sqrt(here.gain / last.gain), here.size / last.size)
    # Along its own step, a Hessian is on average half as stale as it is at the end.
    return 2 * seen if last.newton and not here.newton else seen


def approach(
    problem: Problem,
    theta: np.ndarray,
    opening: Measure | None,
    rate: float,
    units: np.ndarray,
    information: float,
    kept: np.ndarray | None,
) -> Approach | None:
    """Steps from theta; None if they get nowhere near a maximum.

    With the Hessian of the `opening` pass, steps are expected to shrink by the factor `rate`.
    `units` turns a step into changes of eta, relative to its reach, and `information` is roughly
    the total of the rows. `kept` selects the columns that are not aliased, if some are.
    """
    last: _Visit | None = None
    how: Measure | _Visit | None = opening
    for passes in range(1, _PASSES + 1):
        here = _visit(problem, theta, how, units, kept)
        if last is None and not here.usable:
            return None
        if last is not None and not (here.usable and here.gradient.dot(last.step) > -2 * last.gain):
            if last.newton:  # too long a step
                theta = last.theta + (theta - last.theta) / 4
            else:  # the rough Hessian misjudged the curvature
                theta, how, last = last.theta, None, None
            continue
        seen = 1.0 if last is None else _shrinkage(last, here)
        if here.is_last(seen if last is not None and last.newton else max(seen, rate), information):
            return Approach(theta + here.step, here.gradient, passes)
        if last is not None and last.newton and here.newton and 0.8 < here.size / last.size < 1.25:
            break  # an exponential tail, or separation: the solver has the means for both
        if here.newton:
            rate = _BEND * here.size
        elif last is not None:
            rate = math.sqrt(rate * seen)
        theta, last = theta + here.step, here
        how = None if _renewal_pays(here.size, rate, _hessian_cost(problem.p)) else here
        problem = problem._replace(precision=here.inverse.precision)
    return Approach(last.theta, None, passes) if last is not None and last.size < 0.1 else None
