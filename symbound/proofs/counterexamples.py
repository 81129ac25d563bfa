"""The search for exact points where a claim fails. Each is confirmed by `Claim.fails_at`."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from fractions import Fraction

from flint import arb

from symbound.proofs import functions as fn
from symbound.proofs import numeric, samples
from symbound.proofs.algebra import Stuck, Sum, Variable, number, single, total
from symbound.proofs.claims import Place
from symbound.proofs.descent import Point, minima, polish
from symbound.proofs.goals import Goal
from symbound.proofs.moves.cells import walk
from symbound.proofs.rules.domain import beside
from symbound.proofs.rules.work import fresh_name
from symbound.proofs.taylor import precision
from symbound.proofs.zeros import cuts, identify, plain_zeros, simple_between

_FAR = (
    20.0,
    30.0,
    50.0,
    80.0,
    130.0,
    250.0,
    500.0,
    1100.0,
    2200.0,
)  # positions, like samples.MARKS


def quick(goal: Goal, place: Place) -> Iterator[Place]:
    """Candidates among the samples, and where a strict inequality meets equality."""
    variables = tuple(sorted(goal.f.variables))
    grid, signs = samples.scatter(variables), samples.signs(goal.f)
    rows = [i for i, s in enumerate(signs) if s < 0]
    for i in sorted(rows, key=lambda i: sum(map(abs, samples.positions(variables)[i])))[:3]:
        yield _exact(goal.f, place, {x: grid.columns[x][i] for x in variables})
    if not any(signs):
        yield _fix(place, {})
    for point in plain_zeros(goal.f):
        if goal.strict or numeric.bounds(fn.substitute(goal.f, point)).high < 0:
            yield _fix(place, point)
    if goal.strict:
        yield from _on_cuts(goal.f, place)


def _on_cuts(f: Sum, place: Place) -> Iterator[Place]:
    for x, c in cuts(f):
        with contextlib.suppress(Stuck):
            yield _fix({name: fn.substitute(v, {x: c}) for name, v in place.items()}, {})


def _narrow(goal: Goal, place: Place) -> Iterator[Place | None]:
    """Candidates in wells that samples miss: where a part is zero, or subdivision is stopped."""
    parts = [total(a.argument * e for a, e in m if a.kind == "exp") for m in goal.f.terms]
    for part in dict.fromkeys(parts + [atom.argument for atom, _ in goal.f.powers()]):
        yield from _on_cuts(part, place)
    for mark, cell in itertools.islice(walk(goal), 5000) if goal.f.variables else ():
        yield None
        if mark == "?" and all(side.is_finite() for side in cell.values()):
            centre = {x: side.ball().mid() for x, side in cell.items()}
            for point in (polish(goal.f, centre), centre):
                if samples.value_at(goal.f, point) < 0:
                    yield _exact(goal.f, place, point)


def thorough(goal: Goal, place: Place, depth: int = 2) -> Iterator[Place | None]:
    """Candidates from descents and far out, also beside the curves where f is zero.

    It yields None now and then, so that the caller can turn to other work.
    """
    pieces = [(goal.f, place)]
    for level in range(depth + 1):
        for f, where in pieces:
            yield from _far_out(f, where)
            yield from _descents(f, where, goal.strict, starts=3 if level else 6)
        pieces = [piece for f, where in pieces[:6] for piece in _pieces(f, where)]
    last = _narrow(goal, place), _descents(goal.f, place, goal.strict, starts=30)
    yield from itertools.chain.from_iterable(itertools.zip_longest(*last))


def _pieces(f: Sum, place: Place) -> Iterator[tuple[Sum, Place]]:
    name = fresh_name(sum(map(single, {x for v in place.values() for x in v.variables}), number(0)))
    found = list(cuts(f)) + [
        cut for a, _ in f.powers() if a.kind == "abs" for cut in cuts(a.argument)
    ]
    for (x, c), side in itertools.product(found[:2], (-1, 1)):
        with contextlib.suppress(Stuck):
            change = {x: beside(x, c, side, name)}
            yield fn.substitute(f, change), {n: fn.substitute(v, change) for n, v in place.items()}


def _far_out(f: Sum, place: Place) -> Iterator[Place | None]:
    variables = sorted(f.variables)
    for far in _FAR:
        rows = list(itertools.product((-far, 0.0, far), repeat=min(len(variables), 3)))
        rows = [tuple(row[i % 3] * (1 - i / 64) for i in range(len(variables))) for row in rows]
        with precision(samples.BITS + int(6 * far)):
            points = samples.points_at(variables, rows)
            failing = [i for i, s in enumerate(points.signs(f)) if s < 0]
            found = [
                _exact(f, place, {x: points.columns[x][i] for x in variables}) for i in failing[:1]
            ]
        yield found[0] if found else None


def _descents(f: Sum, place: Place, strict: bool, starts: int) -> Iterator[Place | None]:
    variables = tuple(sorted(f.variables))
    for index, point in enumerate(minima(f, starts) if variables else ()):
        if len(variables) > 1 and (index + 1) % (2 * len(variables)) == 0:  # the end of a descent
            point = polish(f, point)
        value = samples.value_at(f, point)
        yield _exact(f, place, point) if value < 0 else None
        if strict and abs(value) < 1e-12:
            options = [list(identify(float(point[x])))[:2] for x in variables]
            for values in itertools.product(*options):
                yield _fix(place, dict(zip(variables, values, strict=True)))


def _exact(f: Sum, place: Place, point: Point) -> Place:
    """Short exact values near a point, at which f is still negative."""
    point, values = dict(point), {}
    for x, centre in point.items():
        span = numeric.span(x)
        room = min(centre - span.low, span.high - centre, abs(centre) + 1).mid()
        for shrink in (1, 4, 30, 10**3, 10**6, 10**12, 10**24, 10**48):
            value = simple_between(centre - room * 0.9 / shrink, centre + room * 0.9 / shrink)
            moved = arb(value.numerator) / value.denominator
            if samples.value_at(f, point | {x: moved}) < 0:
                break
        point[x], values[x] = moved, number(value)
    return _fix(place, values)


def _fix(place: Place, values: Mapping[Variable, Sum]) -> Place:
    """Constants for the names: these values, and a simple one for any other variable."""
    free = {x for value in place.values() for x in value.variables}
    chosen = {x: values[x] if x in values else number(_simple(x)) for x in free}
    return {name: fn.substitute(value, chosen) for name, value in place.items()}


def _simple(x: Variable) -> Fraction:
    return simple_between(samples.place(x, -1), samples.place(x, 1))
