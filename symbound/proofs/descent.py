"""Numerical minima of a Sum. Like samples, they prove nothing."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence

from flint import arb, arb_mat

from symbound.proofs import functions as fn
from symbound.proofs import numeric, samples
from symbound.proofs.algebra import Stuck, Sum, Variable

Point = Mapping[Variable, arb]


def golden(value: Callable[[arb], arb], low: arb, high: arb, steps: int) -> arb:
    """A point near a minimum between two others."""
    share = arb(0.381966011250105)
    inner = (low + (high - low) * share).mid()
    best = value(inner)
    for _ in range(steps):
        if abs(high - inner) < abs(inner - low):
            low, high = high, low
        probe = (inner + (high - inner) * share).mid()
        if (found := value(probe)) < best:
            low, inner, best = inner, probe, found
        else:
            high = probe
    return inner


def dips(values: Sequence[arb]) -> list[int]:
    """The inner places where a list has a local minimum, lowest first."""
    found = [i for i in range(1, len(values) - 1) if values[i - 1] > values[i] < values[i + 1]]
    return sorted(found, key=lambda i: values[i].mid())


def minima(f: Sum, starts: int) -> Iterator[Point]:
    """Points from which f cannot be lowered much, by searches along one variable at a time."""
    variables = tuple(sorted(f.variables))

    def value(row: list[arb]) -> arb:
        return samples.points_at(variables, [row]).values(f)[0]

    def along(row: list[arb], i: int, marks: list[float], count: int) -> Iterator[list[arb]]:
        def moved(u: float | arb) -> list[arb]:
            return [*row[:i], arb(u), *row[i + 1 :]]

        values = samples.points_at(variables, list(map(moved, marks))).values(f)
        for j in dips(values)[:count]:
            ends = arb(marks[j - 1]), arb(marks[j + 1])
            yield moved(golden(lambda u: value(moved(u)), *ends, 70 if count > 2 else 44))

    if len(variables) == 1:
        marks = sorted({*samples.marks(variables[0]), *(k / 16 + 0.003 for k in range(-90, 91))})
        rows: Iterator[list[arb]] = along([arb(0)], 0, marks, starts + 2)
    else:

        def descend() -> Iterator[list[arb]]:
            grid = samples.positions(variables)
            edges = [row for row in grid if sum(abs(u) > 5 for u in row) == 1]
            edges.sort(key=lambda row: -max(map(abs, row)))
            firsts = [row for pair in zip(grid, edges, strict=False) for row in pair]
            for start in firsts[: starts * 2]:
                row = list(map(arb, start))
                order = sorted(range(len(variables)), key=lambda i: abs(start[i]))
                for i in order * 2:
                    found = list(along(row, i, list(samples.marks(variables[i])), 2))
                    row = min([row, *found], key=lambda r: value(r).mid())
                    yield row

        rows = descend()
    for row in rows:
        yield {x: samples.place(x, u) for x, u in zip(variables, row, strict=True)}


def polish(f: Sum, point: Point) -> Point:
    """Newton steps towards a minimum, for as long as they lower f and stay in the box."""
    variables = list(point)
    with contextlib.suppress(Stuck, ZeroDivisionError):
        slopes = [fn.derivative(f, x) for x in variables]
        for _ in range(20):
            here = samples.Points({x: [value] for x, value in point.items()})
            bends = arb_mat(
                [[here.values(fn.derivative(g, x))[0] for x in variables] for g in slopes]
            )
            step = bends.solve(arb_mat([here.values(g) for g in slopes]))
            moved = {x: (point[x] - step[i, 0]).mid() for i, x in enumerate(variables)}
            inside = all(numeric.span(x).low < v < numeric.span(x).high for x, v in moved.items())
            if not (inside and samples.value_at(f, moved) < here.values(f)[0]):
                break
            point = moved
    return point


def lowest(f: Sum, count: int) -> list[Point]:
    """The lowest few minima that a short search finds."""
    points = sorted(minima(f, 3), key=lambda point: samples.value_at(f, point).mid())
    return [polish(f, point) for point in points[:count]]
