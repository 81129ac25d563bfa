"""The best constant with rate >= a**2 (eta - eta0)**2 on a range."""

from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from symbound.errors import InputError
from symbound.families.condition import Condition
from symbound.families.deciding import Decision, decide_positive, limited
from symbound.families.formulas import Formulas
from symbound.families.powers import replaced
from symbound.families.ratios import Least, decide_fading, decimal, least, rounded, simple
from symbound.families.region import Region, between, value
from symbound.families.solving import Unsolved, candidates
from symbound.families.symbols import eta, eta0, mu, v
from symbound.families.tidy import tidy
from symbound.families.validity import Piece
from symbound.proofs.cells import enclose_cells
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import Source, parse_expression, symbol
from symbound.symbolic.ranges import Range

_NAME = "identifiability"
_CELLS = 32  # on each side of eta0, where the prover cannot be used
u = symbol("u")


def identifiability(
    formulas: Formulas, within: Any = None, mu: Source = "1/2", eta0: Source | None = None
) -> Condition:
    """The largest a**2 with rate(eta, eta0, mu) >= a**2 (eta - eta0)**2 for eta `within` a range.

    The range defaults to the valid one, and eta0 to a simple number in it. The value `a2` is
    proved, and `upper` is a value of the ratio, so the best constant lies between them.
    """
    power = parse_expression(mu)
    if not (power.is_Rational and 0 < power < 1):
        raise InputError(f"mu must be a rational number between 0 and 1, not {power}")
    if formulas.parameters:
        return Condition(
            _NAME, "rate >= a^2 (eta - eta0)^2", "undecided", "give each parameter a value"
        )
    extent, valid = formulas.valid if within is None else Range.parse(within), formulas.valid
    if extent.low < valid.low or extent.high > valid.high or extent.low == extent.high:
        raise InputError(f"the range {extent} must be an interval within the valid eta, {valid}")
    closed = (
        extent.low_closed and extent.low != valid.low,
        extent.high_closed and extent.high != valid.high,
    )
    target = _target(formulas, extent, eta0)
    return _identifiability(formulas, Range(extent.low, extent.high, *closed), power, target)


def _target(formulas: Formulas, extent: Range, stated: Source | None) -> sp.Expr:
    if stated is not None:
        target = parse_expression(stated)
        if not (target.is_Rational and formulas.valid.low < target < formulas.valid.high):
            raise InputError(f"eta0 must be a rational number in {formulas.valid}, not {target}")
        return target
    low, high = extent.low, extent.high
    if low < 0 < high:
        centre = sp.S.Zero
    elif low != -sp.oo and high != sp.oo:
        middle = sp.Rational(float((low + high) / 2))
        near = (middle.limit_denominator(10**k) for k in range(20))
        centre = next((x for x in near if abs(x - middle) <= (high - low) / 100), middle)
    else:
        centre = sp.Integer(np.floor(float(high)) - 1 if low == -sp.oo else np.ceil(float(low)) + 1)
    if formulas.piece.holes or formulas.family.by_natural.piece.holes:  # avoid a 0/0
        places = (centre + step for step in (0, *(sp.Rational(1, 2**k) for k in range(60))))
        usable = (x for x in places if x < high and value(formulas.cumulant, {eta: x}).is_finite())
        return next(usable, centre)
    return centre


def near_target(formulas: Formulas, eta0: Source | None = None) -> Range:
    """The eta within 1 of eta0, or within a smaller power of 2 that keeps clear of the ends."""
    valid = formulas.valid
    target, radius = _target(formulas, valid, eta0), sp.S.One
    while not (valid.low < target - radius and target + radius < valid.high):
        radius /= 2
    return Range(target - radius, target + radius, True, True)


@limited(_NAME, "rate >= a^2 (eta - eta0)^2")
def _identifiability(
    f: Formulas, extent: Range, power: sp.Rational, target: sp.Rational
) -> Condition:
    scope = f"for eta in {extent}, at eta0 = {target} and mu = {power}"
    statement = f"rate >= a^2 (eta - eta0)^2 {scope}"
    steps = Range(extent.low - target, extent.high - target, extent.low_closed, extent.high_closed)
    rate = replaced(f.rate, {eta: target + u, eta0: target, mu: power})
    if rate.has(sp.nan, sp.zoo):
        return Condition(
            _NAME, statement, "undecided", "the formula is 0/0 at eta0: choose another"
        )
    if f.natural.has(Inverse) and not (extent.low_closed and extent.high_closed):
        return Condition(
            _NAME, statement, "undecided", "g has no closed form: state a closed range"
        )
    if (twin := _twin(f, extent, target)) is not None:
        detail = f"no a > 0 exists: g has the same value at eta = {twin}, so the rate is 0 there"
        return Condition(_NAME, statement, "refuted", detail, (), (("eta", twin),))
    seen = least(rate / u**2, u, steps)
    if seen and seen[0].fading:
        return _without_constant(statement, f, power, target, steps, seen)
    if not seen or seen[0].value <= 0:
        return Condition(_NAME, statement, "undecided", "the ratio could not be computed")
    found, place = seen[0], target + seen[0].place
    constant, decision = _by_proof(rate, steps, found)
    if decision.status != "proved" and steps.low_closed and steps.high_closed:
        lowest = min(_on_cells(f, power, target, end) for end in (steps.low, steps.high))
        if lowest > 0:
            constant, decision = rounded(lowest, up=False), Decision("proved")
    if decision.status != "proved":
        detail = f"the least ratio seen is {found.value:.3g}, at eta = {float(place):.3g}"
        return Condition(_NAME, statement, "undecided", detail)
    upper = rounded(found.value, up=True)
    exact = constant == simple(found.value)
    detail = (
        "a^2 is the best constant, to 9 digits"
        if exact
        else f"the best constant is below {decimal(upper)}"
    )
    statement = f"rate >= a^2 (eta - eta0)^2 with a^2 = {decimal(constant)} {scope}"
    values = ("a2", constant), ("upper", upper), ("eta0", target), ("mu", power)
    return Condition(_NAME, statement, "proved", detail, values, (), decision.proofs)


