"""Moves that subdivide a box until Arb settles every cell."""

import itertools
from collections.abc import Iterator
from functools import lru_cache

from flint import arb

from symbound.proofs import numeric
from symbound.proofs.algebra import Sum, Variable
from symbound.proofs.goals import Goal
from symbound.proofs.intervals import Interval
from symbound.proofs.moves.move import Move, move
from symbound.proofs.numeric import BITS, Box
from symbound.proofs.printing import show
from symbound.proofs.subdivision import Cells, halves
from symbound.proofs.taylor import Undefined, precision
from symbound.proofs.zeros import inner_zeros

_MAX_CELLS = 50_000
_DEPTH = 60  # halvings of one variable


def on_a_line(goal: Goal) -> Iterator[Move | None]:
    if len(goal.f.variables) == 1 and not hard_ends(goal):
        yield from _attempt(goal)


def on_a_box(goal: Goal) -> Iterator[Move | None]:
    if len(goal.f.variables) > 1 and _corners_hold(goal):
        yield from _attempt(goal)


def round_a_zero(goal: Goal) -> Iterator[Move | None]:
    if len(goal.f.variables) > 1 and not goal.strict and _corners_hold(goal):
        for point in itertools.islice(inner_zeros(goal.f), 1):
            yield from _attempt(goal, tuple(point.values()))


def _attempt(goal: Goal, zero: tuple[Sum, ...] = ()) -> Iterator[Move | None]:
    """Pauses each time that the number of cells has grown by half."""
    marks, pause = [], 100
    for mark, _ in itertools.islice(walk(goal, zero), _MAX_CELLS):
        marks.append(mark)
        if len(marks) == pause:
            pause += pause // 2
            yield None
    if 2 * marks.count(".") > len(marks):
        rule = ("well", "; ".join(map(show, zero))) if zero else ("subdivide",)
        yield move(0, *rule, "".join(marks))


@lru_cache(maxsize=1 << 10)
def hard_ends(goal: Goal) -> list[int]:
    """The ends of a line at which even a tiny cell is not settled."""
    with precision(BITS):
        cells = Cells(goal)
        return [side for side in (-1, 1) if not _settles(cells, [side])]


@lru_cache(maxsize=1 << 10)
def _corners_hold(goal: Goal) -> bool:
    with precision(BITS):
        cells = Cells(goal)
        corners = itertools.product((-1, 1), repeat=len(cells.variables))
        return all(_settles(cells, list(sides)) for sides in corners)


def _settles(cells: Cells, sides: list[int]) -> bool:
    cell = cells.whole
    for depth in range(1, 41 if len(sides) == 1 else 13):
        for x, side in zip(cells.variables, sides, strict=True):
            if cell[x].is_finite() or depth < 13:
                cell = halves(cell, x)[side > 0]
        if depth in (4, 12, 40) and cells.holds(cell):
            return True
    return False


def walk(goal: Goal, zero: tuple[Sum, ...] = ()) -> Iterator[tuple[str, Box]]:
    """Each cell with its mark in the tree. It ends early, with "?", at a cell that resists."""
    with precision(BITS):
        cells = Cells(goal, zero)
    waiting = [(cells.whole, 0)]
    while waiting:
        cell, depth = waiting.pop()
        with precision(BITS):
            if cells.holds(cell):
                mark = "."
            elif depth > _DEPTH * len(cell) or (not zero and _is_hopeless(goal, cell)):
                mark, waiting = "?", []
            else:
                x = _side_to_cut(goal, cells, cell, depth)
                mark = str(cells.variables.index(x))
                waiting += [(half, depth + 1) for half in reversed(halves(cell, x))]
        yield mark, cell


def _is_hopeless(goal: Goal, cell: Box) -> bool:
    if not all(side.is_finite() for side in cell.values()):
        return any(abs(side).low > 1e40 for side in cell.values())
    centre = {x: Interval.of(side.ball().mid()) for x, side in cell.items()}
    return not numeric.over(goal.f, centre).low > 0


def _side_to_cut(goal: Goal, cells: Cells, cell: Box, depth: int) -> Variable:
    """The variable along which f changes most, or each in turn."""
    if len(cell) > 1 and depth % 4 and all(side.is_finite() for side in cell.values()):

        def change(x: Variable) -> arb:
            slope = numeric.series(goal.f, cell, x, 2)[1]
            return (slope.abs_upper() * (cell[x].high - cell[x].low)).mid()

        try:
            return max(cells.variables, key=change)
        except Undefined:
            pass
    return cells.variables[(depth + depth // (4 * len(cell))) % len(cell)]
