"""Between exact numbers, formulas and Arb's balls."""

from collections.abc import Mapping
from fractions import Fraction

import sympy as sp
from flint import arb, ctx, fmpq

_EXTRA_BITS = (64, 256, 1280, 5120)
_SMALLEST_EXPONENT = -(10**5)


class Unstable(Exception):
    """No stable form was found by this route."""


def rational(number: Fraction | int) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def ball(number: Fraction | int) -> arb:
    return arb(rational(number))


def exact_value(number: arb) -> sp.Rational:
    """The middle of a ball."""
    if not abs(number) < 1e308:
        raise Unstable
    mantissa, exponent = map(int, number.mid().man_exp())
    return sp.Rational(0 if exponent < _SMALLEST_EXPONENT else mantissa * Fraction(2) ** exponent)


def evaluate(formula: sp.Expr, point: Mapping[sp.Symbol, sp.Expr], bits: int) -> arb:
    """A ball round the value, with a relative accuracy of `bits` if a bounded effort gives that."""
    from symbound.proofs.enclosures import Interval, enclose

    for extra in _EXTRA_BITS:
        with ctx.workprec(bits + extra):
            value = enclose(formula, {name: Interval.of(at) for name, at in point.items()}).ball()
        if value.is_finite() and value.rel_accuracy_bits() >= bits:
            break
    return value if value.is_finite() else arb.nan()
