"""Whether the maximiser exists, decided by a linear program that easy fits never reach.

A row is free if its likelihood rises all the way to an infinite end of eta. If a direction moves
some free rows toward their ends and leaves every other row alone, L rises along it for ever.
For a concave L that is the only way in which the maximiser can fail to exist.
"""

import math
from typing import NamedTuple

import numpy as np

from symbound.errors import ConvergenceError
from symbound.fitting.solver.basis import null_space, orthonormalise, triangle, whitening
from symbound.fitting.solver.inputs import as_dense
from symbound.fitting.solver.newton import Climb, value_noise
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.starts import SHRINKAGES, central_mean, guess_eta
from symbound.fitting.solver.steps import Scales

_SLACK = 1e-9  # rows overlap if they do so by more than this share of their size


class Escape(NamedTuple):
    """A direction along which L never falls, and the rows whose eta it sends to infinity."""

    direction: np.ndarray
    rows: np.ndarray


def free_sides(problem: Problem) -> np.ndarray:
    """+1 or -1 for a row that is pulled to that infinite end of eta, and 0 for the others."""
    pull = problem.likelihood.pull(problem.y)
    low, high = problem.likelihood.valid
    return pull * np.where(pull > 0, math.isinf(high), math.isinf(low))


def unmoved_space(problem: Problem, fixed: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """A basis, orthonormal in the metric, of the directions that move none of the fixed rows."""
    if not fixed.any():
        return whitening(metric)
    return null_space(triangle(problem.rows(fixed)), metric, math.sqrt(problem.n))


class Cone:
    """The directions that move the rows with a side toward it, and no other row."""

    def __init__(self, problem: Problem, sides: np.ndarray, metric: np.ndarray) -> None:
        self.space = unmoved_space(problem, sides == 0, metric)
        self.index = np.flatnonzero(sides)
        self.rows, self.sides = problem.rows(self.index).in_basis(self.space), sides[self.index]
        lengths = self.rows.by_row(lambda block: np.linalg.norm(as_dense(block.X), axis=1))
        self.factors = np.where(lengths > _SLACK, self.sides / lengths, 0.0)
        self.faces = np.zeros((0, self.space.shape[1]))

    def moves(self, ray: np.ndarray) -> np.ndarray:
        return self.rows.times(ray) * self.factors

    def furthest(self, objective: np.ndarray) -> np.ndarray:
        """The ray in the unit cube that maximises the objective; rows join as they are violated."""
        from scipy.optimize import linprog

        objective = objective / (np.abs(objective).max() or 1.0)
        ray, exact = np.sign(objective), {"primal_feasibility_tolerance": _SLACK / 10}
        while len(wrong := np.flatnonzero((moves := self.moves(ray)) < -_SLACK)):
            worst = wrong[np.unique(moves[wrong], return_index=True)[1][: 100 + 5 * len(ray)]]
            faces = self.rows.dense_rows(worst) * self.factors[worst, None]
            self.faces = np.vstack([self.faces, faces])
            zeros = np.zeros(len(self.faces))
            ray = linprog(-objective, -self.faces, zeros, bounds=(-1, 1), options=exact).x
            if ray is None or (self.faces @ ray).min() < -_SLACK:
                raise ConvergenceError("the linear program that tests for separation failed")
        return ray

    def widest(self, hint: np.ndarray) -> Escape | None:
        """An escape that moves every row that any escape moves. The hint often is one."""
        ray = hint / (np.abs(hint).max(initial=0.0) or 1.0)
        if self.moves(ray).min() < -_SLACK:
            ray = np.zeros_like(ray)
        moved = self.moves(ray) > 100 * _SLACK
        while (waiting := ~moved * self.factors).any():
            more = self.furthest(self.rows.sum_of_rows(waiting))
            added = ~moved & (self.moves(more) > 100 * _SLACK)
            if not added.any():
                break
            ray, moved = ray + more, moved | added
        return Escape(self.space @ ray, self.index[moved]) if moved.any() else None


def _fading(problem: Problem, theta: np.ndarray, share: float) -> np.ndarray:
    """The rows whose score has fallen below this share of its size at the first guess."""
    likelihood = problem.likelihood
    centre = central_mean(likelihood, problem.y)

    def part(block: Problem) -> np.ndarray:
        first = likelihood.slope(block.y, guess_eta(likelihood, block.y, centre, SHRINKAGES[0]))[1]
        return np.abs(likelihood.slope(block.y, block.at(theta))[1]) <= share * np.abs(first)

    return problem.by_row(part)


def find_escape(problem: Problem, scales: Scales, stop: Climb) -> Escape | None:
    """The widest escape, if there is one. At a stationary point only faded rows can go."""
    sides = free_sides(problem)
    if stop.converged:
        sides = sides * _fading(problem, stop.theta, 1e-3)
    if not sides.any():
        return None
    cone = Cone(problem, sides, scales.metric)
    return cone.widest(stop.theta @ scales.metric @ cone.space) if cone.space.size else None


def find_plateau(problem: Problem, scales: Scales, stop: Climb) -> Escape | None:
    """An escape of a likelihood that is not concave, where rows trade gains for bounded losses."""
    information = problem.weighted(problem.likelihood.information(problem.eta(stop.theta)))
    flat = ~(information > 1e-12 * scales.information / problem.n)
    space = unmoved_space(problem, ~flat, scales.metric)
    direction = space @ (stop.theta @ scales.metric @ space)
    if not direction.any():
        return None
    further = problem.evaluate(stop.theta + 100 * direction)
    if further.value < stop.value - value_noise(problem, stop.point):
        return None
    moves = np.abs(problem.times(direction))
    return Escape(direction, np.flatnonzero(flat & (moves > _SLACK * moves.max())))


def undetermined(problem: Problem, kept: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which of the columns have a coefficient that the kept rows do not fix."""
    R = triangle(problem.rows(kept)) if kept.any() else np.zeros((0, problem.p))
    loose = np.zeros(problem.p, bool)
    loose[columns] = orthonormalise(R[:, columns]).null.any(axis=1)
    return loose
