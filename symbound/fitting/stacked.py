"""Newton's method on a stack of small problems, for those that turn out to be easy."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symbound.fitting.solver.basis import conditioned, whitening
from symbound.fitting.solver.definite import WELL_CONDITIONED
from symbound.fitting.solver.inputs import is_constant
from symbound.fitting.solver.likelihood import Likelihood
from symbound.fitting.solver.newton import FIRM, NEWTON_TOLERANCE, ROUNDING
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.starts import (
    SHRINKAGES,
    NoValidStart,
    central_mean,
    first_ascent,
    guess_eta,
    has_few_rows,
    random_starts,
)

_BLOCK_ENTRIES = 64_000  # responses that the kernels take at once
_GROUP_ENTRIES = 400_000  # responses whose Newton steps are solved together
_ITERATIONS = 25
_POOLED = 500  # replicates whose mean gives the common start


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


def _definite(matrices: np.ndarray) -> np.ndarray:
    return np.isfinite(_solve(matrices, matrices[..., :1])[:, 0, 0])


class _Ascent:
    """The arithmetic on chosen replicates, in a well-conditioned basis if X is shared."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.likelihood = stack, stack.likelihood
        self.weights = None if is_constant(stack.weights, 1.0) else stack.weights
        self.offset = None if is_constant(stack.offset, 0.0) else stack.offset
        self.X, self.basis, self.pooled = stack.X, None, None
        self.n, self.p = stack.X.shape[-2:]
        self.centre = central_mean(self.likelihood, stack.Y[:_POOLED])
        if stack.X.ndim == 2:
            y, weights = stack.Y[:_POOLED].mean(axis=0), stack.weights[:_POOLED].mean(axis=0)
            means = Problem(self.likelihood, stack.X, y, weights, stack.offset[0])
            means, self.basis, self.metric = conditioned(means)
            self.X, self.p = means.plain().X, means.p
            self.products = (self.X[:, :, None] * self.X[:, None, :]).reshape(self.n, self.p**2)
            if self.p and self.likelihood.predictor and not stack.offset.strides[0]:
                self.pooled = self._pool(means)

    def _pool(self, means: Problem) -> np.ndarray | None:
        """The fit of the mean response, near which replicates of one experiment lie."""
        try:
            stop, _ = first_ascent(means, self.metric, None, tolerance=1e-4, limit=12)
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

    def evaluate(self, chosen: np.ndarray, theta: np.ndarray, absolute: bool = False) -> _Sums:
        """With `absolute`, the Hessian is that of the rows' absolute curvatures."""
        ones = np.ones(self.n)

        def part(index: Any, local: slice) -> tuple:
            terms = self.likelihood.terms(self.stack.Y[index], self._eta(index, theta[local]))
            values, scores, curvatures = self._weighted(index, *terms)
            curvatures = np.abs(curvatures) if absolute else curvatures
            scale = np.vecdot(scores, scores) / np.abs(curvatures @ ones)
            return values @ ones, *self._moments(index, scores, curvatures), scale

        return _Sums(*self._blocks(chosen, part))

    def _scoring(self, chosen: np.ndarray, guess: Callable[[Any], tuple]) -> tuple:
        """Weighted least squares on the information and working response that `guess` gives.

        Returns the coefficients and the total information. Replicates may share one row of it.
        """

        def part(index: Any, _: slice) -> tuple:
            information, working = guess(index)
            (weights,) = self._weighted(index, np.atleast_2d(information))
            moments, products = self._moments(index, weights * working, weights)
            copies = len(working) // len(weights)
            return moments, products.repeat(copies, 0), weights.sum(axis=1).repeat(copies)

        moments, products, total = self._blocks(chosen, part)
        return _solve(products, moments[..., None])[..., 0], total

    def guessed_start(self, chosen: np.ndarray, shrink: float, mask: Any = 1.0) -> tuple:
        def guess(index: Any) -> tuple:
            y = self.stack.Y[index]
            eta = guess_eta(self.likelihood, y, self.centre, shrink)
            information = self.likelihood.information(eta)
            working = eta + self.likelihood.score(y, eta) / information
            return mask * information, working - self.stack.offset[index]

        return self._scoring(chosen, guess)

    def pooled_start(self, chosen: np.ndarray, pooled: np.ndarray) -> tuple:
        """The score is linear in y, so one evaluation at the pooled fit serves every replicate."""
        eta = self._eta(slice(1), pooled[None])[0]
        means, information = self.likelihood.mean(eta), self.likelihood.information(eta)
        rates = self.likelihood.mean_range[2] / np.sqrt(information * self.likelihood.variance(eta))
        steps, total = self._scoring(
            chosen, lambda index: (information, (self.stack.Y[index] - means) * rates)
        )
        return pooled + steps, total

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
            magnitude = np.einsum("kii,ki->k", sums.hessian, theta * theta)
            done = good & (gain <= NEWTON_TOLERANCE * sums.scale + ROUNDING * magnitude)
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
            metric = self.metric
        else:
            metric = self.X[chosen].transpose(0, 2, 1) @ self.X[chosen] / self.n
            easy = _definite(metric * (1 - WELL_CONDITIONED * np.eye(self.p)))
        easy &= _definite(hessian - FIRM * information[:, None, None] * metric)
        if self.likelihood.bounded:
            eta, (low, high) = self._eta(chosen, theta), self.likelihood.valid
            room = np.minimum(eta - low, high - eta)
            easy &= room.min(axis=1) > 1e-5 * room.max(axis=1)
        return easy

    def _other_starts(self, chosen: np.ndarray, theta: np.ndarray) -> Iterator[np.ndarray]:
        """The solver's starts for a likelihood that may have several maxima."""
        for shrink in SHRINKAGES:
            yield self.guessed_start(chosen, shrink)[0]
        if has_few_rows(self.n, self.p):
            y = self.stack.Y[chosen]
            reach = guess_eta(self.likelihood, y, self.centre, SHRINKAGES[0])
            reach = reach + self.likelihood.score(y, reach) / self.likelihood.information(reach)
            reach = np.sqrt(np.mean(reach**2, axis=1, keepdims=True))
            for rows, jump in random_starts(self.n, self.p):
                yield self.guessed_start(chosen, SHRINKAGES[0], np.isin(range(self.n), rows))[0]
                yield theta + reach * (whitening(self.metric) @ jump)

    def _strays(self, chosen: np.ndarray, theta: np.ndarray, best: _Sums, start: np.ndarray) -> Any:
        """Which ascents from the start rise past the maximum at theta without coming home to it."""
        strays = np.zeros(len(chosen), bool)
        active = np.flatnonzero(np.isfinite(start + theta).all(axis=1))
        point, step = start[active], (start - theta)[active]
        value = np.full(len(active), -np.inf)
        for _ in range(_ITERATIONS):
            if not len(active):
                break
            sums = self.evaluate(chosen[active], point, absolute=True)
            ahead = _solve(sums.hessian, sums.gradient[..., None])[..., 0]
            gap, scale = point - theta[active], best.scale[active]
            home = np.einsum("ki,kij,kj->k", gap, best.hessian[active], gap) < 0.1 * scale
            good = (sums.value > value) & np.isfinite(ahead).all(axis=1)
            higher = ~home & (sums.value > best.value[active])
            strays[active[higher]] = True
            step = np.where(good[:, None], ahead, step / 2)
            point = np.where(good[:, None], point + step, point - step)
            going = ~(home | higher)
            value = np.where(good, sums.value, value)
            active, point, step, value = active[going], point[going], step[going], value[going]
        return strays

    def run(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where L may have several maxima, a replicate is easy only if no start leads higher."""
        with np.errstate(all="ignore"):
            if self.pooled is None:
                theta, information = self.guessed_start(chosen, SHRINKAGES[0])
            else:
                theta, information = self.pooled_start(chosen, self.pooled)
            theta, values = self.ascend(chosen, theta, information)
            if not self.likelihood.looks_concave:
                best = self.evaluate(chosen, theta)
                for start in self._other_starts(chosen, theta):
                    values[self._strays(chosen, theta, best, start)] = math.nan
        if self.basis is not None:
            theta = np.where(self.basis.aliased, np.nan, theta @ self.basis.columns.T)
        return theta, values


def easy_fits(stack: Stack, coef: np.ndarray, values: np.ndarray, map_: Callable) -> None:
    """Fill in the coefficients and maxima of the easy replicates, and NaN maxima for the rest."""
    with np.errstate(all="ignore"):
        ascent = _Ascent(stack)
    if ascent.p == 0 or (stack.X.ndim == 3 and not stack.likelihood.looks_concave):
        return
    size = max(1, _GROUP_ENTRIES // max(ascent.n, 4 * ascent.p**2))
    groups = np.array_split(np.arange(len(values)), 2 * math.ceil(len(values) / size / 2))
    groups = [group for group in groups if len(group)]
    for group, found in zip(groups, map_(ascent.run, groups), strict=True):
        coef[group], values[group] = found
