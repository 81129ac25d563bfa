"""Starting points, found from the kernels alone."""

import math
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np

from symbound.errors import InputError
from symbound.fitting.solver.basis import coordinates, whitening
from symbound.fitting.solver.boundary import distances
from symbound.fitting.solver.definite import solve_definite
from symbound.fitting.solver.inputs import as_dense
from symbound.fitting.solver.likelihood import EPSILON, Likelihood
from symbound.fitting.solver.newton import Climb, climb, is_firm, sampling_scale
from symbound.fitting.solver.problem import Point, Problem, gram
from symbound.fitting.solver.steps import Scales

SHRINKAGES = (0.4, 0.01, 1.0)  # the first is the usual one


class NoValidStart(InputError):
    """No coefficients put every row inside the valid range of eta."""


def central_mean(likelihood: Likelihood, y: np.ndarray) -> float:
    """A mean among the responses that the link can reach."""
    low, high, _ = likelihood.mean_range
    centre = float(np.add.reduce(y, None)) / y.size
    if not low < centre < high:
        centre = float(np.clip(y, low, high).mean())
    if not min(centre - low, high - centre) > 8 * EPSILON * abs(centre):
        centre = float(likelihood.mean(np.array([likelihood.middle]))[0])
    return centre


def guess_eta(likelihood: Likelihood, y: np.ndarray, centre: float, shrink: float) -> np.ndarray:
    """The eta that fits each response, after moving it the share `shrink` toward the centre."""
    low, high, _ = likelihood.mean_range
    if low > likelihood.responses.low or high < likelihood.responses.high:
        y = np.clip(y, low, high)
    means = (1 - shrink) * y + shrink * centre
    if likelihood.predictor is not None:
        return likelihood.predictor(means)
    ladder = likelihood.near_ladder[np.argsort(np.abs(likelihood.near_ladder))]
    misses = np.abs(likelihood.mean(ladder) - centre)
    return np.full(y.shape, ladder[np.argmax(misses <= 2 * np.nanmin(misses))])


def scoring_start(problem: Problem, metric: np.ndarray, shrink: float) -> tuple[np.ndarray, Scales]:
    """One step of Fisher scoring from the guessed eta, and the scales that the guess reveals."""
    likelihood = problem.likelihood
    centre = central_mean(likelihood, problem.y)

    def part(block: Problem) -> tuple:
        eta = guess_eta(likelihood, block.y, centre, shrink)
        information = likelihood.information(eta)
        working = eta + likelihood.slope(block.y, eta)[1] / information
        if not math.isfinite(size := working @ working):
            usable = np.isfinite(working)
            information, working = np.where(usable, information, 0), np.where(usable, working, 0)
            size = working @ working
        if block.offset is not None:
            working = working - block.offset
            size += working @ working
        information = block.weighted(information)
        return (
            gram(block.X, information, block.precision),
            block.moments(information * working),
            size,
            information.sum(),
        )

    products, moments, size, information = problem.total(part)
    theta = solve_definite(products, moments)
    reach = math.sqrt(size / problem.n)
    scales = Scales(metric, reach if 0 < reach < math.inf else 1.0, information)
    return np.zeros(problem.p) if theta is None else theta, scales


def _linear_start(problem: Problem, metric: np.ndarray) -> tuple[np.ndarray, Scales] | None:
    """Least squares through a tangent of the link; None if the link bends much over the fit.

    It calls no kernel, which is a good part of the time of a small fit.
    """
    likelihood, n = problem.likelihood, problem.n
    if problem.offset is not None or likelihood.predictor is None or not likelihood.looks_concave:
        return None
    means, tangents = likelihood.tangents
    centre = float(np.add.reduce(problem.y)) / n
    if not 0 < (place := bisect(means, centre)) < len(means):
        return None
    eta, information, slope, bend = tangents[place]

    def part(block: Problem) -> tuple:
        working = slope * block.y + (eta - slope * means[place])
        return block.moments(working), working.dot(working)

    moments, size = problem.total(part)
    moments /= n
    if (theta := solve_definite(metric, moments)) is None:
        return None
    variance = float(theta.dot(moments)) - (eta + slope * (centre - means[place])) ** 2
    if not (abs(variance) * bend * bend < 1 and size > 0):
        return None
    total = n if problem.weights is None else problem.weights.sum()
    return theta, Scales(metric, math.sqrt(size / n), information * total)


def _start_at(problem: Problem, theta: np.ndarray) -> Point:
    """The point at theta, with the value -inf if some eta is valid only by a rounding error."""
    point = problem.evaluate(theta)
    if problem.likelihood.bounded and point.value > -math.inf:
        room = distances(problem, theta).min(axis=0)
        if room.min() < 1e-14 * np.abs(problem.eta(theta)).max():
            return point._replace(value=-math.inf)
    return point


def first_point(problem: Problem, scales: Scales, theta: np.ndarray) -> Point:
    """The point at theta or, if L is not finite there, one on the way to it from a valid point."""
    point = _start_at(problem, theta)
    if point.value > -math.inf:
        return point
    anchor = valid_point(problem, scales)
    for share in (0.8, 0.4):
        point = _start_at(problem, anchor.theta + share * (theta - anchor.theta))
        if point.value > anchor.value:
            return point
    return anchor


