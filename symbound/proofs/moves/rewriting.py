"""Moves that change the form of a goal."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from symbound.proofs import functions as fn
from symbound.proofs import samples
from symbound.proofs.algebra import ZERO, Sum, single, term, total
from symbound.proofs.goals import Goal
from symbound.proofs.moves.move import Move, move
from symbound.proofs.polynomials import factorise
from symbound.proofs.zeros import cuts, hard_factors


def factor(goal: Goal) -> Iterator[Move]:
    factors = factorise(goal.f)[1]
    if len(factors) > 1 or any(k != 1 for _, k in factors):
        # Clearing denominators can hide convexity, so the goal as it stands is still worth a try.
        cleared = any(k < 0 and g.variables for g, k in factors)
        same = [g.variables for g in hard_factors(goal.f)] == [goal.f.variables]
        yield replace(move(0, "factor"), penalty=(1 if cleared else 2.5) if same else 6)


def polynomial(goal: Goal) -> Iterator[Move]:
    if len(goal.f.variables) > 1:
        yield move(0, "cylinders")


def absolute_values(goal: Goal) -> Iterator[Move]:
    for atom in sorted({atom for atom, _ in goal.f.powers() if atom.kind == "abs"}):
        s = samples.one_sign(atom.argument)
        if s:
            yield move(0.2, "unsign", single(atom), "+" if s > 0 else "-")
        if atom in goal.f.atoms:
            yield replace(move(0.2, "cases", single(atom), "both"), penalty=2)
            yield from (move(0.2, "cases", single(atom), side) for side in "+-")
        yield from (move(0.5, "split", x, c) for x, c in cuts(atom.argument)[: 1 if s else 3])


def both_sides(goal: Goal) -> Iterator[Move]:
    """Undo a root, an exponential or logarithms by applying their inverse to both sides."""
    f = goal.f
    above = Sum({m: c for m, c in f.terms.items() if samples.one_sign(term(m) * c) > 0})
    roots = sorted(
        {
            (a, e.denominator)
            for m in f.terms
            for a, e in m
            if a.kind == "base" and (a.variables or not f.variables)
        }
    )
    spoils = 2 * any(a.variables and a.kind in ("log", "atan", "erfc") for a in f.atoms)
    for atom, k in roots:
        if k > 1:
            part = total(
                term(m) * c
                for m, c in f.collect(atom.__eq__).items()
                if m and m[0][1].denominator > 1
            )
            if (s := samples.one_sign(part)) and samples.one_sign(f - part) == -s:
                yield move(0.5 + spoils, "power", part if s > 0 else f - part, str(k))
            else:
                yield from (
                    move(1.5 + spoils, "split", x, c) for x, c in cuts(f - part if s else part)[:2]
                )
    if above and above != f:
        if any(k == 2 for _, k in roots):
            yield move(1 + spoils, "power", above, "2")
        sides = [above]
        for atom in f.atoms:
            rooted = any(e.denominator > 2 for m in f.terms for a, e in m if a == atom)
            if atom.variables and (atom.kind == "exp" or rooted):
                part = f - f.collect(atom.__eq__).get((), ZERO)
                sides.append(part if samples.one_sign(part) > 0 else f - part)
        for side in dict.fromkeys(sides):
            if len(f.terms) == 2 or any(map(_is_power, (side, side - f))):
                yield move(0.5, "logarithm", side)
    logs = f.collect(lambda atom: atom.kind == "log")
    if logs.keys() - {()} and all(c.rational is not None for m, c in logs.items() if m):
        yield move(3 if logs.get((), ZERO).variables else 0.5, "exponential", above)


def _is_power(f: Sum) -> bool:
    """Whether its logarithm is simpler: it has an exponential or a root as a factor."""
    factors = [(g, k) for g, k in factorise(f)[1] if g.variables]
    return any(
        k.denominator > 1 or getattr(fn.lone_atom(g), "kind", "") == "exp" for g, k in factors
    )


def angles(goal: Goal) -> Iterator[Move]:
    waves = {atom.argument for atom, _ in goal.f.powers() if atom.kind in ("sin", "cos")}
    if len(waves) > 1:
        yield move(0.5, "angles")
    if len(goal.f.variables) > 1:
        yield from (move(0.5, "circle", u) for u in sorted(waves, key=str)[:2])


def recurrence(goal: Goal) -> Iterator[Move]:
    for atom in (atom for atom, _ in goal.f.powers() if atom.order > 1):
        yield replace(move(0, "recurrence"), penalty=2)
        yield from (move(0, "split", x, c) for x, c in cuts(atom.argument)[:1])
        return


def parts(goal: Goal) -> Iterator[Move]:
    """Take out a part that is not negative: a square, or the terms in some variables."""
    f = goal.f
    if len(f.variables) < 2:
        return
    for atom in f.atoms:
        groups = {dict(m).get(atom, 0): c for m, c in f.collect(atom.__eq__).items()}
        top = max(groups)
        if (
            groups.keys() - {0} == {top, Fraction(top, 2)}
            and samples.one_sign(a := groups[top]) > 0
        ):
            root = a * single(atom, Fraction(top, 2)) * 2 + groups[Fraction(top, 2)]
            yield move(0.5, "add", fn.divide(root * root, a * 4))
    for size in (1, 2):
        for chosen in map(set, itertools.combinations(sorted(f.variables), size)):
            own = Sum({m: c for m, c in f.terms.items() if set() < term(m).variables <= chosen})
            if own and own != f:
                yield move(0.5, "add", own)
