"""The paper's route: (ED), identifiability (2.15), and the quadratic penalty.

With 𝓛 = μL, V* = μ²ν(BBᵀ)⁻¹ and u = μ√ν·y, `spread` gives (ED) with 2λ* = tilt·√ν, and
M ≥ κ|y|²/2 is (2.15) with 𝔞² = κ/(2μ²ν). A θ₀ found numerically leaves a gradient e in E L. The
theorems are applied to L − eᵀy, and the most that eᵀy can be is added back.
"""

import math
from dataclasses import dataclass
from typing import Any

from flint import arb

from symbound.bounds.theorems.exponents import chaining_quadratic, concave_quadratic
from symbound.bounds.verify.expansion import Excursion, Expansion
from symbound.bounds.verify.noise import Noise, spread
from symbound.errors import NotCertified
from symbound.proofs.intervals import round_down, round_up
from symbound.proofs.spans import Span
from symbound.proofs.tables import Weight
from symbound.proofs.taylor import precision


@dataclass(frozen=True)
class QuadraticTuning:
    """The paper's μ, ρ and s; its ε, for chaining only; and `tilt`, which sets λ*.

    The conditions are proved for |y| ≤ `ball`, which needs L concave, or with None on the whole
    region. `closer` is a smaller radius for a canonical link, if there is one.
    """

    mu: float
    rho: float
    s: float
    epsilon: float | None
    tilt: float
    ball: float | None
    closer: float | None = None


@dataclass(frozen=True)
class QuadraticBound:
    """With probability 1 − α a maximiser exists, |y| ≤ radius, and excess ≤ critical_value."""

    critical_value: float
    radius: float
    spread: float
    lambda_star: float
    identifiability: float
    log_q: float


def rate_stiffness(
    local: Expansion, noise: Noise, excursion: Excursion, mu: float, on_ball: bool
) -> float:
    """A κ with M ≥ κ|y|²/2 on the excursion: a row's rate is μkᵢhᵢ²/2 − Λᵢ(μδᵢ)."""
    net = excursion.variance - noise.variance(local, excursion.moves * mu) * mu
    weights = ((excursion.secant.square() * net + excursion.misfit) * mu).lower
    return local.frame.smallest_by_angle(weights if on_ball else weights.min(axis=1)[:, None])


def exponent(p: int, rho: Any, epsilon: Any, a: Any, lambda_star: Any) -> Any:
    """log 𝔔 for the penalty a|u|², by chaining if ε is given."""
    if epsilon is None:
        return concave_quadratic(p, rho, a, lambda_star)
    return chaining_quadratic(p, rho, epsilon, a, lambda_star)


def region_radius(local: Expansion, steps: Span) -> float:
    """A bound on |y| from Σ cᵢhᵢ² ≥ λmin(Σ cᵢaᵢaᵢᵀ)·|y|², which holds for any c ≥ 0."""
    weights = local.hessian_weights.size
    least = local.frame.smallest(weights)
    return float(((steps.square() * weights).sum() / least).sqrt().upper) if least > 0 else math.inf


def quadratic_bound(
    local: Expansion, noise: Noise, alpha: float, tuning: QuadraticTuning, concave: bool
) -> QuadraticBound:
    """With probability 1 − 𝔔e^(−ρz), 𝓛 + M − (1−s)𝔞²|u|² ≤ z, so that 𝓛 ≤ z − sκ|y|²/2.

    On a ball, if that is negative on the boundary then a concave L peaks inside.
    """
    canonical, region, mu = local.likelihood.canonical, local.rows.region, tuning.mu
    if not (mu > 0 and 0 < tuning.s < 1 and tuning.tilt > 0):
        raise NotCertified("the tuning constants of the bound are out of range")
    if not canonical and (tuning.epsilon is None or tuning.closer is not None):
        raise NotCertified("the bound without entropy needs the canonical link")
    if tuning.ball is not None and tuning.ball > 0 and concave:
        steps, limit = local.ball(tuning.ball), tuning.ball
    elif tuning.ball is None and region is not None:
        steps = local.box(region)
        limit = region_radius(local, steps)
    else:
        raise NotCertified("L is not proved concave, so the bound needs a stated region")
    nu = spread(local, noise, tuning.tilt, steps)
    kappa = rate_stiffness(local, noise, local.excursion(steps), mu, tuning.ball is not None)
    if not (0 < nu < math.inf and kappa > 0 and limit < math.inf):
        raise NotCertified("(ED) or identifiability (2.15) fails on the neighbourhood")
    with precision(128):
        identifiability = kappa / (2 * arb(mu) ** 2 * nu)
        lambda_star = tuning.tilt * arb(nu).sqrt() / 2
        a = (1 - arb(tuning.s)) * identifiability
        log_q = exponent(len(local.centre), tuning.rho, tuning.epsilon, a, lambda_star)
        z = (log_q - arb(alpha).log()) / tuning.rho + mu * arb(local.gradient_norm) * limit
        radius = (2 * z / tuning.s / kappa).sqrt()
        if not (radius.is_finite() and (tuning.ball is None or radius < limit)):
            raise NotCertified("the likelihood is not shown to peak inside the neighbourhood")
        critical_value, reach = round_up(z / mu), min(round_up(radius), limit)
        constants = round_down(lambda_star), round_down(identifiability), round_up(log_q)
    if tuning.closer is not None:
        if not (tuning.closer > 0 and least_excess(local, tuning.closer) > critical_value):
            raise NotCertified("the critical value does not imply the stated radius")
        reach = min(reach, tuning.closer)
    return QuadraticBound(critical_value, reach, nu, *constants)


def least_excess(local: Expansion, radius: float) -> float:
    """For a canonical link, the least excess of a maximiser with |y| ≥ radius.

    L still rises along the ray at its maximiser, so the excess is at least sK′(s) − K(s), which
    grows with the distance s.
    """
    return float((Span.of(radius).square() * local.stiffness(radius, Weight.BREGMAN) / 2).lower)
