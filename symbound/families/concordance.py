"""A family's variance: its sign, how fast it changes, and the exponential moments that follow."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symbound.errors import InputError
from symbound.families.condition import Condition
from symbound.families.deciding import (
    Decision,
    condition_of,
    decide_all,
    decide_positive,
    decide_smooth,
    limited,
)
from symbound.families.derivation import Side
from symbound.families.factors import factorise
from symbound.families.family import Family
from symbound.families.ratios import DIGITS, Least, decide_fading, decimal, least, rounded, simple
from symbound.families.region import Region, inside, value, value_at
from symbound.families.symbols import m, v
from symbound.families.tidy import tidy
from symbound.families.validity import Piece
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import Source, parse_expression, symbol
from symbound.symbolic.ranges import Range

n = symbol("n")  # the scale of a response in the paper's (3.5)
_NAME = "self-concordance"
_HALF = sp.S.Half
Shape = tuple[int, sp.Rational]  # (b, a) stands for b + V**a


@lru_cache(maxsize=256)
def convexity(family: Family) -> Condition:
    """d'' > 0 on the whole domain; it is proved in v or in m, whichever the family is stated in."""
    side = family.stated
    where = side.variable, side.piece, family.region
    decision = decide_all(
        [decide_positive(side.variance, *where), decide_smooth(side.given, *where)]
    )
    statement = f"d''(v) > 0 for v in {family.domain}"
    if side.variable == m and not family.ends_proved:  # the range of v was only checked
        statement = f"V(m) > 0 for m in {family.means}"
    return condition_of("convexity", statement, decision)


@limited(_NAME, "|d'''| <= K d''")
def self_concordance(family: Family, power: Source | None = None) -> Condition:
    """The least K with |d'''| <= K d'' (b + d''**a) on the whole domain; values K, a and b.

    Without `power` the first form that has a constant is used: a = b = 0, which is generalised
    self-concordance; a = 1/2, which is Nesterov and Nemirovski's; another a; then b = 1.
    With it, a = `power` and b = 0.
    """
    found = _self_concordance(family, power)
    if found.holds and not family.entry:
        found = found.resting_on(convexity(family))
    if found.holds and not family.ends_proved:
        return replace(found, status="assumed", detail=f"{found.detail}; the means are assumed")
    return found


def _self_concordance(family: Family, power: Source | None) -> Condition:
    shapes = [(0, sp.S.Zero)] if power is None else [(0, _rational(power, "the power"))]
    if family.parameters:
        return Condition(
            _NAME,
            _statement(shapes[0]),
            "undecided",
            "give each parameter a value",
        )
    side = family.by_natural if family.natural.has(Inverse) else family.by_mean
    x, extent, V = side.variable, side.piece.extent, side.variance
    skew = tidy(V.diff(x) if x == m else V.diff(x) / V, Region().over(x, extent))  # d'''/d''
    if skew == 0:
        return _proved(sp.S.Zero, shapes[0], "d''' = 0", Decision("proved"))
    notes: list[Condition] = []
    for shape in _shapes(side, skew) if power is None else shapes:
        limit = shape[0] + V ** shape[1]
        found = least(limit**2 / skew**2, x, extent)
        if found and found[0].value < 1e-40 and not found[0].fading:
            continue
        if found and found[0].fading:
            notes = notes or [_unbounded(shape, limit, skew, side, found[0])]
            continue
        for K, digits in _constants(found):
            decision = _decide(K, shape, skew, side)
            if decision.status == "proved":
                detail = f"K is the least constant, to {digits} digits"
                if notes and notes[0].status == "refuted":
                    detail += f"; no K gives {notes[0].statement}: {notes[0].detail}"
                return _proved(K, shape, detail, decision)
        seen = f"the largest ratio seen is {found[0].value ** -0.5:.4g}" if found else ""
        if shape == (0, 0) and (width := family.support.high - family.support.low).is_finite:
            bounded = Decision("assumed" if family.assumptions else "proved")  # as |Y - m| <= width
            return _proved(
                width, shape, f"as for any distribution on {family.support}; {seen}", bounded
            )
        return Condition(_NAME, _statement(shape), "undecided", seen)
    return notes[0] if notes else Condition(_NAME, _statement(shapes[0]), "undecided")


