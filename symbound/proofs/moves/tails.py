"""Moves that put erfc, or the ratio of two Bessel functions, between two partial sums far out."""

import math
from collections.abc import Iterator
from fractions import Fraction

from symbound.proofs import functions as fn
from symbound.proofs import numeric, samples
from symbound.proofs.algebra import PI, Sum, number, single, total
from symbound.proofs.goals import Goal
from symbound.proofs.moves.cells import hard_ends
from symbound.proofs.moves.move import Move, move
from symbound.proofs.zeros import simple_between

_FAR = 5  # an argument past which the expansions are accurate
_TERMS = 6


def expansions(goal: Goal) -> Iterator[Move]:
    if len(goal.f.variables) != 1 or any(a.kind == "abs" or a.order > 1 for a in goal.f.atoms):
        return
    (x,) = goal.f.variables
    for atom in goal.f.atoms:
        u = atom.argument
        pair = (
            atom.kind == "besseli" and atom.order == 1 and fn.besseli(0, u).atoms[0] in goal.f.atoms
        )
        linear = max(dict(m).get(atom, 0) for m in goal.f.terms) < 2  # then differentiation will do
        if linear or not (pair or atom.kind == "erfc") or numeric.bounds(u).high.is_finite():
            continue
        if numeric.bounds(u).low > _FAR:
            yield move(0, "bracket", single(atom), *(_bessel(u) if pair else _erfc(u)))
            continue
        grid = samples.scatter((x,))
        for side in hard_ends(goal):
            rows = list(zip(grid.columns[x], grid.values(u), strict=True))[::side]
            far = [point for point, value in rows if value > _FAR]
            if rows[-1][1] > _FAR and len(far) > 1:
                yield move(0, "split", x, number(simple_between(*sorted(far[:2]))))


def _erfc(u: Sum) -> list[Sum]:
    terms = [
        fn.power(u, -2 * k - 1) * math.prod(Fraction(-2 * j - 1, 2) for j in range(k))
        for k in range(_TERMS + 1)
    ]
    scale = fn.exp(-u * u) * fn.power(PI, -fn.HALF)
    return [total(terms[:-1]) * scale, total(terms) * scale]


def _bessel(u: Sum) -> list[Sum]:
    """r = I_1/I_0 solves r' = 1 - r/u - r**2, which gives its series in 1/u."""
    a = [Fraction(1)]
    for k in range(1, _TERMS + 1):
        a.append(((k - 2) * a[-1] - sum(a[i] * a[k - i] for i in range(1, k))) / 2)
    *terms, last = (fn.power(u, -k) * c for k, c in enumerate(a))
    return [(total(terms) + last * slack) * fn.besseli(0, u) for slack in (6, -1)]
