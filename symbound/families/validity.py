"""The ranges on which an expression is smooth and keeps within bounds, and witnesses against it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp
from flint import ctx

from symbound.errors import InputError
from symbound.families.factors import factorise
from symbound.families.region import (
    FINE_BITS,
    LINE,
    POSITIVE,
    Point,
    Region,
    between,
    inside,
    sign_of,
    value,
    value_at,
)
from symbound.families.solving import Unsolved, candidates
from symbound.families.tidy import size
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range

_SCAN = tuple(sp.Rational(1009, 1013) * sp.Rational(5, 4) ** k for k in range(-40, 41))
_CLOSE, _CLOSER = sp.Rational(1, 10**10), sp.Rational(1, 10**20)
_ROUGH = (sp.Min, sp.Max, sp.Piecewise, sp.floor, sp.ceiling, sp.Heaviside)


@dataclass(frozen=True)
class Piece:
    """An open range, and the points in it where the formula is 0/0 but the function is smooth."""

    extent: Range
    holes: tuple[sp.Expr, ...] = ()

    def parts(self) -> list[Range]:
        """The ranges between the holes."""
        return [
            between(*pair) for pair in pairwise((self.extent.low, *self.holes, self.extent.high))
        ]


def pieces(
    f: sp.Expr, x: sp.Symbol, within: Range, bounds: Range, region: Region, smooth: bool = True
) -> tuple[list[Piece], list[sp.Expr]]:
    """The longest ranges in `within` where f is smooth and inside `bounds`, and their cuts.

    The piece around 0 comes first, then those to its right, nearest first, then the others.
    A kink is an error if f must be `smooth`, and otherwise counts as a hole.
    """
    if f.has(*_ROUGH):
        raise InputError(f"{f} is not smooth: a model needs two derivatives")
    margins = margins_of(f, bounds)
    cuts: list[sp.Expr] = []
    guards = tuple(dict.fromkeys(guards_of(f, x)))
    for guard in dict.fromkeys((*guards, *margins)):
        for root in _zeros(guard, x, within, region):
            if all(region.order(root, cut) for cut in cuts):
                cuts.append(root)
    cuts.sort(key=cmp_to_key(region.order))
    found: list[Piece] = []
    for low, high in pairwise((within.low, *cuts, within.high)):
        cell = region.over(x, between(low, high))
        if not all(value(f, p).is_finite() for p in cell.points[:3]):
            continue
        if any(cell.sign(margin) <= 0 for margin in margins):
            continue
        if any(cell.sign(guard) == 0 for guard in guards):  # a periodic one has further zeros
            continue
        if found and found[-1].extent.high == low and _passes(f, margins, x, low, region):
            if smooth and not _is_removable(f, x, low, region):
                raise InputError(
                    f"{f} has no second derivative at {x} = {low}, or none that can be proved: "
                    "keep to one side of it"
                )
            found[-1] = Piece(between(found[-1].extent.low, high), (*found[-1].holes, low))
        else:
            found.append(Piece(between(low, high)))
    trial = region.points[0]
    left = [piece for piece in found if not piece.extent.high.xreplace(trial) > 0]
    return found[len(left) :] + left[::-1], cuts


def margins_of(f: sp.Expr, bounds: Range) -> list[sp.Expr]:
    """What must be positive for f to lie between the bounds."""
    return [f - bounds.low] * (bounds.low != -sp.oo) + [bounds.high - f] * (bounds.high != sp.oo)


def guards_of(f: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """Expressions that vanish wherever f can stop being smooth."""
    for node in sp.preorder_traversal(f):
        if node.is_Pow and node.base.has(x) and not (node.exp.is_Integer and node.exp > 0):
            yield node.base
        elif node.is_Function and node.has(x):
            u = node.args[-1]
            if isinstance(node, sp.tan | sp.sec):
                yield sp.cos(u)
            elif isinstance(node, sp.cot | sp.csc):
                yield sp.sin(u)
            elif isinstance(node, sp.asin | sp.acos | sp.atanh | sp.acosh | sp.acoth | sp.erfinv):
                yield from (u - 1, u + 1)
            elif isinstance(node, sp.erfcinv):
                yield from (u, u - 2)
            elif isinstance(node, sp.polylog):
                yield u - 1
            elif isinstance(node, sp.LambertW):
                yield node.args[0] + sp.exp(-1)
            elif isinstance(node, sp.gamma | sp.loggamma | sp.polygamma | sp.factorial):
                yield from (u, u + 1, u + 2)
            elif not isinstance(node, _ENTIRE) or (
                node.func is sp.besseli and not node.args[0].is_Integer
            ):
                yield u


_ENTIRE = (
    *(sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.sech),
    *(sp.atan, sp.asinh, sp.erf, sp.erfc, sp.erfi, sp.besseli),
)


def _zeros(guard: sp.Expr, x: sp.Symbol, within: Range, region: Region) -> list[sp.Expr]:
    """Points inside `within` that include the zeros of the guard."""
    try:
        roots = candidates(guard, x, sp.S.Zero)
    except Unsolved:
        parts = [b for b, k in factorise(guard).parts() if b.has(x) and not k.is_negative]
        if len(parts) > 1 or any(size(part) < size(guard) - 2 for part in parts):
            return [root for part in parts for root in _zeros(part, x, within, region)]
        roots = [sp.S.Zero, *_scan(guard, x, within, region)]

    def may_be_zero(root: sp.Expr, point: Point) -> bool:
        place = value(root, point)
        accurate = place.rad() < 1e-20 * (1 + abs(place))
        return accurate and not sign_of(value(guard, {**point, x: root}))

    return [
        root
        for root in roots
        if not root.has(sp.I)
        and all(may_be_zero(root, point) for point in region.points)
        and region.order(within.low, root) < 0 < region.order(within.high, root)
    ]


def _scan(guard: sp.Expr, x: sp.Symbol, within: Range, region: Region) -> Iterator[sp.Expr]:
    """The changes of sign on a fine grid, each as an exact number."""
    trial = region.points[0]
    places = [inside(within.low, within.high, step) for step in _SCAN]
    if within == LINE:
        places = [-place for place in places[::-1]] + places
    elif within.low == -sp.oo:
        places.reverse()
    signs = [(place, sign_of(value(guard, {**trial, x: place}))) for place in places]
    for (low, before), (high, after) in pairwise(pair for pair in signs if pair[1]):
        if before != after:
            root = Inverse.of(guard, x, low, high, 0)
            number = root.subs(trial).evalf(30)
            if not (number.is_Float or number == 0):
                continue
            if not abs(value(guard, {**trial, x: sp.Rational(str(number))})) > 1e10:  # not a pole
                simple = sp.Rational(str(number)).limit_denominator(1000)
                yield simple if abs(simple - number) < 1e-25 else root


def _passes(f: sp.Expr, margins: list[sp.Expr], x: sp.Symbol, cut: sp.Expr, region: Region) -> bool:
    """Whether f seems continuous at a cut, and clear of the bounds."""

    def steady(expr: sp.Expr, floor: int) -> bool:
        places = ({**region.points[0], x: cut + step} for step in (-_CLOSER, _CLOSER, _CLOSE))
        left, right, further = (value(expr, place, FINE_BITS) for place in places)
        return abs(left - right) + abs(right - further) < 1e-4 * (abs(further) + floor)

    with ctx.workprec(FINE_BITS):
        return steady(f, 1) and all(steady(margin, 0) for margin in margins)


def _is_removable(f: sp.Expr, x: sp.Symbol, cut: sp.Expr, region: Region) -> bool:
    """Whether series carry f and two derivatives across a cut. No tolerance would catch a slight
    kink or jump.
    """
    shifted = f.xreplace({x: cut + x}).xreplace(region.points[0])
    try:
        return all(value_at(shifted.diff(x, k), {x: sp.S.Zero}).is_finite() for k in range(3))
    except InputError:  # the derivative of a kink has no enclosure
        return False


def show(point: Point) -> str:
    """A witness as text."""
    return ", ".join(f"{name} = {place}" for name, place in point.items())


def violation(f: sp.Expr, x: sp.Symbol, extent: Range, region: Region) -> Point | None:
    """An exact point of the range at which f is not positive, if one shows."""
    found, cuts = pieces(f, x, extent, POSITIVE, region, smooth=False)
    if [piece.extent for piece in found] == [extent]:
        return None
    negative = (point for point in trial_points(x, extent, cuts, region) if value(f, point) < 0)
    return next(negative, None) or _first_edge(found, cuts, x, extent, region)


def whole_piece(f: sp.Expr, x: sp.Symbol, stated: Range, region: Region, what: str) -> Piece:
    """The interior of a stated range, on all of which f must be smooth."""
    extent = between(stated.low, stated.high)
    found, cuts = pieces(f, x, extent, LINE, region)
    if [piece.extent for piece in found] == [extent]:
        return found[0]
    undefined = (p for p in trial_points(x, extent, cuts, region) if not value(f, p).is_finite())
    witness = next(undefined, None) or _first_edge(found, cuts, x, extent, region)
    raise InputError(f"{what} {f} is not real and smooth at {show(witness)}, inside {stated}")


def trial_points(
    x: sp.Symbol, extent: Range, cuts: list[sp.Expr], region: Region
) -> Iterator[Point]:
    """Simple numbers of the range, then points between each two cuts."""
    if not (extent.low.free_symbols or extent.high.free_symbols):
        for number in map(sp.Rational, (1, -1, "1/2", "-1/2", 2, -2, "3/2", "-3/2", 3, -3)):
            if extent.low < number < extent.high and number not in cuts:
                yield {**region.points[0], x: number}
    for low, high in pairwise((extent.low, *cuts, extent.high)):
        yield from region.over(x, between(low, high)).points


def _first_edge(
    found: list[Piece], cuts: list[sp.Expr], x: sp.Symbol, extent: Range, region: Region
) -> Point:
    edges = [end for p in found for end in (p.extent.low, p.extent.high) if end in cuts]
    return (
        {**region.points[0], x: edges[0]} if edges else next(trial_points(x, extent, cuts, region))
    )