def _without_constant(
    statement: str,
    f: Formulas,
    power: sp.Rational,
    target: sp.Rational,
    steps: Range,
    ends: list[Least],
) -> Condition:
    """Prove that rate/u**2 tends to 0 at an end.

    d lies above its tangent at g0, so the rate is at most mu times the Kullback-Leibler divergence
    of eta from eta0; that is simpler, and is tried first.
    """
    g0, d0, mean0 = (replaced(part, {eta: target}) for part in (f.natural, f.cumulant, f.mean))
    divergence = f.cumulant - d0 - mean0 * (f.natural - g0)
    for top, found in product((divergence, f.rate), ends):
        top = replaced(top, {eta: target + u, eta0: target, mu: power})
        decision, place = decide_fading(top, u**2, u, steps, found), target + found.place
        detail = f"rate/(eta - eta0)^2 is {found.value:.3g} at eta = {decimal(place)}"
        if decision.status == "proved":
            detail = f"no a > 0 exists: {detail}, and tends to 0"
            witness = (("eta", place),)
            return Condition(_NAME, statement, "refuted", detail, (), witness, decision.proofs)
    return Condition(_NAME, statement, "undecided", f"{detail}, and seems to tend to 0")


def _twin(f: Formulas, extent: Range, target: sp.Expr) -> sp.Expr | None:
    """Another eta of the range with the same natural parameter."""
    if f.predictor is None:
        link = f.link.expression
        level = link.xreplace({eta: target})
        with suppress(Unsolved):
            for root in candidates(link, eta, level):
                other = root != target and root.is_extended_real and extent.low < root < extent.high
                if other and tidy(link.xreplace({eta: root}) - level, Region()) == 0:
                    return root
    return None


def _by_proof(rate: sp.Expr, steps: Range, found: Least) -> tuple[sp.Rational, Decision]:
    """The exact constant, or else a rounded one, with the prover's verdict."""
    decision = Decision("undecided")
    piece = Piece(between(steps.low, steps.high), (sp.S.Zero,) * bool(steps.low < 0 < steps.high))
    for constant in (
        () if rate.has(Inverse) else (simple(found.value), rounded(found.value, up=False))
    ):
        if constant:
            decision = decide_positive(rate - constant * u**2, u, piece, Region(), False)
            if decision.status == "proved":
                return constant, decision
    return sp.S.Zero, decision


def _on_cells(f: Formulas, power: sp.Rational, target: sp.Rational, end: sp.Expr) -> float:
    """A lower bound on rate/u**2 from 0 to `end`, up to a rounding error that the caller covers.

    By Taylor's theorem it is at least half the least Hessian so far, and at least
    mu (1 - mu)/2 times the least d'' and the least g'**2. That spares an inverse within an inverse.
    """
    if end == 0:
        return np.inf
    edges = np.linspace(0, float(abs(end)) * (1 + 1e-12), _CELLS + 1)
    place = {eta: target + sp.sign(end) * u, eta0: target, mu: power}

    def lower(expr: sp.Expr) -> np.ndarray:
        return enclose_cells(replaced(expr, place), u, edges)[0]

    if f.natural.has(Inverse):  # g' is the slope of the mean over the variance
        naturals = np.transpose(enclose_cells(replaced(f.natural, place), u, edges))
        if not np.isfinite(naturals).all():
            return 0.0
        low, high = np.hstack([enclose_cells(f.family.variance, v, ends) for ends in naturals])
        slopes = np.maximum(lower(f.mean.diff(eta) ** 2), 0) / high**2
        return float(power * (1 - power) / 2) * max(low.min(), 0) * slopes.min()
    bends = np.minimum.accumulate(lower(f.rate_hessian))
    return float(np.maximum(lower(f.rate / u**2), bends / 2).min())
