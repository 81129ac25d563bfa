"""How a Sum behaves as one variable tends to an end of its range, with the others fixed.

The variable is written as a + 1/X, b - 1/X or +-X, and X tends to infinity. An expansion is a Sum
plus O(m) for each m in a list of errors. It is written in scales: products of powers of X, of its
repeated logarithms, and of exponentials of scales that grow. Every truncation adds its remainder to
the errors, so nothing is concluded from a term that an error could hide.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    Operand,
    Stuck,
    Sum,
    Variable,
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
from symbound.proofs.polynomials import is_zero
from symbound.proofs.signs import is_nonzero, sign

_LADDER = tuple(Variable.between(f"#{k}", ZERO, None) for k in range(5))  # X, log X, log log X, ...
_LENGTHS = (2, 4, 8, 16, 28)  # of the series, tried in turn


@dataclass(frozen=True)
class Behaviour:
    """f is `value` times a positive scale, up to a vanishing share, if all `needs` are positive.

    The scale tends to infinity (`growth` 1), is 1 (`growth` 0), or tends to 0 (`growth` -1).
    `order` is k if the scale is exactly X**-k.
    """

    value: Sum
    growth: int | None
    order: Exponent | None
    needs: tuple[Sum, ...]


def leading_term(f: Sum, x: Variable, side: int) -> Behaviour:
    """The term that dominates at the low (-1) or high (1) end. Its value is never zero."""
    return _behaviour(f, x, side, _Expander.leading)


def limit(f: Sum, x: Variable, side: int) -> Behaviour:
    """The limit, with growth 0; or, where that is infinite, the leading term."""
    return _behaviour(f, x, side, _Expander.limit)


@lru_cache(maxsize=1 << 12)
def _behaviour(f: Sum, x: Variable, side: int, read: Callable) -> Behaviour:
    for length in _LENGTHS:
        expander = _Expander(x, side, length)
        try:
            scale, value = read(expander, expander.expand(f))
        except _TooShort:
            continue
        order = -dict(scale).get(_LADDER[0], 0) if set(dict(scale)) <= {_LADDER[0]} else None
        return Behaviour(fn.tidy(value), _growth(scale), order, tuple(expander.needs))
    raise Stuck("the behaviour at an end was not found")


class _TooShort(Exception):
    """The errors hide what was asked for."""


def _by_scale(f: Sum) -> dict[Monomial, Sum]:
    groups = f.collect(lambda atom: not atom.variables.isdisjoint(_LADDER))
    return {scale: c for scale, c in groups.items() if len(c.terms) == 1 or not is_zero(c)}


def _logarithm(scale: Monomial) -> Sum:
    need(all(atom != _LADDER[-1] for atom, _ in scale), "logarithms are nested too deeply")
    logs = (
        a.argument if a.kind == "exp" else single(_LADDER[_LADDER.index(a) + 1]) for a, _ in scale
    )
    return total(log * e for log, (_, e) in zip(logs, scale, strict=True))


@lru_cache(maxsize=1 << 15)
def _growth(scale: Monomial) -> int | None:
    """1 if it tends to infinity, -1 if to zero, 0 if it is 1, and None if that is not known."""
    if not scale:
        return 0
    if all(atom.kind != "exp" for atom, _ in scale):
        return 1 if scale[0][1] > 0 else -1
    terms = _by_scale(_logarithm(scale))  # each of these scales grows
    signs = {sign(terms[top]) for top in _largest(terms)}
    return 1 if signs == {2} else -1 if signs == {-2} else None


def _below(m: Monomial, n: Monomial) -> bool:
    """True only if m/n tends to zero."""
    return _growth(times(m, raised(n, -1))) == -1


def _largest(scales: Iterable[Monomial]) -> list[Monomial]:
    """Some of the scales, such that each of the others is below one of them."""
    kept: list[Monomial] = []
    for m in sorted(set(scales)):
        if not any(_below(m, n) for n in kept):
            kept = [n for n in kept if not _below(n, m)] + [m]
    return kept


@dataclass(frozen=True)
class _Series:
    terms: dict[Monomial, Sum]
    errors: tuple[Monomial, ...] = ()

    @classmethod
    def of(cls, f: Sum, errors: Iterable[Monomial] = ()) -> _Series:
        largest = _largest(errors)
        terms = _by_scale(f).items()
        visible = {m: c for m, c in terms if not any(m == e or _below(m, e) for e in largest)}
        return cls(visible, tuple(largest))

    def sum(self) -> Sum:
        return total(term(m) * c for m, c in self.terms.items())

    def size(self) -> list[Monomial]:
        return _largest([*self.terms, *self.errors])

    def __add__(self, other: _Series) -> _Series:
        return _Series.of(self.sum() + other.sum(), self.errors + other.errors)

    def __mul__(self, other: _Series | Sum) -> _Series:
        other = _Series.of(other) if isinstance(other, Sum) else other
        pairs = ((self, other), (other, self))
        errors = _largest(
            times(e, m) for a, b in pairs if a.errors for m in b.size() for e in a.errors
        )
        parts = (
            term(scale) * c * d
            for m, c in self.terms.items()
            for n, d in other.terms.items()
            for scale in [times(m, n)]
            if not any(scale == e or _below(scale, e) for e in errors)
        )
        return _Series.of(total(parts), errors)


class _Expander:
    def __init__(self, x: Variable, side: int, length: int) -> None:
        self.x, self.length = x, length
        self.needs: list[Sum] = []
        end = x.end(side)
        place = single(_LADDER[0]) * side if end is None else end - single(_LADDER[0], -1) * side
        self.atoms: dict[Atom, _Series] = {x: _Series.of(place)}
        self.powers: dict[tuple[Atom, Exponent], _Series] = {}

    def expand(self, f: Sum) -> _Series:
        parts = []
        for monomial, c in f.collect(lambda atom: self.x in atom.variables).items():
            part = _Series.of(c)
            if exponent := total(a.argument * e for a, e in monomial if a.kind == "exp"):
                part *= self.exp(self.expand(exponent))
            for atom, e in monomial:
                if atom.kind != "exp":
                    if (atom, e) not in self.powers:
                        self.powers[atom, e] = self.power(self.atom(atom), e)
                    part *= self.powers[atom, e]
            parts.append(part)
        return _Series.of(total(p.sum() for p in parts), [e for p in parts for e in p.errors])

    def atom(self, atom: Atom) -> _Series:
        if atom not in self.atoms:
            self.atoms[atom] = self.function(atom, self.expand(atom.argument))
        return self.atoms[atom]

    def leading(self, s: _Series) -> tuple[Monomial, Sum]:
        """The scale that is above all the others and the errors, and its coefficient."""
        top = s.size()
        if any(scale not in s.terms for scale in top):
            raise _TooShort
        need(len(top) == 1, "no term dominates at an end")
        value = s.terms[top[0]]
        if not is_nonzero(value):
            self.needs.append(value * orientation(value))
        return top[0], value

    def limit(self, s: _Series) -> tuple[Monomial, Sum]:
        if any(_growth(scale) == 1 for scale in s.terms):
            return self.leading(s)
        return (), self.split(s)[1]

    def split(self, s: _Series) -> tuple[Sum, Sum, _Series]:
        """The terms that grow, the constant, and the rest, which tends to zero."""
        need(all(_growth(scale) is not None for scale in s.terms), "a rate depends on a variable")
        if any(_growth(error) != -1 for error in s.errors):
            raise _TooShort
        large = total(term(m) * c for m, c in s.terms.items() if _growth(m) == 1)
        small = {m: c for m, c in s.terms.items() if _growth(m) == -1}
        return large, s.terms.get((), ZERO), _Series(small, s.errors)

    def taylor(self, coefficient: Callable[[int], Operand], small: _Series) -> _Series:
        """The sum of coefficient(k) * small**k, for a function that has this expansion at zero."""
        errors = [raised(scale, self.length) for scale in small.size()]
        result, power = _Series.of(number(coefficient(0)), errors), _Series.of(ONE, errors)
        for k in range(1, self.length if errors else 0):
            power = _Series.of((step := power * small).sum(), [*step.errors, *errors])
            result += power * number(coefficient(k))
        return result

    def relative(self, s: _Series) -> tuple[Monomial, Sum, _Series]:
        """(m, c, r) with s = c*m*(1 + r), where r tends to zero."""
        scale, c = self.leading(s)
        rest = _Series({m: d for m, d in s.terms.items() if m != scale}, s.errors)
        return scale, c, rest * (term(raised(scale, -1)) * fn.power(c, -1))

    def power(self, s: _Series, q: Exponent) -> _Series:
        if q.denominator == 1 and q > 0:
            half = self.power(s, q // 2) if q > 1 else _Series.of(ONE)
            return half * half * s if q % 2 else half * half
        if q > 0 and not s.terms:
            return _Series.of(ZERO, [raised(error, q) for error in s.errors])
        scale, c, rest = self.relative(s)
        factor = self.taylor(lambda k: math.prod(Fraction(q - j, j + 1) for j in range(k)), rest)
        return factor * (term(raised(scale, q)) * fn.power(c, q))

    def exp(self, s: _Series) -> _Series:
        large, constant, small = self.split(s)
        scales = []
        for monomial, c in large.terms.items():
            rung = next((k for k, y in enumerate(_LADDER) if k and monomial == ((y, 1),)), None)
            atom = _LADDER[rung - 1] if rung else Atom.of("exp", term(monomial))
            scales.append(single(atom, to_fraction(c)))
        factor = self.taylor(lambda k: Fraction(1, math.factorial(k)), small)
        return factor * (product(scales) * fn.exp(constant))

    def function(self, atom: Atom, u: _Series) -> _Series:
        if atom.kind == "base":
            return u
        if atom.kind == "abs":
            return u * number(orientation(self.leading(u)[1])) if u.terms else u
        if atom.kind == "log":
            scale, c, rest = self.relative(u)
            small = self.taylor(lambda k: Fraction((-1) ** (k + 1), k) if k else ZERO, rest)
            return small + _Series.of(fn.log(c) + _logarithm(scale))
        if not any(_growth(scale) == 1 for scale in u.terms):
            _, centre, small = self.split(u)
            return self.taylor(lambda k: _coefficient(atom.kind, atom.order, k, centre), small)
        if atom.kind in ("sin", "cos"):
            return _Series.of(ZERO, [()])
        side = orientation(self.leading(u)[1])
        value = self.at_infinity(atom, u * number(side))
        if side > 0 or (atom.kind == "besseli" and atom.order % 2 == 0):
            return value
        return value * -ONE + _Series.of(number(2 * (atom.kind == "erfc")))

    def at_infinity(self, atom: Atom, u: _Series) -> _Series:
        """The expansions of atan, erfc and besseli for a large positive argument."""
        inverse = self.power(u, -1)
        if atom.kind == "atan":
            rest = self.taylor(lambda k: -_coefficient("atan", 0, k, ZERO), inverse)
            return rest + _Series.of(PI * fn.HALF)
        if atom.kind == "erfc":  # exp(-u**2)/(u sqrt(pi)) * (1 - 1/(2u**2) + 1*3/(2u**2)**2 - ...)
            rest = self.taylor(
                lambda k: math.prod(Fraction(-2 * j - 1, 2) for j in range(k)), inverse * inverse
            )
            return rest * inverse * self.exp(u * u * -ONE) * fn.power(PI, -fn.HALF)
        square = 4 * atom.order**2  # exp(u)/sqrt(2 pi u) * (1 - (4n**2 - 1)/(8u) + ...)
        rest = self.taylor(
            lambda k: math.prod(Fraction((2 * j + 1) ** 2 - square, 8 * j + 8) for j in range(k)),
            inverse,
        )
        return rest * self.exp(u) * self.power(u * (PI * 2), -fn.HALF)


@lru_cache(maxsize=1 << 10)
def _coefficient(kind: str, order: int, k: int, centre: Sum) -> Sum:
    """The k-th Taylor coefficient of a function that is analytic on the whole line."""
    z = Variable.between("#z", None, None)
    f = single(Atom.of(kind, single(z), order))
    for _ in range(k):
        f = fn.derivative(f, z)
    return fn.substitute(f, {z: centre}) * Fraction(1, math.factorial(k))
