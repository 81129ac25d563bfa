"""Functions of Sums, substitution and derivatives.

Each function takes for granted that its value is defined on the whole box. The caller proves that.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType

from flint import fmpq, fmpz

from symbound.proofs.algebra import (
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Stuck,
    Sum,
    Variable,
    exact,
    gather,
    need,
    number,
    product,
    raised,
    single,
    term,
    times,
    to_fraction,
    total,
)
from symbound.proofs.numeric import orientation
from symbound.proofs.polynomials import factorise, is_zero
from symbound.proofs.signs import POSITIVE, is_nonzero, sign

HALF = Fraction(1, 2)
LARGE_POWER = 200  # a larger one is kept as exp(q*log(u)), and not multiplied out
_MAX_EXPONENT_BITS = 4_000
_MAX_BESSEL_ORDER = 50


def lone_atom(g: Sum) -> Atom | None:
    return g.atoms[0] if len(g.atoms) == 1 and g.terms == {((g.atoms[0], 1),): 1} else None


def _primes(c: fmpq) -> list[tuple[Sum, int]]:
    """|c| as a product of powers; a large factor may be left composite."""
    parts = ((abs(c.p), 1), (c.q, -1))
    return [(number(int(p)), side * int(k)) for n, side in parts for p, k in _factors(n)]


def _factors(n: fmpz) -> list[tuple[fmpz, int]]:
    if n.bit_length() <= 64:
        return n.factor()
    found: list[tuple[fmpz, int]] = []
    for p in (2, 3, 5, 7, 11, 13):
        part = n.gcd(fmpz(p) ** n.bit_length())
        found, n = found + part.factor(), n // part
    return found + (n.factor() if n.bit_length() <= 64 else [(n, 1)])


def _raise(g: Sum, e: Exponent) -> Sum:
    """g**e, for g that is never negative."""
    if e.denominator == 1 and e >= 0:
        return g ** int(e)
    if (value := g.rational) is not None:
        need(value > 0, "a root of a number that is not positive")
        return product(single(Atom.of("base", p), k * e) for p, k in _primes(g.terms[()]))
    return single(lone_atom(g) or Atom.of("base", g), e)


def _signed(g: Sum, k: Exponent, s: int) -> Sum:
    """(s*g)**k, where s is the sign of g."""
    if k.denominator == 1 and (atom := lone_atom(g)):
        return single(atom, k) * (s if k % 2 else 1)
    return _raise(g * s, k)


@lru_cache(maxsize=1 << 14)
def power(f: Sum, q: Exponent) -> Sum:
    if q.denominator == 1 and q >= 0:
        return f ** int(q)
    c, factors = factorise(f)
    if c == 0:
        need(q > 0, "a division by zero")
        return ZERO
    signs = [POSITIVE * orientation(g) if q < 0 or k < 0 else _known_sign(g, k) for g, k in factors]
    # If each factor of odd power keeps one sign, the root is taken factor by factor. If not, only
    # factors that never vanish may be taken out: where one does, the others can have any sign.
    apart = all(s or k % 2 == 0 for s, (_, k) in zip(signs, factors, strict=True))
    overall, parts, rest = 1 if c > 0 else -1, [], []
    for s, (g, k) in zip(signs, factors, strict=True):
        if not (apart or abs(s) == POSITIVE):
            rest.append(_raise(g, k))
        elif s == 0:
            parts.append(single(Atom.of("abs", g), k * q))
        else:
            parts.append(_signed(g, k * q, 1 if s > 0 else -1))
            overall *= -1 if s < 0 and k % 2 else 1
    if q.denominator == 1:
        return product(parts) * number(overall / abs(c)) ** int(-q)
    if rest:
        parts.append(_raise(product(rest) * overall, q))
    else:
        need(overall > 0, "a root of a negative number")
    return product(parts) * _raise(number(abs(c)), q)


def _known_sign(g: Sum, k: Exponent) -> int:
    return sign(g) if k.denominator == 1 else max(sign(g), 1)


def divide(f: Sum, g: Sum) -> Sum:
    return f * power(g, -1)


def absolute(f: Sum) -> Sum:
    if s := sign(f):
        return f if s > 0 else -f
    c, factors = factorise(f)
    parts = [number(abs(c))]
    for g, k in factors:
        s = orientation(g) if k < 0 else 1 if k % 2 == 0 else _known_sign(g, k)
        parts.append(_signed(g, k, 1 if s > 0 else -1) if s else single(Atom.of("abs", g), k))
    return product(parts)


def tidy(f: Sum) -> Sum:
    """f in lowest terms."""
    if not any(atom.kind == "base" for atom in f.atoms):
        return ZERO if is_zero(f) else f
    c, factors = factorise(f)
    parts = (g ** int(k) if k.denominator == 1 and k > 0 else power(g, k) for g, k in factors)
    return _proper(product(parts) * c)


@lru_cache(maxsize=1 << 13)
def log(f: Sum) -> Sum:
    c, factors = factorise(f)
    need(c != 0, "a logarithm of zero")
    parts = [single(Atom.of("log", p)) * k for p, k in _primes(c)]
    for g, k in factors:
        atom = lone_atom(g)
        if atom and atom.kind == "exp":
            parts.append(atom.argument * k)
        elif atom and atom.kind == "abs":
            parts.append(log(atom.argument * orientation(atom.argument)) * k)
        else:
            parts.append(single(Atom.of("log", g * orientation(g))) * k)
    return total(parts)


@lru_cache(maxsize=1 << 13)
def exp(f: Sum) -> Sum:
    parts = []
    for monomial, c in sorted(_proper(f).terms.items()):
        need(c.height_bits() <= _MAX_EXPONENT_BITS, "an exponent is too long")
        atom, q = lone_atom(term(monomial)), exact(to_fraction(c))
        if atom and atom.kind == "log" and -LARGE_POWER <= q <= LARGE_POWER:
            parts.append(power(atom.argument, q))
        else:
            parts.append(single(Atom.of("exp", term(monomial)), q))
    return product(parts)


def _proper(f: Sum) -> Sum:
    """Divide out denominators that are linear in one power v, as in p/(p - 1) = 1 + 1/(p - 1).

    Then related arguments have atoms in common, and v occurs once, which suits enclosures.
    """
    for base in f.atoms:
        g = base.argument
        if base.kind != "base" or not g.atoms or any(a.kind == "base" for a in g.atoms):
            continue
        *others, v = g.collect(g.atoms[-1].__eq__)
        if others == [()] and (c := g.terms.get(v)):
            parts = []
            for monomial, d in f.terms.items():
                part = Sum({monomial: d})
                if (base, -1) in monomial and v[0] in monomial:  # v = (g - rest)/c
                    top = times(monomial, raised(v, -1))
                    part = term(times(top, ((base, 1),))) - term(top) * (g - term(v) * c)
                    part *= d / c
                parts.append(part)
            f = total(parts)
    return f


def _faces_left(u: Sum) -> bool:
    """Picks one of u and -u, the negative one if that is evident."""
    return bool(u) and (sign(u) or u.terms[max(u.terms)]) < 0


def _wave(kind: str, u: Sum) -> Sum:
    """sin(u) or cos(u), after quarter turns and the sign of u are taken out."""
    u = tidy(u)
    turns = 2 * to_fraction(u.terms.get(next(iter(PI.terms)), fmpq(0)))
    quarters = math.floor(turns) + (kind == "cos")
    u = u - PI * Fraction(math.floor(turns), 2)
    flip, cosine = -1 if quarters % 4 >= 2 else 1, quarters % 2 == 1
    for share, square in ((0, 0), (Fraction(1, 6), 1), (Fraction(1, 4), 2), (Fraction(1, 3), 3)):
        if u == PI * share:
            return power(number(Fraction(4 - square if cosine else square, 4)), HALF) * flip
    if _faces_left(u):
        u, flip = -u, flip if cosine else -flip
    if (atom := lone_atom(u)) and atom.kind == "atan":
        return power(1 + atom.argument**2, -HALF) * (ONE if cosine else atom.argument) * flip
    return single(Atom.of("cos" if cosine else "sin", u)) * flip


def sin(u: Sum) -> Sum:
    return _wave("sin", u)


def cos(u: Sum) -> Sum:
    return _wave("cos", u)


def atan(u: Sum) -> Sum:
    if _faces_left(u := tidy(u)):
        return -atan(-u)
    if u and not u.variables:
        for square, share in ((Fraction(1, 3), 6), (1, 4), (3, 3)):
            if is_zero(u * u - square) and sign(u) > 0:
                return PI * Fraction(1, share)
    return single(Atom.of("atan", u)) if u else ZERO


def erfc(u: Sum) -> Sum:
    if _faces_left(u := tidy(u)):
        return 2 - single(Atom.of("erfc", -u))
    return single(Atom.of("erfc", u)) if u else ONE


def besseli(order: int, u: Sum) -> Sum:
    order, u = abs(order), tidy(u)
    need(order <= _MAX_BESSEL_ORDER, f"besseli is handled up to order {_MAX_BESSEL_ORDER}")
    if not u:
        return number(int(order == 0))
    flip = -1 if _faces_left(u) else 1
    return single(Atom.of("besseli", u * flip, order)) * flip**order


def rebuild(f: Sum, replace: Callable[[Atom, Sum], Sum | None]) -> Sum:
    """f with atoms replaced from the inside out; `replace(atom, new argument)` may give None."""
    values: dict[Atom, Sum] = {}

    def value(atom: Atom, e: Exponent) -> Sum:
        if atom not in values:
            u = whole(atom.argument)
            new = replace(atom, u) if atom.variables else None
            if new is None and atom.kind == "exp":
                return exp(u * e)
            values[atom] = apply(atom, u) if new is None else new
        return power(values[atom], e)

    def whole(g: Sum) -> Sum:
        return total(product(value(*p) for p in monomial) * c for monomial, c in g.terms.items())

    return whole(f)


def apply(atom: Atom, u: Sum) -> Sum:
    """The function of this atom, at another argument."""
    if atom.kind in ("variable", "pi"):
        return single(atom)
    if atom.kind == "besseli":
        return besseli(atom.order, u)
    return u if atom.kind == "base" else _FUNCTIONS[atom.kind](u)


_FUNCTIONS: Mapping[str, Callable[[Sum], Sum]] = MappingProxyType(
    {"exp": exp, "log": log, "abs": absolute, "sin": sin, "cos": cos, "atan": atan, "erfc": erfc}
)


def substitute(f: Sum, values: Mapping[Variable, Sum]) -> Sum:
    """f at values that lie inside the ranges of the variables that they replace."""
    return rebuild(f, lambda atom, _: values.get(atom))  # type: ignore[call-overload]


@lru_cache(maxsize=1 << 13)
def derivative(f: Sum, x: Variable) -> Sum:
    """The derivative, if every Sum of `radicands(f, x)` is positive."""
    parts = []
    for atom in f.atoms:
        if x in atom.variables:
            lowered = ((atom, -1),) if atom.kind != "exp" else ()
            terms = ((m, c, dict(m).get(atom, 0)) for m, c in f.terms.items())
            outer = gather(
                (times(m, lowered), c * fmpq(e.numerator, e.denominator)) for m, c, e in terms if e
            )
            inner = ONE if atom == x else _slope(atom) * derivative(atom.argument, x)
            parts.append(outer * inner)
    return total(parts)


def _slope(atom: Atom) -> Sum:
    """The derivative of an atom by its argument; for exp, divided by the atom."""
    u = atom.argument
    match atom.kind:
        case "exp" | "base":
            return ONE
        case "log":
            return power(u, -1)
        case "sin":
            return cos(u)
        case "cos":
            return -sin(u)
        case "atan":
            return power(1 + u * u, -1)
        case "erfc":
            return exp(-u * u) * power(PI, -HALF) * -2
        case "besseli" if is_nonzero(u):
            return besseli(atom.order - 1, u) - divide(single(atom), u) * atom.order
        case "besseli":
            return (besseli(atom.order - 1, u) + besseli(atom.order + 1, u)) * HALF
    raise Stuck("Abs has no derivative")


def radicands(f: Sum, x: Variable) -> list[Sum]:
    """Where these are positive, an f without Abs is analytic in x."""
    roots = {a for a, e in f.powers() if e.denominator > 1 and x in a.variables and a.kind != "exp"}
    return [single(atom) for atom in sorted(roots)]
