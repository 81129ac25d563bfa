"""Cutting a box into cells, and showing on Arb that a goal holds on one cell."""

from flint import arb

from symbound.proofs import numeric, taylor
from symbound.proofs.algebra import Stuck, Sum, Variable
from symbound.proofs.asymptotics import leading_term
from symbound.proofs.goals import Goal
from symbound.proofs.intervals import Interval
from symbound.proofs.numeric import Box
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
    """Tests a goal on the cells of its box, at the current precision."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.variables = goal, sorted(goal.f.variables)
        self.whole: Box = {x: numeric.span(x) for x in self.variables}
        single = len(self.variables) == 1
        self.orders = {s: _order(goal.f, self.variables[0], s) for s in (-1, 1)} if single else {}

    def holds(self, cell: Box) -> bool:
        if self._enough(numeric.over(self.goal.f, cell)):
            return True
        try:
            taylor.require(all(side.is_finite() for side in cell.values()))
            return self._by_taylor(cell) if self.orders else self._by_mean_value(cell)
        except Undefined:
            return False

    def _enough(self, values: Interval) -> bool:
        return values.low > 0 if self.goal.strict else values.low >= 0

    def _by_taylor(self, cell: Box) -> bool:
        f, (x,), degree = self.goal.f, self.variables, _DEGREE + max(self.orders.values())
        outer = numeric.series(f, cell, x, degree + 1)
        # f is analytic here. If it vanishes to order k at an end a, it is f^(k)(t)/k! * (x - a)**k
        # for some t in the cell.
        at_end = {-1: cell[x].low == self.whole[x].low, 1: cell[x].high == self.whole[x].high}
        if any(
            k and at_end[side] and outer[k] * (-side) ** k > 0 for side, k in self.orders.items()
        ):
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


def _order(f: Sum, x: Variable, side: int) -> int:
    """k if f behaves exactly like the k-th power of the distance from this end; otherwise 0."""
    if (end := x.end(side)) is None:
        return 0
    try:
        if not numeric.series(f, {x: numeric.over(end, {})}, x, 1)[0].contains(0):
            return 0
        found = leading_term(f, x, side)
    except (Stuck, Undefined):
        return 0
    order = found.order or 0
    return int(order) if order in range(_MAX_ORDER) and not found.needs else 0
