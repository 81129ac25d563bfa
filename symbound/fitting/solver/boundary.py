"""Steps that keep eta inside its valid range, and optima at an end of that range."""

import numpy as np

from symbound.fitting.solver.basis import null_space
from symbound.fitting.solver.likelihood import EPSILON
from symbound.fitting.solver.problem import Point, Problem
from symbound.fitting.solver.steps import Scales, modified_root, modified_step

_APPROACH = 0.99  # a step takes a row at most this share of the way to an end of the valid range
_MARGIN = 1e-13  # and never nearer than this, relative to the terms that are summed to give eta


def distances(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """How far each row's eta is above the lower end of its range, and below the upper end."""
    eta = problem.eta(theta)
    low, high = problem.likelihood.valid
    return np.array([eta - low, high - eta])


def overshoot(problem: Problem, room: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Each row's move as a multiple of the furthest that it may go; above 1 is too far."""
    move = problem.times(step)
    return np.maximum(-move / room[0], move / room[1]) / _APPROACH


def constrained_step(
    problem: Problem, point: Point, scales: Scales, room: np.ndarray
) -> np.ndarray:
    """The maximiser of the quadratic model among steps that keep every eta valid.

    Rows join the constraints as they are violated. Each round is a least-distance problem,
    solved through its dual by non-negative least squares (Lawson and Hanson, chapter 23).
    """
    from scipy.optimize import nnls

    root = modified_root(point, scales)
    free = point.gradient @ root
    step = root @ free
    held, active = np.zeros(0, int), np.zeros(0, bool)
    normals, bounds = np.zeros((0, problem.p)), np.zeros(0)
    for _ in range(50):
        excess = overshoot(problem, room, step)
        excess[held] = 0
        new = np.flatnonzero(excess > 1.005)
        if not len(new):
            break
        new = new[np.argsort(-excess[new])[: 20 + 2 * problem.p]]
        X = problem.dense_rows(new)
        rising = X @ step > 0
        distance = room[rising.astype(int), new]
        offset = 0.0 if problem.offset is None else np.abs(problem.offset[new])
        margin = _MARGIN * (np.abs(X) @ np.abs(point.theta) + offset + 1e-7 * scales.reach)
        allowed = np.where(distance > 2 * margin, distance - margin, 0.0)
        held = np.concatenate([held, new])
        normals = np.vstack([normals, np.where(rising[:, None], -X, X)])
        bounds = np.concatenate([bounds, -np.minimum(allowed, _APPROACH * distance)])
        faces = normals @ root
        lengths = np.linalg.norm(faces, axis=1)
        gaps = (bounds - faces @ free) / lengths
        unit = np.sqrt(free @ free)
        system = np.vstack([faces.T / lengths, gaps / unit])
        target = np.eye(len(system))[-1]
        duals = nnls(system, target, maxiter=30 * (len(held) + len(system)))[0]
        residual = system @ duals - target
        step = root @ (free - unit * residual[:-1] / residual[-1])
        if (active := duals > 0).any():
            # The step is a small difference of large vectors: put it back on the active faces.
            misses = bounds[active] - normals[active] @ step
            units = np.sqrt(scales.metric.diagonal())
            step += np.linalg.lstsq(normals[active] / units, misses, rcond=1e-12)[0] / units
    if active.any() and -bounds[active].min() <= 1e-6 * scales.reach:
        return _along_faces(problem, point, scales, room, step, normals[active])
    return step


def _along_faces(
    problem: Problem,
    point: Point,
    scales: Scales,
    room: np.ndarray,
    step: np.ndarray,
    normals: np.ndarray,
) -> np.ndarray:
    """Once rows rest on the boundary, Newton's step among the directions that leave them there.

    The pull of those rows distorts the modified Hessian, and would make convergence only linear.
    """
    faces = null_space(normals, scales.metric, 1.0)
    if not faces.size:
        return step
    within = problem.in_basis(faces)._replace(offset=problem.eta(point.theta))
    here = within.evaluate(np.zeros(within.p))
    reach = scales.reach + np.sqrt(point.theta @ scales.metric @ point.theta)
    newton = modified_step(here, scales._replace(metric=np.eye(within.p), reach=reach))
    change = faces @ (newton - step @ scales.metric @ faces)
    for share in (1.0, 0.3, 0.1, 0.01):
        better = step + share * change
        allowed = overshoot(problem, room, better).max() <= 1.005
        if allowed and point.gradient @ better > point.gradient @ step / 2:
            return better
    return step


def at_boundary(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """The rows whose eta has reached a finite end of its range."""
    likelihood, room = problem.likelihood, distances(problem, theta)
    nearest = room.min(axis=0)
    if nearest.min() > 1e-8 * max(nearest.max(), abs(likelihood.middle)):
        return np.zeros(problem.n, bool)
    toward = np.where(room[0] < room[1], -1, 1)
    pulled = likelihood.pull(problem.y) == toward
    rows = nearest <= 1e-8 * (abs(likelihood.middle) if pulled.all() else nearest.max())
    # Other rows may hold a row at the end. Its deviance then no longer depends on its distance.
    eta, y = problem.eta(theta)[rows], problem.y[rows]
    here = likelihood.deviance(y, eta)
    closer = likelihood.deviance(y, eta + (toward * nearest)[rows] / 2)
    rows[rows] = pulled[rows] | (np.abs(closer - here) < 1e-6 * here)
    return rows


def clear_of_rounding(problem: Problem, theta: np.ndarray, interior: np.ndarray) -> np.ndarray:
    """Theta, moved toward an interior point just so far that eta is valid however it is summed."""
    rounding = 4 * EPSILON * problem.by_row(lambda block: abs(block.X) @ np.abs(theta))
    for share in (0.0, *np.logspace(-15, -3, 13)):
        moved = theta + share * (interior - theta)
        if (distances(problem, moved) > rounding).all():
            return moved
    return theta
