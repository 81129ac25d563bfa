"""Draw responses under a truth, refit them, and measure the gain in log-likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from symbound.errors import ConvergenceError, InputError

if TYPE_CHECKING:
    from symbound.families import Truth
    from symbound.fitting import Design
    from symbound.model import Model

MAX_REPLICATES = 10_000_000  # for up to 10 coefficients, and fewer in proportion for more
BLOCK_ENTRIES = 400_000  # responses drawn and fitted at a time
_CANCELS_FROM = 1e7  # the size of L at which a difference of two values loses its ninth decimal


def check_sampling(replicates: int, seed: int, p: int) -> None:
    """Refuse a seed, or a number of replicates of p coefficients, that cannot be used."""
    most = MAX_REPLICATES * 10 // max(p, 10)
    if not (isinstance(replicates, Integral) and 1 <= replicates <= most):
        raise InputError(
            f"replicates must be a whole number from 1 to {most:,}, not {replicates!r}"
        )
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")


class Refits(NamedTuple):
    """For each replicate, sup L - L(theta), and the maximiser: NaN where there is none."""

    gain: np.ndarray
    coef: np.ndarray


def refit(
    model: Model, design: Design, theta: np.ndarray, Y: np.ndarray, precision: np.ndarray
) -> Refits:
    """Fit each row of Y on the design; `precision` is shared or has a row for each replicate."""
    fits = model.fit_many(design.X, Y, weights=precision, offset=design.offset, start=theta)
    if np.isnan(fits.supremum).any():
        raise ConvergenceError("the fit of a replicate did not converge")
    eta = predictors(model, design, theta)
    with np.errstate(all="ignore"):
        gain = fits.supremum - np.vecdot(model.loglik(Y, eta), precision)
        large = fits.converged & (np.abs(fits.supremum) > _CANCELS_FROM)
        if large.any():
            fitted = predictors(model, design, np.nan_to_num(fits.coef))
            drop = model.kernels.deviance(Y, eta) - model.kernels.deviance(Y, fitted)
            gain[large] = np.vecdot(drop, precision)[large] / 2
    return Refits(np.maximum(gain, 0.0), fits.coef)


def predictors(model: Model, design: Design, theta: np.ndarray) -> np.ndarray:
    """The predictors of a fit, or of a stack of fits; one on the boundary is moved just inside."""
    low, high = model.formulas.valid.floats()
    eta = (design.X @ theta.T).T + design.offset
    return np.clip(eta, np.nextafter(low, high), np.nextafter(high, low))


@dataclass(frozen=True)
class Experiment:
    """All that a worker needs. Every row of the design has a positive weight."""

    model: Model
    design: Design
    theta0: np.ndarray
    truth: Truth
    dispersion: float
    region: np.ndarray | None
    seed: int

    def block(self, index: int, size: int) -> Refits:
        """One block of replicates, which depends on the seed and on its index alone."""
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(index,)))
        Y = self._draw(rng, (size, len(self.design.weights)))
        precision = self.design.weights / self.dispersion
        found = refit(self.model, self.design, self.theta0, Y, precision)
        if self.region is not None:
            inside = (found.coef >= self.region[:, 0]) & (found.coef <= self.region[:, 1])
            for k in np.flatnonzero(~inside.all(axis=1)):
                found.gain[k], found.coef[k] = self._on_region(Y[k], precision, found.coef[k])
        return found

    def _draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        """A truth that only limits the tails is played by its most scattered member."""
        truth = self.truth
        means = np.broadcast_to(truth.means, shape)
        if truth.family is not None:
            precision = self.design.weights / (truth.dispersion or 1.0)
            return truth.family.sample(rng, means, precision)
        if truth.scale is not None:
            return rng.normal(means, truth.scale)
        width = np.subtract(truth.high, truth.low)
        return np.where(rng.random(shape) * width < means - truth.low, truth.high, truth.low)

    def _on_region(
        self, y: np.ndarray, precision: np.ndarray, outside: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The maximum over the box, from theta0 and from the point nearest the free maximiser."""
        from scipy.optimize import minimize

        assert self.region is not None
        X, kernels = self.design.X, self.model.kernels
        eta0 = predictors(self.model, self.design, self.theta0)
        before = kernels.deviance(y, eta0)
        units = np.sqrt((precision * kernels.information(eta0)) @ (X * X))

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            eta = predictors(self.model, self.design, scaled / units)
            slope = (precision * kernels.score(y, eta)) @ X / units
            return precision @ (kernels.deviance(y, eta) - before) / 2, -slope

        nearest = np.where(np.isnan(outside), self.theta0, outside).clip(*self.region.T)
        box, options = self.region * units[:, None], {"ftol": 1e-13, "gtol": 1e-8}
        with np.errstate(all="ignore"):
            ends = [
                minimize(loss, start * units, jac=True, bounds=box, options=options)
                for start in (self.theta0, nearest)
            ]
        best = min(ends, key=lambda end: end.fun)
        return max(-best.fun, 0.0), (best.x / units).clip(*self.region.T)
