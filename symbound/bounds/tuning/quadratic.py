"""Tuning of μ, ρ, s, ε, λ* and the local radius for the paper's route."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np
from scipy.optimize import minimize

from symbound.bounds.tuning.radii import first_above
from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.noise import Noise, spread
from symbound.bounds.verify.quadratic import (
    QuadraticBound,
    QuadraticTuning,
    exponent,
    least_excess,
    quadratic_bound,
    rate_stiffness,
)
from symbound.errors import NotCertified
from symbound.proofs.spans import Floats, Span

# Radii to try, as multiples of the Gaussian radius of the critical value.
_BALLS = (2.0, 2.4, 2.9, 3.6, 5.0, 8.0, 16.0, 200.0)
_REGION_S = 0.05  # on a region any s will do; this one buys a radius for about 1% of the bound


@dataclass(frozen=True)
class _Sketch:
    """The design in a few numbers: κ(μ) = μ·stiffness − μ²·noise, and ν at some tilts."""

    p: int
    alpha: float
    chaining: bool
    stiffness: float
    noise: float
    tilts: Floats
    spreads: Floats
    ball: float | None

    def evaluate(self, x: Floats) -> tuple[QuadraticTuning, float, float]:
        """The tuning at x, its critical value, and the room left in the ball, as logarithms."""
        share, log_tilt, rho, s, fraction = x.tolist()
        mu, tilt = share * self.stiffness / self.noise, math.exp(log_tilt)
        kappa = mu * self.stiffness * (1 - share)
        nu = math.exp(np.interp(log_tilt, np.log(self.tilts), np.log(self.spreads)))
        lambda_star = tilt * math.sqrt(nu) / 2
        epsilon = math.exp(fraction) * lambda_star * (1 - rho) / rho if self.chaining else None
        log_q = exponent(self.p, rho, epsilon, (1 - s) * kappa / (2 * mu**2 * nu), lambda_star)
        z = (log_q - math.log(self.alpha)) / rho
        room = s - 1.001 * 2 * z / (kappa * self.ball**2) if self.ball else 0.0
        return QuadraticTuning(mu, rho, s, epsilon, tilt, self.ball), math.log(z / mu), room

    def best(self, mu: float | None = None) -> tuple[float, QuadraticTuning]:
        """The least critical value, infinite if the ball is too small, and its tuning."""
        share = (0.01, 0.999) if mu is None else (mu * self.noise / self.stiffness,) * 2
        s = (1e-6, 0.99) if self.ball else (_REGION_S, _REGION_S)
        fraction = (-8.0, -1e-4) if self.chaining else (0.0, 0.0)
        bounds = np.array([share, np.log(self.tilts[[0, -1]]), (0.02, 0.999), s, fraction])
        at = cache(lambda *x: self.evaluate(np.clip(x, *bounds.T)))
        found = minimize(
            lambda x: at(*x)[1],
            np.clip([0.6, np.log(self.tilts).mean(), 0.75, 0.3, -0.2], *bounds.T),
            method="SLSQP",
            bounds=bounds,
            constraints=[{"type": "ineq", "fun": lambda x: at(*x)[2]}] if self.ball else (),
            options={"ftol": 1e-5, "maxiter": 30},
        )
        x = found.x.copy()
        for _ in range(20):  # the optimiser meets its constraint only nearly, so raise s to it
            tuning, log_value, room = at(*x)
            if room > -1e-4 * tuning.s:
                return math.exp(log_value), tuning
            x[3] = tuning.s - 1.5 * room
        return math.inf, tuning


@lru_cache(maxsize=64)
def gaussian_value(p: int, alpha: float, chaining: bool) -> float:
    """The critical value for a Gaussian mean, which no design of unit spread can beat."""
    tilts = np.array([1.0, 16.0]) * math.sqrt(p + 1)
    return _Sketch(p, alpha, chaining, 1.0, 1.0, tilts, np.ones(2), 1e6).best()[0]


def tune_quadratic(
    local: Expansion, noise: Noise, alpha: float, chaining: bool, concave: bool
) -> tuple[QuadraticTuning, QuadraticBound]:
    """Search the region, if one is stated, and balls around θ₀, if L is concave."""
    p, region = len(local.centre), local.rows.region
    start = spread(local, noise, 0.0)
    if not 0 < start < math.inf:
        raise NotCertified("(3.5): the responses' exponential moments could not be bounded")
    at_centre = cache(partial(spread, local, noise))

    def attempt(steps: Span, ball: float | None) -> tuple[float, QuadraticTuning | None] | None:
        spreads = at_centre
        if not local.likelihood.canonical:
            spreads = cache(partial(spread, local, noise, steps=steps))
        return _tune_on(local, noise, alpha, chaining, steps, ball, spreads, start)

    found = [attempt(local.box(region), None)] if region is not None else []
    if concave:
        unit, least = math.sqrt(2 * start * gaussian_value(p, alpha, chaining)), math.inf
        quadratic = local.likelihood.canonical and local.likelihood.cumulant.variance.expr.is_number
        for factor in (
            _BALLS[-1:] if quadratic and noise.cumulant.variance.expr.is_number else _BALLS
        ):
            found.append(attempt(local.ball(factor * unit), factor * unit))
            if found[-1] is None or found[-1][0] > least:
                break
            least = found[-1][0]
    value, tuning = min(filter(None, found), key=lambda pair: pair[0], default=(math.inf, None))
    if tuning is None or value == math.inf:
        where = "any ball that holds the estimate" if concave else "the region"
        mend = "more rows, more events or fewer coefficients" if concave else "a smaller region"
        raise NotCertified(
            f"identifiability (2.15): the rate function has no quadratic minorant that is large "
            f"enough within the valid range on {where}; {mend} would mend it"
        )
    bound = quadratic_bound(local, noise, alpha, tuning, concave)
    if local.likelihood.canonical:
        z = bound.critical_value
        closer = first_above(partial(least_excess, local), z, 1.001 * math.sqrt(2 * z), 2)
        if closer is not None and closer < bound.radius:
            tuning = replace(tuning, closer=closer)
            bound = quadratic_bound(local, noise, alpha, tuning, concave)
    return tuning, bound


def _tune_on(
    local: Expansion,
    noise: Noise,
    alpha: float,
    chaining: bool,
    steps: Span,
    ball: float | None,
    spreads: Callable[[float], float],
    start: float,
) -> tuple[float, QuadraticTuning | None] | None:
    """The best tuning on one neighbourhood; None if a larger one cannot do better."""
    p, excursion = len(local.centre), local.excursion(steps)
    stiffness = rate_stiffness(local, noise, excursion, 1e-9, ball is not None) / 1e-9
    if not stiffness > 0:
        return None

    if ball and stiffness * ball < 1.4 * math.sqrt(2 * start * gaussian_value(p, alpha, chaining)):
        return math.inf, None  # even a Gaussian L would not fall far enough on this ball

    def noise_at(mu: float) -> float:
        kappa = rate_stiffness(local, noise, excursion, mu, ball is not None)
        return max((mu * stiffness - kappa) / mu**2, 1e-3 * start)

    mu, tilts = 0.6 * stiffness / start, 6 * math.sqrt((p + 1) / start) / 2.0 ** np.arange(4)[::-1]
    for _ in range(12):
        if (level := noise_at(mu)) * mu < stiffness:
            break
        mu /= 2
    for _ in range(12):
        if spreads(tilts[-1]) < 1e3 * spreads(tilts[0]) < math.inf:
            break
        tilts = tilts / 2
    values = np.array([spreads(tilt) for tilt in tilts])
    if not (level * mu < stiffness and np.isfinite(values).all()):
        return None
    sketch = _Sketch(p, alpha, chaining, stiffness, level, tilts, values, ball)
    value, tuning = sketch.best()
    if value == math.inf:
        return value, tuning
    # The sketch interpolates; fix μ and the tilt, and tune the rest on their true constants.
    for choice in (tuning.mu, mu):
        level, nu = noise_at(choice), spreads(tuning.tilt)
        if level * choice < stiffness and nu < math.inf:
            exact = replace(
                sketch, noise=level, tilts=np.array([tuning.tilt]), spreads=np.array([nu])
            )
            return exact.best(choice)
    return math.inf, tuning
