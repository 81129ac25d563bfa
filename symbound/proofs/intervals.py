"""Intervals with two Arb ends, at the current working precision.

One contract: the result of an operation contains its value at every point of the operands where
it is defined. Whether it is defined everywhere is for the caller to check.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

INFINITY = arb.pos_inf()
_ZERO, _ONE = arb(0), arb(1)


def to_arb(number: Any) -> arb:
    """A ball round an int, a float, a fraction of any library, or a ball."""
    if isinstance(number, arb | int | float):
        return arb(number)
    return arb(fmpq(int(number.numerator), int(number.denominator)))


def round_up(ball: arb) -> float:
    """A float that is at least every number in the ball; inf for NaN."""
    if ball.is_nan():
        return math.inf
    end = ball if ball.is_exact() else ball.upper()
    value = float(end)
    return value if arb(value) >= end else math.nextafter(value, math.inf)


def round_down(ball: arb) -> float:
    """A float that is at most every number in the ball; -inf for NaN."""
    return 0.0 - round_up(ball.neg(exact=True))


def _below(ball: arb) -> arb:
    return -INFINITY if ball.is_nan() else ball if ball.is_exact() else ball.lower()


def _above(ball: arb) -> arb:
    return INFINITY if ball.is_nan() else ball if ball.is_exact() else ball.upper()


@dataclass(frozen=True, slots=True)
class Interval:
    """The reals from `low` to `high`. Both are exact Arb numbers, and may be infinite."""

    low: arb
    high: arb

    @classmethod
    def of(cls, a: Any, b: Any = None) -> Interval:
        """The interval round a number or a ball, or from the bottom of `a` to the top of `b`."""
        return cls(_below(to_arb(a)), _above(to_arb(a if b is None else b)))

    def floats(self) -> tuple[float, float]:
        """The ends, rounded outward."""
        return round_down(self.low), round_up(self.high)

    def ball(self) -> arb:
        return self.low.union(self.high)

    def is_finite(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    def hull(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: Interval) -> Interval:
        """The common part of two enclosures of the same values."""
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __neg__(self) -> Interval:
        return Interval(self.high.neg(exact=True), self.low.neg(exact=True))

    def __abs__(self) -> Interval:
        if self.low >= 0:
            return self
        return -self if self.high <= 0 else Interval(_ZERO, self.hull(-self).high)

    def __add__(self, other: Interval) -> Interval:
        return Interval(_below(self.low + other.low), _above(self.high + other.high))

    def __sub__(self, other: Interval) -> Interval:
        return self + -other

    def __mul__(self, other: Interval) -> Interval:
        if self.low > 0 and other.low > 0:
            return Interval(_below(self.low * other.low), _above(self.high * other.high))
        corners = [
            _ZERO if a.is_zero() or b.is_zero() else a * b
            for a in (self.low, self.high)
            for b in (other.low, other.high)
        ]
        return Interval(min(map(_below, corners)), max(map(_above, corners)))

    def __truediv__(self, other: Interval) -> Interval:
        return self * other**-1

    def __pow__(self, exponent: int | Fraction) -> Interval:
        """A power that is not whole is defined for a base that is not negative."""
        if exponent == 1 or exponent == 0:
            return self if exponent else Interval(_ONE, _ONE)
        top, bottom = exponent.numerator, exponent.denominator
        if bottom == 1 and not self.low >= 0:
            if top % 2 == 0:
                return abs(self) ** top
            negative = -(Interval(max((-self).low, _ZERO), (-self).high) ** top)
            return negative.hull(Interval(_ZERO, self.high) ** top) if self.high > 0 else negative

        def power(end: arb) -> arb:
            if end <= 0 or end == INFINITY:
                return _ZERO if (end <= 0) == (top > 0) else INFINITY
            return end**top if bottom == 1 else end ** arb(fmpq(top, bottom))

        low, high = (self.low, self.high) if top > 0 else (self.high, self.low)
        return Interval(max(_below(power(low)), _ZERO), _above(power(high)))


LINE = Interval(-INFINITY, INFINITY)


def increasing(
    function: Callable[[arb], arb],
    domain: tuple[float, float] = (-math.inf, math.inf),
    values: Callable[[], tuple[Any, Any]] = lambda: (-math.inf, math.inf),
) -> Callable[[Interval], Interval]:
    """The enclosure of a function that rises through `values` as it crosses `domain`."""
    start, stop = map(arb, domain)

    def enclosure(x: Interval) -> Interval:
        limits = Interval.of(*values())
        low = _below(function(x.low)) if start < x.low < stop else limits.low
        high = _above(function(x.high)) if start < x.high < stop else limits.high
        if x.low == stop or x.high == start:
            return Interval.of(values()[x.low == stop]) if limits.is_finite() else limits
        return Interval(low, high).meet(limits)

    return enclosure


def _right_angles() -> tuple[arb, arb]:
    return -arb.pi() / 2, arb.pi() / 2


exp = increasing(arb.exp, values=lambda: (0, math.inf))
log = increasing(arb.log, (0, math.inf))
sinh = increasing(arb.sinh)
asinh = increasing(arb.asinh)
tanh = increasing(arb.tanh, values=lambda: (-1, 1))
atan = increasing(arb.atan, values=_right_angles)
asin = increasing(arb.asin, (-1, 1), _right_angles)
erf = increasing(arb.erf, values=lambda: (-1, 1))
_erfc_of_negative = increasing(lambda x: erfc_ball(-x), values=lambda: (0, 2))


def erfc_ball(x: arb) -> arb:
    """Far out, Arb's own erfc gives only an upper bound, so Kummer's U is used there."""
    if x > 10_000:
        return (-x * x).exp() * (x * x).hypgeom_u(0.5, 0.5) / arb.const_sqrt_pi()
    return x.erfc()


def erfc(x: Interval) -> Interval:
    return _erfc_of_negative(-x)


def cosh(x: Interval) -> Interval:
    return increasing(arb.cosh, values=lambda: (1, math.inf))(abs(x))


def cos(x: Interval) -> Interval:
    return _wave(x, arb.cos, 0)


def sin(x: Interval) -> Interval:
    return _wave(x, arb.sin, 0.5)


def _wave(x: Interval, function: Callable[[arb], arb], peak: float) -> Interval:
    """Between its ends the wave turns only at (peak + k) pi, where it is (-1)**k."""
    whole = Interval(-_ONE, _ONE)
    if not x.is_finite():
        return whole
    result = Interval.of(function(x.low)).hull(Interval.of(function(x.high)))
    turns = (x.ball() / arb.pi() - peak) / 2
    low = whole.low if (turns - 0.5).contains_integer() else result.low
    high = whole.high if turns.contains_integer() else result.high
    return Interval(low, high).meet(whole)


def besseli(order: int, x: Interval) -> Interval:
    """I_n of a whole order: odd and rising for odd n; else even, and rising from 0."""
    if order % 2:
        return increasing(lambda end: end.bessel_i(order))(x)
    floor = Interval(_ONE if order == 0 else _ZERO, INFINITY)
    return increasing(lambda end: end.bessel_i(order))(abs(x)).meet(floor)