def _decide(K: sp.Expr, shape: Shape, skew: sp.Expr, side: Side) -> Decision:
    x, V, extent = side.variable, side.variance, side.piece.extent
    if shape == (0, _HALF):
        claims = [K**2 * V - skew**2]
    else:
        weight, third = (1, skew) if x == m else (V, V.diff(x))
        claims = [K * weight * (shape[0] + V ** shape[1]) + sign * third for sign in (1, -1)]
    # The tails yield to other rules than the middle, so a transcendental claim is cut in parts.
    cuts = {sp.Integer(cut) for cut in (-8, 0, 8) if x == v and extent.low < cut < extent.high}
    piece = Piece(extent, tuple(sorted(cuts.union(side.piece.holes))))
    return decide_all(decide_positive(claim, x, piece, Region(), False) for claim in claims)


def _shapes(side: Side, skew: sp.Expr) -> Iterator[Shape]:
    x, V = side.variable, side.variance
    yield 0, sp.S.Zero
    if (
        exact := factorise(V * skew.diff(x) / (skew * V.diff(x)))
    ).parts() == [] and exact.scale > 0:
        yield 0, exact.scale
    yield 0, _HALF
    extent, powers = side.piece.extent, []
    for at_high in (False, True):  # the power that fits where the variance is largest
        infinite = (extent.high if at_high else extent.low) in (sp.oo, -sp.oo)
        steps = (sp.Integer(10) ** (k if infinite else -k) for k in (12, 24))
        near, far = (
            {side.variable: inside(extent.low, extent.high, s, at_high != infinite)} for s in steps
        )
        rise, run = (abs(value(f, far) / value(f, near)).log() for f in (skew, side.variance))
        if run > 0 and rise > 0 and (power := simple(float(rise / run))):
            powers.append(power)
    yield from ((0, power) for power in powers)
    yield from ((1, power) for power in (_HALF, *powers, sp.S.One))


def _constants(found: list[Least]) -> Iterator[tuple[sp.Expr, int]]:
    """Values of K to try, each with the digits to which a value of the ratio matches it."""
    if found and found[0].value > 0:
        if square := simple(1 / found[0].value):
            yield sp.sqrt(square), 9
        yield rounded(1 / math.sqrt(found[0].value), up=True), DIGITS - 1


def _statement(shape: Shape) -> str:
    b, a = shape
    right = f"d'' (1 + d''^({a}))" if b else f"d''^({1 + a})" if a else "d''"
    return f"|d'''| <= K {right}"


def _proved(K: sp.Expr, shape: Shape, detail: str, decision: Decision) -> Condition:
    values = ("K", K), ("a", shape[1]), ("b", sp.Integer(shape[0]))
    statement = _statement(shape) + f" with K = {decimal(K)}"
    return Condition(_NAME, statement, decision.status, detail, values, (), decision.proofs)


def _unbounded(shape: Shape, limit: sp.Expr, skew: sp.Expr, side: Side, found: Least) -> Condition:
    x, statement = side.variable, _statement(shape)
    decision = decide_fading(limit**2, skew**2, x, side.piece.extent, found)
    ratio = float(value_at(abs(skew) / limit, {x: found.place}))
    detail = f"the ratio is {ratio:.3g} at {x} = {decimal(found.place)}"
    if decision.status != "proved":
        return Condition(_NAME, statement, "undecided", f"{detail}, and seems unbounded")
    witness = ((str(x), found.place),)
    return Condition(
        _NAME,
        statement,
        "refuted",
        f"{detail}, and is unbounded",
        (),
        witness,
        decision.proofs,
    )


