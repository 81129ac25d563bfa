"""The maximiser of a likelihood, or the reason that there is none."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symbound.fitting.solver.basis import conditioned, coordinates
from symbound.fitting.solver.boundary import at_boundary, clear_of_rounding
from symbound.fitting.solver.existence import (
    Escape,
    find_escape,
    find_plateau,
    undetermined,
)
from symbound.fitting.solver.newton import STRICT_TOLERANCE, Climb, climb, is_firm, value_noise
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.shortcut import shortcut
from symbound.fitting.solver.starts import first_ascent, highest, valid_point
from symbound.fitting.solver.steps import Scales

_PATIENCE = 25  # iterations after which the linear program is asked whether there is a maximiser
_SEARCHED = 10**6  # entries of X, beyond which only a subsample is searched for other maxima


@dataclass(eq=False)
class Solution:
    """The outcome of a solve: "converged", "boundary", "separated" or "failed".

    `value` is the supremum of L, which `theta` attains or, if separated, nearly attains. Aliased
    coefficients are 0. The solve ran on `problem`, whose coefficients `inner` give
    theta = basis @ inner.
    """

    status: str
    theta: np.ndarray
    known_value: float | None
    iterations: int
    problem: Problem
    inner: np.ndarray
    basis: np.ndarray | None
    aliased: np.ndarray
    infinite: np.ndarray | None = None
    escaped: np.ndarray | None = None  # the rows that go to infinity

    @cached_property
    def value(self) -> float:
        if self.known_value is not None:
            return self.known_value
        with np.errstate(all="ignore"):
            return self.problem.value(self.inner)


@np.errstate(all="ignore")
def maximise(
    problem: Problem,
    start: np.ndarray | None = None,
    scan: Callable[[], None] = lambda: None,
    supremum: bool = True,
) -> Solution:
    """Maximise L. The start is only a hint: a bad one costs time and changes nothing else.

    `scan` refuses an X that is not finite. A verified shortcut has shown that it is.
    Without `supremum`, a separated solution only says what escapes: its theta is not near the top.
    """
    searched = not problem.likelihood.looks_concave and problem.X.size <= _SEARCHED
    fast = None if searched else shortcut(problem, start)
    if fast is not None and fast.verified:
        theta, aliased, kept = fast.theta, fast.aliased, fast.kept
        problem = problem if kept is None else problem.in_basis(kept)
        return Solution(
            "converged", theta, None, fast.passes, problem, theta[~aliased], kept, aliased
        )
    scan()
    if fast is None:
        return _solve(problem, start, supremum)
    return _solve(problem, fast.theta, supremum, near=start is None)


def _solve(
    original: Problem, start: np.ndarray | None, supremum: bool, near: bool = False
) -> Solution:
    """The safeguarded solve. A start that is `near` has come from a search of many starts."""
    problem, basis, metric = conditioned(original)
    columns = None if basis is None else basis.columns
    aliased = np.zeros(original.p, bool) if basis is None else basis.aliased

    def solution(status: str, inner: np.ndarray, value: float, iterations: int) -> Solution:
        theta = inner if columns is None else columns @ inner
        if status in ("boundary", "separated") and problem.likelihood.bounded:
            interior = valid_point(problem, scales).theta
            interior = interior if columns is None else columns @ interior
            theta = clear_of_rounding(original, theta, interior)
        return Solution(status, theta, float(value), iterations, problem, inner, columns, aliased)

    def separated(escape: Escape, inner: np.ndarray, value: float) -> Solution:
        kept = np.ones(problem.n, bool)
        kept[escape.rows] = False
        found = solution("failed" if math.isnan(value) else "separated", inner, value, 0)
        infinite = undetermined(original, kept, ~aliased)
        if not infinite.any():  # the kept rows hold the escape back, but by less than rounding
            moves = np.abs(escape.direction if columns is None else columns @ escape.direction)
            infinite = moves > 1e-6 * moves.max()
        return replace(found, infinite=infinite, escaped=~kept)

    if problem.p == 0:
        value = problem.evaluate(np.zeros(0)).value
        return solution("converged" if value > -math.inf else "failed", np.zeros(0), value, 0)
    if start is not None and columns is not None:
        start = coordinates(problem, metric, original.times(start))
    stop, scales = first_ascent(problem, metric, start, limit=_PATIENCE)
    concave = problem.likelihood.looks_concave
    easy = stop.converged and is_firm(stop.point.hessian, scales)
    if not easy and (escape := find_escape(problem, scales, stop)) is not None:
        top = _supremum_along(problem, metric, escape) if supremum else (stop.theta, stop.value)
        return separated(escape, *top)
    if not stop.converged:
        more = climb(problem, scales, stop.point)
        stop = more._replace(iterations=stop.iterations + more.iterations)
    if not (concave or (easy and near)):
        stop = highest(problem, scales, stop, start is not None)
        easy = stop.converged and is_firm(stop.point.hessian, scales)
    if not easy:
        stop = _polish(problem, scales, stop)
        if not concave and (escape := find_plateau(problem, scales, stop)) is not None:
            return separated(escape, stop.theta, stop.value)
    status = "converged" if stop.converged else "failed"
    if stop.converged and problem.likelihood.bounded and at_boundary(problem, stop.theta).any():
        status = "boundary"
    return solution(status, stop.theta, stop.value, stop.iterations)


def _polish(problem: Problem, scales: Scales, stop: Climb) -> Climb:
    """Where L is nearly flat, a small gain can hide a long step: go on until eta stops moving."""
    if not stop.converged:
        return stop
    for tolerance in (STRICT_TOLERANCE, 1e-40, 1e-80):
        point = problem.evaluate(stop.theta)
        more = climb(problem, scales, point, tolerance) if point.value > -math.inf else stop
        if not more.converged or more.value < stop.value - value_noise(problem, stop.point):
            break
        step = more.theta - more.point.theta
        stop = more._replace(iterations=stop.iterations + more.iterations)
        if step @ scales.metric @ step < (1e-9 * scales.reach) ** 2:
            break
    return stop


def _supremum_along(
    problem: Problem, metric: np.ndarray, escape: Escape
) -> tuple[np.ndarray, float]:
    """Fit the rows that stay, and add the limits of those that go. NaN if that fit fails."""
    gone = problem.rows(escape.rows)
    limit = gone.weighted(problem.likelihood.limit(gone.y)).sum()
    theta, value = np.zeros(problem.p), 0.0
    if len(escape.rows) < problem.n:
        rest = _solve(problem.rows(np.delete(np.arange(problem.n), escape.rows)), None, True)
        theta, value = rest.theta, math.nan if rest.status == "failed" else rest.value
    direction = escape.direction / np.sqrt(escape.direction @ metric @ escape.direction)
    for doubling in range(40):
        far = theta + 2.0**doubling * direction
        if gone.evaluate(far).value >= limit - 1e-11 * (1 + abs(limit + value)):
            break
    return far, value + limit
