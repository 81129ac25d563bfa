"""The paper's constants as SymPy functions, each with its closed form and its enclosure."""

import math
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb, ctx, fmpq

from symbound.constants.balls import Special

MAX_SYMBOLIC = 30  # the dimension up to which a sum of symbols or surds is expanded
MAX_EXPANDED_BITS = 13_000  # Python does not print integers much longer than this
k = sp.Symbol("k", integer=True, nonnegative=True)


class BallVolume(Special):
    """ω_p, the volume of the unit ball in p dimensions."""

    is_positive = True

    @staticmethod
    def ball(p: int) -> arb:
        return arb.const_sqrt_pi() ** p / arb.gamma_fmpq(fmpq(p + 2, 2))

    def closed_form(self, expand: bool) -> sp.Expr:
        (p,) = self.args
        return sp.pi ** (p / 2) / sp.gamma(p / 2 + 1, evaluate=expand)


class QuadraticMass(Special):
    """P₁(δ) = Σₖ C(p, k) Γ(k/2 + 1) δ^(−k/2), the mass 𝔓* of the profile exp(−δ(t − 1)₊²)."""

    is_positive = True

    @staticmethod
    def ball(p: int, delta: arb | int) -> arb:
        even, odd = _quadratic_sums(p, 1 / arb(delta))
        return even + odd * (arb.pi() / delta).sqrt()

    @classmethod
    def estimate(cls, p: int, delta: arb | int) -> arb:
        return arb(log_quadratic_mass(p, float(arb(delta).log()))).exp()

    def closed_form(self, expand: bool) -> sp.Expr:
        p, delta = self.args
        if delta.is_Rational and expand and _prints(int(p), delta):
            sums = _quadratic_sums(int(p), fmpq(delta.q, delta.p))
            even, odd = (sp.Rational(int(s.p), int(s.q)) for s in sums)
            return even + odd / sp.sqrt(delta) * sp.sqrt(sp.pi)
        term = sp.binomial(p, k, evaluate=False) * sp.gamma(k / 2 + 1) * delta ** (-k / 2)
        if expand and p <= MAX_SYMBOLIC:
            return sp.Add(*(term.subs(k, j) for j in range(p + 1)))
        return KnownSum(term, (k, 0, p))


class LogarithmicMass(Special):
    """p·B(p, δ), the mass 𝔓* of the profile (t + 1)^(−p−δ)."""

    is_positive = True

    @staticmethod
    def ball(p: int, delta: arb | int) -> arb:
        return arb.fac_ui(p) / arb(delta).rising(p)

    def closed_form(self, expand: bool) -> sp.Expr:
        p, delta = self.args
        rational = delta.is_Rational and expand and _prints(int(p), delta, 1)
        if rational or expand and p <= MAX_SYMBOLIC:
            return sp.factorial(p) / sp.Mul(*(delta + j for j in range(p)))
        return p * sp.beta(p, delta, evaluate=False)


class HybridMass(Special):
    """T(p, R, r): what the hybrid penalty's outer piece adds to the volume factor.

    R is the switch radius and r the local radius. A ball about a point at distance x meets the
    outer piece if x > R − r, and there exp(−ρ·pen) ≤ (max(R, x − r) + 2)^(−p−1). T is the integral.
    """

    is_positive = True

    @staticmethod
    def ball(p: int, switch: arb | int, local: arb | int) -> arb:
        big, r = arb(switch), arb(local)
        ratio = (big + r) / (big + 2)
        shell = (ratio**p - ((big - r).max(0) / (big + 2)) ** p) / (big + 2)
        if ratio.overlaps(arb(1)):  # (1 − xᵖ)/(1 − x) = p·y^(p−1) for a y between x and 1
            return (shell + p * ratio.union(1) ** (p - 1) / (big + 2)) / r**p
        return (shell + (1 - ratio**p) / (2 - r)) / r**p

    def closed_form(self, expand: bool) -> sp.Expr:
        p, big, r = self.args

        def power(base: sp.Expr) -> sp.Expr:
            short = (expand and p <= 100) or base in (0, 1) or not base.is_number
            return base**p if short else _Unexpanded(base) ** p

        outer = power((big + r) / (big + 2))
        shell = (outer - power(sp.Max(big - r, 0) / (big + 2))) / (big + 2)
        tail = sp.Piecewise((p / (big + 2), sp.Eq(r, 2)), ((1 - outer) / (2 - r), True))
        return (shell + tail) * power(1 / r)


