"""Enclosures of a function of one variable at millions of places at once.

Arb supplies a Taylor model on each of a few cells; NumPy evaluates the models and answers range
queries from a finer table. The cells depend only on the function and its domain, so an answer
does not depend on what was asked before. Outside the domain the answer is the whole line.
"""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import sympy as sp

from symbound.proofs.cells import curve_of, taylor_cells
from symbound.proofs.enclosures import enclose
from symbound.proofs.intervals import Interval
from symbound.proofs.spans import TINY, Floats, Span, sum_error
from symbound.proofs.taylor import Undefined
from symbound.symbolic.ranges import Range

_ORDER = 10
_TOLERANCE = 1e-11  # a remainder this small beside its terms ends the halving; looser if it is slow
MANY_ROWS = 12_000  # past this, rows that are nearly alike share one answer


class Weight(Enum):
    """A density on τ in [0, 1] by which a function is averaged along x + τh.

    Its value is the mass above τ, as the coefficients of τ and τ² that follow a constant 1.
    """

    FLAT = (-1, 0)  # the mean of f′ is (f(x+h) − f(x))/h
    TAYLOR = (-2, 1)  # the mean of f″ is 2(f(x+h) − f(x) − hf′(x))/h²
    BREGMAN = (0, -1)  # the mean of f″ is 2(f(x) − f(x+h) + hf′(x+h))/h²


