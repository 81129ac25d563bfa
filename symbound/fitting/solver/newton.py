"""Damped Newton ascent: the step length, and the one rule for when to stop."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dasum

from symbound.fitting.solver.boundary import constrained_step, distances, overshoot
from symbound.fitting.solver.definite import lower_root
from symbound.fitting.solver.likelihood import EPSILON
from symbound.fitting.solver.problem import Point, Problem
from symbound.fitting.solver.steps import Scales, modified_step, newton_step, saddle_step

# Bounds on the squared length of the last step, in standard errors. That step is still taken, so
# after a plain Newton step the error left is about this many standard errors.
NEWTON_TOLERANCE = 1e-11
STRICT_TOLERANCE = 1e-20
ROUNDING = 4 * EPSILON**2  # times the magnitude, a gain that only the rounding of eta makes
FIRM = 1e-6  # the least curvature, relative to that at the first guess, of an easy fit
_ITERATIONS = 200
_IDLE = 12  # iterations that neither raise L nor shorten the step, after which an ascent has failed


class Climb(NamedTuple):
    """Where an ascent stopped. `point` is the last one evaluated, one small step before `theta`."""

    theta: np.ndarray
    value: float
    point: Point
    converged: bool
    iterations: int


def sampling_scale(point: Point, scales: Scales) -> float:
    """The dispersion, roughly: the gain in L that a step of one standard error makes."""
    return point.score_squares / max(point.curvature, scales.information)


def magnitude(problem: Problem, point: Point) -> float:
    """The curvature times eta squared; rounding eta moves the gain by EPSILON^2 times this."""
    size = dasum(point.hessian.diagonal() * point.theta * point.theta)
    if problem.offset is not None:
        size += point.curvature * (problem.offset @ problem.offset) / problem.n
    return size


def value_noise(problem: Problem, point: Point) -> float:
    """A bound on the rounding error of L."""
    return 1e-13 * math.sqrt(problem.n * point.value_squares) + EPSILON * magnitude(problem, point)


def is_firm(hessian: np.ndarray, scales: Scales) -> bool:
    """Whether L is curved in every direction.

    Along a direction of separation the curvature vanishes with the gradient, so a converged fit
    that is firm is not separated.
    """
    least = FIRM * scales.information
    return lower_root(hessian - least * scales.metric) is not None


def _search(problem: Problem, point: Point, step: np.ndarray, gain: float) -> Point | None:
    """A better point along the step, or None. Below the rounding of L, the slope decides."""
    length = 1.0
    while length > 1e-18:
        trial = problem.evaluate(point.theta + (step if length == 1 else length * step))
        rise = trial.value - point.value
        if rise > 1e-4 * length * gain:
            return trial
        if rise > -value_noise(problem, point) and trial.gradient @ step > -0.8 * gain:
            return trial
        length *= 0.5 if length > 0.2 else 0.2
    return None


def _extend(problem: Problem, point: Point, step: np.ndarray) -> Point:
    """Double a step while L rises: in an exponential tail Newton's own steps stay of length 1."""
    for _ in range(12):
        trial = problem.evaluate(point.theta + step)
        if not trial.value > point.value:
            break
        point, step = trial, 2 * step
        if point.gradient @ step <= 0:
            break
    return point


def _at_rounding(problem: Problem, point: Point, step: np.ndarray, gain: float) -> bool:
    """Whether a step that has stopped shrinking is only the rounding of eta or of the means."""
    if gain <= 1e-26 * magnitude(problem, point):
        return True
    before = problem.likelihood.mean(problem.eta(point.theta))
    after = problem.likelihood.mean(problem.eta(point.theta + step))
    fitted = np.abs(before - problem.y) <= 1e-4 * np.abs(before)
    return bool((fitted & (np.abs(after - before) <= 1e-13 * np.abs(before))).all())


def _valid_step(
    problem: Problem, point: Point, scales: Scales, patient: bool
) -> tuple[np.ndarray, str]:
    """A step that keeps eta valid, and its kind: "newton", "modified", "shortened" or "held"."""
    step, kind = newton_step(point, scales), "newton"
    if step is None:
        step, kind = modified_step(point, scales), "modified"
    if problem.likelihood.bounded:
        room = distances(problem, point.theta)
        if (excess := overshoot(problem, room, step).max()) > 1:
            if patient:
                return step / excess, "shortened"
            return constrained_step(problem, point, scales, room), "held"
    return step, kind


def _leave_saddle(problem: Problem, point: Point, scales: Scales) -> Point | None:
    away = saddle_step(point, scales)
    trial = None if away is None else _search(problem, point, away, 0.0)
    return trial if trial and trial.value > point.value + value_noise(problem, point) else None


def climb(
    problem: Problem,
    scales: Scales,
    point: Point,
    tolerance: float = NEWTON_TOLERANCE,
    limit: int = _ITERATIONS,
) -> Climb:
    """Ascend from a point of finite likelihood until no step, valid for every row, gains."""
    previous, shortened, idle, iteration = math.inf, 0, 0, 0
    while iteration < limit and idle < _IDLE:
        iteration += 1
        # Most early steps that leave the range are merely too long, and need no constraints.
        step, kind = _valid_step(problem, point, scales, patient=shortened < 2)
        gain = float(point.gradient.dot(step))
        if kind == "shortened":
            point, shortened = _search(problem, point, step, gain) or point, shortened + 1
            continue
        scale = sampling_scale(point, scales)
        settled = gain <= scale * (
            tolerance if kind == "newton" else min(tolerance, STRICT_TOLERANCE)
        )
        if not settled and iteration > 4:  # in a perfect fit the scale vanishes with the gain
            settled = gain <= ROUNDING * magnitude(problem, point)
        if not settled and gain > previous / 2:
            settled = gain <= NEWTON_TOLERANCE * scale or _at_rounding(problem, point, step, gain)
        if settled and kind == "newton":
            return Climb(point.theta + step, point.value + gain / 2, point, True, iteration)
        if settled:
            trial = _leave_saddle(problem, point, scales) if kind == "modified" else None
        else:
            trial = _search(problem, point, step, gain)
        if trial is None:
            settled = settled or _at_rounding(problem, point, step, gain)
            return Climb(point.theta, point.value, point, settled, iteration)
        if iteration > 2 and kind != "held" and trial.gradient.dot(step) > 0.3 * gain:
            trial = _extend(problem, trial, trial.theta - point.theta)
        if gain > previous / 2 and trial.value <= point.value + value_noise(problem, point):
            idle += 1
        point, previous = trial, gain
    return Climb(point.theta, point.value, point, False, iteration)
