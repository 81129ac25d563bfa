"""Newton's method on a stack of small problems, for those that turn out to be easy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symbound.fitting.solver.basis import WELL_CONDITIONED, conditioned
from symbound.fitting.solver.inputs import is_constant
from symbound.fitting.solver.likelihood import Likelihood
from symbound.fitting.solver.newton import FIRM, NEWTON_TOLERANCE, climb
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.starts import (
    SHRINKAGES,
    NoValidStart,
    central_mean,
    first_point,
    guess_eta,
    scoring_start,
)

_BLOCK_ENTRIES = 16_384  # responses that the kernels take at once
_GROUP_ENTRIES = 400_000  # responses whose Newton steps are solved together
_ITERATIONS = 25


@dataclass(frozen=True, eq=False)
class Stack:
    """Checked replicates: Y, weights and offset have a row for each; X and start may have one."""

    likelihood: Likelihood
    X: Any
    Y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    start: np.ndarray | None


class _Sums(NamedTuple):
    value: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray
    scale: np.ndarray


def _solve(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve a stack of symmetric systems; NaN where a matrix is not positive definite."""
    p = matrices.shape[-1]
    rows = np.concatenate([matrices, right], axis=2).transpose(1, 2, 0).copy()
    for j in range(p):
        rows[j, j:] /= np.where(rows[j, j] > 0, rows[j, j], np.nan)
        rows[j + 1 :, j + 1 :] -= rows[j + 1 :, j, None] * rows[j, j + 1 :]
    for j in range(p - 1, 0, -1):
        rows[:j, p:] -= rows[:j, j, None] * rows[j, p:]
    return rows[:, p:].transpose(2, 0, 1)


