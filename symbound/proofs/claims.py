"""From a claim, as typed, to the goals that prove it. SymPy takes no part in this."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from symbound.errors import InputError
from symbound.proofs import functions as fn
from symbound.proofs.algebra import ONE, PI, ZERO, Stuck, Sum, Variable, need, number, single, total
from symbound.proofs.goals import Goal
from symbound.proofs.numeric import sign_at_point
from symbound.proofs.polynomials import is_zero
from symbound.proofs.signs import is_positive
from symbound.symbolic.syntax import (
    MAX_BITS,
    Node,
    check_power,
    quoted,
    read_claim,
    read_expression,
    split_range,
)

MAX_VARIABLES = 6
Place = Mapping[str, Sum]  # the value of each name: a variable on an open range, or a constant


class NotDefined(Stuck):
    """The last of the reader's conditions is false everywhere."""


class Reader:
    """Turns trees into Sums, and lists the conditions under which they are defined.

    Each condition is itself defined if those before it hold.
    """

    def __init__(self, place: Place) -> None:
        self.place = {"pi": PI, "E": fn.exp(ONE), **place}
        self.conditions: list[Goal] = []
        self.continuous = True  # false once 0**0 may occur, where a power jumps

    def read(self, tree: Node) -> Sum:
        if isinstance(tree.value, Fraction):
            return number(tree.value)
        if tree.head == "name":
            need(tree.value in self.place, f"{tree.value} cannot be used in a proof")
            return self.place[tree.value]
        if tree.head == "call":
            return self.call(tree.value, *map(self.read, tree.parts))
        if tree.head == "/":
            return self.reciprocal(tree.parts[0])
        parts = [self.read(part) for part in tree.parts]
        if tree.head == "**":
            if not tree.parts[1].names() and (q := parts[1].rational) is not None:
                check_power(0 if tree.parts[0].names() else parts[0].bits, q)
            return self.power(*parts)
        if tree.head == "*":
            return functools.reduce(Sum.__mul__, parts)
        return total(parts) if tree.head == "+" else -parts[0]

    def reciprocal(self, tree: Node) -> Sum:
        """Factor by factor, so that the conditions are as simple as the text."""
        if tree.head == "*":
            return functools.reduce(Sum.__mul__, map(self.reciprocal, tree.parts))
        if tree.head == "**" and isinstance(k := tree.parts[1].value, Fraction) and 0 < k <= 99:
            return self.power(self.read(tree.parts[0]), number(-k))
        return self.power(self.read(tree), -ONE)

    def require(self, f: Sum, strict: bool = True) -> Sum:
        self.conditions.append(Goal(f, strict))
        if Goal(-f, not strict).is_evident():
            raise NotDefined("the claim is not defined")
        return f

    def over(self, f: Sum, g: Sum) -> Sum:
        return f * self.power(g, -ONE)

    def power(self, base: Sum, exponent: Sum) -> Sum:
        if (q := fn.tidy(exponent).rational) is None:
            if is_zero(base):
                self.require(exponent)
                return ZERO
            self.conditions.append(Goal(base, strict=True))  # enough, though not always necessary
            return fn.exp(exponent * fn.log(base))
        large = len(base.terms) > 1 or base.bits * abs(q) > MAX_BITS
        if large and abs(q) > fn.LARGE_POWER and is_positive(base):
            return fn.exp(fn.log(base) * q)
        if q.denominator > 1:
            self.require(base, strict=q < 0)
        elif q < 0:
            self.require(base * (sign_at_point(base) or 1))
        self.continuous &= q != 0 or is_positive(base)
        return fn.power(base, q)

    def root(self, f: Sum) -> Sum:
        return self.power(f, number(fn.HALF))

    def log(self, f: Sum) -> Sum:
        return fn.log(self.require(f))

    def asin(self, u: Sum) -> Sum:
        if is_positive(1 - u * u):
            return fn.atan(self.over(u, self.root(1 - u * u)))
        return fn.atan(self.over(u, 1 + self.root(1 - u * u))) * 2

    def call(self, name: str, u: Sum, *others: Sum) -> Sum:
        values = [value.rational for value in (u, *others)]
        counts = [int(n) for n in values if n is not None and n.denominator == 1 and 0 <= n <= 1000]
        if len(counts) == len(values):
            match name, counts:
                case "factorial", [n]:
                    return number(math.factorial(n))
                case "gamma", [n] if n:
                    return number(math.factorial(n - 1))
                case "binomial", [n, k]:
                    return number(math.comb(n, k))
        if others:
            return self.call_with_several(name, u, *others)
        name = re.sub("^arc(?=sin|cos|tan)", "a", name)
        if name in ("sinh", "cosh", "tanh", "coth", "sech", "csch"):
            return self.ratio(name[:-1], *((fn.exp(u) + fn.exp(-u) * s) * fn.HALF for s in (-1, 1)))
        if name in ("sin", "cos", "tan", "cot", "sec", "csc"):
            return self.ratio(name, fn.sin(u), fn.cos(u))
        functions = {
            "exp": lambda: fn.exp(u),
            "expm1": lambda: fn.exp(u) - 1,
            "log": lambda: self.log(u),
            "ln": lambda: self.log(u),
            "log1p": lambda: self.log(1 + u),
            "log2": lambda: self.call("log", u, number(2)),
            "log10": lambda: self.call("log", u, number(10)),
            "sqrt": lambda: self.root(u),
            "cbrt": lambda: self.power(u, number(Fraction(1, 3))),
            "Abs": lambda: fn.absolute(u),
            "abs": lambda: fn.absolute(u),
            "erf": lambda: 1 - fn.erfc(u),
            "erfc": lambda: fn.erfc(u),
            "atan": lambda: fn.atan(u),
            "asin": lambda: self.asin(u),
            "acos": lambda: PI * fn.HALF - self.asin(u),
            "asinh": lambda: fn.log(u + fn.power(u * u + 1, fn.HALF)),
            "acosh": lambda: fn.log(u + self.root(u - 1) * self.root(u + 1)),
            "atanh": lambda: (self.log(1 + u) - self.log(1 - u)) * fn.HALF,
        }
        need(name in functions, f"there are no rules for {name}")
        return functions[name]()

    def ratio(self, name: str, sine: Sum, cosine: Sum) -> Sum:
        above = {"sin": sine, "tan": sine, "cos": cosine, "cot": cosine}.get(name, ONE)
        below = {"tan": cosine, "sec": cosine, "cot": sine, "csc": sine}.get(name)
        return above if below is None else self.over(above, below)

    def call_with_several(self, name: str, u: Sum, v: Sum, *others: Sum) -> Sum:
        if name in ("Min", "min", "Max", "max"):
            pair = (u + v + fn.absolute(u - v) * (1 if name.lower() == "max" else -1)) * fn.HALF
            return self.call(name, pair, *others) if others else pair
        if name == "log" and not others:
            return self.over(self.log(u), self.log(v))
        need(name == "besseli" and not others, f"there are no rules for {name}")
        order = u.rational
        if order is None or order.denominator > 1:
            raise Stuck("besseli is handled for whole orders only")
        return fn.besseli(int(order), v)


