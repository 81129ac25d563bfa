"""Signs that are evident without search, from the ranges of the atoms.

A sign is 2 (positive on the whole box), 1 (never negative), -1, -2, or 0 (not known).
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from flint import arb, fmpq

from symbound.proofs.algebra import (
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    Sum,
    Variable,
    single,
    total,
)
from symbound.proofs.numeric import bounds, sign_at_point
from symbound.proofs.polynomials import Ends, Polynomial, is_zero, sign_inside, together

POSITIVE, NONNEGATIVE = 2, 1


@lru_cache(maxsize=1 << 15)
def sign(f: Sum) -> int:
    if not f.variables:
        return NONNEGATIVE if is_zero(f) else POSITIVE * sign_at_point(f)
    best = 0
    for method in (_by_terms, _by_interval, _as_polynomial):
        best = max(best, method(f), key=abs)
        if abs(best) == POSITIVE:
            break
    return best


def is_positive(f: Sum) -> bool:
    return sign(f) == POSITIVE


def is_nonzero(f: Sum) -> bool:
    return abs(sign(f)) == POSITIVE


def _product(signs: Iterable[int]) -> int:
    result = POSITIVE
    for s in signs:
        result = min(abs(result), abs(s)) * (1 if result * s > 0 else -1)
    return result


def _by_terms(f: Sum) -> int:
    signs = [_of_monomial(monomial) * (1 if c > 0 else -1) for monomial, c in f.terms.items()]
    return max(signs) if min(signs) > 0 else min(signs) if max(signs) < 0 else 0


def _by_interval(f: Sum) -> int:
    values = bounds(f)
    if values.low >= 0:
        return POSITIVE if values.low > 0 else NONNEGATIVE
    return -POSITIVE if values.high < 0 else -NONNEGATIVE if values.high <= 0 else 0


def _of_monomial(monomial: Monomial) -> int:
    return _product(_of_power(atom, e) for atom, e in monomial)


def _of_power(atom: Atom, e: Exponent) -> int:
    if e < 0:  # so the atom is never zero
        return POSITIVE * (sign_at_point(single(atom)) if e % 2 == 1 else 1)
    s = _of_atom(atom)
    return s if e % 2 == 1 else max(abs(s), NONNEGATIVE)


@lru_cache(maxsize=1 << 13)
def _of_atom(atom: Atom) -> int:
    u = atom.argument
    if isinstance(atom, Variable):
        if atom.low is not None and sign(atom.low) > 0:
            return POSITIVE
        return -POSITIVE if atom.high is not None and sign(-atom.high) > 0 else 0
    if atom.kind in ("pi", "exp", "erfc") or (atom.kind == "besseli" and atom.order == 0):
        return POSITIVE
    if atom.kind in ("sin", "cos"):
        return _of_sine(u + PI * Fraction(atom.kind == "cos", 2))
    if atom.kind == "log":
        return sign(u - 1)
    if atom.kind == "atan" or (atom.kind == "besseli" and atom.order % 2):
        return sign(u)
    return max(abs(sign(u)), NONNEGATIVE)  # abs, base, and besseli of an even order


def _of_sine(u: Sum) -> int:
    low, high = bounds(u).floats()
    if not high - low < 100:
        return 0
    k = math.floor((low / 2 + high / 2) / math.pi)
    inside = min(sign(u - PI * k), sign(PI * (k + 1) - u))
    return max(inside, 0) * (-1 if k % 2 else 1)


def _as_polynomial(f: Sum) -> int:
    """Take the atoms as independent variables, each in its range."""
    common, rest = together(f)
    if not rest:
        return NONNEGATIVE
    if not (outer := _of_monomial(common)) or not rest.variables:
        return outer and _product([outer, sign(rest)])
    found = _of_polynomial(rest)
    if not found and (moved := _to_rational_ends(rest)) != rest:
        found = _of_polynomial(moved) if moved.atoms else sign(moved)
    return _product([outer, found])


def _to_rational_ends(f: Sum) -> Sum:
    """Measure each variable that has an irrational end from that end, outside functions only."""
    for x in f.atoms:
        if isinstance(x, Variable) and any(end and end.atoms for end in (x.low, x.high)):
            parts = [(dict(m).get(x, 0), c) for m, c in f.collect(x.__eq__).items()]
            if all(e in range(25) for e, _ in parts):
                bounded = x.low is not None and x.high is not None
                s = single(Variable.between(f"{x.name}'", ZERO, ONE if bounded else None))
                if x.low is not None:
                    value = x.low + (s if x.high is None else (x.high - x.low) * s)
                elif x.high is not None:
                    value = x.high - s
                f = total(c * value ** int(e) for e, c in parts)
    return f


def _of_polynomial(f: Sum) -> int:
    if not (polynomial := Polynomial.of(f)):
        return 0
    box, avoided = ranges(polynomial)
    return sign_inside(polynomial.value, box) * (POSITIVE if avoided else NONNEGATIVE)


def ranges(polynomial: Polynomial) -> tuple[list[Ends], bool]:
    """Rational bounds on the variables of a polynomial, and whether none is ever attained."""
    pairs = zip(polynomial.atoms, polynomial.steps, strict=True)
    ends = [[_end(atom, step, side) for side in (-1, 1)] for atom, step in pairs]
    return [(low[0], high[0]) for low, high in ends], all(end[1] for pair in ends for end in pair)


@lru_cache(maxsize=1 << 13)
def _end(atom: Atom, step: Exponent, side: int) -> tuple[fmpq | None, bool]:
    """A rational bound on one side of atom**step, and whether the bound is never attained."""
    if isinstance(atom, Variable) and step == 1 and (end := atom.end(side)) and not end.atoms:
        return end.terms[()], True
    values = bounds(Sum({((atom, step),): fmpq(1)}))
    value = values.low if side < 0 else values.high
    if not value.is_finite() or abs(value) > arb(2.0**500):
        return (None, True) if value * side > 0 else (fmpq(-side * 2**499), True)
    if value.is_integer() and abs(value) < 100 and values.low < values.high:
        return value.fmpq(), _avoids(atom, step, int(value.fmpq()))
    rounded = fmpq(*float(value).as_integer_ratio()) if abs(value) > 2.0**-500 else fmpq(0)
    if rounded == 0 and value * side < 0:
        return rounded, True
    return rounded + side * (abs(rounded) / 2**50 or fmpq(1, 2**499)), True


def _avoids(atom: Atom, step: Exponent, value: int) -> bool:
    """True only if atom**step never equals `value`, which bounds it."""
    if value == 0:
        return abs(_of_atom(atom)) == POSITIVE
    if isinstance(atom, Variable):  # a power of it has no extreme other than 0 inside its range
        return True
    if atom.kind == "base" and step.numerator == 1:
        return is_nonzero(atom.argument - value**step.denominator)
    if atom.kind in ("sin", "cos") and abs(value) == 1:
        return abs(_of_sine(atom.argument + PI * Fraction(atom.kind == "sin", 2))) == POSITIVE
    if atom.kind == "erfc" and (step, value) == (1, 2):
        return True
    one_at_zero = atom.kind in ("exp", "erfc", "besseli") and atom.order == 0
    return one_at_zero and value == 1 and is_nonzero(atom.argument)
