"""Sums as polynomials in their atoms: common denominators, factors and exact signs, on FLINT."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from symbound.proofs.algebra import (
    Atom,
    Exponent,
    Monomial,
    Stuck,
    Sum,
    exact,
    gather,
    need,
    raised,
    single,
    term,
    times,
    total,
)

Ends = tuple[fmpq | None, fmpq | None]  # of an open range; None is infinite

_MAX_DENOMINATORS = 24
_MAX_DEGREE = 200
_MAX_TERMS = 3_000
_MAX_COEFFICIENTS = 30_000  # of a polynomial that has been moved to the positive orthant
_MAX_STURM = 20_000  # degree times bits of the coefficients


@lru_cache(maxsize=1 << 14)
def together(f: Sum) -> tuple[Monomial, Sum]:
    """(m, g) with f = m*g. Unless it would be too large, g has no negative exponent and no atom
    common to its terms."""
    try:
        return _together(f)
    except Stuck:
        return (), f


def _together(f: Sum) -> tuple[Monomial, Sum]:
    common: Monomial = ()
    while f:
        exponents = [dict(monomial) for monomial in f.terms]
        lowest = ((atom, min(e.get(atom, 0) for e in exponents)) for atom in f.atoms)
        if content := tuple(power for power in lowest if power[1]):
            need(sum(a.kind == "base" for a, _ in content) <= _MAX_DENOMINATORS, "too large")
            common, inverse = times(common, content), raised(content, -1)
            f = gather((times(monomial, inverse), c) for monomial, c in f.terms.items())
        elif (reduced := _pythagoras(f)) is not f:
            f = reduced
        else:
            break
    return common, f


def is_zero(f: Sum) -> bool:
    """True only if f is zero everywhere."""
    return not together(f)[1]


def _pythagoras(f: Sum) -> Sum:
    """Where a sine and its cosine both occur, remove the squares of one."""
    for cosine in f.atoms:
        if cosine.kind == "cos" and (sine := Atom.of("sin", cosine.argument)) in f.atoms:
            even = all(dict(monomial).get(sine, 0) % 2 == 0 for monomial in f.terms)
            gone, kept = (sine, cosine) if even else (cosine, sine)
            parts = [(dict(m).get(gone, 0), c) for m, c in f.collect(gone.__eq__).items()]
            if any(e >= 2 for e, _ in parts):
                square = 1 - single(kept, 2)
                return total(c * single(gone, e % 2) * square ** (e // 2) for e, c in parts)
    return f


@dataclass(frozen=True)
class Polynomial:
    """A polynomial whose i-th variable stands for atoms[i]**steps[i]."""

    value: fmpq_mpoly
    atoms: list[Atom]
    steps: list[Exponent]

    @classmethod
    def of(cls, f: Sum) -> Polynomial | None:
        """None if f has a negative exponent, or is too large."""
        rows = [dict(monomial) for monomial in f.terms]
        steps: list[Exponent] = []
        for atom in f.atoms:
            exponents = [row[atom] for row in rows if atom in row]
            scale = math.lcm(*(e.denominator for e in exponents))
            step = Fraction(math.gcd(*(int(e * scale) for e in exponents)), scale)
            steps.append(1 if scale == 1 and max(exponents) <= _MAX_DEGREE else exact(step))
            large = max(exponents) > _MAX_DEGREE * steps[-1] or len(rows) > _MAX_TERMS
            if large or min(exponents) < 0:
                return None
        pairs = list(zip(f.atoms, steps, strict=True))
        degrees = [tuple(row.get(atom, 0) // step for atom, step in pairs) for row in rows]
        ring = fmpq_mpoly_ctx.get(("g", len(pairs)))
        return cls(
            ring.from_dict(dict(zip(degrees, f.terms.values(), strict=True))), f.atoms, steps
        )

    def to_sum(self, value: fmpq_mpoly) -> Sum:
        def monomial(degrees: Sequence[int]) -> Monomial:
            powers = zip(self.atoms, self.steps, degrees, strict=True)
            return tuple((atom, exact(step * int(k))) for atom, step, k in powers if k)

        return gather((monomial(degrees), c) for degrees, c in value.terms())


@lru_cache(maxsize=1 << 14)
def factorise(f: Sum) -> tuple[fmpq, tuple[tuple[Sum, Exponent], ...]]:
    """(c, ((g, k), ...)) with f = c * product of g**k.

    A factor with a negative k is never zero, and one with a fractional k is never negative.
    """
    common, rest = together(f)
    if not rest:
        return fmpq(0), ()
    exponents: dict[Sum, Exponent] = {}
    for atom, e in common:
        g = term(((atom, 1),))
        exponents[g] = exponents.get(g, 0) + e
    if not rest.atoms:
        scale, found = rest.terms[()], []
    elif polynomial := Polynomial.of(rest):
        scale, factors = polynomial.value.factor()
        found = [(polynomial.to_sum(g), int(k)) for g, k in factors]
    else:
        scale, found = fmpq(1), [(rest, 1)]
    for g, k in found:
        if -g in exponents:
            g, scale = -g, scale * (-1) ** k
        exponents[g] = exponents.get(g, 0) + k
    pairs = ((g, exact(k)) for g, k in exponents.items() if k)
    return scale, tuple(sorted(pairs, key=lambda pair: pair[0].key))


def sign_inside(p: fmpq_mpoly, box: Sequence[Ends]) -> int:
    """1 or -1 if p has that sign throughout an open box, and 0 if that is not shown.

    Each range is mapped onto (0, oo), and denominators are cleared. Then coefficients of one sign
    settle it, and in one variable Sturm's count of the positive roots does.
    """
    if math.prod(int(d) + 1 for d in p.degrees()) > _MAX_COEFFICIENTS:
        return 0
    ring = p.context()
    for place, (low, high) in enumerate(box):
        inputs = list(ring.gens())
        x = inputs[place]
        if low is not None and high is not None:  # x = low + (high - low)/(1 + s)
            p = p.compose(*inputs[:place], low + (high - low) * x, *inputs[place + 1 :])
            top = p.degrees()[place]
            p = ring.from_dict(
                {(*d[:place], top - d[place], *d[place + 1 :]): c for d, c in p.terms()}
            )
            inputs[place] = 1 + x
        elif low is not None:
            inputs[place] = low + x
        elif high is not None:
            inputs[place] = high - x
        else:
            halves = ([*box[:place], half, *box[place + 1 :]] for half in _HALVES)
            left, right = (sign_inside(p, [_POSITIVE] * place + half[place:]) for half in halves)
            middle = sign_inside(
                p.subs({place: 0}), [_POSITIVE] * (place + 1) + [*box[place + 1 :]]
            )
            return left if left == middle == right else 0
        p = p.compose(*inputs)
    signs = {1 if c > 0 else -1 for c in p.coeffs()}
    if len(signs) == 2 and len(box) == 1:
        line = as_line(p, 0)
        if line.degree() * line.numer().height_bits() <= _MAX_STURM and not _positive_roots(line):
            return 1 if line(1) > 0 else -1
    return signs.pop() if len(signs) == 1 else 0


_POSITIVE = (fmpq(0), None)
_HALVES = ((None, fmpq(0)), _POSITIVE)


def as_line(p: fmpq_mpoly, place: int) -> fmpq_poly:
    """A polynomial in which only one variable occurs."""
    coefficients = {int(degrees[place]): c for degrees, c in p.terms()}
    return fmpq_poly([coefficients.get(k, 0) for k in range(p.degrees()[place] + 1)])


def _positive_roots(p: fmpq_poly) -> int:
    while p[0] == 0:
        p = p.right_shift(1)
    chain = [p, p.derivative()]
    while chain[-1].degree() > 0 and (rest := chain[-2] % chain[-1]) != 0:
        chain.append(-rest / abs(rest.leading_coefficient()))

    def changes(values: list[fmpq]) -> int:
        return sum(a != b for a, b in itertools.pairwise(v > 0 for v in values if v))

    return changes([q[0] for q in chain]) - changes([q.leading_coefficient() for q in chain])
