"""Atoms that are series in something small, and sums of them that become one series."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import floor, gcd, lcm
from typing import Any

from symbound.kernels import runtime
from symbound.kernels.algebra import ONE, Algebra, Atom, Expansion, Form, Monomial, Number, single
from symbound.kernels.balls import Unstable
from symbound.kernels.series import Factor, Series, Term, combine, remainder

SMALL = 0.3  # a series is split only for an argument below this
_TINY = 1e-5


class Expansions(Algebra):
    """If `eager`, a tiny argument is taken out of expm1, log1p and the like at once, so that it
    can meet other factors before it underflows."""

    def __init__(self, rounds: int, eager: bool) -> None:
        super().__init__(rounds)
        self._eager = eager

    def power(self, x: Form, exponent: Number) -> Form:
        raise NotImplementedError

    def through(self, build: Callable[[], Form]) -> Callable[[Number], Form]:
        """The `split` of an atom whose function equals what `build` gives."""

        def split(exponent: Number) -> Form:
            form = build()
            return self.power(form * form.sign, exponent)

        return split

    def expands(self, form: Form, expansion: Expansion) -> Form:
        """Note the expansion of a function that `atom` has just made."""
        ((atom, _),) = form.monomial
        atom.expansion = expansion._replace(factor=expansion.factor * atom.sign)
        return form

    def tail(self, of: Series, z: Form, order: int = 0) -> Form:
        """The remainder T_order(z) of a series."""
        if (table := remainder(of, order)) is None:
            raise Unstable

        def build() -> Form:
            later = next((k for k in range(order + 1, of.known) if of.coefficient(k)), None)
            if later is None:
                raise Unstable
            ratio = of.coefficient(later) / of.coefficient(order)
            return self.add(ONE, z ** (later - order) * self.tail(of, z, later) * ratio)

        value = runtime._horner(float(z.value), table.coefficients)
        found = self.atom("series", (table, z, of), value, self.through(build))
        return self.expands(found, Expansion(ONE, of, order, z))

    def head(
        self, name: str, args: tuple[Form, ...], value: Any, of: Series, z: Form, factor: Form
    ) -> Form:
        """A function that is factor * S(z), for a series S that is of use only if z is small."""
        if z.size > min(of.high, SMALL) or z.constant:
            return self.atom(name, args, value) if factor.coefficient else factor
        if (self._eager and z.size < _TINY) or any(a.kind == "invert" for a, _ in z.monomial):
            return factor * self.tail(of, z)
        found = self.atom(name, args, value, self.through(lambda: factor * self.tail(of, z)))
        return self.expands(found, Expansion(factor, of, 0, z))

    def collapse(self, atom: Atom, culprits: list[Atom]) -> Form | None:
        """Terms that differ only in series in one small quantity s become a single series."""
        arguments = [a.expansion.z for a in culprits if a.expansion]
        for s in dict.fromkeys(map(_primitive, arguments)):
            groups: dict[Monomial, list[tuple[Form, Term]]] = defaultdict(list)
            for term in atom.args:
                rest, entry = _separate(term, s)
                groups[rest].append((term, entry))
            joined = [self._join(Form(1, rest), s, group) for rest, group in groups.items()]
            if any(joined):
                pairs = zip(joined, groups.values(), strict=True)
                kept = ([one] if one else [term for term, _ in group] for one, group in pairs)
                return self.add(*(term for terms in kept for term in terms))
        return None

    def _join(self, rest: Form, s: Form, group: list[tuple[Form, Term]]) -> Form | None:
        terms = [term for _, term in group]
        steps = [factor.step for term in terms for factor in term[2]]
        values: list[Any] = [term.value for term, _ in group]
        if not steps or sum(abs(value) for value in values) < 4 * abs(sum(values)):
            return None
        least = min(k for _, k, _ in terms)
        step = gcd(*steps, *(k - least for _, k, _ in terms))
        reduced = tuple(
            (c, (k - least) // step, tuple(replace(f, step=f.step // step) for f in factors))
            for c, k, factors in terms
        )
        z = s**step
        signed = any(e % 2 == 1 and a.kind != "exp" for a, e in z.varying)
        if (found := combine(reduced, signed)) is None:
            return None
        first, order, series = found
        return rest * s**least * z**order * self.tail(series, z) * first


def _primitive(z: Form) -> Form:
    """The monomial of z, or the root of it that still has whole exponents."""
    exponents = [e for a, e in z.monomial if a.kind != "prime"]
    if lcm(*(e.denominator for e in exponents)) > 1 or len(exponents) < len(z.monomial):
        return Form(1, z.monomial)
    root = gcd(*map(int, exponents))
    return Form.of(1, [(atom, e // root) for atom, e in z.monomial])


def _order_in(form: Form, s: Form) -> Fraction:
    atom, exponent = s.varying[0]
    return Fraction(dict(form.monomial).get(atom, 0)) / exponent


def _separate(term: Form, s: Form) -> tuple[Monomial, Term]:
    """A term as a rational, a power of s, series in s, and the rest."""
    factors = []
    for atom, exponent in term.monomial:
        if atom.expansion and isinstance(exponent, int):
            factor, series, order, z = atom.expansion
            step = _order_in(z, s)
            if step > 0 and step.denominator == 1 and not (scale := z / s ** int(step)).monomial:
                factors.append(
                    Factor(series, order, Fraction(scale.coefficient), int(step), exponent)
                )
                term = term * (factor / single(atom)) ** exponent
    power = floor(_order_in(term, s))
    term = term / s**power
    return term.monomial, (Fraction(term.coefficient), power, tuple(factors))
