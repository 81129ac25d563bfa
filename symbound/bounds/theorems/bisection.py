"""Bounds over a bounded box, from enclosures on cells that are halved where it matters most."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy as sp

from symbound.errors import InputError
from symbound.proofs.enclosures import Interval, enclose

Cell = tuple[Interval, ...]
MAX_CELLS = 3000
_TOLERANCE = 1e-3


def refinements(
    box: Cell, measure: Callable[[Cell], tuple[Any, ...]]
) -> Iterator[list[tuple[Any, ...]]]:
    """Ever finer partitions: heaps of (−size, order, cell, ...), where measure is (size, ...)."""
    order = itertools.count()

    def entry(cell: Cell) -> tuple[Any, ...]:
        size, *rest = measure(cell)
        return -size, next(order), cell, *rest

    widths = [float(side.high - side.low) or math.inf for side in box]
    cells = [entry(box)]
    while len(cells) < MAX_CELLS:
        yield cells
        cell = heapq.heappop(cells)[2]
        axis = max(range(len(box)), key=lambda j: float(cell[j].high - cell[j].low) / widths[j])
        middle = _middle(cell[axis]).low
        for half in Interval(cell[axis].low, middle), Interval(middle, cell[axis].high):
            heapq.heappush(cells, entry((*cell[:axis], half, *cell[axis + 1 :])))
    yield cells


def ceiling(
    formula: sp.Expr, symbols: Sequence[sp.Symbol], box: Cell, goal: float | None = None
) -> float:
    """An upper bound on the box; infinite unless the formula is provably defined on all of it.

    It stops once it is near the supremum or, given a goal, once it is clear which side that is on.
    """
    slopes, reached = [formula.diff(name) for name in symbols], -math.inf

    def on(function: sp.Expr, cell: Cell) -> Interval:
        return enclose(function, dict(zip(symbols, cell, strict=True)))

    try:
        for slope in slopes:
            on(slope, box)
    except InputError:  # Max and Min have no derivative to enclose
        slopes = []

    def measure(cell: Cell) -> tuple[float]:
        nonlocal reached
        centre, plain = tuple(map(_middle, cell)), on(formula, cell)
        value = on(formula, centre)
        reached = max(reached, value.floats()[0])
        if not (plain.is_finite() and slopes):
            return (plain.floats()[1] if plain.is_finite() else math.inf,)
        for slope, side, middle in zip(slopes, cell, centre, strict=True):  # the mean value theorem
            value += on(slope, cell) * (side - middle)
        return (min(plain.floats()[1], value.floats()[1]),)

    for cells in refinements(box, measure):
        top = -cells[0][0]
        sides = zip(cells[0][2], box, strict=True)
        if top == math.inf and all(c.high - c.low <= (b.high - b.low) / 2**24 for c, b in sides):
            break  # a singularity
        near = top - reached <= _TOLERANCE * abs(reached) < math.inf
        if near if goal is None else top < goal or reached >= goal:
            break
    return top


def _middle(side: Interval) -> Interval:
    return Interval.of(min(max(((side.low + side.high) / 2).mid(), side.low), side.high))
