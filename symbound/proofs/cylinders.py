"""The sign of a polynomial on a box, by cylindrical decomposition into open cells.

Over a connected set where their leading coefficients, discriminants and resultants do not vanish,
the real roots of polynomials in the last variable move without meeting each other or an end of its
range. So one point between each two roots, variable by variable, meets every region on which the
polynomial has one sign.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_poly

from symbound.proofs.algebra import need
from symbound.proofs.polynomials import Ends, as_line
from symbound.proofs.taylor import precision

_MAX_DEGREE = 24  # in a variable that is eliminated
_MAX_RESULTANT = 3_000  # coefficients
_MAX_ROOT_DEGREE = 250
_MAX_BITS = 2_000


def least_sign(p: fmpq_mpoly, box: Sequence[Ends]) -> int:
    """2 if p > 0 on the open box, 1 if p >= 0 at least, and 0 otherwise."""
    order = sorted(range(len(box)), key=lambda i: -p.degrees()[i])
    levels, pool = [], _factors([p])
    for place in reversed(order):
        own = [q for q in pool if q.degrees()[place] > 0]
        levels.append((place, own))
        pool = [q for q in pool if q.degrees()[place] == 0]
        if len(levels) < len(order):
            pool = _factors([*pool, *_project(own, place, box[place])])
    count = 0
    for point in _samples(levels[::-1], box, {}):
        count += 1
        if not p(*(point[i] for i in range(len(box)))) > 0:
            return 0
    return 2 if count == 1 else 1


def _factors(polynomials: list[fmpq_mpoly]) -> list[fmpq_mpoly]:
    found = (q / q.leading_coefficient() for p in polynomials for q, _ in p.factor()[1])
    return list({str(q): q for q in found}.values())


def _project(polynomials: list[fmpq_mpoly], place: int, ends: Ends) -> Iterator[fmpq_mpoly]:
    """An end at which an irreducible polynomial is zero throughout is its only root: harmless."""
    for p in polynomials:
        yield from (p.subs({place: end}) for end in ends if end is not None)
    # The resultant with the derivative is the discriminant times the leading coefficient.
    pairs = [(p, p.derivative(place)) for p in polynomials]
    for p, q in [*pairs, *itertools.combinations(polynomials, 2)]:
        m, n = (r.degrees()[place] for r in (p, q))
        degrees = [n * a + m * b for a, b in zip(p.degrees(), q.degrees(), strict=True)]
        del degrees[place]
        bits = (m + n) * max(c.height_bits() for r in (p, q) for c in r.coeffs())
        small = math.prod(d + 1 for d in degrees) <= _MAX_RESULTANT and bits <= _MAX_BITS
        need(small and max(m, n) <= _MAX_DEGREE, "the polynomial is too large")
        yield p.resultant(q, place)


def _samples(
    levels: list[tuple[int, list[fmpq_mpoly]]], box: Sequence[Ends], point: dict[int, fmpq]
) -> Iterator[dict[int, fmpq]]:
    if not levels:
        yield point
        return
    (place, polynomials), *rest = levels
    lines = [as_line(p.subs(dict(point.items())), place) for p in polynomials]
    for value in _between_roots(lines, *box[place]):
        yield from _samples(rest, box, point | {place: value})


def _between_roots(lines: list[fmpq_poly], low: fmpq | None, high: fmpq | None) -> list[fmpq]:
    """A point in each of the intervals into which the roots cut (low, high)."""
    ends = [end for end in (low, high) if end is not None]
    factors = [q / q.leading_coefficient() for p in lines for q, _ in p.factor()[1]]
    distinct = {str(q): q for q in [*factors, *(fmpq_poly([-end, 1]) for end in ends)]}.values()
    need(all(q.degree() <= _MAX_ROOT_DEGREE for q in distinct), "the polynomial is too large")
    for bits in (64, 512):
        with precision(bits):  # Arb gives a real root an imaginary part of exactly zero
            found: list[Any] = [root for q in distinct for root in q.complex_roots()]
            real = [z.real for z, _ in found if z.imag.is_zero()]
            roots = sorted((r.lower().fmpq(), r.upper().fmpq()) for r in real)
        if apart := all(a[1] < b[0] for a, b in itertools.pairwise(roots)):
            break
    need(apart, "two roots are too close")
    points = [_simple(a[1], b[0]) for a, b in itertools.pairwise(roots)]
    points += [fmpq(roots[0][0].floor() - 1), fmpq(roots[-1][1].ceil() + 1)] if roots else [fmpq(0)]
    return [x for x in points if (low is None or low < x) and (high is None or x < high)]


def _simple(low: fmpq, high: fmpq) -> fmpq:
    """A short dyadic number strictly between two others."""
    scale = 1
    while not (value := fmpq((low * scale).floor() + 1, scale)) < high:
        scale *= 2
    return value
