"""Designs on which bounds are held against the reference distribution of the excess."""

from dataclasses import dataclass, field
from functools import cache
from itertools import product

import numpy as np

import symbound as sb
from tests.bounds import excess_reference as reference
from tests.bounds.excess_reference import (
    CLOGLOG,
    IDENTITY_POISSON,
    LOG_BINOMIAL,
    LOGIT,
    POISSON,
    PROBIT,
    TANH,
)

METHODS = ("sphere", "concave", "chaining")


@cache
def model_of(likelihood):
    link = sb.Link.from_natural("tanh(eta)") if likelihood is TANH else likelihood.link
    return sb.Model(likelihood.family, link)


@dataclass
class Grouped:
    """A few rows of counts, and a grid of true coefficients: a list of values for each."""

    likelihood: reference.Likelihood
    X: np.ndarray
    size: np.ndarray
    grid: list
    offset: np.ndarray | float = 0.0
    stated: dict = field(default_factory=dict)
    _sets: dict = field(default_factory=dict)

    def __post_init__(self):
        self.X = np.array(self.X, dtype=float)
        self.size = np.broadcast_to(self.size, len(self.X)).astype(float)
        self.thetas = [np.array(theta, dtype=float) for theta in product(*self.grid)]
        sizes = "trials" if self.likelihood.family == "binomial" else "weights"
        self.stated = {sizes: self.size, "offset": self.offset, **self.stated}

    @property
    def model(self):
        return model_of(self.likelihood)

    def bounds(self, theta0, alpha, methods=METHODS):
        """The bound of each method that gives one."""
        for method in methods:
            try:
                yield sb.risk_bound(self.model, self.X, theta0, alpha, method, **self.stated)
            except sb.NotCertified:
                continue

    def exact(self, theta0):
        region = self.stated.get("region")
        return reference.enumerated(self.likelihood, self.X, self.size, theta0, self.offset, region)

    def guaranteed_set(self, counts, alpha):
        if (key := (alpha, *counts)) not in self._sets:
            y = counts if "trials" in self.stated else counts / self.size
            self._sets[key] = sb.confidence_set(self.model, self.X, y, alpha, **self.stated)
        return self._sets[key]

    def set_misses(self, alpha, shrink=1.0, floor=1e-4):
        """For each theta0 of the grid, the exact chance that the guaranteed set misses it.

        Membership is decided by the reference likelihood and the set's critical value, times
        `shrink`. Outcomes rarer than `floor` count as misses. The set must agree with that
        decision, and its intervals must hold every point of it.
        """
        misses = []
        for theta0 in self.thetas:
            eta = self.X @ theta0 + self.offset
            Y, chance = reference.outcomes(self.likelihood.law(self.size, eta), floor)
            excess = reference.excess_of(
                self.likelihood, self.X, self.size, theta0, Y, chance, self.offset
            ).excess
            covered = 0.0
            for counts, mass, gap in zip(Y, chance, excess, strict=True):
                found = self.guaranteed_set(counts, alpha)
                inside = gap <= found.critical_value
                assert found.contains(theta0) == inside or abs(gap - found.critical_value) < 1e-4
                low, high = found.intervals.T
                assert not inside or ((low <= theta0) & (theta0 <= high)).all()
                covered += mass * (gap <= shrink * found.critical_value)
            misses.append(1 - covered)
        return np.array(misses)


ONE, TWO, LINE = [[1]], [[1, 0], [1, 1]], [[1, -1], [1, 0], [1, 1]]
FAR = [[1, 0], [1, 1], [1, 8]]
RISK = {
    "one binomial": Grouped(LOGIT, ONE, 120, [[-2, -1.6, -1.3, -0.6, 0, 0.4, 1.6, 0.9]]),
    "one small binomial": Grouped(LOGIT, ONE, 25, [[-0.7, -0.2, 0, 0.4]]),
    "rare binomial": Grouped(LOGIT, ONE, 20_000, [[-7.5, -7, -6.5, -6, 6.8, -5]]),
    "two binomials": Grouped(LOGIT, TWO, [400, 700], [[-1.5, 0, 0.8], [-1, 0.2, 1]]),
    "two rare binomials": Grouped(LOGIT, TWO, 30_000, [[-7, -6, -5], [-0.3, 0.8]]),
    "logistic line": Grouped(LOGIT, LINE, 45, [[-0.8, 0, 0.5], [0.9, -0.6, 0.1]]),
    "logistic leverage": Grouped(LOGIT, FAR, [40, 40, 70], [[-0.5, 0.3], [-0.1, 0, 0.12]]),
    "logistic offset": Grouped(LOGIT, TWO, 150, [[-3, -2], [4, 5]], np.array([2.5, -2.0])),
    "one Poisson": Grouped(POISSON, ONE, 1, [[2, 2.5, 3, 4, 5, 6.5]]),
    "rare Poisson": Grouped(POISSON, TWO, 1e5, [[-8.5, -7.5, -6.5], [0, 0.7]]),
    "two Poissons": Grouped(POISSON, TWO, [3, 0.5], [[2.5, 3.5, 4.5], [1, 1.8]]),
    "Poisson line": Grouped(POISSON, LINE, 1, [[2.6, 3], [-0.3, 0, 0.4]]),
    "Poisson leverage": Grouped(POISSON, FAR, 1, [[2, 2.6], [0.08, 0.15]]),
    "Poisson exposure": Grouped(POISSON, [[1], [3]], 1, [[-0.4, 0, 0.3]], np.log([50.0, 20.0])),
    "logistic region": Grouped(
        LOGIT, TWO, 60, [[-0.3, 0.45], [-0.4, 0.2]], stated={"region": [(-0.5, 0.5)] * 2}
    ),
    "log-binomial": Grouped(LOG_BINOMIAL, ONE, 3000, [[-3, -2, -0.5, -0.2, -1]]),
    "two log-binomials": Grouped(LOG_BINOMIAL, TWO, 3000, [[-2, -0.5], [-0.3, 0.2]]),
    "probit": Grouped(PROBIT, TWO, 1500, [[-0.8, 0.2], [0, 0.6]]),
    "cloglog": Grouped(CLOGLOG, ONE, 2000, [[-2.5, -1, 0.5]]),
    "identity Poisson": Grouped(IDENTITY_POISSON, ONE, 10, [[500, 2000]]),
}


def steps(low, high, count):
    return np.linspace(low, high, count).tolist()


SETS = {
    "one binomial": Grouped(LOGIT, ONE, 30, [steps(-6, 6, 41)]),
    "one large binomial": Grouped(LOGIT, ONE, 250, [steps(-0.35, -0.3, 6)]),
    "rare Poisson": Grouped(POISSON, ONE, 1000, [steps(-10, -4, 21)]),
    "logistic leverage": Grouped(LOGIT, FAR, [2, 2, 2], [steps(-2, 2, 5), steps(-1, 1, 5)]),
    "log-binomial": Grouped(LOG_BINOMIAL, ONE, 20, [[-4, -2, -1, -0.5, -0.2, -0.05, -0.01]]),
    "two log-binomials": Grouped(LOG_BINOMIAL, TWO, 3, [[-2, -0.7, -0.3], [-1, 0, 0.25]]),
}


def normal_design(n, p, intercept=0.3):
    """An intercept, and standard normal columns with slopes of norm 0.6."""
    X = np.column_stack([np.ones(n), np.random.default_rng(n).standard_normal((n, p - 1))])
    return X, np.r_[intercept, np.full(p - 1, 0.6 / np.sqrt(p - 1))]
