"""The inequalities inside each proof, by brute force on random problems.

A bound has slack in probability, so a constant could be a little wrong and still cover. Here each
reported constant is compared with the quantity that it claims to bound, computed from textbook
cumulant functions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

import symbound as sb

exp, log = np.exp, np.log
ROUNDING = 1e-6  # of the reference, which takes differences


def inside(value, valid):
    return np.where(valid, value, np.inf)


CUMULANTS = {  # d(v), and v as a function of the mean
    "binomial": (lambda v: np.logaddexp(0, v), special.logit),
    "poisson": (exp, log),
    "gaussian": (lambda v: v * v / 2, lambda m: m),
    "gamma": (lambda v: inside(-log(-v), v < 0), lambda m: -1 / m),
    "negative_binomial": (
        lambda v: inside(-2 * log(-np.expm1(v)), v < 0),
        lambda m: log(m / (m + 2)),
    ),
}


def family_of(name):
    return sb.Family.named(name, size=2) if name == "negative_binomial" else sb.Family.named(name)


@dataclass
class Kind:
    family: str
    link: str
    mean: Callable
    centre: float  # a typical predictor
    scatter: float
    canonical: bool = False


KINDS = [
    Kind("binomial", "logit", special.expit, -1, 1, True),
    Kind("poisson", "log", exp, 0, 0.7, True),
    Kind("gamma", "inverse", lambda eta: 1 / eta, 2, 0.2, True),
    Kind("negative_binomial", "canonical", lambda eta: 2 / np.expm1(-eta), -1, 0.1, True),
    Kind("gaussian", "identity", lambda eta: eta, 0, 1, True),
    Kind("binomial", "probit", special.ndtr, -0.3, 0.4),
    Kind("binomial", "cloglog", lambda eta: -np.expm1(-exp(eta)), -0.5, 0.4),
    Kind("binomial", "log", exp, -1.2, 0.15),
    Kind("gamma", "log", exp, 0, 0.7),
    Kind("gaussian", "logit", special.expit, 0, 0.4),
]


class Problem:
    """A random design with weights, offsets, a dispersion and perhaps a truth or a region."""

    def __init__(self, seed, rows=(3, 8, 40, 150)):
        self.rng = rng = np.random.default_rng(seed)
        self.kind = kind = KINDS[seed % len(KINDS)]
        self.model = sb.Model(family_of(kind.family), kind.link)
        self.d, self.natural = CUMULANTS[kind.family]
        n, p = rng.choice(rows), rng.integers(1, 4)
        self.X = np.column_stack([np.ones(n), rng.standard_t(4, (n, p - 1)).clip(-4, 4)])
        self.theta = np.r_[kind.centre, kind.scatter * rng.uniform(-0.5, 0.5, p - 1)]
        self.offset = kind.scatter * rng.uniform(-0.5, 0.5, n)
        copies = 10 ** rng.uniform(1.7, 3.2) * p * (1 if kind.canonical else 10)
        self.weights = np.ceil(rng.exponential(copies / n, n))
        dispersion = rng.uniform(0.3, 3) if kind.family in ("gamma", "gaussian") else None
        self.precision = self.weights / (dispersion or 1)
        self.stated = {"weights": self.weights, "offset": self.offset, "dispersion": dispersion}
        if kind.link == "logit" and not kind.canonical or rng.random() < 0.15:
            widths = kind.scatter * rng.uniform(0.1, 0.4, (p, 2)) * [-1, 1]
            self.stated["region"] = self.theta[:, None] + widths
        self.alpha = rng.choice([0.001, 0.05, 0.5])
        self.means = kind.mean(self.X @ self.theta + self.offset)

    def g(self, theta):
        return self.natural(self.kind.mean(theta @ self.X.T + self.offset))

    def loglik(self, y, theta):
        v = self.g(theta)
        return np.nan_to_num((y * v - self.d(v)) @ self.precision, nan=-np.inf, neginf=-np.inf)

    def noise(self):
        """Choose a truth, and return each row's log E exp(h (Y - mean))."""
        rng, kind, choice = self.rng, self.kind, self.rng.integers(5)
        family, copies = kind.family, self.precision
        if choice >= 2:
            self.means = kind.mean(
                self.X @ self.theta + self.offset + rng.normal(0, 0.1 * kind.scatter, len(self.X))
            )
        means = self.means
        if choice == 2:
            low = means * rng.uniform(0, 0.95)
            high = means + (1 - means if family == "binomial" else 1) * rng.uniform(0.05, 1)
            low = low if family != "gaussian" else means - 0.1
            self.stated["truth"] = sb.Truth.bounded(means, low, high)
            share, width = (means - low) / (high - low), high - low
            return lambda h: (
                np.logaddexp(log(1 - share), log(share) + h * width) - h * share * width
            )
        if choice == 3:
            scale = rng.uniform(0.1, 1, len(means)) / np.sqrt(self.weights)
            self.stated["truth"] = sb.Truth.sub_gaussian(means, scale)
            return lambda h: (scale * h) ** 2 / 2
        if choice == 4:
            family = "negative_binomial" if family in ("poisson", "gamma") else family
            family = "gamma" if kind.family == "negative_binomial" else family
            own = rng.uniform(0.5, 2) if family in ("gamma", "gaussian") else None
            self.stated["truth"] = sb.Truth(family_of(family), means, own)
            copies = self.weights / (own or 1)
        d, natural = CUMULANTS[family]
        v = natural(means)
        return lambda h: copies * (d(v + h / copies) - d(v)) - h * means

    def directions(self, basis):
        """Random unit vectors, and those along the longest rows, where the extremes tend to be."""
        rows = self.X @ basis
        rows = rows[np.argsort(-np.linalg.norm(rows, axis=1))[:20]]
        vectors = np.vstack([rows, -rows, self.rng.standard_normal((150, len(basis)))])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def slope(function, at, step=1e-5):
    return (function(at + step) - function(at - step)) / (2 * step)


