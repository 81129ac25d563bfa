"""Sections 5.1 and 5.2: a random field 𝒴 of your own, with E exp 𝒴(υ) ≤ 1, on any space.

ζ = 𝒴 − E𝒴 is separable. (𝓔ε) says that log E exp{2λζ(υ, υ′)/𝔇(υ, υ′)} ≤ 2λ² for |λ| ≤ λ* and
𝔇 ≤ ε. In repaired form every ball 𝓑 has the radius r = 2ε/3, and holds its own nets.
"""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symbound.bounds.theorems.bound import (
    EPSILON,
    RHO,
    Bound,
    Input,
    Requirement,
    assumed,
    at_least,
    conclude,
    finite,
    given,
    local_range,
    number,
    positive,
)
from symbound.bounds.theorems.exponents import local_exponent
from symbound.bounds.theorems.moments import MomentBound
from symbound.bounds.theorems.regions import Region
from symbound.constants.constant import whole_number
from symbound.errors import InputError
from symbound.symbolic.parser import Source, parse_expression, symbol

_NORMALISED = assumed("(E)", "E exp Y(v) <= 1 for every v")


def finite_bound(count: int) -> MomentBound:
    """On a set of N = count points, log E exp{ρ·sup 𝒴} ≤ ρ·log N. Tuning constant: rho, up to 1."""
    size = sp.Integer(whole_number(count, "count", 10**1000))
    ranges = positive(RHO), Requirement("rho <= 1", RHO, sp.S.One)
    return MomentBound(**vars(conclude("log Q", RHO * sp.log(size), *ranges, _NORMALISED)))


def chaining_moment(entropy: Input, lambda_star: Source) -> Bound:
    """Lemma 5.2. Tuning constant: lam, for λ.

    Hypotheses: (𝓔ε), a ball of radius r ≤ ε with local entropy ℚ, υ♯ in it, and 0 ≤ λ ≤ λ*.
    Conclusion: log E exp{(2λ/3r)·sup ζ(υ, υ♯)} ≤ (2/3)ℚ + 2λ².
    """
    lam, (local, reach, *premises) = symbol("lam"), _local(entropy, lambda_star)
    ranges = at_least(lam, 0), Requirement("lam <= lambda_star", lam, reach)
    subject = "log E exp(2*lam*sup zeta/(3*r))"
    return conclude(subject, 2 * local / 3 + 2 * lam**2, *premises, *ranges)


def local_bound(entropy: Input, lambda_star: Source, least_penalty: Input = 0) -> Bound:
    """Theorem 5.1. Tuning constants: rho, epsilon.

    Hypotheses: (𝓔), (𝓔ε), ρε/(1−ρ) ≤ λ*, and a ball of radius 2ε/3 with local entropy ℚ on which
    pen ≥ least_penalty.
    Conclusion: log E exp sup ρ[𝒴 − pen] ≤ 2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ − ρ·least_penalty on that ball.
    """
    local, reach, *premises = _local(entropy, lambda_star)
    least = given(least_penalty, "pen", "lower")
    exponent = local_exponent(RHO, EPSILON, local) - RHO * least.expression
    return conclude("local log Q", exponent, _NORMALISED, *premises, *local_range(reach), least)


def global_bound(entropy: Input, lambda_star: Source, volume: Input, ratio: Input) -> MomentBound:
    """Theorem 5.3. Tuning constants: rho, epsilon.

    Hypotheses: those of `local_bound` for every ball of radius 2ε/3, with entropy at most ℚ*; a
    measure π under which two such balls whose centres are within 2ε/3 differ by a factor of at most
    ν = ratio; and ℌ = volume, as in `field_volume`.
    Conclusion: LQ ≤ 2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ* + log ν + ℌ.
    """
    local, reach, *premises = _local(entropy, lambda_star)
    integral, nu = given(volume, "H"), given(ratio, "nu")
    exponent = local_exponent(RHO, EPSILON, local) + sp.log(nu.expression) + integral.expression
    premises += [*local_range(reach), integral, nu, at_least(nu.expression, 1, "nu")]
    return MomentBound(**vars(conclude("log Q", exponent, _NORMALISED, *premises)))


def field_volume(
    penalty: Source, region: Mapping[str, Any], ball_measure: Source, reach: Source, epsilon: Source
) -> Bound:
    """The integral of Lemma 5.4: ℌ = log ∫ exp(−ρ·pen_r(υ))/π(𝓑(r, υ)) dυ, at r = 2ε/3.

    π is Lebesgue measure on the bounded box `region`, and pen_r the least penalty in the ball.
    Hypotheses: that ball's measure is at least `ball_measure`, a formula in the coordinates, and it
    reaches no further than `reach` along any of them. Tuning constant: rho; epsilon is fixed.
    """
    box, margin = Region.parse(region), number(reach, "reach")
    pen, measure = finite(penalty, "penalty"), finite(ball_measure, "ball_measure")
    if not (margin > 0 and box.least(measure, "ball_measure") > 0):
        raise InputError("reach and ball_measure must be positive")
    integral = box.exponential_integral(1 / measure, pen, RHO, [margin] * len(box.symbols), box)
    balls = assumed("balls", f"each ball has measure >= {measure} and reach <= {margin}")
    volume = conclude("H", sp.log(integral), positive(RHO), positive(EPSILON), balls)
    return volume.at(epsilon=epsilon)


def _local(entropy: Input, lambda_star: Source) -> list[Any]:
    """ℚ, λ*, and then the premises that go with them."""
    local, reach = given(entropy, "local entropy"), parse_expression(lambda_star)
    increments = assumed("(E epsilon)", f"(E epsilon) holds with lambda* = {reach}")
    ranges = at_least(local.expression, 0, "entropy"), positive(reach, "lambda_star")
    return [local.expression, reach, increments, local, *ranges]