@lru_cache(maxsize=256)
def exponential_moment(family: Family, factor: Source = 2) -> Condition:
    """The pair of the paper's (3.5) and (4.5): n**2 = `factor` times the variance, and lambda1.

    Values: `n` in the mean m (or in v, if V has no closed form), and `lambda1` in the symbol n.
    Put h = 2 lambda/n. The left side is d(v + h) - d(v) - h d'(v), and self-concordance bounds it:
    - if |d'''| <= K d''**(3/2), by (4/K**2)(-x - log(1 - x)) with x = K |h| sqrt(d'')/2;
    - if |d'''| <= k d'' while d'' is below exp(x) times its value at v, by
      d''(v)(exp(x) - 1 - x)/k**2 with x = k |h|, since d'' cannot pass that level before h does.
    Either is at most factor d''(v) h**2/2 up to the x that `_reach` proves. And v + h is in the
    domain, since d'' stays bounded on the way and is unbounded at a finite end.
    """
    c = _rational(factor, "the factor")
    if c <= 1:
        raise InputError(f"the factor of the variance must exceed 1, not {c}")
    name, claim = "exponential moment", "log E exp(2 lambda (Y - m)/n) <= 2 lambda^2"
    known = self_concordance(family)
    if not known.values:
        return Condition(name, claim, "undecided", "it rests on a self-concordance constant")
    pairs = (family.domain.low, family.means.low), (family.domain.high, family.means.high)
    if any(natural.is_finite and mean.is_finite for natural, mean in pairs):
        return Condition(name, claim, "undecided", "the domain ends where the mean is still finite")
    K, a, b = (number for _, number in known.values)
    variance = (
        family.variance if family.variance_function.has(Inverse) else family.variance_function
    )
    if K == 0:
        c, reach, decision = sp.S.One, sp.oo, Decision("proved")
    elif (b, a) == (0, _HALF):
        x, decision = _reach(-v - sp.log(1 - v), c, 1)
        reach = _downward(x * sp.sqrt(c) / K)
    else:
        x, decision = _reach(sp.exp(v) - 1 - v, c, 50)
        growth = rounded(float(value_at((sp.exp(x) / c) ** a, {}, 50)), up=True) if a else 1
        shrink = (1, 1 + growth * n ** (2 * a)) if b else (growth, n ** (2 * a))
        reach = _downward(x / (2 * K * shrink[0])) * n / shrink[1]
    squared = "d''(v)" if variance.has(v) else "V(m)"
    statement = (
        f"{claim} for |lambda| <= {decimal(reach)}, with n^2 = {f'{c} ' if c != 1 else ''}{squared}"
    )
    detail = "the paper's (3.5) and (4.5), from self-concordance"
    if (width := family.support.high - family.support.low).is_finite:
        detail += f"; by Hoeffding's lemma n = {width / 2} serves for every lambda"
    status = known.status if decision.status == "proved" else "undecided"
    values = ("n", sp.sqrt(c * variance)), ("lambda1", reach)
    return Condition(name, statement, status, detail, values, (), known.proofs + decision.proofs)


def _reach(remainder: sp.Expr, c: sp.Rational, high: float) -> tuple[sp.Rational, Decision]:
    """Nearly the largest x with remainder <= c v**2/2 on (0, x), and the proof of that."""
    margin, low = c * v**2 / 2 - remainder, 0.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if value(margin, {v: sp.Rational(middle)}) > 0 else (low, middle)
    x = sp.Rational(f"{low * (1 - 1e-5):.6g}")
    return x, decide_positive(margin, v, Piece(Range(0, x)), Region(), False)


def _downward(number: sp.Expr) -> sp.Rational:
    return rounded(float(value_at(number, {}, 50)), up=False)


def _rational(source: Source, what: str) -> sp.Rational:
    number = parse_expression(source)
    if not (number.is_Rational and 0 <= number <= 1000):
        raise InputError(f"{what} must be a rational number from 0 to 1000, not {number}")
    return number
