"""Moves that cut the box or change its variables."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

from symbound.proofs import functions as fn
from symbound.proofs import samples
from symbound.proofs.algebra import ONE, PI, ZERO, Stuck, Sum, Variable, single
from symbound.proofs.asymptotics import limit
from symbound.proofs.goals import Goal
from symbound.proofs.moves.move import Move, difficulty, move
from symbound.proofs.numeric import orientation
from symbound.proofs.printing import show_range
from symbound.proofs.rules.work import fresh_name
from symbound.proofs.signs import is_nonzero, is_positive
from symbound.proofs.zeros import cuts, hard_factors, inner_zeros, solve


def at_zeros(goal: Goal) -> Iterator[Move]:
    """Split where the two sides meet, or where a root is not smooth."""
    found = list(cuts(goal.f))
    for x in sorted(goal.f.variables):
        found += [cut for radicand in fn.radicands(goal.f, x) for cut in cuts(radicand)]
    for rank, (x, c) in enumerate(list(dict.fromkeys(found))[:4]):
        yield move(0.1 + 0.5 * rank, "split", x, c)


def fewer_variables(goal: Goal) -> Iterator[Move]:
    """Use homogeneity, or a combination through which alone some variables act."""
    found = []
    for x, value, s in changes(goal.f):
        with contextlib.suppress(Stuck):
            if _separates(goal.f, x, value):
                size = difficulty(fn.substitute(goal.f, {x: value}))
                found.append((size, move(0, "substitute", x, value, show_range(s))))
    if found:
        yield min(found, key=lambda pair: pair[0])[1]
        return
    # Homogeneity in three variables shows only after two changes.
    if len(goal.f.variables) > 2 and _is_homogeneous(goal.f):
        y, *others = sorted(goal.f.variables)
        if is_positive(single(y)):
            lone = [x for x in others if _is_homogeneous(goal.f, y, x)] or others
            s = Variable.between(fresh_name(goal.f), lone[0].low, lone[0].high)
            yield move(0, "substitute", lone[0], single(y) * single(s), show_range(s))


def _separates(f: Sum, x: Variable, value: Sum) -> bool:
    factors = hard_factors(fn.substitute(f, {x: value}))
    return all(len(g.variables) < len(f.variables) for g in factors)


def periodic(goal: Goal) -> Iterator[Move]:
    for x in sorted(goal.f.variables):
        waves = [a.argument for a, _ in goal.f.powers() if a.kind in ("sin", "cos")]
        if x.low is None or x.high is None:
            for rate in dict.fromkeys(u.collect(x.__eq__).get(((x, 1),)) for u in waves):
                if rate and not rate.variables:
                    period = fn.absolute(fn.divide(PI * 2, rate))
                    yield replace(move(0, "periodic", x, period), penalty=3)


def at_points(goal: Goal) -> Iterator[Move]:
    """Where the sides meet at a single point, make it a corner."""
    if len(goal.f.variables) > 1 and not cuts(goal.f):
        for point in itertools.islice(inner_zeros(goal.f), 1):
            yield from (move(0.3, "split", x, c) for x, c in point.items())


def _is_homogeneous(f: Sum, *variables: Variable) -> bool:
    """Whether doubling these variables (by default all) multiplies f by one number."""
    chosen = variables or tuple(f.variables)
    if any(end for x in chosen for end in (x.low, x.high)):
        return False
    order = sorted(f.variables)
    points = samples.points_at(order, samples.positions(tuple(order))[:3])
    doubled = {x: [2 * v for v in c] if x in chosen else c for x, c in points.columns.items()}
    a, b, c = (
        p / q for p, q in zip(samples.Points(doubled).values(f), points.values(f), strict=True)
    )
    return a.is_finite() and a.overlaps(b) and a.overlaps(c)


def changes(f: Sum) -> Iterator[tuple[Variable, Sum, Variable]]:
    """(x, value, s): x as a function of a new variable s, which stands for a combination."""
    combinations = [a.argument for a, _ in f.powers() if len(a.argument.variables) > 1]
    for a, b in itertools.permutations(map(single, sorted(f.variables)), 2):
        combinations += [a - b, a + b] + ([fn.divide(a, b), a * b] if is_nonzero(b) else [])
    for u in dict.fromkeys(combinations):
        for x in sorted(u.variables):
            with contextlib.suppress(Stuck):
                if s := _image(u, x, fresh_name(f)):
                    yield from ((x, value, s) for value in solve(u - single(s), x)[:1])


def _image(u: Sum, x: Variable, name: str) -> Variable | None:
    """The range that u covers as x crosses its own, if that does not depend on other variables."""
    ends = [limit(u, x, side) for side in (-1, 1)]
    if any(end.needs or (end.growth == 0 and end.value.variables) for end in ends):
        return None
    finite = [end.value for end in ends if end.growth == 0]
    infinite = {orientation(end.value) for end in ends if end.growth != 0}
    if len(finite) == 2 and is_nonzero(gap := finite[1] - finite[0]):
        return Variable.between(name, *finite[:: orientation(gap)])
    if len(finite) + len(infinite) == 2 and infinite:
        return Variable.between(
            name, *(None if side in infinite else finite[0] for side in (-1, 1))
        )
    return None


def speculative(goal: Goal) -> Iterator[Move]:
    """Order two variables, split at 0 or 1, or name a combination, in the hope that it helps."""
    variables = sorted(goal.f.variables)
    for x, y in itertools.combinations(variables, 2):
        if (x.low, x.high) == (y.low, y.high):
            yield move(1, "split", x, single(y))
    for x in variables:
        yield move(1, "split", x, ZERO)
        yield move(2.5, "split", x, ONE)
    for x, value, s in itertools.islice(changes(goal.f), 6):
        yield move(2, "substitute", x, value, show_range(s))
