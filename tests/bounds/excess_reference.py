"""The distribution of the excess, computed without any of symbound's code.

Each likelihood is typed in from the textbook and maximised by Fisher scoring, with a barrier for
linear constraints. Responses are counts (or Gaussian values), and `size` is the number of trials,
the exposure or the precision of a row.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats


@dataclass(frozen=True)
class Likelihood:
    family: str
    link: str
    mean: Callable
    slope: Callable  # of the mean
    complement: Callable | None = None  # 1 - mean, without cancellation
    edge: int = 0  # valid predictors have edge * eta > 0

    def variance(self, eta):
        if self.family == "gaussian":
            return np.ones_like(eta)
        return self.mean(eta) * (self.complement(eta) if self.complement else 1)

    def loglik(self, Y, size, eta):
        mean = self.mean(eta)
        if self.family == "gaussian":
            return -size * (Y - mean) ** 2 / 2
        if self.family == "poisson":
            return special.xlogy(Y, mean) - size * mean
        return special.xlogy(Y, mean) + special.xlogy(size - Y, self.complement(eta))

    def law(self, size, eta):
        if self.family == "gaussian":
            return stats.norm(self.mean(eta), size**-0.5)
        if self.family == "poisson":
            return stats.poisson(size * self.mean(eta))
        return stats.binom(size.astype(int), self.mean(eta))


def _binomial(link, mean, slope, complement, edge=0):
    return Likelihood("binomial", link, mean, slope, complement, edge)


expit, ndtr, exp = special.expit, special.ndtr, np.exp
LOGIT = _binomial("logit", expit, lambda e: expit(e) * expit(-e), lambda e: expit(-e))
PROBIT = _binomial(
    "probit", ndtr, lambda e: exp(-e * e / 2) / (2 * np.pi) ** 0.5, lambda e: ndtr(-e)
)
CLOGLOG = _binomial(
    "cloglog", lambda e: -np.expm1(-exp(e)), lambda e: exp(e - exp(e)), lambda e: exp(-exp(e))
)
LOG_BINOMIAL = _binomial("log", exp, exp, lambda e: -np.expm1(e), edge=-1)
POISSON = Likelihood("poisson", "log", exp, exp)
IDENTITY_POISSON = Likelihood("poisson", "identity", lambda e: e, np.ones_like, edge=1)
TANH = Likelihood("gaussian", "tanh", np.tanh, lambda e: np.cosh(e) ** -2.0)


def maximise(likelihood, X, Y, size, start, offset=0.0, region=None):
    """(sup L, where it is nearly attained) for each row of Y, from a valid start."""
    p = X.shape[1]
    walls, gaps = np.zeros((0, p)), np.zeros(0)  # the constraints are walls @ theta + gaps > 0
    if likelihood.edge:
        walls, gaps = likelihood.edge * X, likelihood.edge * (offset + np.zeros(len(X)))
    if region is not None:
        low, high = np.array(region, dtype=float).T
        walls, gaps = np.vstack([walls, np.eye(p), -np.eye(p)]), np.r_[gaps, -low, high]

    def objective(Y, theta, barrier):
        value = likelihood.loglik(Y, size, theta @ X.T + offset).sum(1)
        room = theta @ walls.T + gaps
        return value + barrier * (np.log(room) - np.log1p(room)).sum(1)

    def newton(Y, theta, barrier):
        eta, room = theta @ X.T + offset, theta @ walls.T + gaps
        ratio = np.nan_to_num(likelihood.slope(eta) / likelihood.variance(eta), posinf=0)
        totals = size * Y if likelihood.family == "gaussian" else Y
        residual = totals - size * likelihood.mean(eta)
        gradient = (residual * ratio) @ X + (barrier / room / (1 + room)) @ walls
        curvature = size * ratio * likelihood.slope(eta)
        if likelihood is LOG_BINOMIAL:  # the expected information is no guide near the edge
            curvature = (size - Y) * likelihood.mean(eta) * ratio**2
        if likelihood is IDENTITY_POISSON:
            curvature = Y * ratio**2
        hessian = _grams(curvature, X) + _grams(barrier * (room**-2 - (1 + room) ** -2), walls)
        hessian += 1e-15 * np.trace(hessian, axis1=1, axis2=2)[:, None, None] * np.eye(p)
        step = np.linalg.solve(hessian + 1e-100 * np.eye(p), gradient[..., None])[..., 0]
        return step, (step * gradient).sum(1)

    theta = np.tile(np.asarray(start, dtype=float), (len(Y), 1))
    with np.errstate(all="ignore"):
        for barrier in (1e-2, 1e-3, 1e-5, 1e-7) if len(gaps) else (0.0,):
            active = np.arange(len(Y))
            for _ in range(300):
                step, decrement = newton(Y[active], theta[active], barrier)
                moving = decrement > 1e-8 + barrier * len(gaps)
                active, step = active[moving], step[moving]
                if not active.size:
                    break
                step /= np.maximum(1, np.abs(step @ X.T).max(1) / 10)[:, None]
                rows, before = active, objective(Y[active], theta[active], barrier)
                for _ in range(60):
                    better = objective(Y[rows], theta[rows] + step, barrier) >= before
                    theta[rows[better]] += step[better]
                    rows, step, before = rows[~better], step[~better] / 2, before[~better]
                    if not rows.size:
                        break
            assert not active.size, "the reference did not converge"
        return objective(Y, theta, 0.0), theta


def _grams(weights, X):
    p = X.shape[1]
    return (weights @ (X[:, :, None] * X[:, None, :]).reshape(len(X), p * p)).reshape(-1, p, p)


def outcomes(law, floor=1e-8):
    """Every vector of independent counts with probability above `floor`, and the probabilities."""
    counts = np.arange(law.isf(floor).max() + 1)
    Y, chance = np.zeros((1, 0)), np.ones(1)
    for masses in law.pmf(counts[:, None]).T:
        likely = np.flatnonzero(masses > floor)
        joint = chance[:, None] * masses[likely]
        kept, added = np.nonzero(joint > floor)
        Y, chance = np.column_stack([Y[kept], likely[added]]), joint[kept, added]
    return Y, chance


@dataclass(frozen=True)
class Excess:
    """The excess and the distance |H^(1/2) (estimate - theta0)| of weighted outcomes."""

    excess: np.ndarray
    distance: np.ndarray
    chance: np.ndarray

    def miss(self, critical_value, radius=np.inf):
        """The chance that either bound fails. Outcomes that were left out count as failures."""
        return 1 - self.chance[(self.excess <= critical_value) & (self.distance <= radius)].sum()

    def quantile(self, alpha):
        order = np.argsort(self.excess)
        return self.excess[order][np.searchsorted(self.chance[order].cumsum(), 1 - alpha)]


def excess_of(likelihood, X, size, theta0, Y, chance, offset=0.0, region=None):
    eta = X @ theta0 + offset
    top, theta = maximise(likelihood, X, Y, size, theta0, offset, region)
    information = size * likelihood.slope(eta) ** 2 / likelihood.variance(eta)
    distance = np.sqrt(((theta - theta0) @ X.T) ** 2 @ information)
    return Excess(top - likelihood.loglik(Y, size, eta).sum(1), distance, chance)


def enumerated(likelihood, X, size, theta0, offset=0.0, region=None, law=None):
    law = law or likelihood.law(size, X @ theta0 + offset)
    return excess_of(likelihood, X, size, theta0, *outcomes(law), offset, region)


def sampled(likelihood, X, size, theta0, replicates, seed, region=None, law=None):
    law = law or likelihood.law(size, X @ theta0)
    Y = law.rvs((replicates, len(X)), random_state=np.random.default_rng(seed)).astype(float)
    return excess_of(likelihood, X, size, theta0, Y, np.full(replicates, 1 / replicates), 0, region)
