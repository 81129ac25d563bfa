"""Theorems 2.2 and 2.8: bounds on LQ = log E exp sup ρ[𝓛(θ, θ₀) + M(θ, θ₀) − pen(θ)]."""

from dataclasses import dataclass

import sympy as sp

from symbound.bounds.theorems.bound import (
    EPSILON,
    RHO,
    Bound,
    S,
    assumed,
    at_least,
    below_one,
    conclude,
    local_range,
    positive,
)
from symbound.bounds.theorems.exponents import chaining_quadratic, concave_quadratic, local_exponent
from symbound.bounds.theorems.setting import Setting
from symbound.constants import Penalty, entropy
from symbound.errors import InputError, NotCertified

DISTANCE = sp.Dummy("u", nonnegative=True)  # |u| = |√V*(θ − θ₀)|
METHODS = ("chaining", "concave")


@dataclass(frozen=True, repr=False)
class MomentBound(Bound):
    """A bound on log 𝔔, the premise (2.10) of every corollary, with the penalty that it is for."""

    setting: Setting | None = None
    penalty: sp.Expr | None = None  # pen or a function above it, in DISTANCE or the parameters
    majorant: tuple[sp.Expr, sp.Expr, sp.Expr] | None = None  # as `Penalty.majorant`


def chaining_bound(setting: Setting, penalty: Penalty) -> MomentBound:
    """Theorem 2.2, and Remark 2.1 for the hybrid penalty. Tuning constants: rho, epsilon.

    Hypotheses: (E), (ED) with V(θ) ≤ V*, Θ convex, and ρε/(1−ρ) ≤ λ*.
    Conclusion: LQ ≤ 2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ_p + log 𝔓* + p·log(3/2). The quadratic and hybrid
    penalties have a smaller volume factor than the last two terms, and it is used.
    """
    p = _checked(setting, penalty).p
    exponent = local_exponent(RHO, EPSILON, entropy(p).formula)
    exponent += penalty.log_volume(p, EPSILON, 2 * EPSILON / 3)
    premises = *local_range(setting.lambda_star), *_shape(setting, "chaining")
    return _with_penalty(
        conclude("log Q", exponent, setting.premise(), *premises), setting, penalty
    )


def concave_bound(setting: Setting, penalty: Penalty) -> MomentBound:
    """Theorem 2.2 without entropy, where 𝓛 + M is concave. Tuning constants: rho, epsilon.

    Hypotheses: (E), (ED), ζ linear in θ, and ρε/(1−ρ) ≤ 2λ*. Θ is any set.
    Conclusion: LQ ≤ [p/(p+2)]·ρ²ε²/(2(1−ρ)) + log 𝔓*.
    """
    p = _checked(setting, penalty).p
    exponent = p / (p + 2) * (RHO * EPSILON) ** 2 / (2 * (1 - RHO))
    exponent += penalty.log_volume(p, EPSILON, EPSILON)
    premises = *local_range(setting.lambda_star, 2), *_shape(setting, "concave")
    return _with_penalty(
        conclude("log Q", exponent, setting.premise(), *premises), setting, penalty
    )


def quadratic_bound(setting: Setting, method: str = "chaining") -> MomentBound:
    """Theorem 2.8: log 𝔔(ρ, s). Tuning constants: rho, s and, for chaining, epsilon.

    Hypotheses: those of `chaining_bound` or `concave_bound` (which here allows every ρ in (0, 1)),
    M ≥ 𝔞²|u|² on Θ, and 0 ≤ s < 1. The penalty is a|u|² with a = (1 − s)𝔞².
    Conclusion: LQ is at most `chaining_quadratic` or `concave_quadratic`, and 𝔟(𝔯) ≤ (1 − s)𝔯.
    """
    premises = [_checked(setting).premise(), setting.curvature(), *_shape(setting, method)]
    a = (1 - S) * setting.identifiability
    if method == "chaining":
        exponent = chaining_quadratic(setting.p, RHO, EPSILON, a)
        premises += local_range(setting.lambda_star)
    else:
        exponent = concave_quadratic(setting.p, RHO, a, setting.lambda_star)
        premises += positive(RHO), below_one(RHO)
    bound = conclude("log Q", exponent, at_least(S, 0), below_one(S), *premises)
    majorant = RHO * a, sp.S.Zero, sp.S.One
    return MomentBound(**vars(bound), setting=setting, penalty=a * DISTANCE**2, majorant=majorant)


def _checked(setting: Setting, *penalties: Penalty) -> Setting:
    if not isinstance(setting, Setting):
        raise InputError(f"expected a Setting (`verify` makes one), not {type(setting).__name__}")
    if not all(isinstance(penalty, Penalty) for penalty in penalties):
        raise InputError("expected a Penalty such as Penalty.quadratic(1)")
    return setting


def _shape(setting: Setting, method: str) -> list[object]:
    """The one hypothesis that tells the two methods apart."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; use {' or '.join(METHODS)}")
    if method == "chaining":
        return [] if setting.process else [assumed("convexity", "Theta is convex")]
    if not setting.linear:
        raise NotCertified(
            "the concave method needs a stochastic part that is linear; use chaining"
        )
    return [assumed("linearity", "the stochastic part zeta is linear in theta")]


def _with_penalty(bound: Bound, setting: Setting, penalty: Penalty) -> MomentBound:
    bound = conclude(bound.subject, bound.expression, *map(positive, penalty.positives), bound)
    if setting.process and (clash := set(bound.free) & set(setting.process.region.symbols)):
        raise InputError(f"{clash.pop()} is a parameter of the process, not a tuning constant")
    return MomentBound(
        **vars(bound),
        setting=setting,
        penalty=penalty.height(setting.p, DISTANCE, EPSILON) / RHO,
        majorant=penalty.majorant(setting.p, EPSILON),
    )