def spread_used(problem, noise, bound, theta, tilt):
    """The share of the claimed exponential moment of the score that is really reached."""
    basis, eta = bound.evidence.basis, problem.X @ theta + problem.offset
    rows = problem.precision * slope(lambda eta: problem.natural(problem.kind.mean(eta)), eta)
    steps = problem.directions(basis) @ (problem.X @ basis).T * rows
    if bound.method == "sphere":  # only the mean over a direction and its opposite is claimed
        moments = np.logaddexp(noise(tilt * steps).sum(1), noise(-tilt * steps).sum(1)) - log(2)
        reached = 2 * moments.max() / tilt**2
    else:
        reached = max(2 * noise(t * steps).sum(1).max() / t**2 for t in (tilt / 3, tilt))
    return reached / bound.constants["spread"]


def sphere_steps(problem, noise, bound):
    """Each step as (true value) / (claimed bound)."""
    basis, theta0, p = bound.evidence.basis, bound.theta0, len(bound.theta0)
    tilt, r = bound.constants["tilt"], bound.constants["score_radius"]
    tail = exp(bound.constants["spread"] * tilt**2 / 2) / special.hyp0f1(p / 2, (tilt * r) ** 2 / 4)
    # The worst score is r times the direction of the ray; the basis whitens the Hessian.
    s = np.linspace(0, 1.05 * bound.radius, 106)
    points = theta0 + s[:, None, None] * (problem.directions(basis) @ basis.T)
    gain = r * s[:, None] + problem.loglik(problem.means, points)
    gain -= problem.loglik(problem.means, theta0)
    return {
        "spread": spread_used(problem, noise, bound, theta0, tilt),
        "tail": tail / bound.alpha,
        "excess": gain.max() / bound.critical_value,
        "radius": s[gain.argmax(0).max() - 1] / bound.radius,
    }


def quadratic_steps(problem, noise, bound):
    basis, theta0, constants = bound.evidence.basis, bound.theta0, bound.constants
    mu, nu, tuning = constants["mu"], constants["spread"], bound.evidence.tuning
    if tuning.ball is None:
        low, high = problem.stated["region"].T
        points = low + (high - low) * problem.rng.uniform(-0.5, 1.5, (200, len(low))).clip(0, 1)
    else:
        rays = problem.directions(basis) @ basis.T * tuning.ball
        points = theta0 + np.vstack([rays, rays / 2, rays / 8])
    fall = problem.loglik(problem.means, theta0) - problem.loglik(problem.means, points)
    rate = mu * fall - noise(mu * problem.precision * (problem.g(points) - problem.g(theta0))).sum(
        1
    )
    squares = mu**2 * nu * (np.linalg.solve(basis, (points - theta0).T) ** 2).sum(0)
    tilt = 2 * constants["lambda_star"] / np.sqrt(nu)
    level = (constants["log_Q"] - log(bound.alpha)) / constants["rho"] / mu
    assert (rate > 0).all()
    return {
        "(ED)": max(spread_used(problem, noise, bound, theta, tilt) for theta in points[:60:3]),
        "(2.15)": (constants["a_squared"] * squares / rate).max(),
        "level": level / bound.critical_value,
    }


