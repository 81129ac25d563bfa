"""Guesses at the exact points and curves where a Sum vanishes. The rules check whatever is used."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache

from flint import arb

from symbound.proofs import functions as fn
from symbound.proofs import samples
from symbound.proofs.algebra import ONE, PI, ZERO, Stuck, Sum, Variable, number, single, term
from symbound.proofs.claims import gaps
from symbound.proofs.descent import dips, golden, lowest
from symbound.proofs.polynomials import factorise, together
from symbound.proofs.signs import is_nonzero, is_positive

Cut = tuple[Variable, Sum]  # the set where the variable equals a value in the others


def hard_factors(f: Sum) -> list[Sum]:
    """The factors that may vanish."""
    return [g for g, k in factorise(f)[1] if k > 0 and g.variables and not is_nonzero(g)]


@lru_cache(maxsize=1 << 12)
def cuts(f: Sum, depth: int = 2) -> list[Cut]:
    """Where to split the box so that f vanishes on the cut, simplest first.

    Where such a curve leaves the box, the cut is where it does so.
    """
    found: list[Cut] = []
    for g in hard_factors(f):
        for x in sorted(g.variables):
            for c in roots(g, x):
                sides = [set(samples.signs(gap)) for gap in gaps(x, c)]
                if all(1 in side for side in sides):
                    leaving = [gap for gap, s in zip(gaps(x, c), sides, strict=True) if -1 in s]
                    if not leaving:
                        found.append((x, c))
                    elif depth:
                        found += cuts(leaving[0], depth - 1)
    return sorted(dict.fromkeys(found), key=lambda cut: (len(cut[1].variables), len(cut[1].key)))


@lru_cache(maxsize=1 << 12)
def roots(f: Sum, x: Variable) -> list[Sum]:
    """Values of x, in the other variables, at which f seems to be zero."""
    candidates = _guesses(x, sorted(f.variables - {x}))
    with contextlib.suppress(Stuck):
        candidates += solve(f, x)
    for atom, _ in f.powers():
        if x in atom.argument.variables and atom.kind != "exp":
            with contextlib.suppress(Stuck):
                candidates += solve(atom.argument - int(atom.kind == "log"), x)
    found = _vanishing(f, x, candidates)
    if len(f.variables) == 1:
        found += _vanishing(
            f, x, [c for point in _numeric_zeros(f, x) for c in identify(point)], found
        )
    return found


def _guesses(x: Variable, others: list[Variable]) -> list[Sum]:
    found = [number(c) for c in (0, 1, fn.HALF, -1, 2)]
    for y in map(single, others):
        found += [y, -y, 1 - y] + ([fn.power(y, -1)] if is_nonzero(y) else [])
    for y, z in itertools.combinations(map(single, others), 2):
        found += [(y + z) * fn.HALF, y * z, y + z, -y - z]
    return found


def _vanishing(
    f: Sum, x: Variable, candidates: list[Sum], known: list[Sum] | None = None
) -> list[Sum]:
    """The candidates, one for each value, that make f zero at a few points."""
    others = sorted(f.variables - {x})
    rows = [
        [u + 0.37 * i * (-1) ** k for i in range(len(others))]
        for k, u in enumerate((-0.8, 0.3, 1.1))
    ]
    points = samples.points_at(others, rows)
    seen, found = [points.values(c) for c in known or []], []
    for c in dict.fromkeys(candidates):
        column = points.values(c)
        if any(all(map(arb.overlaps, column, other, strict=True)) for other in seen):
            continue
        values = [
            v for v in samples.Points({**points.columns, x: column}).values(f) if v.is_finite()
        ]
        if values and all(v.contains(0) and v.rad() < 1e-30 for v in values):
            seen.append(column)
            found.append(c)
    return found


def plain_zeros(f: Sum) -> Iterator[dict[Variable, Sum]]:
    """The points with plain coordinates, such as (1, 1), where f does not seem positive."""
    variables = sorted(f.variables)
    options = [[c for c in _guesses(x, []) if all(map(is_positive, gaps(x, c)))] for x in variables]
    for row in itertools.islice(itertools.product(*options), 125):
        point = dict(zip(variables, row, strict=True))
        if not samples.value_at(f, {x: arb(c.terms.get((), 0)) for x, c in point.items()}) > 0:
            yield point


def inner_zeros(f: Sum) -> Iterator[dict[Variable, Sum]]:
    """Exact points inside the box where f seems to be zero: plain ones, then numerical minima."""
    yield from plain_zeros(f)
    for point in lowest(f, 1):
        if abs(samples.value_at(f, point)) < 1e-12:
            options = [itertools.islice(identify(float(value)), 1) for value in point.values()]
            for row in itertools.product(*options):
                yield dict(zip(point, row, strict=True))


def solve(f: Sum, x: Variable) -> list[Sum]:
    """Formal solutions of f = 0, where f is linear or quadratic in one monomial that holds x."""
    parts = together(f)[1].collect(lambda atom: x in atom.variables)
    constant = parts.pop((), ZERO)
    terms = [(term(monomial), c) for monomial, c in parts.items()]
    if len(terms) == 1 and constant:
        return _invert(terms[0][0], fn.divide(-constant, terms[0][1]), x)
    if len(terms) == 1 or x in (common := term(together(f)[0])).variables and not terms:
        return _invert(terms[0][0] if terms else common, ZERO, x)
    if len(terms) == 2 and not constant:
        return _invert(fn.divide(terms[0][0], terms[1][0]), fn.divide(-terms[1][1], terms[0][1]), x)
    for (linear, b), (square, a) in itertools.permutations(terms, 2) if len(terms) == 2 else ():
        if linear * linear == square and samples.one_sign(gap := b * b - a * constant * 4) > 0:
            values = (fn.divide(fn.power(gap, fn.HALF) * s - b, a * 2) for s in (1, -1))
            return [c for value in values for c in _invert(linear, value, x)]
    return []


def _invert(monomial: Sum, value: Sum, x: Variable) -> list[Sum]:
    if len(monomial.terms) != 1:
        return []
    (powers,) = monomial.terms
    if all(atom.kind == "exp" for atom, _ in powers):
        return solve(fn.log(monomial) - fn.log(value), x) if samples.one_sign(value) > 0 else []
    if len(powers) > 1:
        return []
    ((atom, e),) = powers
    if e == 1 or not value:
        targets = [value]
    elif samples.one_sign(value) > 0:
        targets = [root := fn.power(value, 1 / Fraction(e)), -root]
    else:
        return []
    if atom == x:
        return targets
    if atom.kind not in ("log", "base", "abs"):
        return []
    return solve(atom.argument - (fn.exp(targets[0]) if atom.kind == "log" else targets[0]), x)


def _numeric_zeros(f: Sum, x: Variable) -> list[float]:
    """Where a function of one variable changes sign or has a local minimum of its size."""
    grid = samples.scatter((x,))
    places, values = grid.columns[x], grid.values(f)

    def size(point: arb) -> arb:
        return abs(samples.value_at(f, {x: point}))

    found = []
    for i in [i for i in range(len(values) - 1) if values[i] * values[i + 1] < 0][:4]:
        found.append(golden(size, places[i], places[i + 1], 64))
    for i in dips(list(map(abs, values)))[:3]:
        if values[i - 1] * values[i + 1] > 0 and values[i] * values[i + 1] > 0:
            rough = golden(size, places[i - 1], places[i + 1], 12)
            if size(rough) * 100 < abs(values[i - 1] + values[i + 1]):
                found.append(golden(size, places[i - 1], places[i + 1], 64))
    return [float(point) for point in found]


def identify(value: float) -> Iterator[Sum]:
    """Simple exact numbers within about 1e-10 of a float."""
    if not abs(value) < 1e12:
        return
    side = 1 if value > 0 else -1
    forms: list[tuple[float, Callable[[Sum], Sum]]] = [
        (value, lambda r: r),
        (value / math.pi, lambda r: PI * r),
        (value * value, lambda r: fn.power(r, fn.HALF) * side),
        (value**3 * side, lambda r: fn.power(r, Fraction(1, 3)) * side),
        (math.exp(min(value, 50)), fn.log),
        (math.log(abs(value) or 1), lambda r: fn.exp(r) * side),
    ]
    for image, back in forms:
        ratio = Fraction(image).limit_denominator(1000)
        if (
            abs(ratio - image) < 1e-10
            and abs(ratio.numerator) < 10**4
            and (ratio or image == value)
        ):
            yield back(ONE * ratio)


def simple_between(low: arb, high: arb) -> Fraction:
    """A number with a short decimal form, strictly between two others."""
    a, b = (Fraction(int(q.p), int(q.q)) for q in (low.mid().fmpq(), high.mid().fmpq()))
    if a < 0 < b or a >= b:
        return Fraction(0) if a < b else a
    gap = b - a
    unit = Fraction(10) ** math.ceil(
        (gap.numerator.bit_length() - gap.denominator.bit_length()) * 0.302 + 1
    )
    while not (value := round((a + b) / 2 / unit) * unit) > a or value >= b:
        unit /= 10
    return value
