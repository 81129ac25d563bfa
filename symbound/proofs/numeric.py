"""Values of a Sum on Arb: over a box, as a Taylor series, and at one point of its box."""

import zlib
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, arb_series

from symbound.proofs import intervals, taylor
from symbound.proofs.algebra import Atom, Exponent, Stuck, Sum, Variable, number
from symbound.proofs.intervals import INFINITY, Interval, to_arb
from symbound.proofs.taylor import precision

BITS = 192
Box = Mapping[Variable, Interval]


def _evaluate(f: Sum, inputs: Mapping[Variable, Any], lift: Callable, apply: Callable) -> Any:
    """`lift` makes a value of a ball; `apply(atom, argument, exponent)` is an atom's power."""
    arguments: dict[Atom, Any] = dict(inputs.items())
    powers: dict[tuple[Atom, Exponent], Any] = {}

    def value(g: Sum) -> Any:
        result = None
        for monomial, c in sorted(g.terms.items()):
            part = lift(arb(c))
            for power in monomial:
                if power not in powers:
                    atom, e = power
                    if atom not in arguments:
                        arguments[atom] = (
                            lift(arb.pi()) if atom.kind == "pi" else value(atom.argument)
                        )
                    powers[power] = apply(atom, arguments[atom], e)
                part = part * powers[power]
            result = part if result is None else result + part
        return lift(arb(0)) if result is None else result

    return value(f)


def _on_interval(atom: Atom, u: Interval, e: Exponent) -> Interval:
    if atom.kind == "exp":
        return intervals.exp(u * Interval.of(e))
    if atom.kind == "besseli":
        u = intervals.besseli(atom.order, u)
    elif atom.kind == "base":
        u = u.meet(Interval(arb(0), INFINITY))
    elif atom.kind not in ("variable", "pi"):
        u = abs(u) if atom.kind == "abs" else getattr(intervals, atom.kind)(u)
    return u**e


def _on_series(atom: Atom, u: arb_series, e: Exponent) -> arb_series:
    if atom.kind == "exp":
        return (u * to_arb(e)).exp()
    if atom.kind == "besseli":
        u = taylor.besseli(atom.order, u)
    elif atom.kind in ("sin", "cos", "atan"):
        u = getattr(u, atom.kind)()
    elif atom.kind in ("abs", "log", "erfc"):
        u = taylor.absolute(u) if atom.kind == "abs" else getattr(taylor, atom.kind)(u)
    return taylor.power(u, e)


def over(f: Sum, box: Box) -> Interval:
    """The values of f on the part of the box that lies in its own."""
    return _evaluate(f, box, Interval.of, _on_interval)


def series(f: Sum, box: Box, x: Variable, terms: int) -> list[arb]:
    """Taylor coefficients in x, on the whole box. Raises Undefined unless f is analytic on it."""
    inputs = {y: taylor.constant(box[y].ball(), terms) for y in box}
    inputs[x] = taylor.variable(box[x].ball(), terms)
    found = _evaluate(f, inputs, lambda c: taylor.constant(c, terms), _on_series)
    return taylor.coefficients(found, terms)


def span(x: Variable) -> Interval:
    low = -INFINITY if x.low is None else over(x.low, {}).low
    return Interval(low, INFINITY if x.high is None else over(x.high, {}).high)


@lru_cache(maxsize=1 << 14)
def bounds(f: Sum) -> Interval:
    """The values of f on its box."""
    with precision(BITS):
        return over(f, {x: span(x) for x in f.variables})


def inner_point(x: Variable) -> Sum:
    """A point of the range that is unlikely to be special."""
    share = Fraction(300 + zlib.crc32(x.name.encode()) % 397, 1009)
    if x.low is not None:
        return x.low + (share if x.high is None else (x.high - x.low) * share)
    return number(share) if x.high is None else x.high - share


@lru_cache(maxsize=1 << 14)
def sign_at_point(f: Sum) -> int:
    """The sign of f at one point of its box, or 0 if Arb cannot tell it from zero."""
    for bits in (64, 512, 4096, 1 << 15):
        with precision(bits):
            value = over(f, {x: over(inner_point(x), {}) for x in f.variables})
        if value.low > 0 or value.high < 0:
            return 1 if value.low > 0 else -1
        if bits > 512 and f.variables:
            break
    return 0


def orientation(f: Sum) -> int:
    """The sign of an f that is never zero. Being continuous on a box, it has only one."""
    if sign := sign_at_point(f):
        return sign
    raise Stuck("a value cannot be told from zero")