def read_constant(text: str) -> Sum:
    reader = Reader({})
    value = reader.read(read_expression(text))
    need(all(goal.is_evident() for goal in reader.conditions), f"{quoted(text)} may not be defined")
    return value


@dataclass(frozen=True)
class Extent:
    """The range of a variable: its inside, unless it is one point, and its closed ends."""

    inside: Variable | None
    ends: tuple[Sum, ...]

    @classmethod
    def read(cls, name: str, text: str) -> Extent:
        *texts, low_closed, high_closed = split_range(text)
        infinite = (("-oo",), ("oo", "+oo"))
        try:
            low, high = (
                None if end.replace(" ", "") in infinity else read_constant(end)
                for end, infinity in zip(texts, infinite, strict=True)
            )
        except Stuck as error:
            raise InputError(
                f"the range {quoted(text)} of {name} needs numbers: {error}"
            ) from error
        ends = [e for e, kept in ((low, low_closed), (high, high_closed)) if kept and e is not None]
        if len(ends) == 2 and is_zero(ends[0] - ends[1]):
            return cls(None, (ends[0],))
        if low is not None and high is not None and not is_positive(high - low):
            raise InputError(f"the range {quoted(text)} of {name} is empty")
        return cls(Variable.between(name, low, high), tuple(ends))

    def pieces(self, cut: bool) -> list[Sum]:
        """Open ranges and points that make it up; if `cut`, 0 is one of the points."""
        if (x := self.inside) is None:
            return [*self.ends]
        if cut and all(map(is_positive, gaps(x, ZERO))):
            halves = (Variable.between(x.name, *ends) for ends in ((ZERO, x.high), (x.low, ZERO)))
            return [*map(single, halves), ZERO, *self.ends]
        return [single(x), *self.ends]

    def contains(self, value: Sum) -> bool:
        if any(is_zero(value - end) for end in self.ends):
            return True
        return self.inside is not None and all(map(is_positive, gaps(self.inside, value)))


