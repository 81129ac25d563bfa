"""Exact arithmetic on fractions of polynomials in atoms, such as exp(-eta) or erfcx(eta).

What cancels on paper cancels here, before anything is rounded. Every atom also carries its value at
one point, the probe. The values only steer: they say which term of a sum is the largest and which
sums still lose digits, and every result is an identity whatever they are.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import floor, gcd, lcm, prod
from operator import attrgetter
from typing import Any, NamedTuple

from flint import arb, fmpz, fmpz_mpoly_ctx

from symbound.kernels.balls import Unstable, ball
from symbound.kernels.series import Series

Number = Fraction | int
Monomial = tuple[tuple["Atom", Number], ...]
Terms = dict[Monomial, Number]

CANCELLATION = 8  # a sum this many times smaller than its terms is worth rewriting
ROUNDS = 9
_MOST_TERMS = 5000  # written at one probe
_MOST_FACTORED = 48  # the degree past which a polynomial is left whole


@dataclass(eq=False)
class Atom:
    """`sign` times a function of `args`, with the sign that makes it positive at the probe.

    A "sum" has its terms as `args`. `split(e)` gives the atom to the power e as a leading part
    and a small rest, where there is such a form.
    """

    index: int
    kind: str
    args: tuple[Any, ...]
    value: arb
    sign: int
    constant: bool
    split: Callable[[Number], Form] | None = None
    expansion: Expansion | None = None
    explicit: Form | None = None  # of a numerical root: an equal form that cannot overflow


class Expansion(NamedTuple):
    """An atom as factor * T_order(z), where z is small at the probe."""

    factor: Form
    series: Series
    order: int
    z: Form


@dataclass(frozen=True)
class Form:
    """A rational number times powers of atoms."""

    coefficient: Number
    monomial: Monomial = ()

    @classmethod
    def of(cls, coefficient: Number, powers: Iterable[tuple[Atom, Number]]) -> Form:
        exponents: dict[Atom, Number] = {}
        for atom, exponent in powers if coefficient else ():
            exponents[atom] = exponents[atom] + exponent if atom in exponents else exponent
        kept = []
        for atom in sorted(exponents, key=attrgetter("index")):
            exponent = exponents[atom]
            if atom.kind == "prime" and (whole := floor(exponent)):
                coefficient, exponent = coefficient * Fraction(atom.args[0]) ** whole, exponent % 1
            if exponent:
                kept.append((atom, exponent if type(exponent) is int else _plain(exponent)))
        return cls(_plain(coefficient), tuple(kept))

    def __mul__(self, other: Form | Number) -> Form:
        other = other if isinstance(other, Form) else Form(other)
        return Form.of(self.coefficient * other.coefficient, self.monomial + other.monomial)

    def __truediv__(self, other: Form) -> Form:
        return self * other**-1

    def __neg__(self) -> Form:
        return Form(-self.coefficient, self.monomial)

    def __pow__(self, n: int) -> Form:
        if n < 0 and not self.coefficient:
            raise Unstable
        base = Fraction(self.coefficient) if n < 0 else self.coefficient
        return Form.of(base**n, [(atom, exponent * n) for atom, exponent in self.monomial])

    @cached_property
    def value(self) -> arb:
        powers = (a.value ** (e if isinstance(e, int) else ball(e)) for a, e in self.monomial)
        return prod(powers, start=ball(self.coefficient)).mid()

    @property
    def size(self) -> float:
        return abs(float(self.value))

    @property
    def sign(self) -> int:
        return -1 if self.coefficient < 0 else 1

    @property
    def constant(self) -> bool:
        return all(atom.constant for atom, _ in self.monomial)

    @property
    def varying(self) -> Monomial:
        return tuple((atom, e) for atom, e in self.monomial if not atom.constant)


ONE = Form(1)


def _plain(number: Number) -> Number:
    return number.numerator if number.denominator == 1 else number


def single(atom: Atom, exponent: Number = 1) -> Form:
    return Form.of(1, [(atom, exponent)])


def largest(terms: Iterable[Form]) -> Form:
    return max(terms, key=lambda term: abs(term.value))


class Algebra:
    """The atoms at one probe, and sums of forms in them."""

    def __init__(self, rounds: int = ROUNDS) -> None:
        self._rounds = rounds  # how often the atoms of one sum may be split
        self._atoms: dict[tuple, Atom] = {}
        self._settled: dict[Atom, Form] = {}
        self._written = 0

    def atom(
        self,
        kind: str,
        args: tuple[Any, ...],
        value: arb | float,
        split: Callable[[Number], Form] | None = None,
        constant: bool = True,
    ) -> Form:
        """The function `kind` of `args`. Here `split` gives powers of the function's size."""
        if (kind, args) not in self._atoms:
            value = arb(value).mid()
            if not value.is_finite() or value == 0:
                raise Unstable
            constant = constant and all(a.constant for a in args if isinstance(a, Form))
            self._atoms[kind, args] = Atom(
                len(self._atoms),
                kind,
                args,
                abs(value),
                1 if value > 0 else -1,
                constant,
                None if constant else split,
            )
        atom = self._atoms[kind, args]
        return single(atom) * atom.sign

    def primes(self, number: Number) -> Monomial:
        """A positive rational as powers of primes; large factors are left whole."""
        found = []
        for integer, side in ((number.numerator, 1), (number.denominator, -1)):
            for prime, count in fmpz(integer).factor_smooth(12):
                self.atom("prime", (int(prime),), arb(prime))
                found.append((self._atoms["prime", (int(prime),)], side * int(count)))
        return tuple(found)

    def add(self, *forms: Form) -> Form:
        """The sum over a common denominator, with the numerator factored."""
        forms = tuple(form for form in forms if form.coefficient)
        if len(forms) < 2:
            return forms[0] if forms else Form(0)
        common = _common(forms)
        reciprocal = common**-1
        terms = self.expand(*(form * reciprocal for form in forms))
        if len(terms) < 2:
            return common * terms[0] if terms else Form(0)
        content = _common(terms)
        reciprocal = content**-1
        factors = _factor([term * reciprocal for term in terms])
        return prod((self._sum(factor) ** n for factor, n in factors), start=common * content)

    def expand(self, *forms: Form) -> list[Form]:
        """The terms of the sum of `forms`, with whole positive powers of sums multiplied out."""
        pending, done = _collect(forms), []
        while pending:
            sums = [a for form in pending for a, e in form.monomial if a.kind == "sum" and e >= 1]
            if not sums:
                break
            atom, products = max(sums, key=lambda a: a.index), []
            for form in pending:
                if dict(form.monomial).get(atom, 0) >= 1:
                    rest = form * single(atom, -1)
                    products += [rest * term for term in atom.args]
                elif any(a.kind == "sum" and e >= 1 for a, e in form.monomial):
                    products.append(form)
                else:
                    done.append(form)
            self._written += len(products)
            if self._written > _MOST_TERMS:
                raise Unstable
            pending = _collect(products)
        return _collect(done + pending)

    def _sum(self, terms: list[Form]) -> Form:
        if len(terms) == 1:
            return terms[0]
        terms.sort(key=lambda term: [(atom.index, e) for atom, e in term.monomial])
        value = sum((term.value for term in terms), arb(0)).mid()
        if value == 0:
            value = terms[0].value * arb(2) ** -1000
        sign = 1 if value > 0 else -1
        return self.atom("sum", tuple(term * sign for term in terms), value * sign) * sign

    def settle(self, form: Form, done: int = 0) -> Form:
        """The same form, in which no sum loses digits at the probe if that can be helped."""
        result = Form(form.coefficient)
        for atom, exponent in form.monomial:
            if atom.kind == "sum" and isinstance(exponent, int):
                if atom not in self._settled:
                    self._settled[atom] = self._settle(atom, done)
                result *= self._settled[atom] ** exponent
            else:
                result *= single(atom, exponent)
        return result

    def _settle(self, atom: Atom, done: int) -> Form:
        loss = _loss(atom)
        if loss < CANCELLATION or done == self._rounds:
            return single(atom)
        large = [term for term in atom.args if abs(term.value) > 2 * atom.value]
        if rationalised := self._rationalise(atom, large):
            return self.settle(rationalised, done + 1)
        culprits = [a for term in large for a, _ in term.monomial if a.split]
        exact = [t.value for t in atom.args if not any(a.split for a, _ in t.monomial)]
        if not culprits or abs(sum(exact, arb(0)) - atom.value) < atom.value / 2:
            return single(atom)  # what cancels is numbers that happen to be close
        better = self.collapse(atom, culprits) or self.substitute(atom.args, culprits)
        result = self.settle(better, done + 1)
        return result if 2 * worst_loss(result) < loss else single(atom)

    def _rationalise(self, atom: Atom, large: list[Form]) -> Form | None:
        """a + b sqrt(c) as (a**2 - b**2 c) / (a - b sqrt(c)), if the latter sum does not cancel."""
        for power in dict.fromkeys(pair for term in large for pair in term.monomial):
            if power[0].kind in ("sum", "symbol") and 2 * power[1] == 1:
                conjugate = self.add(*(-t if power in t.monomial else t for t in atom.args))
                if worst_loss(conjugate) < CANCELLATION:
                    return self.add(*self.expand(single(atom) * conjugate)) / conjugate
        return None

    def collapse(self, atom: Atom, culprits: list[Atom]) -> Form | None:
        """The sum with some of its terms joined in a new series, if any can be."""
        raise NotImplementedError

    def substitute(self, terms: Iterable[Form], atoms: Iterable[Atom]) -> Form:
        """The sum of the terms, with each of the atoms split."""
        terms = list(terms)
        for atom in dict.fromkeys(atoms):
            assert atom.split
            exponents = [dict(term.monomial).get(atom, 0) for term in terms]
            root = lcm(*(exponent.denominator for exponent in exponents))
            unit = _plain(Fraction(gcd(*(int(e * root) for e in exponents)), root))
            ratio = atom.split(unit) / single(atom, unit)
            powers = {e: ratio ** (e // unit) for e in set(exponents)}
            terms = [term * powers[e] for term, e in zip(terms, exponents, strict=True)]
        return self.add(*terms)

    def sharpen(self, form: Form) -> Form:
        """The same form, in which terms that tend to the same limit have become one, where that
        leaves one term clearly the largest: 4 - exp(u) is 3 - expm1(u) for a small u."""
        result = Form(form.coefficient)
        for atom, exponent in form.monomial:
            factor = single(atom, exponent)
            if atom.kind == "sum" and isinstance(exponent, int) and self._rivalry(atom) > 0.02:
                large = [term for term in atom.args if abs(term.value) > atom.value / 64]
                if culprits := [a for term in large for a, _ in term.monomial if a.split]:
                    split = self.settle(self.substitute(atom.args, culprits))
                    left = (self._rivalry(a) for a, _ in split.monomial if a.kind == "sum")
                    if max(left, default=0) < self._rivalry(atom) / 4:
                        factor = split**exponent
            result *= factor
        return result

    def _rivalry(self, atom: Atom) -> float:
        """The other terms of a sum, as a share of the dominant one."""
        return abs(float(atom.value / self.dominant(atom).value) - 1)

    def dominant(self, atom: Atom) -> Form:
        """The largest term of a sum, together with those that differ from it by a constant."""
        top = largest(atom.args).varying
        return self.add(*(term for term in atom.args if term.varying == top))

    def leading(self, form: Form, rounds: int = ROUNDS) -> Form:
        """The leading term of a form, in atoms that cannot be split."""
        form = self.sharpen(form)
        result = Form(form.coefficient)
        for atom, exponent in form.monomial:
            if atom.constant or not rounds or not isinstance(exponent, int):
                result *= single(atom, exponent)
            elif atom.kind == "sum":
                result *= self.leading(self.dominant(atom), rounds - 1) ** exponent
            elif atom.split:
                result *= self.leading(self.settle(atom.split(exponent)), rounds - 1)
            else:
                result *= single(atom, exponent)
        return result


def _loss(atom: Atom) -> float:
    """The factor by which a sum magnifies the errors of its terms."""
    return float(sum((abs(term.value) for term in atom.args), arb(0)) / atom.value)


def worst_loss(form: Form) -> float:
    return max((_loss(atom) for atom, _ in form.monomial if atom.kind == "sum"), default=1)


def _collect(forms: Iterable[Form]) -> list[Form]:
    terms: Terms = defaultdict(int)
    for form in forms:
        terms[form.monomial] += form.coefficient
    return [Form(_plain(c), monomial) for monomial, c in terms.items() if c]


def _common(forms: Iterable[Form]) -> Form:
    """The greatest common factor, which leaves whole coefficients and no negative powers."""
    coefficients = [form.coefficient for form in forms]
    tables = [dict(form.monomial) for form in forms]
    atoms = dict.fromkeys(atom for table in tables for atom in table)
    scale = Fraction(
        gcd(*(c.numerator for c in coefficients)), lcm(*(c.denominator for c in coefficients))
    )
    return Form.of(scale, ((a, min(table.get(a, 0) for table in tables)) for a in atoms))


def _factor(terms: list[Form]) -> list[tuple[list[Form], int]]:
    """The irreducible factors of a polynomial, with their multiplicities."""
    tables = [dict(term.monomial) for term in terms]
    atoms = list(dict.fromkeys(atom for table in tables for atom in table))
    roots = [lcm(*(table.get(atom, 0).denominator for table in tables)) for atom in atoms]
    rows = [
        tuple(int(table.get(atom, 0) * root) for atom, root in zip(atoms, roots, strict=True))
        for table in tables
    ]
    if max(map(max, rows)) > _MOST_FACTORED or (len(rows) == 2 and gcd(*rows[0], *rows[1]) == 1):
        return [(terms, 1)]
    ring = fmpz_mpoly_ctx.get(("a", len(atoms)), "lex")
    polynomial = ring.from_dict({r: int(t.coefficient) for r, t in zip(rows, terms, strict=True)})
    scale, factors = polynomial.factor()

    def term(row: tuple, coefficient: Any) -> Form:
        exponents = (Fraction(int(e), root) for e, root in zip(row, roots, strict=True))
        return Form.of(int(coefficient), zip(atoms, exponents, strict=True))

    found = [([term(*item) for item in f.to_dict().items()], int(n)) for f, n in factors]
    return [([Form(int(scale))], 1), *found]
