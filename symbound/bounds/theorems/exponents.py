"""Bounds on LQ = log E exp sup ρ[𝓛 + M − pen] for the penalty pen = a|u|², u = √V*(θ − θ₀).

Each gives a float for floats, a rigorous Arb ball if an argument is one, and SymPy for SymPy.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from symbound.constants import entropy
from symbound.constants.balls import Special, evaluate
from symbound.constants.constant import dimension
from symbound.constants.special import QuadraticMass, log_quadratic_mass
from symbound.errors import InputError, NotCertified
from symbound.symbolic.parser import parse_expression

Number = Any  # a float, an arb or a SymPy expression


def concave_quadratic(p: int, rho: Number, a: Number, lambda_star: Number) -> Number:
    """The bound without entropy, for a stochastic part ζ that is linear in θ (a canonical link).

    Hypotheses: (E), (ED) with V* and λ* (which may be infinite), and 0 < ρ < 1. Θ is any set.
    Conclusion: LQ ≤ (p/2)·log(1 + ρ/(2a(1−ρ))) − log P(χ²ₚ ≤ 4λ*²(1−ρ)(1 + 2a(1−ρ)/ρ)).
    """
    on, (rho, a, lambda_star) = _arithmetic(p, rho=rho, a=a, lambda_star=lambda_star)
    ratio = 2 * a * (1 - rho) / rho
    gaussian = p * on.log1p(1 / ratio) / 2
    if lambda_star == on.number(math.inf):
        return gaussian
    return gaussian - on.log_chi_square(p, 4 * lambda_star * lambda_star * (1 - rho) * (1 + ratio))


def chaining_quadratic(
    p: int, rho: Number, epsilon: Number, a: Number, lambda_star: Number = math.inf
) -> Number:
    """The bound by chaining, for any link.

    Hypotheses: (E), (ED) with V(θ) ≤ V*, Θ convex, and ρε/(1−ρ) ≤ λ*, which is checked for numbers.
    Conclusion: LQ ≤ 2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ_p + log P₁(4ρaε²/9).
    """
    on, (rho, epsilon, a, lambda_star) = _arithmetic(
        p, rho=rho, epsilon=epsilon, a=a, lambda_star=lambda_star
    )
    if _fails(rho * epsilon / (1 - rho) <= lambda_star):
        raise NotCertified("rho*epsilon/(1 - rho) <= lambda_star fails; lower rho or epsilon")
    volume = on.log_quadratic_mass(p, 4 * rho * a * epsilon * epsilon / 9)
    return local_exponent(rho, epsilon, on.entropy(p)) + volume


def local_exponent(rho: Number, epsilon: Number, local_entropy: Number) -> Number:
    """2ε²ρ²/(1−ρ) + (2/3)(1−ρ)ℚ: the price of the supremum over one ball of radius 2ε/3."""
    return 2 * (epsilon * rho) ** 2 / (1 - rho) + 2 * (1 - rho) * local_entropy / 3


class LogChiSquare(Special):
    """log P(χ²ₚ ≤ x)."""

    @staticmethod
    def ball(p: int, x: arb | int) -> arb:
        # It increases with x, and Arb's incomplete gamma functions are far tighter at points.
        return _log_chi_square(p, arb(x).lower()).union(_log_chi_square(p, arb(x).upper()))

    @classmethod
    def estimate(cls, p: int, x: arb | int) -> arb:
        return arb(_rough_log_chi_square(p, float(x)))

    def closed_form(self, expand: bool) -> sp.Expr:
        p, x = self.args
        lower = sp.lowergamma(p / 2, x / 2, evaluate=False)
        return sp.log(lower / sp.gamma(p / 2, evaluate=expand))


def _log_chi_square(p: int, x: arb) -> arb:
    bits = ctx.prec
    for factor in (1, 4, 16, 64):
        with ctx.workprec(factor * bits + 16):
            if x > p:
                value = (-(x / 2).gamma_upper(arb(p) / 2, regularized=1)).log1p()
            else:
                value = (x / 2).gamma_lower(arb(p) / 2, regularized=1).log()
        if value.rel_one_accuracy_bits() >= bits:
            break
    return value


def _rough_log_chi_square(p: int, x: float) -> float:
    from scipy.special import gammainc

    probability = gammainc(p / 2, x / 2)
    if probability > 1e-300:
        return math.log(probability)
    return float(_log_chi_square(p, arb(x))) if x > 0 else -math.inf


@dataclass(frozen=True)
class _Arithmetic:
    number: Callable[[Any], Number]
    log1p: Callable[[Number], Number]
    entropy: Callable[[int], Number]
    log_quadratic_mass: Callable[[int, Number], Number]
    log_chi_square: Callable[[int, Number], Number]


_FLOATS = _Arithmetic(
    float,
    math.log1p,
    lru_cache(maxsize=64)(lambda p: float(entropy(p))),
    lambda p, delta: log_quadratic_mass(p, math.log(delta)) if delta else math.inf,
    _rough_log_chi_square,
)
_BALLS = _Arithmetic(
    lambda x: arb(fmpq(x.numerator, x.denominator) if isinstance(x, Fraction) else x),
    arb.log1p,
    lambda p: evaluate(entropy(p).formula),
    lambda p, delta: QuadraticMass.ball(int(p), delta).log(),
    lambda p, x: LogChiSquare.ball(int(p), x),
)
_SYMBOLS = _Arithmetic(
    lambda x: x if isinstance(x, sp.Expr) else parse_expression(x),
    lambda x: sp.log(1 + x),
    lambda p: entropy(p).formula,
    lambda p, delta: sp.log(QuadraticMass(p, delta)),
    LogChiSquare,
)


def _arithmetic(p: int, **given: Number) -> tuple[_Arithmetic, list[Number]]:
    """The arithmetic that the arguments call for, and the arguments in it, range-checked."""
    dimension(p)
    if any(isinstance(x, sp.Expr) for x in (p, *given.values())):
        on = _SYMBOLS
    else:
        on = _BALLS if any(isinstance(x, arb) for x in given.values()) else _FLOATS
    values = [on.number(x) for x in given.values()]
    for name, value in zip(given, values, strict=True):
        if _fails(value > 0) or (name == "rho" and _fails(value < 1)):
            allowed = "between 0 and 1" if name == "rho" else "positive"
            raise InputError(f"{name} must be {allowed}, not {value}")
    return on, values


def _fails(comparison: Any) -> bool:
    """Whether numbers leave a comparison unproved; one that still has symbols is left open."""
    return not isinstance(comparison, sp.Rel) and not comparison