class _Ascent:
    """The arithmetic on chosen replicates, in a well-conditioned basis if X is shared."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.likelihood = stack, stack.likelihood
        self.weights = None if is_constant(stack.weights, 1.0) else stack.weights
        self.offset = None if is_constant(stack.offset, 0.0) else stack.offset
        self.n = stack.Y.shape[1]
        self.X, self.basis, self.pooled = stack.X, None, None
        if stack.X.ndim == 2:
            some = slice(500)
            weights = stack.weights[some].mean(axis=0)
            means = Problem(self.likelihood, stack.X, stack.Y[some].mean(axis=0), weights)
            problem, self.basis, self.metric = conditioned(means)
            self.X = problem.plain().X
            self.products = (self.X[:, :, None] * self.X[:, None, :]).reshape(self.n, -1)
            if problem.p and not (self.offset is not None and self.offset.strides[0]):
                self.pooled = self._pool(
                    Problem(self.likelihood, self.X, means.y, weights, stack.offset[0])
                )
        self.p = self.X.shape[-1]
        self.centre = central_mean(self.likelihood, stack.Y[:500])

    def _pool(self, problem: Problem) -> np.ndarray | None:
        """The fit of the mean response, near which replicates of one experiment lie."""
        theta, scales = scoring_start(problem, self.metric, SHRINKAGES[0])
        try:
            stop = climb(problem, scales, first_point(problem, scales, theta), 1e-4, 12)
        except NoValidStart:
            return None
        return stop.theta if stop.converged else None

    def _blocks(self, chosen: np.ndarray, part: Callable[[Any, slice], tuple]) -> list[np.ndarray]:
        size, parts = max(1, _BLOCK_ENTRIES // self.n), []
        for first in range(0, len(chosen), size):
            index: Any = chosen[first : first + size]
            if index[-1] - index[0] == len(index) - 1:
                index = slice(index[0], index[-1] + 1)
            parts.append(part(index, slice(first, first + size)))
        return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]

    def _eta(self, index: Any, theta: np.ndarray) -> np.ndarray:
        eta = theta @ self.X.T if self.X.ndim == 2 else (self.X[index] @ theta[:, :, None])[..., 0]
        return eta if self.offset is None else eta + self.offset[index]

    def _moments(self, index: Any, first: np.ndarray, second: np.ndarray) -> tuple:
        if self.X.ndim == 2:
            return first @ self.X, (second @ self.products).reshape(-1, self.p, self.p)
        X = self.X[index]
        return (first[:, None] @ X)[:, 0], (X.transpose(0, 2, 1) * second[:, None]) @ X

    def _weighted(self, index: Any, *arrays: np.ndarray) -> Any:
        return arrays if self.weights is None else [a * self.weights[index] for a in arrays]

    def evaluate(self, chosen: np.ndarray, theta: np.ndarray) -> _Sums:
        ones = np.ones(self.n)

        def part(index: Any, local: slice) -> tuple:
            terms = self.likelihood.terms(self.stack.Y[index], self._eta(index, theta[local]))
            values, scores, curvatures = self._weighted(index, *terms)
            scale = np.vecdot(scores, scores) / np.abs(curvatures @ ones)
            return values @ ones, *self._moments(index, scores, curvatures), scale

        return _Sums(*self._blocks(chosen, part))

    def scoring(self, chosen: np.ndarray, shrink: float | None) -> tuple[np.ndarray, np.ndarray]:
        """A scoring step from guessed eta, or else from the pooled fit; and the information."""
        likelihood = self.likelihood
        if shrink is None:
            # The score is linear in y, so one evaluation serves every replicate.
            eta = self._eta(slice(1), self.pooled[None])[0]
            means, information = likelihood.mean(eta), likelihood.information(eta)
            rates = (
                likelihood.slope(means + 1, eta)[1] - likelihood.slope(means, eta)[1]
            ) / information

        def part(index: Any, _: slice) -> tuple:
            y = self.stack.Y[index]
            if shrink is None:
                weights, working = np.broadcast_to(information, y.shape), (y - means) * rates
            else:
                guess = guess_eta(likelihood, y, self.centre, shrink)
                weights = likelihood.information(guess)
                working = guess + likelihood.slope(y, guess)[1] / weights
                working = working if self.offset is None else working - self.offset[index]
            (weights,) = self._weighted(index, weights)
            return *self._moments(index, weights * working, weights), weights.sum(axis=1)

        moments, products, total = self._blocks(chosen, part)
        theta = _solve(products, moments[..., None])[..., 0]
        return theta + self.pooled if shrink is None else theta, total

    def ascend(self, chosen: np.ndarray, theta: np.ndarray, information: np.ndarray) -> tuple:
        """The maximisers and maxima of the easy replicates, with NaN for the others."""
        answers, maxima = np.full_like(theta, np.nan), np.full(len(theta), np.nan)
        active = np.flatnonzero(np.isfinite(theta).all(axis=1))
        theta, best = theta[active], np.full(len(active), -np.inf)
        step = np.zeros_like(theta) if self.pooled is None else theta - self.pooled
        for _ in range(_ITERATIONS):
            if not len(active):
                break
            sums = self.evaluate(chosen[active], theta)
            newton = _solve(sums.hessian, sums.gradient[..., None])[..., 0]
            gain = np.vecdot(newton, sums.gradient)
            good = (sums.value >= best - 1e-12 * np.abs(best)) & np.isfinite(gain + sums.value)
            step = np.where(good[:, None], newton, step / 2)
            theta = np.where(good[:, None], theta + step, theta - step)
            best = np.where(good, sums.value, best)
            done = good & (gain <= NEWTON_TOLERANCE * sums.scale)
            if done.any():
                found = np.flatnonzero(done)
                which = active[found]
                easy = self._easy(
                    chosen[which], theta[found], sums.hessian[found], information[which]
                )
                answers[which[easy]] = theta[found[easy]]
                maxima[which[easy]] = (sums.value + gain / 2)[found[easy]]
            going = ~done & step.any(axis=1)
            active, theta, step, best = active[going], theta[going], step[going], best[going]
        return answers, maxima

    def _easy(
        self, chosen: np.ndarray, theta: np.ndarray, hessian: np.ndarray, information: np.ndarray
    ) -> np.ndarray:
        """The solver's tests: full rank, curved in every direction, and well inside the range."""
        easy = np.ones(len(chosen), bool)
        if self.X.ndim == 2:
            metric = np.broadcast_to(self.metric, hessian.shape)
        else:
            metric = self.X[chosen].transpose(0, 2, 1) @ self.X[chosen] / self.n
            inverse = _solve(metric, np.broadcast_to(np.eye(self.p), metric.shape))
            easy = np.einsum("kii,kii->ki", metric, inverse).max(axis=1) < WELL_CONDITIONED
        easy &= np.einsum("kii->k", _solve(hessian, metric)) * information * FIRM < 1
        if self.likelihood.bounded:
            eta, (low, high) = self._eta(chosen, theta), self.likelihood.valid
            room = np.minimum(eta - low, high - eta)
            easy &= room.min(axis=1) > 1e-5 * room.max(axis=1)
        return easy

    def run(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where L may have several maxima, a replicate is easy only if all starts agree."""
        with np.errstate(all="ignore"):
            first = SHRINKAGES[0] if self.pooled is None else None
            theta, information = self.scoring(chosen, first)
            start = self.stack.start
            if start is not None and start.ndim == 2 and self.basis is None:
                theta = start[chosen]
            theta, values = self.ascend(chosen, theta, information)
            for shrink in () if self.likelihood.looks_concave else SHRINKAGES:
                others = self.ascend(chosen, *self.scoring(chosen, shrink))[1]
                values[np.abs(others - values) > 1e-9 * (1 + np.abs(values))] = math.nan
        if self.basis is not None:
            theta = np.where(self.basis.aliased, np.nan, theta @ self.basis.columns.T)
        return theta, values


def easy_fits(stack: Stack, coef: np.ndarray, values: np.ndarray, map_: Callable) -> None:
    """Fill in the coefficients and maxima of the easy replicates, and NaN maxima for the rest."""
    with np.errstate(all="ignore"):
        ascent = _Ascent(stack)
    if ascent.p == 0:
        return
    size = max(1, _GROUP_ENTRIES // max(ascent.n, 4 * ascent.p**2))
    groups = np.array_split(np.arange(len(values)), 2 * math.ceil(len(values) / size / 2))
    groups = [group for group in groups if len(group)]
    for group, found in zip(groups, map_(ascent.run, groups), strict=True):
        coef[group], values[group] = found
