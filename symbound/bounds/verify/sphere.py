"""The sphere bound: a bound on the whitened score, then on where the likelihood can peak."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.noise import Noise, mean_spread
from symbound.errors import NotCertified
from symbound.proofs.tables import Weight
from symbound.proofs.taylor import precision


@dataclass(frozen=True)
class SphereTuning:
    """Markov's inequality is used at `tilt` to show |ξ| ≤ `score`; K′ is bounded at the `knots`."""

    tilt: float
    score: float
    knots: tuple[float, ...]


@dataclass(frozen=True)
class Geometry:
    """L(θ) − L(θ₀) = (ξ + e)ᵀy − K(y) in ℝᵖ, with K convex and |e| ≤ residual.

    The mean of E exp(t·γᵀξ) over unit γ is at most exp(spread(t)·t²/2), and along every ray
    K′(s) ≥ stiffness(S)·s for s ≤ S.
    """

    p: int
    spread: Callable[[float], float]
    stiffness: Callable[[float], float]
    residual: float = 0.0


@dataclass(frozen=True)
class SphereBound:
    """With probability 1 − α a maximiser exists, |y| ≤ radius, and excess ≤ critical_value."""

    critical_value: float
    radius: float
    spread: float
    stiffness: float


def geometry_at(local: Expansion, noise: Noise) -> Geometry:
    if not local.likelihood.canonical:
        raise NotCertified("the sphere bound needs the canonical link; use method='chaining'")
    return Geometry(
        len(local.centre),
        lambda tilt: mean_spread(local, noise, tilt),
        lambda radius: local.stiffness(radius, Weight.FLAT),
        local.gradient_norm,
    )


def log_sphere_mean(p: int, x: arb) -> arb:
    """log E exp(x·γ₁) for γ uniform on the unit sphere of ℝᵖ."""
    return (x * x / 4).hypgeom_0f1(arb(p) / 2).log()


def sphere_bound(geometry: Geometry, alpha: float, tuning: SphereTuning) -> SphereBound:
    """P(|ξ| ≥ r) ≤ exp(spread·t²/2)/₀F₁(; p/2; t²r²/4). On |ξ| ≤ r the excess is at most
    ∫(r − m(s))₊ ds, where m is the non-decreasing lower bound on K′ that the knots give."""
    tilt, knots = tuning.tilt, tuning.knots
    rising = all(a < b < math.inf for a, b in zip((0, *knots), knots, strict=False))
    if not (tilt > 0 and tuning.score > 0 and rising and math.isfinite(geometry.residual)):
        raise NotCertified("the tuning constants of the sphere bound are out of range")
    nu = geometry.spread(tilt)
    with precision(128):
        tail = nu * arb(tilt) ** 2 / 2 - log_sphere_mean(geometry.p, arb(tilt) * tuning.score)
        if not tail <= arb(alpha).log():
            raise NotCertified("the bound on the score does not reach the level alpha")
    r = Fraction(tuning.score) + Fraction(geometry.residual)
    start = floor = excess = Fraction(0)
    for knot in knots:
        stiffness = geometry.stiffness(knot)
        if not stiffness > 0:
            break
        # From `start` to this knot, m(s) = max(floor, slope·s).
        slope = Fraction(stiffness)
        end = min(Fraction(knot), max(start, r / slope))
        turn = min(max(start, floor / slope), end)
        excess += (r - floor) * (turn - start) + (end - turn) * (r - slope * (end + turn) / 2)
        if end < knot:
            return SphereBound(_above(excess), _above(end), nu, stiffness)
        start, floor = end, max(floor, slope * end)
    raise NotCertified("the curvature of the likelihood does not overcome the bound on the score")


def _above(value: Fraction) -> float:
    return math.nextafter(float(value), math.inf)
