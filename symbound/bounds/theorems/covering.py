"""Local entropy from a covering-number function."""

import math
from functools import lru_cache

import sympy as sp
from flint import arb, ctx

from symbound.bounds.theorems.bound import Bound, assumed, conclude, finite
from symbound.bounds.theorems.regions import Region
from symbound.constants.balls import Special, evaluate
from symbound.constants.special import k
from symbound.errors import InputError, NotCertified
from symbound.proofs.enclosures import enclose_point
from symbound.symbolic.parser import Source, symbol, to_text

x = symbol("x")
_POWERS = (sp.Rational(1, 4), sp.Rational(1, 2), sp.Rational(3, 4), sp.Rational(15, 16))


def local_entropy(covering: Source) -> Bound:
    """ℚ = Σₖ 2⁻ᵏ log N(2ᵏ) over k ≥ 1, where N(x) balls of radius r/x cover a ball of radius r.

    `covering` is N or an upper bound on it, as a formula in x, such as "(1 + 2*x)**3". The tail of
    the series is bounded by proving that log N(x) ≤ c·x^q for x ≥ 2, with q < 1.
    """
    count = finite(covering, "covering")
    if count.free_symbols - {x}:
        raise InputError("a covering number is a formula in x alone, the ratio of the two radii")
    stated = assumed("covering", f"{count} balls of radius r/x cover each ball of radius r")
    _growth(count)
    return conclude("local entropy", LocalEntropy(sp.Lambda(x, count)), stated)


class LocalEntropy(Special):
    """Σₖ 2⁻ᵏ log N(2ᵏ) over k ≥ 1."""

    @staticmethod
    def ball(covering: sp.Lambda) -> arb:
        return _series(covering(x), ctx.prec)

    def closed_form(self, expand: bool) -> sp.Expr:
        return sp.Sum(sp.log(self.args[0](2**k)) / 2**k, (k, 1, sp.oo))


@lru_cache(maxsize=64)
def _series(count: sp.Expr, bits: int) -> arb:
    size, power = _growth(count)
    terms, logarithm = math.ceil((bits + 8) / (1 - power)), _logarithm(count)
    head = sum(
        enclose_point(logarithm, {x: sp.Integer(2**j)}, bits) / 2**j for j in range(1, terms)
    )
    ratio = evaluate(2 ** (power - 1))  # the terms from here on lie between 0 and size·ratioᵏ
    return head + (evaluate(size) * ratio**terms / (1 - ratio)).union(0)


@lru_cache(maxsize=64)
def _growth(count: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(c, q) with 0 ≤ log N(x) ≤ c·x^q for x ≥ 2."""
    from symbound.proofs.search import prove

    where, logarithm = Region.parse({"x": "[2, oo)"}).where, _logarithm(count)
    if prove(f"{to_text(count)} >= 1", where).status != "proved":
        raise InputError(f"a covering number is at least 1, and {count} was not proved to be")
    for power in _POWERS:
        points = [{x: sp.Integer(2**j)} for j in (*range(1, 64), 500)]
        *early, late = [enclose_point(logarithm / x**power, point).upper() for point in points]
        if late <= max(early):
            size = sp.Integer(int((2 * max(early) + 1).upper().fmpq().ceil()))
            claim = f"{to_text(logarithm)} <= {to_text(size * x**power)}"
            if prove(claim, where).status == "proved":
                return size, power
    raise NotCertified(f"the entropy series may diverge: log({count}) must grow slower than x")


def _logarithm(count: sp.Expr) -> sp.Expr:
    base = sp.Dummy(positive=True)
    return sp.expand_log(sp.log(count.xreplace({x: base}))).xreplace({base: x})
