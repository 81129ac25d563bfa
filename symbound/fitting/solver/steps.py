"""Directions of ascent: Newton's, made safe where L is not concave or eta is bounded."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack

from symbound.fitting.solver.problem import Point, Problem

_APPROACH = 0.99  # a step takes a row at most this share of the way to an end of the valid range
_MARGIN = 1e-13  # and never nearer than this, relative to the terms that are summed to give eta


class Scales(NamedTuple):
    """What counts as large in a problem, so that no test depends on units."""

    metric: np.ndarray  # X'X / n: the mean square change in eta that a step makes
    reach: float  # a typical size of eta
    information: float  # the total weighted information at the first guess


def newton_step(point: Point, scales: Scales) -> np.ndarray | None:
    """The plain step, unless the Hessian is not positive definite or the step is wild."""
    _, step, failed = lapack.dposv(point.hessian, point.gradient)
    if failed:
        return None
    length = step @ scales.metric @ step
    return step if length < 100 * scales.reach**2 or length < _radius(point, scales) ** 2 else None


def _radius(point: Point, scales: Scales) -> float:
    return 10 * (scales.reach + np.sqrt(point.theta @ scales.metric @ point.theta))


def modified_root(point: Point, scales: Scales) -> np.ndarray:
    """T such that T T' inverts the Hessian with its eigenvalues made positive and not too small."""
    values, vectors = eigh(point.hessian, scales.metric, check_finite=False)
    floor = np.abs(point.gradient @ vectors) / _radius(point, scales)
    floor = np.maximum(floor, max(1e-15 * np.abs(values).max(), 1e-300))
    return vectors / np.sqrt(np.maximum(np.abs(values), floor))


def saddle_step(point: Point, scales: Scales) -> np.ndarray | None:
    """A direction in which L curves upward, if there is one."""
    values, vectors = eigh(point.hessian, scales.metric, check_finite=False)
    if values[0] >= -1e-9 * np.abs(values).max():
        return None
    return vectors[:, 0] * np.copysign(scales.reach, point.gradient @ vectors[:, 0])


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
    held = np.zeros(0, int)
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
        margin = _MARGIN * (np.abs(X) @ (np.abs(point.theta) + np.abs(step) / 100))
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
    return step
