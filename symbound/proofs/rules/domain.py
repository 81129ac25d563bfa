"""Rules that cut the box or change its variables."""

from fractions import Fraction

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    ONE,
    ZERO,
    Stuck,
    Sum,
    Variable,
    need,
    single,
)
from symbound.proofs.asymptotics import limit
from symbound.proofs.claims import Extent, gaps
from symbound.proofs.goals import Goal
from symbound.proofs.numeric import BITS, orientation
from symbound.proofs.polynomials import is_zero
from symbound.proofs.printing import show
from symbound.proofs.rules.work import Work, fresh_name
from symbound.proofs.signs import is_positive
from symbound.proofs.subdivision import Cells, halves
from symbound.proofs.taylor import precision


def split(work: Work, name: str, point: str) -> str:
    """Both sides of a point or a curve. On it, a weak inequality follows by continuity."""
    x = work.variable(name)
    c = work.point(x, point)
    if c.variables:
        sides = [beside(x, c, side, fresh_name(work.f)) for side in (-1, 1)]
        how = f": put {name} = " + ", and then ".join(map(show, sides))
    else:
        need(all(map(is_positive, gaps(x, c))), "the point is outside the range")
        sides, how = [single(Variable.between(name, *e)) for e in ((x.low, c), (c, x.high))], ""
        mirror = Variable.between(name, c, None if x.low is None else c * 2 - x.low)
        if not c or work.at(x, c * 2 - single(mirror)) == work.at(x, sides[1]):
            sides[0], how = c * 2 - single(mirror), ", and reflect the left part"
    for value in [*sides, c] if work.strict else sides:
        work.show(work.at(x, value))
    return f"Split at {name} = {point}{how}."


def beside(x: Variable, c: Sum, side: int, name: str) -> Sum:
    """The values of x between c and an end, as a new variable runs over a fixed range."""
    if (end := x.end(side)) is not None:
        return end + (c - end) * single(Variable.between(name, ZERO, ONE))
    if (other := x.end(-side)) is not None:
        return other + (c - other) * single(Variable.between(name, ONE, None))
    return c + single(Variable.between(name, ZERO, None)) * side


def substitute(work: Work, name: str, value: str, extent: str) -> str:
    """x = value(s) stays in the range of x and tends to both its ends, so it covers the range."""
    x, s = work.variable(name), Extent.read(fresh_name(work.f), extent).inside
    if s is None:
        raise Stuck("the new range is one point")
    new = work.read(value, without=x, new=[s])
    work.positive(*gaps(x, new))
    reached = set()
    for found in (limit(new, s, side) for side in (-1, 1)):
        work.positive(*found.needs)
        if found.growth == 1:
            reached.add(orientation(found.value))
        elif found.growth == 0:
            reached |= {
                i for i in (-1, 1) if (e := x.end(i)) is not None and is_zero(e - found.value)
            }
    need(reached == {-1, 1}, "the substitution does not cover the range")
    work.show(work.at(x, new))
    return f"Put {name} = {value}, with {s.name} in {extent}."


def periodic(work: Work, name: str, period: str) -> str:
    """f repeats, so a stretch a little longer than one period stands for an unbounded range."""
    x = work.variable(name)
    p, side = work.read(period), 1 if x.high is None else -1
    need(x.end(side) is None and not p.variables and is_positive(p), "that is not a period")
    need(is_zero(work.at(x, single(x) + p * side) - work.f), "that is not a period")
    start = p * Fraction(-1, 16) if (end := x.end(-side)) is None else end
    stretch = (start, start + p * Fraction(9 * side, 8))[::side]
    work.show(work.at(x, single(Variable.between(name, *stretch))))
    return f"It has the period {period} in {name}."


def subdivide(work: Work, tree: str) -> str:
    """`tree` lists the cells, each before its halves: "." holds, and a digit cuts that variable."""
    _cover(work.goal, tree)
    return f"By Arb enclosures and Taylor forms on {tree.count('.')} cell(s)."


def well(work: Work, point: str, tree: str) -> str:
    """f is zero and level at a point, and convex near it. `point` is a list with semicolons."""
    variables, texts = sorted(work.f.variables), point.split(";")
    need(len(texts) == len(variables) and not work.strict, "that is not a zero of a weak goal")
    zero = {x: work.point(x, text) for x, text in zip(variables, texts, strict=True)}
    need(not any(c.variables for c in zero.values()), "that is not a point")
    for g in [work.f, *map(work.slope, variables)]:
        need(is_zero(fn.substitute(g, zero)), "the function is not zero and level there")
    _cover(work.goal, tree, tuple(zero.values()))
    return (
        f"It is 0 and level at ({point.replace(';', ',')}) and convex near there; "
        f"by Arb enclosures on {tree.count('.')} cell(s)."
    )


def _cover(goal: Goal, tree: str, zero: tuple[Sum, ...] = ()) -> None:
    with precision(BITS):
        cells = Cells(goal, zero)
        waiting, places = [cells.whole], {str(i): x for i, x in enumerate(cells.variables)}
        for mark in tree:
            need(waiting and (mark == "." or mark in places), "the list of cells is malformed")
            cell = waiting.pop()
            if mark == ".":
                need(cells.holds(cell), "the enclosure on a cell is not positive")
            else:
                waiting += reversed(halves(cell, places[mark]))
    need(not waiting, "the cells do not cover the range")