def valid_point(problem: Problem, scales: Scales) -> Point:
    """A point well inside the valid range: if possible the one whose eta is nearest to constant."""
    likelihood = problem.likelihood
    centre = central_mean(likelihood, problem.y)
    level = guess_eta(likelihood, np.array([centre]), centre, 1.0)[0]
    gaps = level - problem.eta(np.zeros(problem.p))
    point = _start_at(problem, coordinates(problem, scales.metric, gaps))
    if point.value == -math.inf:
        point = _start_at(problem, _interior(problem, scales, level))
    if point.value == -math.inf:
        low, high = likelihood.valid
        raise NoValidStart(
            f"no coefficients give every row a valid mean: the linear predictor must lie in "
            f"({low:g}, {high:g}) and give a finite likelihood; "
            "check the offset, the intercept and the scale of y"
        )
    return point


def _interior(problem: Problem, scales: Scales, level: float) -> np.ndarray:
    """Coefficients that keep every eta away from the ends of its range, by a linear program."""
    from scipy.optimize import linprog

    low, high = problem.likelihood.valid
    theta, held = np.zeros(problem.p), np.zeros(0, int)
    if not problem.likelihood.bounded:
        return theta
    unit, sizes = min(level - low, high - level), np.sqrt(scales.metric.diagonal())
    margin = unit
    for _ in range(100):
        eta = problem.eta(theta)
        room = np.minimum(eta - low, high - eta)
        short = np.flatnonzero(room < margin / 2)
        if not len(short) or margin <= 0:
            break
        held = np.union1d(held, short[np.argsort(room[short])[: 100 + 5 * problem.p]])
        block = problem.rows(held).plain()
        X, offset = as_dense(block.X) / sizes, block.at(np.zeros(problem.p))
        faces = np.column_stack([np.vstack([-X, X]), np.ones(2 * len(X))])
        limits = np.concatenate([offset - low, high - offset]) / unit
        finite, bounds = np.isfinite(limits), [(None, None)] * problem.p + [(None, 1)]
        best = linprog(-np.eye(problem.p + 1)[-1], faces[finite], limits[finite], bounds=bounds)
        if best.x is None:
            break
        theta, margin = unit * best.x[:-1] / sizes, unit * best.x[-1]
    return theta


def has_few_rows(n: int, p: int) -> bool:
    """Whether single rows weigh so much that a likelihood may well have several maxima."""
    return n <= 40 * p


def random_starts(n: int, p: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Small subsets of the rows to fit, and jumps in units of the reach of eta; always the same.

    A subset leaves out the outliers that other starts are drawn to.
    """
    generator = np.random.default_rng(0)
    for distance in np.geomspace(0.5, 5, 7) if p <= 20 else ():
        rows = generator.permutation(n)[: generator.integers(p, 2 * p + 2)]
        yield rows, distance * generator.normal(size=p)


def _other_starts(
    problem: Problem, scales: Scales, shrinkages: tuple, stops: list[Climb]
) -> Iterator[np.ndarray]:
    """More starts for a likelihood that may have several maxima; `stops` are those found so far."""
    for shrink in shrinkages:
        yield scoring_start(problem, scales.metric, shrink)[0]
    if has_few_rows(problem.n, problem.p) or len(stops) > 1:
        root = scales.reach * whitening(scales.metric)
        for rows, jump in random_starts(problem.n, problem.p):
            yield scoring_start(problem.rows(rows), scales.metric, SHRINKAGES[0])[0]
            yield stops[0].theta + root @ jump


def first_ascent(
    problem: Problem, metric: np.ndarray, start: np.ndarray | None, **rule: Any
) -> tuple[Climb, Scales]:
    """The ascent from the given start or, if that is absent or ends badly, from the usual one."""
    usual, scales = _linear_start(problem, metric) or scoring_start(problem, metric, SHRINKAGES[0])
    if start is not None and (point := _start_at(problem, start)).value > -math.inf:
        stop = climb(problem, scales, point, **rule)
        if stop.converged and is_firm(stop.point.hessian, scales):
            return stop, scales
    return climb(problem, scales, first_point(problem, scales, usual), **rule), scales


def _heads_for(theta: np.ndarray, stop: Climb, scales: Scales) -> bool:
    """Whether theta is within a small part of a standard error of a firm maximum."""
    gap, hessian = theta - stop.theta, stop.point.hessian
    near = abs(gap @ hessian @ gap) < 0.01 * sampling_scale(stop.point, scales)
    return near and stop.converged and is_firm(hessian, scales)


def highest(problem: Problem, scales: Scales, first: Climb, hinted: bool, **rule: Any) -> Climb:
    """The best of an ascent and those from other starts, the usual one too if it was `hinted`."""
    stops = [first]
    for theta in _other_starts(problem, scales, SHRINKAGES if hinted else SHRINKAGES[1:], stops):
        rough = climb(problem, scales, first_point(problem, scales, theta), 0.05, 30)
        if not any(_heads_for(rough.theta, stop, scales) for stop in stops):
            stops.append(climb(problem, scales, rough.point, **rule))
    if len(stops) == 1:
        return first
    # L may be far larger than its differences, which the deviance keeps.
    deviances = np.nan_to_num([problem.deviance(stop.theta) for stop in stops], nan=np.inf)
    least = deviances.min() + 1e-9 * abs(deviances.min())
    tied = [stop for stop, deviance in zip(stops, deviances, strict=True) if deviance <= least]
    return max(tied, key=lambda stop: stop.converged)