def _bases(tree: Node) -> set[str]:
    """The names inside Abs in the base of a power whose exponent is not a number."""
    found = set().union(*map(_bases, tree.parts))
    if tree.head == "**" and tree.parts[1].names() and str(tree.parts[0].value).lower() == "abs":
        found |= tree.parts[0].names()
    return found


def gaps(x: Variable, value: Sum) -> list[Sum]:
    """These are positive where the value is inside the range of x."""
    return [(end - value) * side for side in (-1, 1) if (end := x.end(side)) is not None]


@dataclass(frozen=True)
class Claim:
    """Comparisons that are to be defined and true at every point of a box."""

    text: str
    where: tuple[tuple[str, str], ...]  # each name, with its range

    @functools.cached_property
    def comparisons(self) -> list[tuple[Node, str, Node]]:
        return read_claim(self.text)

    @functools.cached_property
    def extents(self) -> dict[str, Extent]:
        names = [name for name, _ in self.where]
        if len(names) > MAX_VARIABLES:
            raise InputError(f"a claim may have at most {MAX_VARIABLES} variables")
        for name in names:
            if name in ("pi", "E", "oo", "EulerGamma"):
                raise InputError(
                    f"{quoted(name)} cannot be the name of a variable: it is a constant"
                )
            if not name.isidentifier() or names.count(name) > 1:
                raise InputError(f"{quoted(name)} cannot be the name of a variable")
        return {name: Extent.read(name, text) for name, text in self.where}

    def faces(self) -> Iterator[Place]:
        """Open boxes that make up the domain: its inside, then its closed sides and corners.

        A variable in the base of a variable power is also cut at 0, as in Abs(x)**p.
        """
        sides = [side for left, _, right in self.comparisons for side in (left, right)]
        cut = {name for side in sides for name in _bases(side)}
        choices = [extent.pieces(name in cut) for name, extent in self.extents.items()]
        for values in itertools.product(*choices):
            yield dict(zip(self.extents, values, strict=True))

    def read(self, reader: Reader) -> list[Goal]:
        """The comparisons as goals. They are defined if the reader's conditions hold."""
        goals = []
        for left, relation, right in self.comparisons:
            f = reader.read(left) - reader.read(right)
            sides = {"<": [-1], ">": [1], "=": [1, -1]}.get(relation[0]) or [sign_at_point(f) or 1]
            goals += [Goal(f * side, strict=relation in ("<", ">", "!=")) for side in sides]
        return goals

    def goals(self) -> list[Goal]:
        """All that has to be shown, in order. A weak inequality extends to a face by continuity."""
        goals: list[Goal] = []
        for place in self.faces():
            inner = all(place[name].variables for name, e in self.extents.items() if e.inside)
            reader = Reader(place)
            found = self.read(reader)
            goals += [g for g in reader.conditions if g.f.variables or not g.is_evident()]
            goals += [g for g in found if inner or g.strict or not reader.continuous]
        return list(dict.fromkeys(goals))

    def fails_at(self, point: Place) -> str | None:
        """Why the claim fails at exact values: "false" or "not defined". None if not shown."""
        if set(point) != set(self.extents) or not all(
            self.extents[name].contains(value) for name, value in point.items()
        ):
            return None
        reader = Reader(point)
        try:
            goals = self.read(reader)
        except NotDefined:
            return "not defined" if all(g.is_evident() for g in reader.conditions[:-1]) else None
        defined = all(goal.is_evident() for goal in reader.conditions)
        return (
            "false"
            if defined and any(Goal(-g.f, not g.strict).is_evident() for g in goals)
            else None
        )
