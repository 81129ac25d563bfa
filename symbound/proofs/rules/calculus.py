"""Rules that differentiate."""

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    Stuck,
    need,
)
from symbound.proofs.asymptotics import leading_term
from symbound.proofs.goals import Goal
from symbound.proofs.polynomials import is_zero
from symbound.proofs.printing import towards
from symbound.proofs.rules.work import SIDES, Work, choice


def monotone(work: Work, name: str, end: str, strictness: str) -> str:
    """f starts from a limit >= 0 at one end, and grows away from it.

    For f > 0, `strictness` is "by slope", "by limit", or a point at which f is positive.
    """
    x, side = work.variable(name), choice(SIDES, end)
    slope = work.slope(x)
    start = work.end(work.f, x, side, work.strict and strictness == "by limit")
    if strictness not in ("by slope", "by limit"):
        work.not_flat(x, strictness)
    work.show(slope * -side, work.strict and strictness == "by slope")
    return f"It tends to {start}, and {'increases' if side < 0 else 'decreases'} in {name}."


def tangent(work: Work, name: str, point: str) -> str:
    """f is convex and level at a point or on a curve, so it is least there."""
    x = work.variable(name)
    c, slope = work.point(x, point), work.slope(x)
    need(is_zero(fn.substitute(slope, {x: c})), "the derivative is not zero there")
    work.show(work.at(x, c))
    work.show(fn.derivative(slope, x), strict=False)
    return f"Its derivative is 0 at {name} = {point}, and it is convex in {name}."


def ends(work: Work, name: str, point: str) -> str:
    """f rises and then falls, so it is least at an end. For f > 0, it is positive at `point`."""
    x = work.variable(name)
    slope = work.slope(x)
    first, last = (work.end(work.f, x, side) for side in (-1, 1))
    work.not_flat(x, point)
    work.goals.append(Goal(slope, along=x))
    return f"It tends to {first} and to {last}, and has no dip between."


def falls(work: Work, how: str) -> str:
    """f falls if it decreases; or if it starts >= 0 and f' falls; or in the mirror image.

    In the second case, a negative value and a later positive one would give f' the same.
    """
    x, side = work.goal.along, choice({"decreasing": 0, **SIDES}, how)
    if x is None:
        raise Stuck("the goal is not that a function falls")
    slope = work.slope(x)
    if side == 0:
        work.show(-slope, strict=False)
        return f"It decreases in {x.name}."
    start = work.end(work.f * -side, x, side)
    work.goals.append(Goal(slope * -side, along=x))
    return f"{'It' if side < 0 else 'Its negative'} tends to {start}, and has no dip."


def barrier(work: Work, name: str, end: str, rate: str) -> str:
    """f is positive near one end, and f*exp(integral of rate) grows away from that end."""
    x, side = work.variable(name), choice(SIDES, end)
    h, slope, found = work.read(rate), work.slope(x), leading_term(work.f, x, side)
    work.positive(*found.needs)
    work.show(found.value, strict=True)
    work.show((slope + h * work.f) * -side, strict=False)
    return f"It is positive as {towards(x, side)}; compare its derivative with -({rate}) times it."
