"""Theorems 2.1 and 5.5, where V depends on θ, with Lemmas 5.6 and 5.7."""

from dataclasses import replace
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
from symbound.bounds.theorems.hypotheses import (
    coordinate_widths,
    established,
    gradient_moments,
    required,
    variance_ratio,
)
from symbound.bounds.theorems.moments import MomentBound
from symbound.bounds.theorems.process import Process
from symbound.bounds.theorems.regions import Region
from symbound.bounds.theorems.setting import Setting
from symbound.constants import ball_volume, entropy
from symbound.constants.constant import dimension
from symbound.errors import InputError
from symbound.symbolic.parser import Source, parse_expression


def smooth_bound(p: int, lambda_star: Source, volume: Input, ratio: Input) -> MomentBound:
    """Theorem 5.5, from its constants. Tuning constants: rho, epsilon.

    Hypotheses: Θ is convex and meets (E); (ED), and (V) with ν₁ = ratio, hold on a convex Θ⁺ that
    contains the V(θ)-ellipsoid of radius 2ε/(3ν₁) about every θ in Θ; ℌ⁺ = volume is (2.2) over
    Θ⁺; and ρε/(1−ρ) ≤ λ*.
    Conclusion: LQ ≤ 2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ_p + ℌ⁺ + p·log(3/2) + (3p/2)·log ν₁.
    """
    reach = parse_expression(lambda_star)
    bound = _smooth(dimension(p), reach, given(volume, "H+"), given(ratio, "nu_1"))
    stated = f"Theta is convex, (E) holds on it, and (ED) on Theta+ with lambda* = {reach}"
    return MomentBound(**vars(conclude("log Q", bound.expression, bound, assumed("(ED)", stated))))


def variable_bound(process: Process, penalty: Source, largest_epsilon: Source) -> MomentBound:
    """Theorem 2.1, for any penalty formula in the parameters. Tuning constants: rho, epsilon.

    It is `smooth_bound` with every constant derived: Θ⁺ is the bounded box Θ with the margin that
    ε ≤ largest_epsilon needs, and (ED), ν₁ and ℌ⁺ are taken over Θ⁺.
    """
    model, finite_rate, _ = established(replace(process, cumulant=None))
    wide = _enlarged(process, largest_epsilon)
    conditions = model, finite_rate, required(gradient_moments(wide))
    volume, p = volume_term(process, penalty, largest_epsilon), len(process.theta0)
    setting = Setting(p, process.lambda_star, None, False, process.scale, conditions, process)
    bound = _smooth(setting.p, process.lambda_star, volume, variance_ratio(wide))
    bound = conclude("log Q", bound.expression, setting.premise(), bound)
    return MomentBound(**vars(bound), setting=setting, penalty=parse_expression(penalty))


def volume_term(process: Process, penalty: Source, largest_epsilon: Source) -> Bound:
    """(2.2): ℌ⁺ = log{ω_p⁻¹ε⁻ᵖ ∫ √det V·exp(−ρ·pen_ε)} over Θ⁺, for each ε ≤ largest_epsilon.

    pen_ε(θ) is the least penalty in 𝓑(ε, θ) ∩ Θ. Tuning constants: rho, epsilon.
    """
    wide, largest = _enlarged(process, largest_epsilon), parse_expression(largest_epsilon)
    reach = [largest * width for width in coordinate_widths(wide)]
    density = sp.sqrt(process.variance.det(method="berkowitz"))
    pen, p = process.formula(penalty, "penalty"), len(process.theta0)
    integral = wide.region.exponential_integral(density, pen, RHO, reach, process.region)
    value = sp.log(integral / ball_volume(p).formula) - p * sp.log(EPSILON)
    small = Requirement("epsilon <= largest_epsilon", EPSILON, largest)
    return conclude("H+", value, positive(RHO), positive(EPSILON), small)


def increment_moment(process: Process, start: Any, end: Any, t: Source = "t") -> Bound:
    """Lemma 5.6: under (ED), log E exp{t[ζ(end) − ζ(start)]} ≤ t²𝔖²/2 wherever 0 < t𝔖 ≤ 2λ*.

    𝔖 may be replaced by the upper bound `path_distance`. No ν₁ is needed.
    """
    size = finite(t, "t") * path_distance(process, start, end).expression
    reach = Requirement("t*distance <= 2*lambda_star", size, 2 * process.lambda_star)
    premises = positive(finite(t, "t")), reach, required(gradient_moments(process))
    return conclude("log E exp(t*increment)", size**2 / 2, *premises)


def path_distance(process: Process, start: Any, end: Any) -> Bound:
    """𝔖(start, end), the root mean square of the length under V of the step along the segment."""
    first = sp.Matrix(process.point(start, "start"))
    step = sp.Matrix(process.point(end, "end")) - first
    segment = Region.parse({"s": (0, 1)})
    along = dict(zip(process.region.symbols, first + segment.symbols[0] * step, strict=True))
    speed = step.dot(process.variance.xreplace(along) * step)
    square = segment.exponential_integral(speed, sp.S.Zero, RHO, [sp.S.Zero], segment)
    return conclude("distance", sp.sqrt(square))


def ellipsoid_radii(ratio: Input) -> tuple[Bound, Bound]:
    """Lemma 5.7: under (V) with ν₁ = ratio on a convex set, 𝓑(ε, θ) contains the V(θ)-ellipsoid of
    radius ε/√ν₁ and lies in that of radius ε√ν₁. Tuning constant: epsilon.
    """
    nu = given(ratio, "nu_1")
    premises = positive(EPSILON), nu, at_least(nu.expression, 1, "nu_1")
    inner = conclude("inner radius", EPSILON / sp.sqrt(nu.expression), *premises, side="lower")
    return inner, conclude("outer radius", EPSILON * sp.sqrt(nu.expression), *premises)


def _smooth(p: sp.Expr, lambda_star: sp.Expr, volume: Bound, nu: Bound) -> Bound:
    exponent = local_exponent(RHO, EPSILON, entropy(p).formula) + volume.expression
    exponent += p * sp.log(sp.Rational(3, 2)) + 3 * p * sp.log(nu.expression) / 2
    ranges = positive(lambda_star, "lambda_star"), *local_range(lambda_star)
    return conclude("log Q", exponent, *ranges, volume, nu, at_least(nu.expression, 1, "nu_1"))


def _enlarged(process: Process, largest_epsilon: Source) -> Process:
    """The process on Θ⁺, which holds the V(θ)-ellipsoid of radius 2ε/3 about each θ in Θ."""
    largest = number(largest_epsilon, "largest_epsilon")
    if not largest > 0:
        raise InputError(f"largest_epsilon must be positive, not {largest}")
    margins = [2 * largest * width / 3 for width in coordinate_widths(process)]
    return replace(process, region=process.region.enlarged(margins))
