"""A penalty profile of the user's own: the proof that it is one, and its mass."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import sympy as sp
from flint import acb, arb, ctx

from symbound.constants.balls import Special, accurate_ball, evaluate
from symbound.constants.penalties import Penalty, t
from symbound.constants.quadrature import holomorphic
from symbound.errors import InputError, NotCertified, SymboundError, TimeLimitError
from symbound.proofs.enclosures import Interval, enclose, enclose_point
from symbound.proofs.search import prove
from symbound.symbolic.parser import Source, parse_expression, symbol, to_text
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

P = symbol("p")
_KINKS = (sp.Abs, sp.Max, sp.Min)
_SECONDS = 5
_MAX_EXPONENT = 200_000  # the quadrature ends before t = 2 to this power
_Piece = tuple[sp.Expr, sp.Expr, sp.Expr]  # two ends, and the smooth formula between them


@dataclass(frozen=True)
class Profile(Penalty):
    """A profile ϰ in t and perhaps p. One that uses p is checked for each dimension in turn."""

    formula: sp.Expr

    @classmethod
    def checked(cls, source: Source) -> Profile:
        formula = parse_expression(source)
        if unknown := formula.free_symbols - {t, P}:
            raise InputError(f"a profile is a formula in t and p, not in {min(map(str, unknown))}")
        if not formula.has(P):
            _pieces(formula)
        return cls(formula)

    def profile(self, p: sp.Expr) -> sp.Expr:
        return self.formula.xreplace({P: p})

    def mass(self, p: sp.Expr) -> sp.Expr:
        if not p.is_Integer:
            raise InputError("the mass of your own profile needs a number for p")
        _decay(self.profile(p), int(p))
        return ProfileMass(p, sp.Lambda(t, self.profile(p)))

    @property
    def positives(self) -> tuple[sp.Expr, ...]:
        return ()


class ProfileMass(Special):
    """p∫ϰ(t)t^(p−1)dt over t > 0."""

    is_positive = True

    @staticmethod
    def ball(p: int, profile: sp.Lambda) -> arb:
        return _mass(profile(t), p, ctx.prec)

    def closed_form(self, expand: bool) -> sp.Expr:
        """SymPy's integral where it finds one that the enclosure confirms to 40 digits."""
        p, profile = self.args
        if expand:
            failures = SymboundError, NotImplementedError, sp.PolynomialError, TypeError, ValueError
            with suppress(*failures), time_limit(_SECONDS, "integrating"):
                pieces = _pieces(profile(t))
                value = sum(sp.integrate(p * f * t ** (p - 1), (t, a, b)) for a, b, f in pieces)
                if abs(accurate_ball(value / self, 140) - 1) < arb(10) ** -40:
                    return value
        return p * sp.Integral(profile(t) * t ** (p - 1), (t, 0, sp.oo))


@lru_cache(maxsize=256)
def _pieces(profile: sp.Expr) -> tuple[_Piece, ...]:
    """The smooth pieces of a profile, each proved positive and non-increasing."""
    pieces = _split(profile, sp.S.Zero, sp.oo)
    for low, high, formula in pieces:
        holomorphic(formula, t)
        _require(profile, "positive", formula, ">", Range(low, high, True, True))
        _require(profile, "non-increasing", -formula.diff(t), ">=", Range(low, high))
    for (_, joint, left), (*_, right) in pairwise(pieces):
        if not sp.simplify((left - right).subs(t, joint)).is_nonnegative:
            raise InputError(f"the profile {profile} may jump up at t = {joint}")
    return tuple(pieces)


