"""The rules of proof. A rule turns a goal into goals that imply it; it never searches.

Each goal that a rule gives is defined if those before it hold. To add a rule, write one function
here, and a move in `moves/` that proposes it.
"""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType

from symbound.errors import InputError
from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    ONE,
    ZERO,
    Atom,
    Stuck,
    Sum,
    Variable,
    need,
    product,
    single,
    term,
    to_fraction,
)
from symbound.proofs.asymptotics import leading_term, limit
from symbound.proofs.claims import Extent, Reader, gaps
from symbound.proofs.cylinders import least_sign
from symbound.proofs.goals import Goal
from symbound.proofs.numeric import BITS, orientation, sign_at_point
from symbound.proofs.polynomials import Polynomial, factorise, is_zero
from symbound.proofs.printing import show, show_power, towards
from symbound.proofs.signs import is_nonzero, is_positive, ranges, sign
from symbound.proofs.subdivision import Cells, halves
from symbound.proofs.taylor import precision
from symbound.symbolic.syntax import read_expression

SIDES = MappingProxyType({"low": -1, "high": 1})


@dataclass(frozen=True)
class Deduction:
    reason: str
    goals: tuple[Goal, ...]


class Work:
    """A goal under a rule: reads the rule's arguments, and collects the goals that it leaves."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.f, self.strict = goal, goal.f, goal.strict
        self.variables = {x.name: x for x in goal.f.variables}
        self.goals: list[Goal] = []

    def show(self, f: Sum, strict: bool | None = None) -> None:
        """Leave the goal f >= 0, or f > 0; by default as strict as the present one."""
        self.goals.append(Goal(f, self.strict if strict is None else strict))

    def provided(self, *goals: Goal) -> None:
        """Leave side conditions, unless they are evident."""
        self.goals += [goal for goal in goals if not goal.is_evident()]

    def positive(self, *values: Sum) -> None:
        self.provided(*(Goal(f, strict=True) for f in values))

    def variable(self, name: str) -> Variable:
        need(name in self.variables, f"{name} is not a variable of the goal")
        return self.variables[name]

    def read(self, text: str, without: Variable | None = None, new: Sequence[Variable] = ()) -> Sum:
        reader = Reader(
            {x.name: single(x) for x in (*self.variables.values(), *new) if x != without}
        )
        value = reader.read(read_expression(text))
        self.provided(*reader.conditions)
        return value

    def point(self, x: Variable, text: str) -> Sum:
        """A value inside the range of x, which may depend on the other variables."""
        value = self.read(text, without=x)
        self.positive(*gaps(x, value))
        return value

    def at(self, x: Variable, value: Sum) -> Sum:
        return fn.substitute(self.f, {x: value})

    def slope(self, x: Variable) -> Sum:
        """The derivative. With it, f is analytic in x."""
        self.positive(*fn.radicands(self.f, x))
        return fn.derivative(self.f, x)

    def end(self, f: Sum, x: Variable, side: int, strict: bool = False) -> str:
        """Leave goals by which f has a limit >= 0 (or > 0) at an end, and name that limit."""
        found = limit(f, x, side)
        self.positive(*found.needs)
        self.show(found.value, strict or found.growth != 0)
        return f"{show(found.value) if found.growth == 0 else 'oo'} as {towards(x, side)}"

    def not_flat(self, x: Variable, point: str) -> None:
        """An analytic function that is positive at one point vanishes on no interval."""
        if self.strict:
            self.show(self.at(x, self.point(x, point)))


def _choice(options: dict | MappingProxyType, text: str) -> int:
    need(text in options, f"expected one of {', '.join(options)}")
    return options[text]


def fresh_name(f: Sum) -> str:
    taken = {x.name for x in f.variables}
    return next(
        n for n in itertools.chain("srwz", map("s{}".format, itertools.count())) if n not in taken
    )


def evident(work: Work) -> str:
    need(work.goal.is_evident(), "the goal is not evident")
    return "Clear from the ranges of its parts." if work.f.variables else "By evaluation."


def factor(work: Work) -> str:
    """Each factor keeps one sign. For a goal that f falls, those that evidently do are dropped."""
    c, factors = factorise(work.f)
    need(c != 0, "the expression is zero")
    overall, unsigned, shown = 1 if c > 0 else -1, [], []
    for g, k in factors:
        known = k < 0 or k.denominator > 1 or sign(g) != 0
        s = (
            orientation(g)
            if k < 0
            else 1
            if k.denominator > 1 or (sign(g) or sign_at_point(g)) >= 0
            else -1
        )
        overall *= s if k % 2 else 1
        shown.append(("*" if k > 0 else "/") + show_power(g * s, k))
        if work.goal.along is not None:
            unsigned += [g * s] if k % 2 and not known else []
        elif k > 0 and (work.strict or (k % 2 and not known)):
            work.provided(Goal(g * s, work.strict))
    if work.goal.along is not None:
        work.goals.append(replace(work.goal, f=product(unsigned) * overall))
    else:
        need(overall > 0, "the signs of the factors multiply to a negative")
    return f"It equals {(str(abs(c) * overall) + ''.join(shown)).removeprefix('1*')}."


def divide(work: Work, divisor: str) -> str:
    work.positive(m := work.read(divisor))
    work.goals.append(replace(work.goal, f=_quotient(work.f, m)))
    return f"Divide by {divisor}, which is positive."


def _quotient(f: Sum, m: Sum) -> Sum:
    """f/m, with each coefficient of a function in lowest terms."""
    parts = fn.divide(f, m).collect(lambda a: a.kind in ("log", "atan", "erfc") and a.variables)
    return sum((term(monomial) * fn.tidy(c) for monomial, c in parts.items()), ZERO)


def add(work: Work, part: str) -> str:
    """f = g + (f - g), and neither is negative."""
    work.show(g := work.read(part), strict=False)
    work.show(work.f - g)
    return f"Take {part} apart from the rest."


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


def monotone(work: Work, name: str, end: str, strictness: str) -> str:
    """f starts from a limit >= 0 at one end, and grows away from it.

    For f > 0, `strictness` is "by slope", "by limit", or a point at which f is positive.
    """
    x, side = work.variable(name), _choice(SIDES, end)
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
    x, side = work.goal.along, _choice({"decreasing": 0, **SIDES}, how)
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
    x, side = work.variable(name), _choice(SIDES, end)
    h, slope, found = work.read(rate), work.slope(x), leading_term(work.f, x, side)
    work.positive(*found.needs)
    work.show(found.value, strict=True)
    work.show((slope + h * work.f) * -side, strict=False)
    return f"It is positive as {towards(x, side)}; compare its derivative with -({rate}) times it."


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


def cylinders(work: Work) -> str:
    """f is a polynomial in its atoms, and has no negative value even if they vary independently."""
    polynomial = Polynomial.of(work.f)
    if polynomial is None or not 0 < len(polynomial.atoms) <= 4:
        raise Stuck("the goal is not a small polynomial")
    box, avoided = ranges(polynomial)
    least = least_sign(polynomial.value, box)
    need(least == 2 and avoided if work.strict else least, "the polynomial is not positive")
    return "As a polynomial, it is positive on each open cell of a cylindrical decomposition."


def power(work: Work, left: str, degree: str) -> str:
    """With f = a - b: a >= 0 and a**k >= b**k give a >= b."""
    a, k = work.read(left), _choice({str(k): k for k in range(2, 13)}, degree)
    work.provided(Goal(a))
    work.show(a**k - (a - work.f) ** k)
    return f"Compare {left} with the rest, both to the power {k}."


def logarithm(work: Work, left: str) -> str:
    """With f = a - b, both positive, compare log a with log b."""
    a = work.read(left)
    work.positive(a, a - work.f)
    work.show(fn.log(a) - fn.log(a - work.f))
    return f"Compare the logarithms of {left} and of the rest."


def exponential(work: Work, left: str) -> str:
    """With f = a - b, compare exp(a) with exp(b)."""
    a = work.read(left)
    work.show(fn.exp(a) - fn.exp(a - work.f))
    return f"Compare the exponentials of {left} and of the rest."


def bracket(work: Work, text: str, low: str, high: str) -> str:
    """An atom lies between two bounds, so it is enough that any value between them will do."""
    atom, a, b = fn.lone_atom(work.read(text)), work.read(low), work.read(high)
    if atom is None:
        raise Stuck(f"{text} is not one function")
    parts = [(dict(m).get(atom, 0), c) for m, c in work.f.collect(atom.__eq__).items()]
    need(all(e in range(13) for e, _ in parts), f"the goal is not a polynomial in {text}")
    value = a + (b - a) * single(share := Variable.between(fresh_name(work.f), ZERO, ONE))
    work.show(sum((c * value ** int(e) for e, c in parts), ZERO))
    work.positive(single(atom) - a, b - single(atom))
    return f"{text} is between {low} and {high}, a share {share.name} of the way."


def _absolute_atom(work: Work, text: str) -> Atom:
    atom = fn.lone_atom(work.read(text))
    if atom is None or atom.kind != "abs":
        raise Stuck(f"{text} is not one absolute value")
    return atom


def unsign(work: Work, text: str, side: str) -> str:
    """|u| is u, or -u, on the whole box."""
    atom, s = _absolute_atom(work, text), _choice({"+": 1, "-": -1}, side)
    work.show(atom.argument * s, strict=False)
    work.show(fn.rebuild(work.f, lambda a, _: atom.argument * s if a == atom else None))
    return f"{text} is {show(atom.argument * s)}."


def cases(work: Work, text: str, side: str) -> str:
    """f = a + b|u| is one of a + bu and a - bu; if b >= 0, it is at least each of them."""
    atom, s = _absolute_atom(work, text), _choice({"+": 1, "-": -1, "both": 0}, side)
    parts = work.f.collect(atom.__eq__)
    a, b = parts.pop((), ZERO), parts.pop(((atom, 1),), ZERO)
    need(not parts, f"the goal is not linear in {text}")
    if s:
        work.provided(Goal(b))
    for case in [s] if s else [1, -1]:
        work.show(a + b * atom.argument * case)
    return f"{text} is at least {show(atom.argument * s)}." if s else f"Take both signs in {text}."


def angles(work: Work) -> str:
    """Write every sine and cosine with those of common angles, by the addition formulas."""
    units: dict[tuple, int] = {}
    for atom, _ in work.f.powers():
        if atom.kind in ("sin", "cos"):
            for monomial, c in atom.argument.terms.items():
                units[monomial] = math.lcm(units.get(monomial, 1), int(c.q))

    def expand(atom: Atom, u: Sum) -> Sum | None:
        if atom.kind not in ("sin", "cos"):
            return None
        cosine, sine = ONE, ZERO
        for monomial, c in sorted(u.terms.items()):
            count = (
                to_fraction(c) * units.get(monomial, int(c.q)) if term(monomial).variables else 1
            )
            need(count.denominator == 1 and -16 <= count <= 16, "an angle is too large a multiple")
            angle = term(monomial) * c * Fraction(1, steps := abs(int(count)))
            for _ in range(steps):
                a, b = fn.cos(angle), fn.sin(angle)
                cosine, sine = cosine * a - sine * b, sine * a + cosine * b
        return sine if atom.kind == "sin" else cosine

    work.show(fn.rebuild(work.f, expand))
    return "Use the addition formulas."


def circle(work: Work, angle: str) -> str:
    """The sine and cosine of one angle are rational in t = tan(angle/2), which is then set free.

    That leaves out one point of the circle, to which a weak inequality extends.
    """
    u = work.read(angle)
    sine, cosine = (Atom.of(kind, u) for kind in ("sin", "cos"))
    for atom, e in work.f.powers():  # so that f stays defined, and is continuous on the circle
        inside = any(a in (sine, cosine) for a, _ in atom.argument.powers())
        whole = e.denominator == 1 and e > 0
        need(
            whole and atom.kind == "abs" if inside else whole or atom not in (sine, cosine),
            "no polynomial",
        )
    need(not work.strict, "the goal is strict")
    side, bound = sign(single(sine)), ONE if sign(single(cosine)) > 0 else None
    low, high = ZERO if side > 0 else bound and -bound, ZERO if side < 0 else bound
    t = single(s := Variable.between(fresh_name(work.f), low, high))
    values = {sine: fn.divide(t * 2, 1 + t * t), cosine: fn.divide(1 - t * t, 1 + t * t)}
    work.show(fn.rebuild(work.f, lambda atom, _: values.get(atom)))
    return f"Write the sine and cosine of {angle} with {s.name}, the tangent of half that angle."


def recurrence(work: Work) -> str:
    """Where u is never zero, I_(n+1)(u) = I_(n-1)(u) - 2n/u I_n(u)."""

    def lower(atom: Atom, u: Sum) -> Sum | None:
        if atom.kind != "besseli" or atom.order < 2 or not is_nonzero(u):
            return None
        before, last = fn.besseli(0, u), fn.besseli(1, u)
        for n in range(1, atom.order):
            before, last = last, before - fn.divide(last, u) * (2 * n)
        return last

    work.show(fn.rebuild(work.f, lower))
    return "Write the Bessel functions with I_0 and I_1."


def _by_name(*rules: Callable[..., str]) -> MappingProxyType[str, Callable[..., str]]:
    return MappingProxyType({rule.__name__: rule for rule in rules})


FALLING_RULES = _by_name(evident, factor, divide, falls)
RULES = _by_name(
    *(
        evident,
        factor,
        divide,
        add,
        split,
        substitute,
        periodic,
        monotone,
        tangent,
        ends,
        barrier,
        subdivide,
    ),
    *(
        well,
        cylinders,
        bracket,
        power,
        logarithm,
        exponential,
        unsign,
        cases,
        angles,
        circle,
        recurrence,
    ),
)


@lru_cache(maxsize=1 << 10)
def deduce(goal: Goal, rule: str, arguments: tuple[str, ...]) -> Deduction:
    """Apply a rule by name. Raises Stuck if it does not apply."""
    rules = RULES if goal.along is None else FALLING_RULES
    need(rule in rules, f"there is no rule {rule!r} for this goal")
    count = len(inspect.signature(rules[rule]).parameters) - 1
    need(len(arguments) == count, f"the rule {rule} takes {count} argument(s)")
    work = Work(goal)
    try:
        reason = rules[rule](work, *arguments)
    except InputError as error:
        raise Stuck(str(error)) from error
    return Deduction(reason, tuple(dict.fromkeys(work.goals)))
