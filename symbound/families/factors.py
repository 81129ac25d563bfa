"""An expression as a fraction of polynomials in its exponentials, roots and other atoms."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache, reduce

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

_MAX_DEGREE = 24  # powers of one base whose ratio needs more count as unrelated atoms
_MAX_TERMS = 400

Power = tuple[sp.Expr, sp.Expr]  # a base and an exponent
Polynomial = tuple[tuple[tuple[int, ...], sp.Rational], ...]  # each term's degrees and coefficient


@dataclass(frozen=True)
class Factors:
    """scale * product of polynomial**power, where the polynomials are irreducible in `atoms`."""

    atoms: tuple[Power, ...]
    scale: sp.Rational
    monomial: tuple[int, ...]
    polynomials: tuple[tuple[Polynomial, int], ...]

    def powers(self, degrees: tuple[int, ...]) -> list[Power]:
        """A product of atoms, with one exponent for each base."""
        exponents = defaultdict(list)
        for (base, exponent), degree in zip(self.atoms, degrees, strict=True):
            if degree:
                exponents[base].append(exponent * degree)
        return [(base, sp.Add(*parts)) for base, parts in exponents.items()]

    def expression(self, polynomial: Polynomial) -> sp.Expr:
        terms = (
            sp.Mul(coefficient, *(base**exponent for base, exponent in self.powers(degrees)))
            for degrees, coefficient in polynomial
        )
        return sp.Add(*terms)

    def parts(self) -> list[Power]:
        """Every factor but the scale."""
        sums = [(self.expression(each), sp.Integer(power)) for each, power in self.polynomials]
        return self.powers(self.monomial) + sums

    def absorbed(self) -> Factors:
        """The same with an exponential moved into a sum where that removes it: 1/(1 + exp(-x))."""
        monomial, polynomials = list(self.monomial), list(self.polynomials)
        for k, (base, _) in enumerate(self.atoms):
            for j, (terms, power) in enumerate(polynomials):
                top = max(degrees[k] for degrees, _ in terms)
                if base is sp.E and top and monomial[k] + top * power == 0:
                    lowered = tuple(((*d[:k], d[k] - top, *d[k + 1 :]), c) for d, c in terms)
                    monomial[k], polynomials[j] = 0, (lowered, power)
        return Factors(self.atoms, self.scale, tuple(monomial), tuple(polynomials))


@lru_cache(maxsize=4096)
def factorise(expr: sp.Expr) -> Factors:
    """Cancel and factor; exp(2*x), exp(-x) and exp(x) are powers of one atom, as are roots."""
    multiples = defaultdict(set)
    for leaf in _leaves(expr):
        for key, multiple in _split(leaf):
            multiples[key].add(multiple)
    atoms: list[Power] = []
    places = {}
    for (base, rest), found in sorted(multiples.items(), key=lambda item: _atom_order(item[0])):
        unit = reduce(_common_unit, found, sp.S.Zero)
        for multiple in sorted(found):
            step = unit if max(map(abs, found)) <= _MAX_DEGREE * unit else abs(multiple)
            if (base, rest * step) not in atoms:
                atoms.append((base, rest * step))
            places[(base, rest), multiple] = atoms.index((base, rest * step)), int(multiple / step)
    ring = fmpq_mpoly_ctx.get(("x", max(len(atoms), 1)), "lex")
    one, generators = ring.constant(1), ring.gens()

    def raised(top: fmpq_mpoly, bottom: fmpq_mpoly, power: int) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        return (top**power, bottom**power) if power >= 0 else (bottom**-power, top**-power)

    def fraction(node: sp.Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if node.is_Rational:
            return ring.constant(fmpq(node.p, node.q)), one
        if _is_whole_power(node):
            return raised(*fraction(node.base), int(node.exp))
        if node.is_Add or node.is_Mul:
            parts = [fraction(argument) for argument in node.args]
        else:
            found = (places[item] for item in _split(node))
            parts = [raised(generators[index], one, power) for index, power in found]
        top, bottom = parts[0]
        for a, b in parts[1:]:
            top, bottom = (top * b + a * bottom if node.is_Add else top * a), bottom * b
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        if len(top) + len(bottom) > _MAX_TERMS or bottom.is_zero():
            raise OverflowError
        return top, bottom

    try:
        sides = fraction(expr)
    except OverflowError:
        return Factors(((expr, sp.S.One),), sp.S.One, (1,), ())
    scale, monomial, polynomials = fmpq(1), [0] * len(atoms), []
    for side, direction in zip(sides, (1, -1), strict=True):
        content, factors = side.factor()
        scale *= content**direction
        for factor, power in factors:
            terms = tuple(
                (tuple(map(int, degrees)), sp.Rational(int(c.p), int(c.q)))
                for degrees, c in factor.terms()
            )
            if len(terms) == 1:
                monomial[terms[0][0].index(1)] += direction * int(power)
            else:
                polynomials.append((terms, direction * int(power)))
    exact = sp.Rational(int(scale.p), int(scale.q))
    return Factors(tuple(atoms), exact, tuple(monomial), tuple(polynomials))


@lru_cache(maxsize=4096)
def _atom_order(key: Power) -> tuple:
    """An order on atoms that is the same in every run."""
    return key[0].sort_key(), key[1].sort_key()


def _common_unit(a: sp.Rational, b: sp.Rational) -> sp.Rational:
    return sp.Rational(sp.igcd(a.p, b.p), sp.ilcm(a.q, b.q))


def _is_whole_power(node: sp.Expr) -> bool:
    if not (node.is_Pow and node.exp.is_Integer):
        return False
    return abs(node.exp) <= _MAX_DEGREE


def _leaves(node: sp.Expr) -> set[sp.Expr]:
    if node.is_Add or node.is_Mul:
        return set().union(*map(_leaves, node.args))
    if _is_whole_power(node):
        return _leaves(node.base)
    return set() if node.is_Rational else {node}


@lru_cache(maxsize=4096)
def _split(leaf: sp.Expr) -> tuple[tuple[Power, sp.Rational], ...]:
    """A leaf as a product of (base**rest)**multiple."""
    base, exponent = leaf.as_base_exp()
    terms = sp.Add.make_args(exponent if exponent.is_Atom else sp.expand_mul(exponent, deep=False))
    return tuple(((base, rest), multiple) for multiple, rest in (t.as_coeff_Mul() for t in terms))
