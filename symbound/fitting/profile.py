"""The supremum of the likelihood, and how far its level sets reach in a direction."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.errors import ConvergenceError, InputError
from symbound.fitting.bridge import likelihood_of, threads
from symbound.fitting.solver.basis import conditioned
from symbound.fitting.solver.existence import Cone, free_sides
from symbound.fitting.solver.inputs import Design, check_start, is_sparse
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.solve import Solution, coordinates, maximise
from symbound.fitting.solver.starts import NoValidStart

if TYPE_CHECKING:
    from symbound.families import Formulas
    from symbound.kernels import Kernels


def supremum(
    formulas: Formulas, kernels: Kernels, design: Design, start: Any = None
) -> tuple[float, np.ndarray]:
    """The supremum of sum(weights * loglik), and a finite theta that attains it or nearly does."""
    with threads(design.X.size) as workers:
        problem = Problem.of(likelihood_of(formulas, kernels), design, workers)
        solution = _reached(maximise(problem, check_start(start, problem.p)))
    return solution.value, solution.theta


def profile_interval(
    formulas: Formulas, kernels: Kernels, design: Design, direction: Any, level: float
) -> tuple[float, float]:
    """The range of direction @ theta over {sum(weights * loglik) >= level}, in floating point."""
    with threads(design.X.size) as workers:
        problem = Problem.of(likelihood_of(formulas, kernels), design, workers)
        top = _reached(maximise(problem))
        if not level <= top.value:
            raise InputError(f"the level {level} is above the likelihood's supremum {top.value}")
        return profile_range(problem, top, direction, top.value - level)


def _reached(solution: Solution) -> Solution:
    if solution.status == "failed":
        raise ConvergenceError("the search for the supremum of the likelihood did not converge")
    return solution


def profile_range(
    problem: Problem, top: Solution, direction: Any, drop: float
) -> tuple[float, float]:
    """The range of direction @ theta over the points where L is within `drop` of its supremum."""
    direction = np.asarray(direction, dtype=float)
    if direction.shape != (problem.p,) or not np.isfinite(direction).all():
        raise InputError(f"a direction holds {problem.p} finite numbers, one for each coefficient")
    if not direction.any():
        return 0.0, 0.0
    with np.errstate(all="ignore"):
        inner, basis, metric = conditioned(problem)
        if basis is not None and basis.null.size:
            sizes = np.abs(direction) @ np.abs(basis.null)
            if (np.abs(direction @ basis.null) > 1e-8 * sizes).any():
                return -math.inf, math.inf
        if basis is not None:
            direction = direction @ basis.columns
        profile = _Profile(inner, metric, direction, top)
        return -profile.end(-1, drop), profile.end(1, drop)


class _Profile:
    """The greatest L at each value of direction @ theta, from fits with one coefficient fewer."""

    def __init__(
        self, problem: Problem, metric: np.ndarray, direction: np.ndarray, top: Solution
    ) -> None:
        self.problem, self.metric, self.direction, self.top = problem, metric, direction, top
        self.origin = top.inner
        if problem.X is not top.problem.X or problem.basis is not top.problem.basis:
            self.origin = coordinates(problem, metric, top.problem.times(top.inner))
        self.least = problem.deviance(self.origin)
        point = problem.evaluate(self.origin)
        # The path along which a quadratic L would be greatest, scaled to raise the value by 1.
        curved = top.status == "converged" and np.linalg.eigvalsh(point.hessian)[0] > 0
        path = np.linalg.solve(point.hessian if curved else metric * problem.n, direction)
        self.spread = math.sqrt(direction @ path)
        self.path = path / self.spread**2
        pivot = int(np.argmax(np.abs(direction) / np.sqrt(metric.diagonal())))
        others: Any = np.delete(np.eye(problem.p), pivot, axis=1)
        others[pivot] = -np.delete(direction, pivot) / direction[pivot]
        if is_sparse(problem.X) and problem.basis is None:
            others = type(problem.X)(others)
        self.pivot, self.others = pivot, problem.in_basis(others)

    def _drop(self, shift: float) -> float:
        """How far the profile lies below the supremum, at this distance from the top."""
        theta = self.origin + shift * self.path
        anchor = np.zeros(len(theta))
        anchor[self.pivot] = (self.direction @ theta) / self.direction[self.pivot]
        rest = replace(self.others, offset=self.problem.eta(anchor))
        try:
            found = maximise(rest, np.delete(theta, self.pivot))
        except NoValidStart:
            return math.inf
        if found.value == -math.inf:
            return math.inf
        return max(0.0, (_reached(found).problem.deviance(found.inner) - self.least) / 2)

    def _escapes(self, sign: int) -> bool:
        """Whether L stays at its supremum as sign * direction @ theta grows without bound."""
        if self.top.escaped is None:
            return False
        cone = Cone(self.problem, free_sides(self.problem) * self.top.escaped, self.metric)
        if not cone.space.size:
            return False
        objective = sign * self.direction @ cone.space
        size = math.sqrt(self.direction @ np.linalg.solve(self.metric, self.direction))
        return bool(objective @ cone.furthest(objective) > 1e-8 * size)

    def end(self, sign: int, drop: float) -> float:
        """The greatest value of sign * direction @ theta."""
        if self._escapes(sign):
            return math.inf

        def miss(shift: float) -> float:
            return math.sqrt(self._drop(sign * shift) / drop) - 1

        distance = _crossing(miss, math.sqrt(2 * drop) * self.spread) if drop > 0 else 0.0
        return float(sign * self.direction @ self.origin + distance)


def _crossing(miss: Callable[[float], float], guess: float) -> float:
    """Where a nearly linear function rises through 0 from -1 at 0: secants, kept in a bracket."""
    inside, outside = 0.0, math.inf
    last, last_miss, x = 0.0, -1.0, guess
    for attempt in range(200):
        value = miss(x)
        inside, outside = (x, outside) if value < 0 else (inside, x)
        slope = (value - last_miss) / (x - last)
        following = x - value / slope if 0 < slope < math.inf else math.nan
        if abs(value) < 1e-7 and abs(following - x) < 1e-6 * x:
            return following
        if outside - inside <= 1e-11 * inside:
            return outside
        if inside > 1e13 * guess:
            return math.inf
        if outside == math.inf:
            following = min(following, 8 * x) if following > x and attempt < 12 else 8 * x
        elif not inside < following < outside or (attempt > 6 and attempt % 2):
            following = (inside + outside) / 2
        last, last_miss, x = x, value, following
    return outside
