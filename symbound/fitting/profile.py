"""The supremum of the likelihood, and how far its level sets reach in a direction."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg import lapack

from symbound.errors import ConvergenceError, InputError
from symbound.fitting.bridge import likelihood_of, threads
from symbound.fitting.solver.basis import conditioned, coordinates
from symbound.fitting.solver.boundary import clear_of_rounding
from symbound.fitting.solver.definite import lower_root
from symbound.fitting.solver.existence import Cone, free_sides
from symbound.fitting.solver.inputs import Design, check_start
from symbound.fitting.solver.newton import value_noise
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.solve import Solution, maximise
from symbound.fitting.solver.starts import NoValidStart, scoring_start, valid_point

if TYPE_CHECKING:
    from symbound.families import Formulas
    from symbound.kernels import Kernels

End = tuple[float, np.ndarray | None]


def supremum(
    formulas: Formulas, kernels: Kernels, design: Design, start: Any = None
) -> tuple[float, np.ndarray]:
    """The supremum of sum(weights * loglik), and a finite theta that attains it or nearly does."""
    with threads(design.X.size) as workers:
        problem = Problem.of(likelihood_of(kernels), design, workers)
        solution = _reached(maximise(problem, check_start(start, problem.p)))
    return solution.value, solution.theta


def profile_ends(
    formulas: Formulas,
    kernels: Kernels,
    design: Design,
    directions: Any,
    drop: float,
    start: Any = None,
) -> list[End]:
    """For each direction c, the greatest c @ theta where L is within `drop` of its supremum.

    Each comes with a maximiser of L on a hyperplane of constant c @ theta at or next to that end,
    or with None if the end is infinite. The arithmetic is floating point.
    """
    directions = np.asarray(directions, dtype=float)
    p = len(design.names)
    if directions.shape[1:] != (p,) or not np.isfinite(directions).all():
        raise InputError(f"a direction holds {p} finite numbers, one for each coefficient")
    if not drop >= 0:
        raise InputError("the level is above the supremum of the likelihood")
    with threads(design.X.size) as workers:
        problem = Problem.of(likelihood_of(kernels), design, workers)
        top = _reached(maximise(problem, check_start(start, p)))
        return level_ends(problem, top, directions, drop)


def _reached(solution: Solution) -> Solution:
    if solution.status == "failed":
        raise ConvergenceError("the search for the supremum of the likelihood did not converge")
    return solution


def level_ends(problem: Problem, top: Solution, directions: np.ndarray, drop: float) -> list[End]:
    """`profile_ends` for a problem that has been solved."""
    with np.errstate(all="ignore"):
        inner, basis, metric = conditioned(problem)
        level_set = _LevelSet(inner, metric, top, drop)
        if basis is None:
            return [level_set.end(direction) for direction in directions]
        ends: list[End] = []
        for c in directions:
            free = (np.abs(c @ basis.null) > 1e-8 * (np.abs(c) @ np.abs(basis.null))).any()
            value, theta = (math.inf, None) if free else level_set.end(c @ basis.columns)
            ends.append((value, None if theta is None else basis.columns @ theta))
        return ends


class _LevelSet:
    """The points of a well-conditioned problem where L is within `drop` of its supremum."""

    def __init__(self, problem: Problem, metric: np.ndarray, top: Solution, drop: float) -> None:
        self.problem, self.metric, self.top, self.drop = problem, metric, top, drop
        origin = top.inner
        if problem.X is not top.problem.X or problem.basis is not top.problem.basis:
            origin = coordinates(problem, metric, top.problem.times(top.inner))
        if top.status != "converged":
            home = valid_point(problem, scoring_start(problem, metric, 1.0)[1]).theta
            origin = clear_of_rounding(problem, origin, home)
        self.least = problem.deviance(origin)
        if not math.isfinite(self.least):
            raise ConvergenceError("the supremum of the likelihood is lost in rounding")
        if top.escaped is not None:
            # Come back from far away, where distances to the finite ends would be lost in rounding.
            for _ in range(60):
                if not problem.deviance(nearer := (origin + home) / 2) - self.least < drop / 4:
                    break
                origin = nearer
        self.origin = problem.evaluate(origin)
        self.curved = top.status == "converged" and lower_root(self.origin.hessian) is not None

    def end(self, direction: np.ndarray) -> End:
        if self._escapes(direction) or self.drop == math.inf:
            return math.inf, None
        if self.drop == 0 or not direction.any():
            return float(direction @ self.origin.theta), self.origin.theta
        return self._by_newton(direction) or self._by_profile(direction)

    def _escapes(self, direction: np.ndarray) -> bool:
        """Whether L stays at its supremum as direction @ theta grows without bound."""
        if self.top.escaped is None:
            return False
        cone = Cone(self.problem, free_sides(self.problem) * self.top.escaped, self.metric)
        if not cone.space.size:
            return False
        objective = direction @ cone.space
        size = math.sqrt(direction @ np.linalg.solve(self.metric, direction))
        return bool(objective @ cone.furthest(objective) > 1e-8 * size)

    def _by_newton(self, direction: np.ndarray) -> End | None:
        """Move to the end of the level set of L's quadratic model, again and again.

        For a concave L, a point that this leaves in place is the end. None if there is no such.
        """
        point, problem = self.origin, self.problem
        precise = value_noise(problem, point) < 1e-6 * self.drop
        if not (self.curved and precise and problem.likelihood.looks_concave):
            return None
        for _ in range(10):
            _, solved, failed = lapack.dposv(point.hessian, np.array([point.gradient, direction]).T)
            newton, along = solved.T
            above = point.value - self.origin.value + self.drop
            room = 2 * above + newton @ point.gradient
            if failed or not room > 0:
                break
            step = newton + along * np.sqrt(room / (along @ direction))
            theta = point.theta + step
            if (
                0 <= step @ point.hessian @ step < 1e-11 * self.drop
                and abs(above) < 1e-4 * self.drop
            ):
                valid = problem.likelihood.allows(problem.eta(theta)).all()
                return (float(direction @ theta), theta) if valid else None
            point = problem.evaluate(theta)
        return None

    def _by_profile(self, direction: np.ndarray) -> End:
        """Find where the profile crosses the level, by fits with one coefficient fewer."""
        problem, origin = self.problem, self.origin.theta
        curvature = self.origin.hessian if self.curved else self.metric * problem.n
        path = np.linalg.solve(curvature, direction)
        spread = math.sqrt(direction @ path)
        pivot = int(np.argmax(np.abs(direction) / np.sqrt(self.metric.diagonal())))
        others = np.delete(np.eye(problem.p), pivot, axis=1)
        others[pivot] = -np.delete(direction, pivot) / direction[pivot]
        rest = problem.in_basis(others)
        points = [origin]

        def miss(shift: float) -> float:
            guess = origin + shift * path / spread**2
            anchor = np.zeros(problem.p)
            anchor[pivot] = (direction @ guess) / direction[pivot]
            try:
                found = maximise(rest._replace(offset=problem.eta(anchor)), np.delete(guess, pivot))
            except NoValidStart:
                return math.inf
            if found.value == -math.inf:
                return math.inf
            theta = anchor + others @ _reached(found).theta
            fall = (found.problem.deviance(found.inner) - self.least) / 2
            if not (fall < math.inf and problem.likelihood.allows(problem.eta(theta)).all()):
                return math.inf
            points.append(theta)
            return math.sqrt(max(fall, 0.0) / self.drop) - 1

        distance = _crossing(miss, math.sqrt(2 * self.drop) * spread)
        return float(direction @ origin + distance), points[-1] if distance < math.inf else None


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