class CoveringSeries(Special):
    """Σₖ 2⁻ᵏ log(1 + c·2ᵏ) over k ≥ 1, for an integer c ≥ 1: entropy per dimension."""

    is_positive = True

    @staticmethod
    def ball(c: int) -> arb:
        return _covering_series(c, ctx.prec)

    def closed_form(self, expand: bool) -> sp.Expr:
        return KnownSum(sp.log(1 + self.args[0] * 2**k) / 2**k, (k, 1, sp.oo))


class LatticeDensity(Special):
    """log ϑ, with ϑ the density of the covering by the lattice A*ₚ."""

    @staticmethod
    def ball(p: int) -> arb:
        radius = arb(fmpq(p * (p + 2), 12 * (p + 1)))
        return BallVolume.ball(p).log() + (arb(p + 1).log() + p * radius.log()) / 2

    def closed_form(self, expand: bool) -> sp.Expr:
        (p,) = self.args
        radius = p * (p + 2) / (12 * (p + 1))
        volume = BallVolume(p).closed_form(expand)
        if expand and p <= MAX_SYMBOLIC:
            return sp.log(volume * sp.sqrt(p + 1) * radius ** (p / 2))
        return sp.log(volume, evaluate=False) + sp.log(p + 1) / 2 + p * sp.log(radius) / 2


class KnownSum(sp.Sum):
    """A sum from a closed form above. SymPy evaluates sums even to print them, and slowly."""

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if self.free_symbols:
            return None
        term, last = self.function, self.limits[0][2]
        if last is sp.oo:
            node = CoveringSeries(sp.exp(term.subs(k, 0)) - 1)
        else:
            node = QuadraticMass(last, sp.binomial(last, 2) / term.subs(k, 2))
        if node.args[0].is_Integer and node.closed_form(False) == self:
            return node._eval_evalf(prec)
        return sp.Sum(*self.args).evalf(prec // 3)  # SymPy has rewritten the term


class _Unexpanded(sp.UnevaluatedExpr):
    """A number whose high power SymPy is not to multiply out."""

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self.args[0]._eval_evalf(prec)


def log_quadratic_mass(p: int, log_delta: float) -> float:
    """log P₁(δ) in floating point."""
    coefficients, halves = _log_coefficients(p)
    terms = coefficients - halves * log_delta
    top = terms.max()
    return float(top + math.log(np.exp(np.maximum(terms - top, -700)).sum()))


def _quadratic_sums[Number: (arb, fmpq)](p: int, inverse: Number) -> list[Number]:
    """The even terms of P₁, and the odd ones without their factor √(π/δ), given 1/δ."""
    sums = []
    for first, start in ((0, fmpq(1)), (1, fmpq(p, 2))):
        total = term = type(inverse)(start)
        for j in range(first, p - 1, 2):
            term = term * ((p - j) * (p - j - 1)) / (2 * j + 2) * inverse
            total += term
        sums.append(total)
    return sums


@lru_cache(maxsize=8)
def _log_coefficients(p: int) -> tuple[np.ndarray, np.ndarray]:
    log = math.lgamma
    terms = [log(p + 1) - log(j + 1) - log(p - j + 1) + log(j / 2 + 1) for j in range(p + 1)]
    return np.array(terms), np.arange(p + 1) / 2


@lru_cache(maxsize=16)
def _covering_series(c: int, bits: int) -> arb:
    # Past the first K terms, log(1 + c·2ᵏ) = log(c·2ᵏ) + log(1 + 2⁻ᵏ/c). Expand the second part
    # and sum over k: the series in j alternates and decreases, so its next term bounds the rest.
    count = math.isqrt(bits) + 1
    head = sum(arb(1 + c * 2**j).log() / 2**j for j in range(1, count + 1))
    terms = [
        (-1) ** (j + 1) / (arb(c * 2**count) ** j * j * (2 ** (j + 1) - 1))
        for j in range(1, count + 2)
    ]
    tail = arb(c).log() + (count + 2) * arb.const_log2() + sum(terms[:-1]) + terms[-1].union(0)
    return head + tail / 2**count


def _prints(p: int, delta: sp.Rational, power: float = 0.5) -> bool:
    """Whether the integers of a closed form, near (p·δ)^(power·p), are short enough to print."""
    return power * p * (p * max(delta.p, delta.q)).bit_length() <= MAX_EXPANDED_BITS
