"""Directions of ascent: Newton's, made safe where L is flat or not concave."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from symbound.fitting.solver.definite import solve_definite
from symbound.fitting.solver.problem import Point


class Scales(NamedTuple):
    """What counts as large in a problem, so that no test depends on units."""

    metric: np.ndarray  # X'X / n: the mean square change in eta that a step makes
    reach: float  # a typical size of eta
    information: float  # the total weighted information at the first guess


def newton_step(point: Point, scales: Scales) -> np.ndarray | None:
    """The plain step, unless the Hessian is not positive definite or the step is wild."""
    if (step := solve_definite(point.hessian, point.gradient)) is None:
        return None
    length = step.dot(scales.metric.dot(step))
    return step if length < 100 * scales.reach**2 or length < _radius(point, scales) ** 2 else None


def _radius(point: Point, scales: Scales) -> float:
    return 10 * (scales.reach + np.sqrt(point.theta @ scales.metric @ point.theta))


def modified_root(point: Point, scales: Scales) -> np.ndarray:
    """T such that T T' inverts the Hessian with its eigenvalues made positive and not too small."""
    values, vectors = eigh(point.hessian, scales.metric, check_finite=False)
    floor = np.abs(point.gradient @ vectors) / _radius(point, scales)
    floor = np.maximum(floor, max(1e-6 * floor.max(), 1e-15 * np.abs(values).max(), 1e-300))
    return vectors / np.sqrt(np.maximum(np.abs(values), floor))


def modified_step(point: Point, scales: Scales) -> np.ndarray:
    root = modified_root(point, scales)
    return root @ (point.gradient @ root)


def saddle_step(point: Point, scales: Scales) -> np.ndarray | None:
    """A direction in which L curves upward, if there is one."""
    values, vectors = eigh(point.hessian, scales.metric, check_finite=False)
    if values[0] >= -1e-9 * np.abs(values).max():
        return None
    return vectors[:, 0] * np.copysign(scales.reach, point.gradient @ vectors[:, 0])
