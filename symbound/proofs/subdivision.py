"""Cutting a box into cells, and showing on Arb that a goal holds on one cell."""

from flint import arb, fmpq

from symbound.proofs import functions as fn
from symbound.proofs import numeric, taylor
from symbound.proofs.algebra import (
    ZERO,
    Atom,
    Monomial,
    Stuck,
    Sum,
    Variable,
    raised,
    single,
    term,
    times,
)
from symbound.proofs.asymptotics import leading_term
from symbound.proofs.claims import gaps
from symbound.proofs.goals import Goal
from symbound.proofs.intervals import Interval
from symbound.proofs.numeric import Box
from symbound.proofs.polynomials import together
from symbound.proofs.signs import is_nonzero, is_positive, sign
from symbound.proofs.taylor import Undefined

_DEGREE = 10  # of a Taylor form, above the order of a zero at an end
_MAX_ORDER = 24


def halves(cell: Box, x: Variable) -> tuple[Box, Box]:
    """Two cells that cover this one. A long or infinite side is cut nearer to zero."""
    low, high = cell[x].low, cell[x].high
    near = min(abs(low), abs(high)) if low >= 0 or high <= 0 else arb(0)
    if high - low > 16 * near + 16:
        step = near + 1 + (near * near / 64).floor()
        step = min(step, ((high - low) / 2).mid())
        cut = (low + step if low >= 0 else high - step if high <= 0 else arb(0)).mid()
    else:
        cut = ((low + high) / 2).mid()
    return {**cell, x: Interval(low, cut)}, {**cell, x: Interval(cut, high)}


class Cells:
    """Tests a goal on the cells of its box, at the current precision.

    `zero`, if given, is a point of the box at which f and its gradient are exactly zero.
    """

    def __init__(self, goal: Goal, zero: tuple[Sum, ...] = ()) -> None:
        self.zero = [numeric.over(c, {}) for c in zero]
        self.goal, self.variables = goal, sorted(goal.f.variables)
        self.whole: Box = {x: numeric.span(x) for x in self.variables}
        line = len(self.variables) == 1
        self.orders = {s: _order(goal.f, self.variables[0], s) for s in (-1, 1)} if line else {}

    def holds(self, cell: Box) -> bool:
        if self._enough(numeric.over(self.goal.f, cell)):
            return True
        if self.orders and self._by_largest_term(cell):
            return True
        try:
            taylor.require(all(side.is_finite() for side in cell.values()))
            if self.orders:
                return self._by_taylor(cell)
            return self._by_mean_value(cell) or (bool(self.zero) and self._by_convexity(cell))
        except Undefined:
            return False

    def _enough(self, values: Interval) -> bool:
        return values.low > 0 if self.goal.strict else values.low >= 0

    def _by_largest_term(self, cell: Box) -> bool:
        """At an end, divide by one term. A ratio that shrinks towards that end is at most its value
        at the other end of the cell."""
        f, (x,) = self.goal.f, self.variables
        sides = [side for side in (-1, 1) if self._at_end(cell, side)]
        if len(sides) != 1:
            return False
        inner = {x: Interval.of(cell[x].high if sides[0] < 0 else cell[x].low)}
        if not all(numeric.over(gap, inner).low > 0 for gap in gaps(x, single(x))):
            return False
        groups = f.collect(lambda atom: x in atom.variables and _is_smooth_and_nonzero(atom, x))
        top = max(groups, key=lambda m: abs(numeric.over(term(m) * groups[m], inner)).low)
        total = Interval.of(0)
        for monomial, rest in groups.items():
            ratio = Sum({times(monomial, raised(top, -1)): fmpq(1)})
            values = numeric.over(ratio, cell)
            common, slope = together(_logarithmic_slope(next(iter(ratio.terms)), x))
            if (numeric.over(slope, cell) * Interval.of(sign(term(common)) * sides[0])).high < 0:
                values = values.meet(numeric.over(ratio, inner).hull(Interval.of(0)))
            total += values * numeric.over(rest, cell)
        return (total * Interval.of(sign(term(top)))).low > 0

    def _at_end(self, cell: Box, side: int) -> bool:
        (x,) = self.variables
        return cell[x].low == self.whole[x].low if side < 0 else cell[x].high == self.whole[x].high

    def _by_taylor(self, cell: Box) -> bool:
        f, (x,), degree = self.goal.f, self.variables, _DEGREE + max(self.orders.values())
        outer = numeric.series(f, cell, x, degree + 1)
        # f is analytic here. If it vanishes to order k at an end a, it is f^(k)(t)/k! * (x - a)**k
        # for some t in the cell.
        for side, k in self.orders.items():
            if k and self._at_end(cell, side) and outer[k] * (-side) ** k > 0:
                return True
        centre = Interval.of(cell[x].ball().mid())
        inner = numeric.series(f, {x: centre}, x, degree)
        return self._enough(taylor.spread([*inner, outer[-1]], cell[x] - centre))

    def _by_mean_value(self, cell: Box) -> bool:
        """Where f is monotone in a variable it is least on a face, so only that face is tested."""
        f, face, centre = self.goal.f, dict(cell), {}
        change = Interval.of(0)
        for x in self.variables:
            slope = numeric.series(f, face, x, 2)[1]
            if slope > 0 or slope < 0:
                face[x] = Interval.of(face[x].low if slope > 0 else face[x].high)
            centre[x] = Interval.of(face[x].ball().mid())
            change += Interval.of(slope) * (face[x] - centre[x])
        return self._enough(numeric.over(f, centre) + change) or self._enough(numeric.over(f, face))

    def _by_convexity(self, cell: Box) -> bool:
        """The Hessian is positive definite from the zero to the cell: every pivot is positive."""
        hull = {x: cell[x].hull(c) for x, c in zip(self.variables, self.zero, strict=True)}
        slopes = [fn.derivative(self.goal.f, x) for x in self.variables]
        rows = [[numeric.series(g, hull, x, 2)[1] for x in self.variables] for g in slopes]
        while rows and rows[0][0] > 0:
            (pivot, *top), *rest = rows
            rows = [
                [b - row[0] * a / pivot for a, b in zip(top, row[1:], strict=True)] for row in rest
            ]
        return not rows


def _is_smooth_and_nonzero(atom: Atom, x: Variable) -> bool:
    value = single(atom)
    rough = any(a.kind == "abs" for a, _ in value.powers())
    return not rough and is_nonzero(value) and all(map(is_positive, fn.radicands(value, x)))


def _logarithmic_slope(monomial: Monomial, x: Variable) -> Sum:
    return sum((fn.derivative(single(a), x) * single(a, -1) * e for a, e in monomial), ZERO)


def _order(f: Sum, x: Variable, side: int) -> int:
    """k if f behaves exactly like the k-th power of the distance from this end; otherwise 0."""
    if (end := x.end(side)) is None:
        return 0
    try:
        if not numeric.series(f, {x: numeric.over(end, {})}, x, 1)[0].contains(0):
            return 0
        found = leading_term(f, x, side)
    except Stuck, Undefined:
        return 0
    order = found.order or 0
    return int(order) if order in range(_MAX_ORDER) and not found.needs else 0
