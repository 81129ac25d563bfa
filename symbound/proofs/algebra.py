"""The expressions that proofs are about: sums of products of rational powers of atoms.

A variable carries its range, an open interval, so an expression knows the box that it lives on.
Every `Sum` is defined, and so continuous, on all of its box. In particular an atom with a negative
exponent is never zero there, and one with a fractional exponent is never negative.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from symbound.symbolic.syntax import MAX_BITS

MAX_PRODUCTS = 200_000  # of terms, in one multiplication


class Stuck(Exception):
    """A rule does not apply, or an expression is past what can be handled."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Stuck(reason)


class Atom(str):
    """A variable, pi, or a function of a Sum. Its text identifies it, and orders it among others.

    The kinds of function are exp (of a monomial), log, abs, sin, cos, atan, erfc, besseli (of a
    whole `order`) and base: a Sum that is never negative, kept whole under a root or a division.
    """

    kind: str
    argument: Sum
    order: int
    variables: frozenset[Variable]

    @classmethod
    def of(cls, kind: str, argument: Sum, order: int = 0) -> Atom:
        atom = Atom(f"{kind}{order or ''}({argument.key})")
        atom.kind, atom.argument, atom.order = kind, argument, order
        atom.variables = argument.variables
        return atom


class Variable(Atom):
    """A real variable between two constants; None stands for an infinite end."""

    name: str
    low: Sum | None
    high: Sum | None

    @classmethod
    def between(cls, name: str, low: Sum | None, high: Sum | None) -> Variable:
        x = cls(f"${name}[{';'.join('' if end is None else end.key for end in (low, high))}]")
        x.kind, x.argument, x.order, x.variables = "variable", ZERO, 0, frozenset([x])
        x.name, x.low, x.high = name, low, high
        return x

    def end(self, side: int) -> Sum | None:
        """The low end for side -1, and the high end for side 1."""
        return self.low if side < 0 else self.high


Exponent = int | Fraction
Monomial = tuple[tuple[Atom, Exponent], ...]