def _split(formula: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[_Piece]:
    """Cut the range at the kinks of Abs, Max and Min, and prove which branch each part takes."""
    inner = [k for k in formula.atoms(*_KINKS) if not any(a.has(*_KINKS) for a in k.args)]
    if not inner:
        return [(low, high, formula)]
    kink = min(inner, key=str)
    first, second, *rest = (*kink.args, -kink.args[0]) if kink.func is sp.Abs else kink.args
    roots = None
    with suppress(TimeLimitError), time_limit(_SECONDS, "solving"):
        roots = sp.solveset(first - second, t, sp.Interval.open(low, high))
    if not (roots is sp.S.EmptySet or isinstance(roots, sp.FiniteSet)):
        raise NotCertified(f"cannot find where {kink} changes branch; write a simpler profile")
    pieces = []
    for start, stop in pairwise([low, *sorted(roots), high]):
        orders = (first, second), (second, first)
        ranked = (o for o in orders if _holds(o[0] - o[1], ">=", Range(start, stop)))
        if (order := next(ranked, None)) is None:
            raise NotCertified(f"cannot prove which branch {kink} takes on ({start}, {stop})")
        branch = order[kink.func is sp.Min]
        smoother = formula.xreplace({kink: kink.func(branch, *rest) if rest else branch})
        pieces += _split(smoother, start, stop)
    return pieces


def _excess(profile: sp.Expr, p: int) -> sp.Expr:
    """The rate −d log(ϰ·tᵖ)/d log t at which the last piece falls."""
    return -t * sp.expand_log(sp.log(_pieces(profile)[-1][2]), force=True).diff(t) - p


@lru_cache(maxsize=256)
def _decay(profile: sp.Expr, p: int) -> tuple[sp.Expr, sp.Expr]:
    """(T, q) such that q > 0 and that rate is proved to be at least q from T on."""
    excess, first = _excess(profile, p), sp.Max(sp.ceiling(_pieces(profile)[-1][0]), 1) + 1

    def at(point: sp.Expr) -> float:
        return float(enclose_point(excess, {t: point}, 20))

    far = at(first * 2**200)  # it is NaN where the formula overflows
    if not far <= 1e-30:
        q = sp.Rational(f"{far / 2:.1g}") if far < 2 else sp.S.One
        likely = (x for j in range(60) if at(x := first * 4**j) > 1.2 * q)
        for point in islice(likely, 0, 5, 4):
            span = Range(point, sp.oo, True)
            if _holds_at_every_phase(excess - q, span) or _holds(excess - q, ">=", span):
                return point, q
    raise NotCertified(
        f"the mass of {profile} was not proved finite for p = {p}: "
        f"from some point on, the profile times t**q must fall, for a q above {p}"
    )


@lru_cache(maxsize=256)
def _mass(profile: sp.Expr, p: int, bits: int) -> arb:
    """The mass as ∫ p·ϰ(eˣ)·e^(px) dx, by Arb's rigorous quadrature between two bounded ends."""
    pieces, (top, q), excess = _pieces(profile), _decay(profile, p), _excess(profile, p)
    inverted = sp.cancel(excess.subs(t, 1 / t)) if excess.is_rational_function(t) else None

    def weight(point: sp.Expr) -> arb:
        """ϰ(t)·tᵖ, which is at most the mass since ϰ does not increase."""
        formula = next(f for _, high, f in pieces if point <= high)
        return enclose_point(formula, {t: point}, bits + 8) * evaluate(point) ** p

    def beyond(point: sp.Expr) -> arb:
        """Where the rate of fall stays in [a, b], the rest is p·ϰ(T)·Tᵖ times [1/b, 1/a]."""
        rate = Interval.of(q, math.inf)
        if inverted is not None:
            rate = rate.meet(enclose(inverted, {t: Interval.of(0, 1 / point)}))
        return p * weight(point) * (rate**-1).ball()

    with ctx.workprec(2 * bits):
        scale = max(weight(sp.Integer(2) ** j).lower() for j in range(-64, 65))
        tolerance, bottom = (scale / 2**bits).mid(), sp.S.Half
        while not (tail := beyond(top)).rad() < tolerance.max(tail.lower() / 2**bits):
            top *= 2 ** (1 + int(top).bit_length() // 8)
            if int(top).bit_length() > _MAX_EXPONENT:
                raise NotCertified(f"the tail of {profile} falls too slowly for so many digits")
        height = enclose_point(pieces[0][2], {t: 0}, 30)  # below t the integral is under ϰ(0)·tᵖ
        while not (head := height * evaluate(bottom) ** p) < tolerance or bottom >= pieces[0][1]:
            bottom *= bottom
        total = head.union(0) + tail
        for low, high, formula in pieces:
            ends = evaluate(max(low, bottom)).log(), evaluate(min(high, top)).log()
            total += _integral(formula, p, *ends, tolerance, bits)
    if not total.rel_accuracy_bits() >= bits - 20:
        raise NotCertified(f"the quadrature of {profile} did not converge; ask for fewer digits")
    return total


def _integral(formula: sp.Expr, p: int, low: arb, high: arb, tolerance: arb, bits: int) -> arb:
    function = holomorphic(formula, t)

    def integrand(x: acb, analytic: bool) -> acb:
        return p * function(x.exp(), analytic) * (p * x).exp()

    goals: dict[str, Any] = {"rel_tol": arb(2) ** -bits, "abs_tol": tolerance}
    limits: dict[str, Any] = {"eval_limit": 2000 * bits, "depth_limit": 100 * bits}
    return acb.integral(integrand, low, high, use_heap=True, **goals, **limits).real


def _holds(formula: sp.Expr, relation: str, span: Range) -> bool:
    return prove(f"{to_text(formula)} {relation} 0", {"t": span}).status == "proved"


def _holds_at_every_phase(formula: sp.Expr, span: Range) -> bool:
    """Whether formula ≥ 0 with the angle of its waves set free, as w = tan(angle/2)."""
    angles = {wave.args[0] for wave in formula.atoms(sp.sin, sp.cos) if wave.has(t)}
    if len(angles) != 1:
        return False
    angle, w = angles.pop(), symbol("w")  # continuity covers the t at which w is infinite
    waves = {sp.sin(angle): 2 * w / (1 + w**2), sp.cos(angle): (1 - w**2) / (1 + w**2)}
    claim = f"{to_text(formula.xreplace(waves))} >= 0"
    return prove(claim, {"t": span, "w": Range(-sp.oo, sp.oo)}).status == "proved"


def _require(profile: sp.Expr, quality: str, formula: sp.Expr, relation: str, span: Range) -> None:
    verdict = prove(f"{to_text(formula)} {relation} 0", {"t": span})
    if verdict.status == "refuted":
        where = (verdict.witness or {}).get("t", span.low)
        raise InputError(f"the profile {profile} is undefined or not {quality} at t = {where}")
    if verdict.status != "proved":
        raise NotCertified(f"the profile {profile} was not proved {quality} on {span}")
