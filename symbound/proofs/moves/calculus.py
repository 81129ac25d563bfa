"""Moves that differentiate, after dividing so that the derivative is simpler than the goal."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from symbound.proofs import functions as fn
from symbound.proofs import samples
from symbound.proofs.algebra import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    Stuck,
    Sum,
    Variable,
    number,
    single,
    term,
)
from symbound.proofs.goals import Goal, Step
from symbound.proofs.moves.cells import hard_ends
from symbound.proofs.moves.move import Move, is_function, move
from symbound.proofs.polynomials import is_zero, together
from symbound.proofs.rules.work import SIDES
from symbound.proofs.signs import is_positive
from symbound.proofs.zeros import cuts, roots, simple_between


def divisors(f: Sum, x: Variable) -> tuple[list[Sum], list[Sum]]:
    """Dividing by one of these leaves a function of x, or a constant, alone in its term.

    The first list frees the functions that have algebraic derivatives; the second has the others.
    """

    def coefficients(*kinds: str) -> list[tuple[Sum, Sum]]:
        groups = f.collect(lambda atom: x in atom.variables and atom.kind in kinds)
        return [(term(m), c) for m, c in groups.items()] if groups.keys() - {()} else []

    def essential(m: Sum) -> Sum:
        common, rest = together(m)
        m = term(tuple(p for p in common if x in p[0].variables))
        return m * rest * (1 / rest.terms[max(rest.terms)]) if x in rest.variables else m

    integrals = coefficients("log", "atan", "erfc")
    groups = coefficients("log", "atan", "erfc", "exp", "besseli", "sin", "cos")
    first = [c for m, c in integrals if m != ONE] or [c * m for m, c in groups]
    second = [part for m, c in groups for part in (c, m * c, m)]
    whole = f.collect(lambda atom: x in atom.variables and (not groups or atom == x))
    second += [term(m) for m in (min(whole), max(whole))]
    best = list(dict.fromkeys([ONE, *sorted(map(essential, first), key=lambda m: len(m.key))]))[:4]
    rest = sorted(
        {essential(m) for m in first + second} - {*best}, key=lambda m: (len(m.key), m.key)
    )
    return best, rest[:6]


def _slopes(f: Sum, x: Variable, tier: int) -> Iterator[tuple[Sum, Sum | None]]:
    """Each divisor, with the derivative of the quotient if the divisor seems positive."""
    for m in divisors(f, x)[tier]:
        with contextlib.suppress(Stuck):
            if not (s := samples.one_sign(m)) or (not is_positive(m * s) and cuts(m)):
                yield m, None
                if (m := term(tuple(p for p in together(m)[0] if p[0].kind == "exp"))).atoms:
                    yield m, fn.derivative(fn.divide(f, m), x)
            else:
                yield m * s, fn.derivative(fn.divide(f, m * s), x)


def differentiate(goal: Goal, tier: int = 0) -> Iterator[Move]:
    for x in sorted(goal.f.variables):
        for m, slope in _slopes(goal.f, x, tier):
            if slope is None:
                yield from _around_zeros(goal, x, m, 1.5)
            elif s := samples.one_sign(slope) or (not any(samples.signs(slope)) and 1):
                end = "low" if s > 0 else "high"
                yield move(0.4, "monotone", x, end, "by slope", after=m)
                if goal.strict and _may_vanish(slope):
                    yield move(1.2, "monotone", x, end, "by limit", after=m)
                    yield move(1.7, "monotone", x, end, _middle(x), after=m)
            elif samples.is_plausible(Goal(slope, along=x)):
                found = move(0.7, "ends", x, _middle(x), after=m)
                yield Move(found.cost - 0.4, (*found.steps, Step("falls", ("decreasing",))))
                yield found
                yield from _around_zeros(goal, x, slope, 2)
            else:
                if samples.is_plausible(Goal(-slope, along=x)):
                    yield from (move(0.4, "tangent", x, c, after=m) for c in roots(slope, x)[:2])
                yield from _around_zeros(goal, x, slope, 1.5)


def differentiate_further(goal: Goal) -> Iterator[Move]:
    return (Move(found.cost + 0.7, found.steps) for found in differentiate(goal, 1))


def affine(goal: Goal) -> Iterator[Move]:
    """A goal that is linear in a variable holds exactly if it does at the ends."""
    for x in sorted(goal.f.variables) if len(goal.f.variables) > 1 else ():
        parts = goal.f.collect(lambda atom, x=x: x in atom.variables)  # type: ignore[misc]
        if parts.keys() == {(), ((x, 1),)}:
            if x.low is not None and x.high is not None:
                found = move(0, "ends", x, _middle(x))
            else:
                found = move(0, "monotone", x, "low" if x.high is None else "high", "by slope")
            yield replace(found, penalty=4)
            return


def convex(goal: Goal) -> Iterator[Move]:
    """Where the sides touch, f may be convex across the curve."""
    for x, c in cuts(goal.f)[:4]:
        for m in divisors(goal.f, x)[0]:
            if s := samples.one_sign(m):
                yield move(0.2, "tangent", x, c, after=m * s)


def _may_vanish(f: Sum) -> bool:
    return is_zero(f) or any(a.kind in ("sin", "cos") for a in f.atoms) or bool(cuts(f))


def _middle(x: Variable) -> Sum:
    if x.low is not None:
        return x.low + 1 if x.high is None else (x.low + x.high) * fn.HALF
    return ZERO if x.high is None else x.high - 1


def _around_zeros(goal: Goal, x: Variable, g: Sum, cost: float) -> Iterator[Move]:
    """Split where g vanishes; on a line, also past its last change of sign towards a hard end."""
    exact = sorted(cuts(g), key=lambda cut: cut[0] != x)[:2]
    yield from (move(cost + (y != x), "split", y, c) for y, c in exact)
    if goal.f.variables == g.variables == {x}:
        places, signs = samples.scatter((x,)).columns[x], samples.signs(g)
        known = [i for i, s in enumerate(signs) if s]
        changes = [(i, j) for i, j in zip(known, known[1:], strict=False) if signs[i] != signs[j]]
        for side in hard_ends(goal)[:1] if len(changes) > len(exact) else ():
            i = changes[0][0] if side < 0 else changes[-1][1]
            if 0 <= i + 2 * side < len(places):
                point = simple_between(*sorted([places[i], places[i + 2 * side]]))
                yield move(cost - 0.5, "split", x, number(point))


def falling(goal: Goal) -> Iterator[Move]:
    x = goal.along
    for m, slope in (pair for tier in (0, 1) for pair in _slopes(goal.f, x, tier)) if x else ():
        if slope is not None and samples.one_sign(slope) < 0:
            yield move(0.7, "falls", "decreasing", after=m)
        elif slope is not None:
            for end, side in SIDES.items():
                if samples.is_plausible(Goal(slope * -side, along=x)):
                    yield move(1, "falls", end, after=m)


def barriers(goal: Goal) -> Iterator[Move]:
    """Subtract from f' the multiple of f that removes the highest power of one function."""
    f = goal.f
    for x in sorted(f.variables):
        for atom in f.atoms:
            if is_function(atom) and x in atom.variables and atom.kind in ("besseli", "erfc"):
                with contextlib.suppress(Stuck):
                    rate = -_quotient(fn.derivative(f, x), f, atom)
                    cost = 0.3 if atom.kind == "besseli" else 2
                    yield from (move(cost, "barrier", x, end, rate) for end in SIDES)


def _quotient(top: Sum, bottom: Sum, atom: Atom) -> Sum:
    """Long division of polynomials in an atom."""

    def leading(g: Sum) -> tuple[Exponent, Sum]:
        groups = ((dict(m).get(atom, 0), fn.tidy(c)) for m, c in g.collect(atom.__eq__).items())
        return max(((e, c) for e, c in groups if c), key=lambda pair: pair[0], default=(-1, ZERO))

    degree, lead = leading(bottom)
    quotient = ZERO
    for _ in range(4):
        e, c = leading(top - quotient * bottom)
        if e < degree:
            break
        quotient += fn.divide(c, lead) * single(atom, e - degree)
    return quotient