def risk_steps(seed, method, **options):
    problem = Problem(seed, **options)
    with np.errstate(all="ignore"):
        noise = problem.noise()
        theta0 = None if "truth" in problem.stated else problem.theta
        bound = sb.risk_bound(
            problem.model, problem.X, theta0, problem.alpha, method, **problem.stated
        )
        return (sphere_steps if bound.method == "sphere" else quadratic_steps)(
            problem, noise, bound
        )


def set_steps(seed, **options):
    """The ends of a guaranteed set, and its mixture integral or its last round."""
    problem = Problem(seed, **options)
    y = problem.model.family.sample(problem.rng, problem.means, problem.precision)
    found = sb.confidence_set(problem.model, problem.X, y, problem.alpha, **problem.stated)
    basis = found.evidence.basis
    with np.errstate(all="ignore"):
        rays = np.vstack([problem.directions(basis), basis, -basis])
        rays = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ basis.T
        points = (
            found.centre + np.linspace(0, 2 * np.sqrt(2 * found.drop), 120)[:, None, None] * rays
        )
        points = points[problem.loglik(y, points) >= problem.loglik(y, found.centre) - found.drop]
        if "region" in problem.stated:
            points = points[(points == points.clip(*problem.stated["region"].T)).all(1)]
        low, high = found.intervals.T
        steps = {"ends": (abs(2 * points - low - high) / (high - low)).max(initial=0)}
        if not found.evidence.tuning.rounds:
            return steps | {"mixture": mixture_drop(problem, y, found) / found.drop}
        rounds = [round_steps(problem, found, theta) for theta in points[-60::10]]
        return steps | {name: max(each[name] for each in rounds) for name in ("tail", "excess")}


def mixture_drop(problem, y, found):
    """By importance sampling, against the prior that the manual states."""
    X, basis, p = problem.X, found.evidence.basis, len(found.centre)
    u = 1.3 * problem.rng.standard_normal((4000, p))
    theta, shares = found.centre + u @ basis.T, problem.weights / problem.weights.sum()
    metric = X.T @ (shares[:, None] * X)
    gap = theta + np.linalg.solve(metric, X.T @ (shares * problem.offset))
    k = np.arange(-120.0, 121)[:, None]
    variance, mass = 2 ** (k + 1) / p, 1 / (4 + k * k)
    heights = -((gap @ metric) * gap).sum(1) / (2 * variance) - p / 2 * log(variance)
    prior = special.logsumexp(heights, 0, mass / mass.sum()) + np.linalg.slogdet(metric)[1] / 2
    proposal = -(u * u).sum(1) / 2 / 1.3**2 - p * log(1.3) - np.linalg.slogdet(basis)[1]
    integral = special.logsumexp(problem.loglik(y, theta) + prior - proposal) - log(len(u))
    return problem.loglik(y, found.centre) - integral - log(found.constants["alpha_mixture"])


def round_steps(problem, found, theta):
    """The sphere bound of the last round, with theta as the truth and its own Hessian."""
    X, tuning, d = problem.X, found.evidence.tuning.rounds[-1].sphere, problem.d
    eta = X @ theta + problem.offset
    means, v = problem.kind.mean(eta), problem.g(theta)
    information = problem.precision * abs(slope(problem.kind.mean, eta))
    basis = np.linalg.inv(np.linalg.cholesky(X.T @ (information[:, None] * X))).T
    steps = problem.directions(basis) @ (X @ basis).T

    def remainder(length):
        return (d(v + length * steps) - d(v) - length * steps * means) @ problem.precision

    mean = special.hyp0f1(len(theta) / 2, (tuning.tilt * tuning.score) ** 2 / 4)
    lengths = np.linspace(0, 2 * tuning.score, 80)
    return {
        "tail": exp(remainder(tuning.tilt).max()) / mean / found.constants["alpha_sphere"],
        "excess": max((tuning.score * s - remainder(s)).max() for s in lengths) / found.drop,
    }