@dataclass(frozen=True)
class Tabulated:
    """The function `expr` of `symbol` on the interior of `domain`."""

    expr: sp.Expr
    symbol: sp.Symbol
    domain: Range

    def derivative(self) -> Tabulated:
        return Tabulated(sp.diff(self.expr, self.symbol), self.symbol, self.domain)

    @cached_property
    def _line(self) -> tuple[Span, Span] | None:
        """The slope and intercept of an affine function, which needs no table."""
        rest, term = self.expr.as_independent(self.symbol, as_Add=True)
        slope = term / self.symbol
        if slope.has(self.symbol):
            return None
        slope, rest = (Span(*map(np.array, enclose(part, {}).floats())) for part in (slope, rest))
        return slope, rest

    def _inside(self, x: Span) -> np.ndarray:
        cuts = _cuts(self.domain)
        return (x.lower >= cuts[0]) & (x.upper < cuts[-1])

    def _table(self, x: Span) -> _Table:
        """A table that covers every element of x that lies in the domain."""
        inside, cuts = self._inside(x), _cuts(self.domain)
        if not inside.any():
            return _table(self, len(cuts) // 2, len(cuts) // 2)
        ends = [
            x.lower.min(where=inside, initial=np.inf),
            x.upper.max(where=inside, initial=-np.inf),
        ]
        first, last = np.searchsorted(cuts, ends, side="right") - 1
        return _table(self, int(first), int(last))

    def over(self, x: Span) -> Span:
        """Enclose the range of the function on each interval, to about one part in a thousand."""
        if self._line is None:
            table = self._table(x)
            return table.between(*table.cells(x))
        slope, intercept = self._line
        return (x * slope + intercept).unless(~self._inside(x))

    def at(self, x: Span) -> Span:
        """Enclose the function on very thin intervals, to about eleven digits."""
        return self.over(x) if self._line is not None else self._table(x).at(x)

    def average(self, centre: Span, steps: Span, weight: Weight, pieces: int = 16) -> Span:
        """Enclose the weighted mean of f(x + τh) for every x in `centre` and h in `steps`."""
        if len(centre.lower) <= MANY_ROWS or self._line is not None:
            return self.averages(centre, divided(steps, pieces), weight).across_columns()
        rows, centre, steps = _merge(self._table(centre), centre, steps.hull(0.0))
        blocks = (slice(i, i + MANY_ROWS) for i in range(0, len(centre.lower), MANY_ROWS))
        parts = [self.average(centre[b], steps[b], weight, min(pieces, 8)) for b in blocks]
        return Span(*np.hstack([[part.lower, part.upper] for part in parts]))[rows]

    def averages(self, centre: Span, marks: Span, weight: Weight) -> Span:
        """The same for h between each mark and the next: a column for each side and piece.

        `marks` is indexed by row, side and mark. On a side, the true marks start at 0 and move
        steadily one way. An affine function gets one column for all.
        """
        n = len(centre.lower)
        ends = centre + marks[:, :, -1].across_columns().hull(0.0)
        if self._line is not None:
            return self.over(ends)[:, None]
        # Distances from 0, as shares of the last. One that may be about 0 is taken to be 0.
        rising, size = marks.middle[..., -1:] > 0, marks.size[..., -1:]
        far = marks.size / size
        near = np.where(rising, marks.lower, -marks.upper) / size
        near = np.maximum.accumulate(np.where(near > 1e-50, near, 0.0), axis=-1)
        table = self._table(ends)
        first, last = table.cells(centre[:, None, None] + _from_centre(marks, near == 0))
        stairs = table.between(
            np.minimum(first[..., :-1], first[..., 1:]), np.maximum(last[..., :-1], last[..., 1:])
        )
        lower, upper = (
            _top_means(heights, near[..., :-1], far[..., 1:], weight).reshape(n, -1)
            for heights in (-stairs.lower, stairs.upper)
        )
        return Span(-lower, upper)


def divided(steps: Span, pieces: int) -> Span:
    """Evenly spaced marks from 0 to each end of the steps."""
    ends = np.stack([np.minimum(steps.lower, 0), np.maximum(steps.upper, 0)], axis=1)
    return Span.rounded(ends[..., None] * (np.arange(pieces + 1) / pieces))


def _from_centre(marks: Span, close: np.ndarray) -> Span:
    """The marks, with those that are taken to start at 0 stretched to it."""
    return marks.hull(np.where(close, 0.0, marks.lower))


def _top_means(stairs: Floats, near: Floats, far: Floats, weight: Weight) -> Floats:
    """Bound from above the mean of a staircase over [0, h], for h from `near` to `far` on a step.

    With steps Uⱼ that start at xⱼ, the mean is U₀ + Σ (Uⱼ − Uⱼ₋₁)·(the mass above xⱼ/h). That mass
    grows with h, so a rise counts at the far end of the step, and a fall at the near end.
    """
    stairs, near, far = (part.reshape(-1, stairs.shape[-1]) for part in (stairs, near, far))
    so_far = np.triu(np.ones((stairs.shape[1],) * 2))  # a product with it is a running sum
    jumps = np.diff(stairs, prepend=stairs[:, :1])
    rises = np.maximum(jumps, 0)
    top = stairs + 1e-11 * (np.abs(stairs) @ so_far) + TINY
    for power, factor in enumerate(weight.value, start=1):
        if factor:
            moments = near**power
            gain = (rises * moments) @ so_far / np.maximum(far, 1e-50) ** power
            loss = ((jumps - rises) * moments) @ so_far / np.maximum(moments, 1e-101)
            top += factor * (gain + loss)
    return np.where(np.isfinite(top), np.minimum(top, stairs.max(axis=1, keepdims=True)), np.inf)


def _merge(table: _Table, centre: Span, steps: Span) -> tuple[np.ndarray, Span, Span]:
    """Each row's group, and the hull of each group. Any grouping gives true enclosures."""
    keys = np.searchsorted(table.edges[::8], centre.lower)
    for length in (-steps.lower, steps.upper, np.maximum(centre.radius, 1e-3 * steps.size)):
        levels = np.nan_to_num(np.log(length) * 16).clip(-8000, 8000)
        keys = keys * 16384 + levels.astype(np.int64)
    groups, rows = np.unique(keys, return_inverse=True)

    def hull(span: Span) -> Span:
        lower, upper = np.full(len(groups), np.inf), np.full(len(groups), -np.inf)
        np.minimum.at(lower, rows, span.lower)
        np.maximum.at(upper, rows, span.upper)
        return Span(lower, upper)

    return rows, hull(centre), hull(steps)


@lru_cache(maxsize=256)
def _cuts(domain: Range) -> Floats:
    """The edges of the blocks: units near zero, octaves beyond, and octaves towards an end."""
    low, high = domain.floats()
    octaves = 2.0 ** np.arange(400)
    cuts = [-octaves, np.arange(-12.0, 13.0), octaves]
    for end, inward in ((low, 1), (high, -1)):
        if np.isfinite(end):
            cuts.append(end + inward * (abs(end) / octaves[:40] if end else 1 / octaves))
    edges: Floats = np.unique(np.concatenate(cuts))
    return edges[(edges > low) & (edges < high)]


@dataclass(frozen=True)
class _Models:
    """On each cell f is within `error` of a polynomial P in x − edge; |P′| ≤ steep, |P″| ≤ bent."""

    edges: Floats
    coefficients: Floats
    error: Floats
    steep: Floats
    bent: Floats

    def near(self, cell: np.ndarray, x: Floats, allowance: Floats) -> Span:
        """Each cell's polynomial at its point x, widened by the error and an allowance."""
        offset, value = x - self.edges[cell], np.zeros(x.shape)
        for column in self.coefficients.T[::-1]:
            value = value * offset + column[cell]
        span = Span.around(value, self.error[cell] + allowance)
        return span.unless(~np.isfinite(span.size))


@lru_cache(maxsize=4096)
def _block(function: Tabulated, index: int) -> _Models:
    """Taylor models on one block, halving the worst cells while the budget lasts."""
    low, high = _cuts(function.domain)[index : index + 2]
    budget = 96 if max(-low, high) <= 32 else 32
    waiting, done = [(low, high)], []
    while waiting:
        left, right = waiting.pop(0)
        middle, powers = (left + right) / 2, (right - left) ** np.arange(_ORDER + 1.0) + TINY
        terms = _model(function, left, right, powers)
        size, remainder = terms.size @ powers, terms.radius @ powers
        # A value below every power of x is in an exponential tail, where its digits do not matter.
        negligible = 1e-20 * (abs(middle) + 1 / abs(middle)) ** -12.0
        accurate = (
            remainder
            <= _TOLERANCE * (1 if (right - left) * 16 > high - low else 1e2) * size + negligible
            < np.inf
        )
        if budget > 0 and left < middle < right and not accurate:
            waiting += [(left, middle), (middle, right)]
            budget -= 2
            continue
        # Horner's rule and the subtraction x − edge round 3·order times; 1.01 covers these lines.
        error = 1.01 * remainder + sum_error(3 * _ORDER) * size + TINY
        slopes = 1.01 * terms.size[1:] * np.arange(1, _ORDER + 1)
        bent = (slopes[1:] * np.arange(1, _ORDER)) @ powers[:-2]
        done.append((left, terms.middle, error, slopes @ powers[:-1], bent))
    done.sort(key=lambda cell: cell[0])
    return _Models(*(np.array(column) for column in zip(*done, strict=True)))


def _model(function: Tabulated, left: float, right: float, powers: Floats) -> Span:
    """The coefficients of a Taylor model, or of a constant one where that is narrower."""
    lower, upper = taylor_cells(function.expr, function.symbol, np.array([left, right]), _ORDER)
    terms = Span(lower[0], upper[0])
    remainder = terms.radius @ powers
    if remainder < 1e-3 * terms.size[0]:
        return terms
    cell, forms = Interval.of(left, right), curve_of(function.expr, function.symbol)
    try:
        values = forms.plain.interval(cell)
    except Undefined:
        return terms
    for form in forms.rewritten:
        with suppress(Undefined):
            values = values.meet(form.interval(cell))
    constant = Span(*(np.pad([end], (0, _ORDER)) for end in values.floats()))
    return terms if remainder < constant.radius[0] else constant


class _Table:
    """Bounds on fine cells, with the extremes of every run of 2ᵏ cells for range queries."""

    def __init__(self, blocks: list[_Models], cuts: Floats) -> None:
        fields = zip(*(vars(block).values() for block in blocks), strict=True)
        self.models = _Models(*(np.concatenate(field) for field in fields))
        self.coarse = np.append(self.models.edges, cuts[-1])
        # The grid does not follow the models, so that another Arb or SymPy gives the same figures.
        grids = [np.linspace(a, b, 1025 if b - a <= 4 else 4097) for a, b in pairwise(cuts)]
        self.edges = np.unique(np.concatenate([self.coarse, *grids]))
        left, right = self.edges[:-1], self.edges[1:]
        cell = np.searchsorted(self.coarse, left, side="right") - 1
        # A polynomial is within |P″|·width²/8 of its chord.
        bulge = self.models.bent[cell] * (right - left) ** 2 / 8
        bounds = self.models.near(cell, left, bulge).hull(self.models.near(cell, right, bulge))
        # An unknown cell at each end answers whatever lies outside the table.
        runs = [np.pad([bounds.lower, -bounds.upper], ((0, 0), (1, 1)), constant_values=-np.inf)]
        for level in range((len(cell) + 2).bit_length() - 1):
            runs.append(np.minimum(runs[-1], np.roll(runs[-1], -(2**level), axis=1)))
        self.lowest, self.highest = np.stack(runs, axis=1)

    def cells(self, x: Span) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last fine cell that each interval meets."""
        first = np.searchsorted(self.edges, x.lower, side="right")
        last, longer = first.copy(), ~(x.upper < self.edges.take(first, mode="clip"))
        last[longer] = np.searchsorted(self.edges, x.upper[longer], side="right")
        return first, np.maximum(first, last)

    def between(self, first: np.ndarray, last: np.ndarray) -> Span:
        level = np.frexp(last - first + 1)[1] - 1
        start = level * self.lowest.shape[1]
        left, right = start + first, start + last + 1 - (1 << level)
        lower, upper = (
            np.minimum(t.take(left), t.take(right)) for t in (self.lowest, self.highest)
        )
        return Span(lower, -upper)

    def at(self, x: Span) -> Span:
        first, last = (
            np.searchsorted(self.coarse, e, side="right") - 1 for e in (x.lower, x.upper)
        )
        top = len(self.coarse) - 2
        unknown = (first < 0) | (last > top) | (last - first > 1) | np.isnan(x.lower)
        first, last = first.clip(0, top), last.clip(0, top)
        drift = 2 * x.radius * np.maximum(self.models.steep[first], self.models.steep[last])
        value = self.models.near(first, x.lower, drift)
        if (first != last).any():
            value = value.hull(self.models.near(last, x.upper, drift))
        return value.unless(unknown)


@lru_cache(maxsize=24)
def _table(function: Tabulated, first: int, last: int) -> _Table:
    blocks = [_block(function, index) for index in range(first, last + 1)]
    return _Table(blocks, _cuts(function.domain)[first : last + 2])