class Sum:
    """Rational multiples of monomials. It is never changed once made; it is false if empty."""

    def __init__(self, terms: dict[Monomial, fmpq]) -> None:
        self.terms = terms

    @cached_property
    def key(self) -> str:
        parts = (
            f"{c}" + "".join(f"*{atom}^{e}" for atom, e in monomial)
            for monomial, c in sorted(self.terms.items())
        )
        return "+".join(parts) or "0"

    @cached_property
    def atoms(self) -> list[Atom]:
        """The atoms of its monomials, in order; not those inside them."""
        return sorted({atom for monomial in self.terms for atom, _ in monomial})

    @cached_property
    def variables(self) -> frozenset[Variable]:
        return frozenset().union(*(atom.variables for atom in self.atoms))

    @property
    def rational(self) -> Fraction | None:
        """Its value, if it has no atoms."""
        return None if self.atoms else to_fraction(self.terms.get((), fmpq(0)))

    @property
    def bits(self) -> int:
        """The length of its longest coefficient."""
        return max((c.height_bits() for c in self.terms.values()), default=0)

    def powers(self) -> Iterator[tuple[Atom, Exponent]]:
        """Every power of an atom in it, at any depth."""
        yield from sorted({power for monomial in self.terms for power in monomial})
        for atom in self.atoms:
            yield from atom.argument.powers()

    def collect(self, chosen: Callable[[Atom], object]) -> dict[Monomial, Sum]:
        """The coefficient of each monomial in the chosen atoms."""
        inside = set(filter(chosen, self.atoms))
        groups: dict[Monomial, dict[Monomial, fmpq]] = {}
        for monomial, c in self.terms.items():
            part = tuple(power for power in monomial if power[0] in inside)
            groups.setdefault(part, {})[tuple(p for p in monomial if p[0] not in inside)] = c
        return {part: Sum(groups[part]) for part in sorted(groups)}

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sum) and self.terms == other.terms

    def __repr__(self) -> str:
        return self.key

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Operand) -> Sum:
        return total((self, number(other)))

    def __sub__(self, other: Operand) -> Sum:
        return self + number(other) * -1

    def __rsub__(self, other: Operand) -> Sum:
        return -self + other

    def __neg__(self) -> Sum:
        return self * -1

    def __mul__(self, other: Operand) -> Sum:
        if not isinstance(other, Sum):
            scale = fmpq(other.numerator, other.denominator)
            return Sum({m: c * scale for m, c in self.terms.items()} if scale else {})
        if self is ONE or other is ONE:
            return other if self is ONE else self
        need(len(self.terms) * len(other.terms) <= MAX_PRODUCTS, "an expression has too many terms")
        pairs = other.terms.items()
        return gather((times(m, n), c * d) for m, c in self.terms.items() for n, d in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, k: int) -> Sum:
        """A whole power that is not negative."""
        if k <= 1:
            need(k >= 0, "a negative power needs a base that is never zero")
            return self if k else ONE
        need((self.bits - 1) * k <= 8 * MAX_BITS, "a power gives a number that is too long")
        need(len(self.terms) < 2 or k <= 1000, "a power has too many terms")
        half = self ** (k // 2)
        return half * half * self if k % 2 else half * half


Operand = Sum | int | Fraction | fmpq
ZERO, ONE = Sum({}), Sum({(): fmpq(1)})


def to_fraction(c: fmpq) -> Fraction:
    return Fraction(int(c.p), int(c.q))


def exact(e: Exponent) -> Exponent:
    """An exponent as an int where it is whole."""
    return e.numerator if e.denominator == 1 else e


def number(value: Operand) -> Sum:
    return value if isinstance(value, Sum) else ONE if value == 1 else ONE * value


def single(atom: Atom, exponent: Exponent = 1) -> Sum:
    return term(((atom, exact(exponent)),) if exponent else ())


def term(monomial: Monomial) -> Sum:
    return gather([(monomial, fmpq(1))])


def total(parts: Iterable[Sum]) -> Sum:
    return _merge(itertools.chain.from_iterable(part.terms.items() for part in parts))


def product(parts: Iterable[Sum]) -> Sum:
    return math.prod(parts, start=ONE)


def times(m: Monomial, n: Monomial) -> Monomial:
    if not (m and n):
        return m or n
    exponents = dict(m)
    for atom, e in n:
        exponents[atom] = exact(exponents[atom] + e) if atom in exponents else e
    return tuple(sorted(power for power in exponents.items() if power[1]))


def raised(m: Monomial, k: Exponent) -> Monomial:
    return tuple((atom, exact(e * k)) for atom, e in m) if k else ()


def gather(terms: Iterable[tuple[Monomial, fmpq]]) -> Sum:
    """The sum of terms, with whole powers of a base and even powers of an abs multiplied out."""
    return _merge(pair for monomial, c in terms for pair in _expand(monomial, c))


def _expand(monomial: Monomial, c: fmpq) -> Iterable[tuple[Monomial, fmpq]]:
    for atom, e in monomial:
        if atom.kind == "base" and (e >= 1 or (e < 0 and not atom.argument.atoms)):
            whole = math.floor(e)
        elif atom.kind == "abs" and e >= 2:
            whole = 2 * (e // 2)
        else:
            continue
        base = atom.argument if whole > 0 else number(1 / atom.argument.terms[()])
        return (Sum({times(monomial, ((atom, -whole),)): c}) * base ** abs(whole)).terms.items()
    return ((monomial, c),)


def _merge(terms: Iterable[tuple[Monomial, fmpq]]) -> Sum:
    merged: dict[Monomial, fmpq] = {}
    size = 0
    for monomial, c in terms:  # each monomial is hashed once, unless it is met again
        before = merged.setdefault(monomial, c)
        if len(merged) == size:
            merged[monomial] = before + c
            if not before + c:
                del merged[monomial]
        size = len(merged)
    return Sum(merged)


PI = single(Atom.of("pi", ZERO))
